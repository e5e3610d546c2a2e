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
		rows:    s.Rows,
		assumes: "the true function is linear in these terms; if not, the error is measured from the nearest one that is",
		width:   math.Sqrt2 * math.Exp(upper-lower), // the mean of χ
		exact:   func(sigma, alpha float64) float64 { return sigma * sigma * chiSquared(p, math.Log(alpha)) },
	}, check.Positive("rank", p)
}

// studentized is p·s² times a quantile of F.
func (s Subspace) studentized(noise Noise, alpha float64) float64 {
	const largest = 1e300 // leaves room to multiply
	return noise.Squares * root.Least(0, largest, func(ratio float64) bool {
		return mathext.RegIncBeta(float64(noise.Freedom)/2, float64(s.Rank)/2, 1/(1+ratio)) <= alpha
	})
}

// chiSquared returns what χ² exceeds with at most a chance of that logarithm.
func chiSquared(freedom, logChance float64) float64 {
	const underflow = -600     // a logarithm not far above that of the least float64
	if logChance < underflow { // by Laurent and Massart
		return freedom + 2*math.Sqrt(-freedom*logChance) - 2*logChance
	}
	ceiling := 10*freedom + 5000 // above their bound, at any chance that gets here
	return root.Least(0, ceiling, func(q float64) bool {
		return mathext.GammaIncRegComp(freedom/2, q/2) <= math.Exp(logChance)
	})
}

// Sparse is the class of the best subset of Size among Features.
type Sparse struct {
	Rows, Features, Size int
	NoIntercept          bool
	Gap                  float64 // by how much the fit's RSS may exceed the least
	// Explained, if set, is by how much least squares on all the features lowers the fit's RSS. It can sharpen the bound.
	Explained *float64
	// Weakest, if set, is the least by which the RSS on all the features rises without one of the fit's, or 0 if that is
	// not known or the fit has fewer than Size. It can show that the fit has the true terms. Size must not depend on y.
	Weakest *float64
}

func (s Sparse) geometry(parallel.Team) (geometry, error) {
	err := cmp.Or(check.NonNegative("size", min(s.Size, s.Features-s.Size)), check.NonNegative("gap", s.Gap))
	if err != nil {
		return geometry{}, err
	}
	d := float64(s.Features)
	both := float64(min(2*s.Size, s.Features)) // the terms of the fit and of the truth
	rank := both + 1
	if s.NoIntercept {
		rank = max(both, 1)
	}
	// The error is the projection of the noise less the residual on the terms of the fit and of the truth. The noise's
	// is bounded by a union over the subsets that the fit could have, or by its projection on all the terms.
	exact := func(sigma, alpha float64) float64 {
		union := chiSquared(rank, math.Log(alpha)-combin.LogGeneralizedBinomial(d, float64(s.Size)))
		ofNoise := sigma * sigma * min(union, chiSquared(rank+d-both, math.Log(alpha)))
		ofResidual := ofNoise + s.Gap
		if s.Explained != nil {
			ofResidual = min(ofResidual, max(*s.Explained, 0))
		}
		length := math.Sqrt(ofNoise) + math.Sqrt(ofResidual)
		return length * length
	}
	if s.Weakest != nil {
		exact = s.unlessIdentified(exact)
	}
	return geometry{
		rows:    s.Rows,
		assumes: fmt.Sprintf("the true function is linear in at most %d of these terms, with any that were forced", s.Size),
		width:   math.Sqrt(rank) + math.Sqrt(2*max(combin.LogGeneralizedBinomial(d, both), 0)),
		exact:   exact,
	}, nil
}

// unlessIdentified returns the bound of least squares on the true terms if the fit has those, and otherwise the general
// one. Without a term that the truth lacks, the RSS rises by σ² times a χ². So if each of the fit's terms does more
// than any such one could, the truth has them all, and it has no room for others.
func (s Sparse) unlessIdentified(general func(sigma, alpha float64) float64) func(sigma, alpha float64) float64 {
	const ofTest, ofTruth, ofGeneral = 0.05, 0.7, 0.25 // shares of the risk
	rank := float64(s.Size + 1)
	if s.NoIntercept {
		rank = max(rank-1, 1)
	}
	return func(sigma, alpha float64) float64 {
		if *s.Weakest > sigma*sigma*chiSquared(1, math.Log(ofTest*alpha/float64(max(s.Features, 1)))) {
			return sigma * sigma * chiSquared(rank, math.Log(ofTruth*alpha))
		}
		return general(sigma, ofGeneral*alpha)
	}
}
