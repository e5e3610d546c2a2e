package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
)

const (
	// sigma is the standard deviation of the noise.
	sigma = 0.3
	// powerSlack is how far an observed power may be from theory's, whose rate holds only in the limit.
	powerSlack = 0.1
)

// A fitter is a learner's Fit.
type fitter[M run.Predictor] func(ctx context.Context, x, y mat.Matrix) (M, error)

// errorsOf returns the error on the training rows of fits to the truth plus noise.
func errorsOf[M run.Predictor](l *lab, count int, x, truth *mat.Dense, fit fitter[M]) []float64 {
	return l.sample(count, func(rng *rand.Rand) float64 {
		m := must(fit(l.ctx, x, noisy(truth, sigma, rng)))
		return meanSquare(must(m.Predict(l.ctx, x)), truth)
	})
}

// costlyTrials returns how many trials to run, and at least fewest, when each is a slow fit.
func (l *lab) costlyTrials(fewest int) int { return max(l.Trials/10, fewest) }

// slope returns the power of the first column that another follows.
func (l *lab) slope(column int) float64 {
	var x, y []float64
	for _, row := range l.Rows {
		x = append(x, math.Log(float64(row[0])))
		y = append(y, math.Log(float64(row[column])))
	}
	_, slope := stat.LinearRegression(x, y, nil, false)
	return slope
}

// bowl is convex, and its slope stays under 1 from 0 to 1.
func bowl(row []float64) float64 { return 3 + 0.9*(row[0]-0.5)*(row[0]-0.5) }

func (l *lab) shapeRate(power float64, fit fitter[*shape.Model]) {
	l.Columns = []string{"rows", "error", "theory's slope"}
	l.LogX, l.LogY = true, true
	var first float64
	sizes := []float64{500, 2000, 8000, 32000}
	for _, n := range sizes {
		x := random(int(n), 1, l.rng.Float64)
		mean := stat.Mean(errorsOf(l, l.costlyTrials(30), x, valuesOf(x, bowl), fit), nil)
		first = cmp.Or(first, mean)
		l.row(n, mean, first*math.Pow(n/sizes[0], power))
	}
	l.Note = fmt.Sprintf("The observed power is %.2f, against %.2f.", l.slope(1), power)
	l.expect(math.Abs(l.slope(1)-power) < powerSlack)
}

func lipschitzRate(l *lab) { l.shapeRate(-2./3, shape.Lipschitz{L: 1, Budget: alone}.Fit) }
func convexRate(l *lab)    { l.shapeRate(-4./5, shape.Convex{L: new(1.0), Budget: alone}.Fit) }

func sparseRate(l *lab) {
	l.Columns = []string{"σ²·s·log(ed/s)/n", "error", "twice the rate"}
	l.LogX, l.LogY = true, true
	const mostMultiple = 3 // of the rate, whose constant the theory leaves open
	for _, c := range []struct{ n, d, s int }{{1600, 40, 2}, {800, 20, 3}, {400, 40, 3}, {100, 10, 2}, {100, 40, 4}} {
		n, d, s := float64(c.n), float64(c.d), float64(c.s)
		x := random(c.n, c.d, l.rng.NormFloat64)
		beta := make([]float64, c.d)
		for j := range c.s {
			beta[j] = sigma * math.Sqrt(2*math.Log(d/s)/n)
		}
		subset := linear.Subset{Size: c.s, Budget: alone}
		mean := stat.Mean(errorsOf(l, l.costlyTrials(30), x, linearTruth(x, beta), subset.Fit), nil)
		rate := sigma * sigma * s * math.Log(math.E*d/s) / n
		l.expect(mean > rate && mean < mostMultiple*rate)
		l.row(rate, mean, 2*rate)
	}
}

func globalComplexity(l *lab) {
	l.Columns = []string{"rows", "Gaussian", "Rademacher", "squared critical radius"}
	l.LogX, l.LogY = true, true
	draws := 4 * l.Trials
	l.reserve(draws)
	k := kernel.Gaussian{Gamma: 2}
	for _, n := range []int{25, 100, 400} {
		x := random(n, 1, l.rng.Float64)
		gram := must(kernel.Gram(l.ctx, k, x, x, alone))
		support := func(w []float64) float64 {
			v := mat.NewVecDense(n, w)
			return math.Sqrt(max(mat.Inner(v, gram, v), 0))
		}
		global := complexity.Global{Rows: n, Support: support, Draws: draws, Seed: l.rng.Uint64()}
		radius := float64(l.certify(complexity.Ball{Eigenvalues: l.eigenvalues(k, x), Radius: 1}).CriticalRadius)
		l.row(float64(n), must(global.Gaussian(l.ctx)).Value, must(global.Rademacher(l.ctx)).Value, radius*radius)
	}
	l.Note = fmt.Sprintf("The observed powers are %.2f, %.2f and %.2f.", l.slope(1), l.slope(2), l.slope(3))
	const faster = -0.75 // midway between the global power and the parametric one
	l.expect(math.Abs(l.slope(1)+0.5) < powerSlack)
	l.expect(math.Abs(l.slope(2)+0.5) < powerSlack)
	l.expect(l.slope(3) < faster)
}

func (l *lab) eigenvalues(k kernel.Kernel, x *mat.Dense) []float64 {
	eigenvalues, _, err := complexity.Spectrum{Kernel: k, Budget: l.Budget}.Of(l.ctx, x, nil)
	return must(eigenvalues, err)
}

func (l *lab) certify(class complexity.Class) *complexity.Certificate {
	settings := complexity.Settings{
		Noise:      complexity.Noise{Sigma: sigma},
		Confidence: confidence,
		Seed:       l.rng.Uint64(),
		Budget:     l.Budget,
	}
	return must(settings.Certify(l.ctx, class))
}
