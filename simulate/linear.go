package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/reduce"
)

func bestPredictor(l *lab) {
	l.Columns = []string{"multiple of E[y|x]", "squared error", "theory"}
	for _, c := range []float64{0, 0.5, 0.75, 1, 1.25, 1.5, 2} {
		losses := l.trials(20*l.Trials, func(rng *rand.Rand) []float64 {
			expected := math.Sin(2 * math.Pi * rng.Float64())
			return []float64{math.Pow(expected+(rng.ExpFloat64()-1)/2-c*expected, 2)}
		})[0]
		want := 0.25 + (c-1)*(c-1)/2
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
		wrong := l.trials(20*l.Trials, func(rng *rand.Rand) []float64 {
			positive := rng.Float64() < prior
			return []float64{event(2*event(positive)-1+rng.NormFloat64() > t != positive)}
		})[0]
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
		out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
			m := must(linear.OLS{Budget: alone}.Fit(l.ctx, x, noisy(truth, 1, rng)))
			return []float64{meanSquare(must(m.Predict(l.ctx, x)), truth), m.Coefficients().At(0, 0) - 1}
		})
		l.row(float64(p), l.mean(out[0], float64(p+1)/n), float64(p+1)/n, l.mean(out[1], 0))
	}
}

func ridgeRisk(l *lab) {
	x, beta := random(40, 20, l.rng.NormFloat64), slices.Repeat([]float64{0.2}, 20)
	truth, risk := linearTruth(x, beta), must(linear.Truth{Beta: beta, Sigma: 1}.On(l.ctx, x))
	l.Columns, l.LogX = []string{"λ", "excess risk", "theory", "squared bias", "variance"}, true
	for _, lambda := range []float64{0.1, 1, 5, 25, 100, 1000} {
		out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
			m := must(linear.Ridge{Lambda: lambda, Budget: alone}.Fit(l.ctx, x, noisy(truth, 1, rng)))
			miss := m.Coefficients().At(0, 0) - beta[0]
			return []float64{meanSquare(must(m.Predict(l.ctx, x)), truth), miss, math.Pow(miss-risk.Bias(lambda)[0], 2)}
		})
		l.mean(out[1], risk.Bias(lambda)[0])
		l.mean(out[2], risk.Covariance(lambda).At(0, 0))
		bias, variance := risk.Excess(lambda)
		l.row(lambda, l.mean(out[0], bias+variance), bias+variance, bias, variance)
	}
}

// gaussMarkov weights the rows by powers of x, which keeps the estimate linear and unbiased.
func gaussMarkov(l *lab) {
	x := random(30, 1, func() float64 { return 0.2 + l.rng.Float64() })
	least := must(linear.Truth{Beta: []float64{2}, Sigma: 1}.On(l.ctx, x)).Covariance(0).At(0, 0)
	l.Columns = []string{"power of the weights", "variance of the slope", "theory for least squares"}
	for _, power := range []float64{-6, -3, 0, 3, 6} {
		weights := valuesOf(x, func(row []float64) float64 { return math.Pow(row[0], power) }).RawMatrix().Data
		out := l.trials(2*l.Trials, func(rng *rand.Rand) []float64 {
			y := valuesOf(x, func(row []float64) float64 { return 2*row[0] + rng.ExpFloat64() })
			miss := must(linear.OLS{Weights: weights, Budget: alone}.Fit(l.ctx, x, y)).Coefficients().At(0, 0) - 2
			return []float64{miss, miss * miss}
		})
		if l.mean(out[0], 0); power == 0 {
			l.mean(out[1], least)
		} else {
			l.expect(stat.Mean(out[1], nil) > least)
		}
		l.row(power, stat.Mean(out[1], nil), least)
	}
}

func projection(l *lab) {
	const n = 30
	x := random(n, 600, l.rng.NormFloat64)
	l.Columns = []string{"components", "95th percentile of the worst distortion", "ε"}
	for _, epsilon := range []float64{0.8, 0.6, 0.4, 0.3} {
		out := l.trials(max(l.Trials/5, 50), func(rng *rand.Rand) []float64 {
			m := must(reduce.Projection{Epsilon: epsilon, Seed: rng.Uint64(), Budget: alone}.Fit(l.ctx, x))
			z, worst := must(m.Predict(l.ctx, x)), 0.0
			for i := range n {
				for j := range i {
					worst = max(worst, math.Abs(math.Pow(floats.Distance(z.RawRowView(i), z.RawRowView(j), 2)/floats.Distance(x.RawRowView(i), x.RawRowView(j), 2), 2)-1))
				}
			}
			return []float64{worst, event(worst > epsilon)}
		})
		l.rate(out[1], 0.05)
		l.row(float64(must(reduce.Gaussian.Dimension(n, epsilon, 0.95))), quantile(out[0], 0.95), epsilon)
	}
}
