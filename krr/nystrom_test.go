package krr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
)

// On its own centres, a Nyström fit must solve the normal equations of the objective.
func TestNystromMatchesNormalEquations(t *testing.T) {
	for _, c := range []struct {
		rows, cols int
		krr.Ridge
	}{
		{rows: 300, cols: 3, Ridge: krr.Ridge{Kernel: gaussian, Lambda: 0.1, Centers: 40, Weights: someWeights(300)}},
		{rows: 9000, cols: 4, Ridge: krr.Ridge{Kernel: gaussian, Lambda: 0.1, Centers: 260, Weights: someWeights(9000)}},
		// This one is large enough to sketch in float32.
		{rows: 21_000, cols: 6, Ridge: krr.Ridge{Kernel: gaussian, Lambda: 0.1, Centers: 700}},
		{rows: 9000, cols: 90, Ridge: krr.Ridge{Kernel: kernel.Laplacian{Gamma: 0.1}, Centers: 300, NoIntercept: true}},
	} {
		if testing.Short() && c.rows > 10_000 {
			continue
		}
		x, y := testkit.Regression(1, c.rows, c.cols, 2)
		c.Tolerance = 1e-8
		m, got := fitPredict(t, c.Ridge, x, y, x)
		if m.Size() != c.Centers || c.rows > 1000 && m.Report().Iterations == 0 {
			t.Errorf("%d centres, solved by %+v", m.Size(), m.Report())
		}
		var residuals, slope, penalty mat.Dense
		residuals.Apply(func(i, j int, v float64) float64 { return weight(c.Ridge, i) * (y.At(i, j) - v) }, got)
		slope.Mul(gram(c.Kernel, m.Centers(), x), &residuals)
		penalty.Mul(gram(c.Kernel, m.Centers(), m.Centers()), m.Coefficients())
		penalty.Scale(c.Lambda, &penalty)
		testkit.Close(t, "Kᵀ·W·r against λ·K·a", &slope, &penalty, 1e-4)
		if !c.NoIntercept {
			testkit.Near(t, "Σ w·r", mat.Sum(&residuals), 0, 1e-4)
		}
		testkit.Near(t, "norm", m.Norm(), normOf(m), 1e-6*m.Norm())

		c.Tolerance = 0
		_, rough := fitPredict(t, c.Ridge, x, y, x)
		rough.Sub(rough, got)
		testkit.Near(t, "error at the default tolerance", rough.Norm(2)/residuals.Norm(2), 0, 2e-2)
	}
}

// waves returns points that are uniform in a cube, and a smooth function of them plus noise of that size.
func waves(seed uint64, rows int, noise float64) (x, y *mat.Dense) {
	const cols = 4
	rng := rand.New(rand.NewPCG(seed, 1))
	x = mat.NewDense(rows, cols, nil)
	y = mat.NewDense(rows, 1, nil)
	for i := range rows {
		sum := 0.0
		for j := range cols {
			v := 2*rng.Float64() - 1
			x.Set(i, j, v)
			sum += math.Sin(2*v + float64(j))
		}
		y.Set(i, 0, sum+noise*rng.NormFloat64())
	}
	return x, y
}

// A tiny penalty does not hide the rounding of float32 in a smooth kernel, and iterations that rely on such products
// stall. That error grows with the total weight, so weights stand in for millions of rows.
func TestNystromWithATinyPenaltyConverges(t *testing.T) {
	const (
		rows           = 30_000 // enough for a sketch in float32 to be worth considering
		mostIterations = 40
	)
	x, y := waves(1, rows, 1e-5)
	queries, truth := waves(2, 500, 0)
	r := krr.Ridge{
		Kernel:    kernel.Matern{Nu: 2.5, Gamma: 0.33},
		Lambda:    1e-6,
		Centers:   600,
		Weights:   slices.Repeat([]float64{100}, rows),
		Tolerance: 1e-8,
	}
	m, got := fitPredict(t, r, x, y, queries)
	testkit.Close(t, "predictions", got, truth, 0.1)
	got.Sub(got, truth)
	testkit.Near(t, "root mean squared error", got.Norm(2)/math.Sqrt(500), 0, 0.01)
	// No iterations would mean that they failed, and that the fit fell back on the products of every row.
	if report := m.Report(); report.Iterations == 0 || report.Iterations > mostIterations {
		t.Errorf("solved by %+v", report)
	}
}
