package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/reduce"
)

func bestPredictor(l *lab) {
	l.Columns = []string{"multiple of E[y|x]", "squared error", "theory"}
	for _, c := range []float64{0, 0.5, 0.75, 1, 1.25, 1.5, 2} {
		losses := l.sample(cheapTrials*l.Trials, func(rng *rand.Rand) float64 {
			expected := math.Sin(2 * math.Pi * rng.Float64())
			y := expected + (rng.ExpFloat64()-1)/2
			return square(y - c*expected)
		})
		want := 0.25 + (c-1)*(c-1)/2 // the noise's variance, and the mean square of a sine
		l.row(c, l.mean(losses, want), want)
	}
}

func bayesRisk(l *lab) {
	const prior = 0.3 // of the class at +1; the other is at −1
	risk := func(t float64) float64 {
		return prior*distuv.UnitNormal.CDF(t-1) + (1-prior)*distuv.UnitNormal.Survival(t+1)
	}
	best := math.Log((1-prior)/prior) / 2
	l.Columns = []string{"threshold", "error rate", "theory", "Bayes risk"}
	for _, offset := range []float64{-1.5, -1, -0.5, 0, 0.5, 1, 1.5} {
		t := best + offset
		wrong := l.sample(cheapTrials*l.Trials, func(rng *rand.Rand) float64 {
			positive := rng.Float64() < prior
			centre := -1.0
			if positive {
				centre = 1
			}
			predicted := centre+rng.NormFloat64() > t
			return event(predicted != positive)
		})
		l.expect(risk(t) >= risk(best))
		l.row(t, l.mean(wrong, risk(t)), risk(t), risk(best))
	}
}

func linearTruth(x *mat.Dense, beta []float64) *mat.Dense {
	return valuesOf(x, func(row []float64) float64 { return 3 + floats.Dot(row, beta) })
}

func olsRisk(l *lab) {
	const n = 60
	l.Columns = []string{"columns", "excess risk", "theory", "bias of a coefficient"}
	for _, p := range []int{1, 5, 10, 20, 40} {
		x := random(n, p, l.rng.NormFloat64)
		truth := linearTruth(x, slices.Repeat([]float64{1}, p))
		risks, misses := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			m := must(linear.OLS{Budget: alone}.Fit(l.ctx, x, noisy(truth, 1, rng)))
			return meanSquare(must(m.Predict(l.ctx, x)), truth), m.Coefficients().At(0, 0) - 1
		})
		want := float64(p+1) / n
		l.row(float64(p), l.mean(risks, want), want, l.mean(misses, 0))
	}
}

func ridgeRisk(l *lab) {
	const n, p = 40, 20
	x := random(n, p, l.rng.NormFloat64)
	beta := slices.Repeat([]float64{0.2}, p)
	truth := linearTruth(x, beta)
	theory := must(linear.Truth{Beta: beta, Sigma: 1}.On(l.ctx, x))
	l.Columns = []string{"λ", "excess risk", "theory", "squared bias", "variance"}
	l.LogX = true
	for _, lambda := range []float64{0.1, 1, 5, 25, 100, 1000} {
		risks, misses := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			m := must(linear.Ridge{Lambda: lambda, Budget: alone}.Fit(l.ctx, x, noisy(truth, 1, rng)))
			return meanSquare(must(m.Predict(l.ctx, x)), truth), m.Coefficients().At(0, 0) - beta[0]
		})
		meanMiss := theory.Bias(lambda)[0]
		l.mean(misses, meanMiss)
		spreads := apply(misses, func(miss float64) float64 { return square(miss - meanMiss) })
		l.mean(spreads, theory.Covariance(lambda).At(0, 0))
		bias, variance := theory.Excess(lambda)
		l.row(lambda, l.mean(risks, bias+variance), bias+variance, bias, variance)
	}
}

// gaussMarkov weights the rows by powers of x, which keeps the estimate linear and unbiased.
func gaussMarkov(l *lab) {
	const slope = 2
	x := random(30, 1, func() float64 { return 0.2 + l.rng.Float64() })
	least := must(linear.Truth{Beta: []float64{slope}, Sigma: 1}.On(l.ctx, x)).Covariance(0).At(0, 0)
	l.Columns = []string{"power of the weights", "variance of the slope", "theory for least squares"}
	for _, power := range []float64{-6, -3, 0, 3, 6} {
		weights := valuesOf(x, func(row []float64) float64 { return math.Pow(row[0], power) }).RawMatrix().Data
		misses := l.sample(2*l.Trials, func(rng *rand.Rand) float64 {
			y := valuesOf(x, func(row []float64) float64 { return slope*row[0] + rng.ExpFloat64() })
			m := must(linear.OLS{Weights: weights, Budget: alone}.Fit(l.ctx, x, y))
			return m.Coefficients().At(0, 0) - slope
		})
		l.mean(misses, 0)
		squares := apply(misses, square)
		variance := stat.Mean(squares, nil)
		if power == 0 {
			l.mean(squares, least)
		} else {
			l.expect(variance > least)
		}
		l.row(power, variance, least)
	}
}

func projection(l *lab) {
	const evenOdds = 0.5
	normal := func(rows, cols int) *mat.Dense { return random(rows, cols, l.rng.NormFloat64) }
	skewed := func(rows, cols int) *mat.Dense {
		return random(rows, cols, func() float64 { return math.Exp(2 * l.rng.NormFloat64()) })
	}
	for _, c := range []struct {
		label               string
		x                   *mat.Dense
		entries             reduce.Entries
		epsilon, confidence float64
	}{
		{"30 rows", normal(30, 120), reduce.Gaussian, 0.7, confidence},
		{"30 skewed rows", skewed(30, 120), reduce.Gaussian, 0.7, confidence},
		{"30 skewed rows, entries of ±1", skewed(30, 160), reduce.Rademacher, 0.7, confidence},
		{"2 rows", normal(2, 40), reduce.Gaussian, 0.5, confidence},
		{"2 rows, at 50%", normal(2, 25), reduce.Gaussian, 0.2, evenOdds},
	} {
		rows, cols := c.x.Dims()
		var columns frame
		for j := range cols {
			columns.number(fmt.Sprint("x", j), mat.Col(nil, j, c.x))
		}
		t := columns.table()
		held := l.sample(10*l.Trials/rows, func(rng *rand.Rand) float64 {
			settings := mercer.Reduction{
				Method: mercer.JL, Scale: mercer.Unscaled, Entries: c.entries,
				Epsilon: c.epsilon, Confidence: c.confidence, Seed: rng.Uint64(), Budget: alone,
			}
			_, reduced, err := settings.FitApply(l.ctx, t)
			return event(worstDistortion(c.x, must(reduced, err)) <= c.epsilon)
		})
		l.level(c.label, c.confidence, exact, held)
		if rows == 2 { // one distance needs no union, so the level is exact but for rounding the dimension up
			const rounding = 0.015
			l.atMost(held, c.confidence+rounding)
		}
	}
}

// worstDistortion returns the largest relative change in the squared distance of two rows.
func worstDistortion(before, after *mat.Dense) (worst float64) {
	distance := func(x *mat.Dense, i, j int) float64 { return floats.Distance(x.RawRowView(i), x.RawRowView(j), 2) }
	for i := range before.RawMatrix().Rows {
		for j := range i {
			ratio := distance(after, i, j) / distance(before, i, j)
			worst = max(worst, math.Abs(square(ratio)-1))
		}
	}
	return worst
}
