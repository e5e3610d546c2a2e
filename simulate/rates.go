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
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
)

const sigma = 0.3

// errorsOf returns the error on the training rows of fits to the truth plus noise.
func errorsOf[M run.Predictor](l *lab, count int, x, truth *mat.Dense, fit func(context.Context, mat.Matrix, mat.Matrix) (M, error)) []float64 {
	return l.trials(count, func(rng *rand.Rand) []float64 {
		return []float64{meanSquare(must(must(fit(l.ctx, x, noisy(truth, sigma, rng))).Predict(l.ctx, x)), truth)}
	})[0]
}

// slope returns the power of the first column that another follows.
func (l *lab) slope(column int) float64 {
	var x, y []float64
	for _, row := range l.Rows {
		x, y = append(x, math.Log(float64(row[0]))), append(y, math.Log(float64(row[column])))
	}
	_, slope := stat.LinearRegression(x, y, nil, false)
	return slope
}

func bowl(row []float64) float64 { return 3 + 0.9*(row[0]-0.5)*(row[0]-0.5) }

func (l *lab) shapeRate(power float64, fit func(context.Context, mat.Matrix, mat.Matrix) (*shape.Model, error)) {
	l.Columns, l.LogX, l.LogY = []string{"rows", "error", "theory's slope"}, true, true
	var first float64
	for _, n := range []float64{500, 2000, 8000, 32000} {
		x := random(int(n), 1, l.rng.Float64)
		mean := stat.Mean(errorsOf(l, max(l.Trials/10, 30), x, valuesOf(x, bowl), fit), nil)
		first = cmp.Or(first, mean)
		l.row(n, mean, first*math.Pow(n/500, power))
	}
	l.Note = fmt.Sprintf("The observed power is %.2f, against %.2f.", l.slope(1), power)
	l.expect(math.Abs(l.slope(1)-power) < 0.1)
}

func lipschitzRate(l *lab) { l.shapeRate(-2./3, shape.Lipschitz{L: 1, Budget: alone}.Fit) }
func convexRate(l *lab)    { l.shapeRate(-4./5, shape.Convex{L: new(1.0), Budget: alone}.Fit) }

func sparseRate(l *lab) {
	l.Columns, l.LogX, l.LogY = []string{"σ²·s·log(ed/s)/n", "error", "twice the rate"}, true, true
	for _, c := range [][3]int{{1600, 40, 2}, {800, 20, 3}, {400, 40, 3}, {100, 10, 2}, {100, 40, 4}} {
		n, d, s := float64(c[0]), float64(c[1]), float64(c[2])
		x, beta := random(c[0], c[1], l.rng.NormFloat64), make([]float64, c[1])
		for j := range c[2] {
			beta[j] = sigma * math.Sqrt(2*math.Log(d/s)/n)
		}
		mean := stat.Mean(errorsOf(l, max(l.Trials/10, 30), x, linearTruth(x, beta), linear.Subset{Size: c[2], Budget: alone}.Fit), nil)
		rate := sigma * sigma * s * math.Log(math.E*d/s) / n
		l.expect(mean > rate && mean < 3*rate)
		l.row(rate, mean, 2*rate)
	}
}

func globalComplexity(l *lab) {
	l.Columns, l.LogX, l.LogY = []string{"rows", "Gaussian", "Rademacher", "squared critical radius"}, true, true
	k := kernel.Gaussian{Gamma: 2}
	for _, n := range []int{25, 100, 400} {
		x := random(n, 1, l.rng.Float64)
		gram := must(kernel.Gram(l.ctx, k, x, x, alone))
		global := complexity.Global{Rows: n, Draws: 4 * l.Trials, Seed: l.rng.Uint64(), Support: func(w []float64) float64 {
			return math.Sqrt(max(mat.Inner(mat.NewVecDense(n, w), gram, mat.NewVecDense(n, w)), 0))
		}}
		radius := float64(l.certify(complexity.Ball{Eigenvalues: l.eigenvalues(k, x), Radius: 1}).CriticalRadius)
		l.row(float64(n), must(global.Gaussian(l.ctx)).Value, must(global.Rademacher(l.ctx)).Value, radius*radius)
	}
	l.Note = fmt.Sprintf("The observed powers are %.2f, %.2f and %.2f.", l.slope(1), l.slope(2), l.slope(3))
	l.expect(math.Abs(l.slope(1)+0.5) < 0.1 && math.Abs(l.slope(2)+0.5) < 0.1 && l.slope(3) < -0.75)
}

func (l *lab) eigenvalues(k kernel.Kernel, x *mat.Dense) []float64 {
	eigenvalues, _, err := complexity.Spectrum{Kernel: k, Budget: l.Budget}.Of(l.ctx, x, nil)
	return must(eigenvalues, err)
}

func (l *lab) certify(class complexity.Class) *complexity.Certificate {
	return must(complexity.Settings{Noise: complexity.Noise{Sigma: sigma}, Seed: l.rng.Uint64(), Budget: l.Budget}.Certify(l.ctx, class))
}

func certificates(l *lab) {
	const n = 200
	l.Columns = []string{"missed", "95th percentile of the error", "bound", "theorem's bound", "bound over percentile"}
	try := func(label string, class complexity.Class, errors []float64) {
		c, missed := l.certify(class), make([]float64, len(errors))
		for i, e := range errors {
			missed[i] = event(e > c.Bound)
		}
		l.Labels = append(l.Labels, label)
		l.row(l.rate(missed, 0.05), quantile(errors, 0.95), c.Bound, float64(c.TheoremBound), c.Bound/quantile(errors, 0.95))
	}
	wide, line, plane := random(n, 20, l.rng.NormFloat64), random(n, 1, l.rng.Float64), random(n, 2, l.rng.Float64)
	sparse := linearTruth(wide, append([]float64{0.05, 0.05, 0.05}, make([]float64, 17)...))
	try("linear", complexity.Subspace{Rows: n, Rank: 21}, errorsOf(l, l.Trials, wide, sparse, linear.OLS{Budget: alone}.Fit))
	try("sparse", complexity.Sparse{Rows: n, Features: 20, Size: 3}, errorsOf(l, l.Trials, wide, sparse, linear.Subset{Size: 3, Budget: alone}.Fit))

	k := kernel.Gaussian{Gamma: 10}
	bump := valuesOf(line, func(row []float64) float64 { return 3 + k.Eval(row, []float64{0.3}) }) // of norm 1
	eigenvalues := l.eigenvalues(k, line)
	try("kernel ball", complexity.Ball{Eigenvalues: eigenvalues, Radius: 1}, errorsOf(l, l.Trials, line, bump, krr.Ridge{Kernel: k, Radius: new(1.0), Budget: alone}.Fit))
	try("kernel ridge", complexity.Penalized{Eigenvalues: eigenvalues, Lambda: 1, Radius: 1}, errorsOf(l, l.Trials, line, bump, krr.Ridge{Kernel: k, Lambda: 1, Budget: alone}.Fit))

	lipschitz, convex := shape.Lipschitz{L: 1, Budget: alone}, shape.Convex{L: new(1.0), Budget: alone}
	try("Lipschitz", complexity.Lipschitz{X: line, L: 1}, errorsOf(l, l.Trials, line, valuesOf(line, bowl), lipschitz.Fit))
	try("convex", complexity.Lipschitz{X: line, L: 1, Convex: true}, errorsOf(l, l.Trials, line, valuesOf(line, bowl), convex.Fit))
	try("Lipschitz, 2 columns", complexity.Lipschitz{X: plane, L: 1}, errorsOf(l, l.Trials, plane, valuesOf(plane, bowl), lipschitz.Fit))
	try("convex, 2 columns", complexity.Lipschitz{X: plane, L: 1, Convex: true}, errorsOf(l, max(l.Trials/10, 20), plane, valuesOf(plane, bowl), convex.Fit))
}
