package complexity

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/root"
	"github.com/mercer-go/mercer/metric"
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
		if floats.Sub(v, p); c.Support != nil {
			return dense.Dot(p, p) + 2*c.Support(v)
		}
		return dense.Dot(p, p) + 2*dense.Dot(p, v)
	}
	return geometry{
		rows: c.Rows, cost: 1e4 * float64(c.Rows), notConvex: !c.Convex, excess: func() func([]float64) float64 { return excess },
		assumes: "the true function is in the class, and the set that is projected on holds all the class's differences",
	}, nil
}

// Dudley returns the least δ ≤ σ at which 16/√n·∫√entropy(t)dt, from δ²/4σ to δ, is at most δ²/4σ. That bounds the
// critical radius. The entropy is the logarithm of the number of balls of radius t that cover the members of D within
// δ of zero. If no δ qualifies, as with too few rows, it returns +Inf.
func Dudley(entropy func(t, delta float64) float64, rows int, sigma float64) (float64, error) {
	if err := cmp.Or(check.Positive("rows", float64(rows)), check.Positive("sigma", sigma)); err != nil {
		return 0, err
	}
	return root.Least(1e-12*sigma, sigma, func(delta float64) bool {
		floor := delta * delta / (4 * sigma)
		integral := quad.Fixed(func(u float64) float64 { return math.Exp(u) * math.Sqrt(entropy(math.Exp(u), delta)) }, math.Log(floor), math.Log(delta), 200, nil, 0)
		return 16/math.Sqrt(float64(rows))*integral <= floor
	}), nil
}

// Global is the settings of the global complexities E sup ⟨w, f⟩/n of a class, which fall only as 1/√n.
type Global struct {
	Rows       int
	Support    func(w []float64) float64 // the largest product of w with a member of the class
	Draws      int                       // 1,000 by default
	Confidence float64                   // of the Monte Carlo intervals, which are asymptotic; 0.95 by default
	Seed       uint64
}

// Gaussian takes w to be standard normal.
func (g Global) Gaussian(ctx context.Context) (metric.Estimate, error) {
	return g.estimate(ctx, (*rand.Rand).NormFloat64)
}

// Rademacher takes w to be random signs.
func (g Global) Rademacher(ctx context.Context) (metric.Estimate, error) {
	return g.estimate(ctx, func(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) })
}

func (g Global) estimate(ctx context.Context, draw func(*rand.Rand) float64) (metric.Estimate, error) {
	g.Draws, g.Confidence = cmp.Or(g.Draws, 1000), cmp.Or(g.Confidence, 0.95)
	if g.Support == nil {
		return metric.Estimate{}, check.Refuse("support", "a function", nil)
	}
	if err := cmp.Or(check.Positive("rows", float64(g.Rows)), check.Positive("draws", float64(g.Draws-1)), check.Fraction("confidence", g.Confidence)); err != nil {
		return metric.Estimate{}, err
	}
	rng, w, values := rand.New(rand.NewPCG(g.Seed, 0)), make([]float64, g.Rows), make([]float64, g.Draws)
	for b := 0; b < g.Draws && ctx.Err() == nil; b++ {
		for i := range w {
			w[i] = draw(rng)
		}
		values[b] = g.Support(w) / float64(g.Rows)
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	margin := distuv.UnitNormal.Quantile((1+g.Confidence)/2) * deviation / math.Sqrt(float64(g.Draws))
	return metric.Estimate{Value: mean, Lower: mean - margin, Upper: mean + margin}, cmp.Or(ctx.Err(), check.Values("support", values))
}
