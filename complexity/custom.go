package complexity

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/root"
)

// Custom is the caller's own class, given by its set D of differences. Its functions may be called from several
// goroutines at once.
type Custom struct {
	Rows   int
	Convex bool // of the class itself; otherwise the bound is about four times as large
	// Project writes the point of D that is nearest to v. An inexact one voids the bound, unless there is a Support.
	Project func(dst, v []float64)
	// Support, if set, returns the largest product of z with a member of D.
	Support func(z []float64) float64
}

func (c Custom) geometry(parallel.Team) (geometry, error) {
	if c.Project == nil {
		return geometry{}, check.Refuse("project", "a function", nil)
	}
	excess := func(v []float64) float64 {
		p := make([]float64, len(v))
		c.Project(p, slices.Clone(v))
		floats.Sub(v, p)
		if c.Support != nil {
			return dense.Dot(p, p) + 2*c.Support(v)
		}
		return dense.Dot(p, p) + 2*dense.Dot(p, v)
	}
	const rowCost = 1e4 // a guess, since the projection is the caller's
	n := float64(c.Rows)
	return geometry{
		rows:      c.Rows,
		assumes:   "the true function is in the class, and the set that is projected on holds all the class's differences",
		newExcess: stateless(excess),
		cost:      rowCost * n,
		scratch:   2 * 8 * n,
		notConvex: !c.Convex,
	}, nil
}

// Dudley returns the least δ ≤ σ at which 16/√n·∫√entropy(t)dt, from δ²/4σ to δ, is at most δ²/4σ. That bounds the
// critical radius. The entropy is the logarithm of the number of balls of radius t that cover the members of D within
// δ of zero. If no δ qualifies, as with too few rows, it returns +Inf.
func Dudley(entropy func(t, delta float64) float64, rows int, sigma float64) (float64, error) {
	if err := cmp.Or(check.Positive("rows", float64(rows)), check.Positive("sigma", sigma)); err != nil {
		return 0, err
	}
	const (
		smallest = 1e-12 // δ over σ: the critical radius is of the order 1/√n at least
		nodes    = 200   // of the quadrature, over the logarithm of t
	)
	return root.Least(smallest*sigma, sigma, func(delta float64) bool {
		floor := delta * delta / (4 * sigma)
		integrand := func(u float64) float64 { return math.Exp(u) * math.Sqrt(entropy(math.Exp(u), delta)) }
		integral := quad.Fixed(integrand, math.Log(floor), math.Log(delta), nodes, nil, 0)
		chained := 16 / math.Sqrt(float64(rows)) * integral
		return chained <= floor
	}), nil
}
