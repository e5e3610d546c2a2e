package complexity

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/metric"
)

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
	const defaultDraws = 1000
	g.Draws = cmp.Or(g.Draws, defaultDraws)
	g.Confidence = cmp.Or(g.Confidence, check.DefaultConfidence)
	if g.Support == nil {
		return metric.Estimate{}, check.Refuse("support", "a function", nil)
	}
	err := cmp.Or(
		check.Positive("rows", float64(g.Rows)),
		check.Positive("draws", float64(g.Draws-1)),
		check.Confidence(g.Confidence),
	)
	if err != nil {
		return metric.Estimate{}, err
	}
	rng := rand.New(rand.NewPCG(g.Seed, 0))
	w := make([]float64, g.Rows)
	values := make([]float64, g.Draws)
	for b := 0; b < g.Draws && ctx.Err() == nil; b++ {
		for i := range w {
			w[i] = draw(rng)
		}
		values[b] = g.Support(w) / float64(g.Rows)
	}
	if err := ctx.Err(); err != nil {
		return metric.Estimate{}, err
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	margin := distuv.UnitNormal.Quantile((1+g.Confidence)/2) * deviation / math.Sqrt(float64(g.Draws))
	return metric.Estimate{Value: mean, Lower: mean - margin, Upper: mean + margin}, check.Values("support", values)
}
