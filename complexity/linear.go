package complexity

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/root"
)

// Subspace is the class of least squares on a design of that rank, with any intercept counted. Its bound is the
// exact quantile of the error.
type Subspace struct{ Rows, Rank int }

func (s Subspace) geometry(parallel.Team) (geometry, error) {
	p := float64(s.Rank)
	upper, _ := math.Lgamma((p + 1) / 2)
	lower, _ := math.Lgamma(p / 2)
	return geometry{
		rows: s.Rows, width: math.Sqrt2 * math.Exp(upper-lower), assumes: "the true function is linear in these terms",
		exact: func(sigma, alpha float64) float64 { return sigma * sigma * chiSquared(p, math.Log(alpha)) },
	}, check.Positive("rank", p)
}

// studentized is p·s² times a quantile of F.
func (s Subspace) studentized(noise Noise, alpha float64) float64 {
	return noise.Squares * root.Least(0, 1e300, func(ratio float64) bool {
		return mathext.RegIncBeta(float64(noise.Freedom)/2, float64(s.Rank)/2, 1/(1+ratio)) <= alpha
	})
}

// chiSquared returns what χ² exceeds with at most a chance of that logarithm.
func chiSquared(freedom, logChance float64) float64 {
	if logChance < -600 { // by Laurent and Massart, where the chance itself would underflow
		return freedom + 2*math.Sqrt(-freedom*logChance) - 2*logChance
	}
	return root.Least(0, 10*freedom+5000, func(q float64) bool { return mathext.GammaIncRegComp(freedom/2, q/2) <= math.Exp(logChance) })
}

// Sparse is the class of the best subset of Size among Features.
type Sparse struct {
	Rows, Features, Size int
	NoIntercept          bool
	Gap                  float64 // by how much the fit's RSS may exceed the least
}

func (s Sparse) geometry(parallel.Team) (geometry, error) {
	if err := cmp.Or(check.NonNegative("size", min(s.Size, s.Features-s.Size)), check.NonNegative("gap", s.Gap)); err != nil {
		return geometry{}, err
	}
	d, both := float64(s.Features), float64(min(2*s.Size, s.Features))
	rank := max(both+1-float64(count(s.NoIntercept)), 1)
	return geometry{
		rows: s.Rows, width: math.Sqrt(rank) + math.Sqrt(2*max(combin.LogGeneralizedBinomial(d, both), 0)),
		assumes: fmt.Sprintf("the true function is linear in at most %d of these terms, with any that were forced", s.Size),
		exact: func(sigma, alpha float64) float64 {
			q := sigma * sigma * chiSquared(rank, math.Log(alpha)-combin.LogGeneralizedBinomial(d, float64(s.Size)))
			return math.Pow(math.Sqrt(q)+math.Sqrt(q+s.Gap), 2)
		},
	}, nil
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
