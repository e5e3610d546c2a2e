package krr_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var gaussian = kernel.Gaussian{Gamma: 0.3}

func TestConformance(t *testing.T) {
	keep := func(r krr.Ridge) krr.Tuner {
		return krr.Tuner{Ridge: r, Lambda: &r.Lambda, Centers: &r.Centers}
	}
	for name, tuner := range map[string]krr.Tuner{
		"exact":   keep(krr.Ridge{Kernel: gaussian, Lambda: 0.1}),
		"Nyström": keep(krr.Ridge{Kernel: kernel.Laplacian{Gamma: 0.2}, Lambda: 0.1, Centers: 50}),
		"ball":    keep(krr.Ridge{Kernel: gaussian, Radius: new(3.0), Centers: 100}),
		"linear":  keep(krr.Ridge{Kernel: kernel.Linear{}}),
		"tuned":   {Centers: new(60)},
	} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Learner[*krr.Model]{
				Fit: func(ctx context.Context, x, y mat.Matrix, budget run.Budget) (*krr.Model, error) {
					tuner.Ridge.Budget = budget
					return tuner.Fit(ctx, x, y)
				},
				Load: krr.Load,
			})
		})
	}
}

func gram(k kernel.Kernel, x, y *mat.Dense) *mat.Dense {
	out := mat.NewDense(x.RawMatrix().Rows, y.RawMatrix().Rows, nil)
	out.Apply(func(i, j int, _ float64) float64 { return k.Eval(x.RawRowView(i), y.RawRowView(j)) }, out)
	return out
}

func weight(r krr.Ridge, i int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[i]
}

// solveByLU solves the bordered system W·K·a + λa + W·1·b = W·y, Σa = 0 by LU, and predicts the queries.
func solveByLU(t *testing.T, r krr.Ridge, x, y, queries *mat.Dense) *mat.Dense {
	n, targets := y.Dims()
	k := gram(r.Kernel, x, x)
	a := mat.NewDense(n+1, n+1, nil)
	b := mat.NewDense(n+1, targets, nil)
	for i := range n {
		for j := range n {
			a.Set(i, j, weight(r, i)*k.At(i, j))
		}
		a.Set(i, i, a.At(i, i)+r.Lambda)
		if !r.NoIntercept {
			a.Set(i, n, weight(r, i))
			a.Set(n, i, 1)
		}
		for j := range targets {
			b.Set(i, j, weight(r, i)*y.At(i, j))
		}
	}
	if r.NoIntercept {
		a.Set(n, n, 1)
	}
	var solution, out mat.Dense
	testkit.Must(t, solution.Solve(a, b))
	out.Mul(gram(r.Kernel, queries, x), solution.Slice(0, n, 0, targets))
	out.Apply(func(_, j int, v float64) float64 { return v + solution.At(n, j) }, &out)
	return &out
}

func fitPredict(t *testing.T, r krr.Ridge, x, y, queries *mat.Dense) (*krr.Model, *mat.Dense) {
	t.Helper()
	m, err := r.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	out, err := m.Predict(t.Context(), queries)
	testkit.Must(t, err)
	return m, out
}

func someWeights(n int) []float64 {
	rng := rand.New(rand.NewPCG(5, 5))
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = float64(rng.IntN(5)) / 2
	}
	return weights
}

func TestExactMatchesLU(t *testing.T) {
	small := run.Budget{Memory: 3 << 20, Threads: 2}
	for _, c := range []struct {
		solver     string
		rows, cols int
		krr.Ridge
	}{
		{
			solver: "Cholesky", rows: 90, cols: 3,
			Ridge: krr.Ridge{Kernel: gaussian, Lambda: 0.01},
		},
		{
			solver: "Cholesky", rows: 90, cols: 3,
			Ridge: krr.Ridge{Kernel: kernel.Laplacian{Gamma: 1}},
		},
		{
			solver: "Cholesky", rows: 400, cols: 3,
			Ridge: krr.Ridge{Kernel: gaussian, Lambda: 1e-6, NoIntercept: true},
		},
		{
			solver: "Cholesky", rows: 90, cols: 3,
			Ridge: krr.Ridge{Kernel: kernel.Polynomial{Degree: 3, Offset: 1}, Lambda: 1, Weights: someWeights(90)},
		},
		{
			solver: "float32 Cholesky, refined", rows: 500, cols: 5,
			Ridge: krr.Ridge{Kernel: kernel.Matern{Nu: 1.5, Gamma: 0.5}, Lambda: 0.01, Weights: someWeights(500)},
		},
		{
			solver: "float32 Cholesky, refined", rows: 400, cols: 80,
			Ridge: krr.Ridge{Kernel: kernel.LaplacianL1{Gamma: 0.01}, Lambda: 0.1},
		},
		{
			solver: "conjugate gradients", rows: 900, cols: 3,
			Ridge: krr.Ridge{Kernel: gaussian, Lambda: 0.1, Budget: small},
		},
		{
			solver: "conjugate gradients", rows: 900, cols: 3,
			Ridge: krr.Ridge{Kernel: gaussian, Lambda: 1e-3, Budget: small, Weights: someWeights(900), NoIntercept: true},
		},
		{
			solver: "pivoted Cholesky", rows: 900, cols: 3,
			Ridge: krr.Ridge{Kernel: kernel.Polynomial{Degree: 2, Offset: 1}, Lambda: 0.1, Budget: small},
		},
		{
			solver: "eigendecomposition", rows: 90, cols: 3,
			Ridge: krr.Ridge{Kernel: kernel.Linear{}, Lambda: 2, Weights: someWeights(90)},
		},
		{
			solver: "eigendecomposition", rows: 20, cols: 50,
			Ridge: krr.Ridge{Kernel: kernel.Linear{}, Lambda: 2, Weights: someWeights(20)},
		},
	} {
		x, y := testkit.Regression(1, c.rows, c.cols, 2)
		queries := testkit.Normal(2, 30, c.cols)
		want := solveByLU(t, c.Ridge, x, y, queries)
		t.Run(fmt.Sprint(c.solver, " ", c.Kernel), func(t *testing.T) {
			testkit.EachPath(t, func(t *testing.T) {
				m, got := fitPredict(t, c.Ridge, x, y, queries)
				testkit.Close(t, "predictions", got, want, 2e-6)
				if report := m.Report(); report.Solver != c.solver || report.Stop != run.Converged {
					t.Errorf("solved by %+v", report)
				}
				testkit.Near(t, "norm", m.Norm(), normOf(m), 1e-6*m.Norm())
			})
		})
	}
}

func normOf(m *krr.Model) float64 {
	var product mat.Dense
	product.Product(m.Coefficients().T(), gram(m.Kernel(), m.Centers(), m.Centers()), m.Coefficients())
	return math.Sqrt(product.Trace())
}

// At λ = 0, repeated rows must act as one row with their mean target.
func TestLeastNormWithRepeatedRows(t *testing.T) {
	r := krr.Ridge{Kernel: kernel.Laplacian{Gamma: 1}}
	queries := testkit.Column(-1, 0, 0.5, 1, 2.5)
	want := solveByLU(t, r, testkit.Column(0, 1, 3), testkit.Column(2, 5, 4), queries)
	for _, lambda := range []float64{0, 1e-15} {
		r.Lambda = lambda
		_, got := fitPredict(t, r, testkit.Column(0, 1, 0, 3), testkit.Column(1, 5, 3, 4), queries)
		testkit.Close(t, "predictions", got, want, 1e-9)
	}
}

func TestLargeOffsets(t *testing.T) {
	for _, k := range []kernel.Kernel{gaussian, kernel.Laplacian{Gamma: 1}, kernel.Linear{}} {
		r := krr.Ridge{Kernel: k, Lambda: 0.5}
		y := testkit.Column(1, 4, 2)
		_, got := fitPredict(t, r, testkit.Column(3e9, 3e9+3, 3e9+7), y, testkit.Column(3e9+2))
		testkit.Close(t, k.String(), got, solveByLU(t, r, testkit.Column(0, 3, 7), y, testkit.Column(2)), 1e-6)
	}
}

func TestUnitsOfTheTargetDoNotMatter(t *testing.T) {
	x, y := testkit.Regression(1, 400, 3, 1)
	for _, centers := range []int{0, 50} {
		r := krr.Ridge{Kernel: gaussian, Lambda: 0.1, Centers: centers}
		_, want := fitPredict(t, r, x, y, x)
		for _, unit := range []float64{1e-60, 1e60} {
			var scaled mat.Dense
			scaled.Scale(unit, y)
			_, got := fitPredict(t, r, x, &scaled, x)
			got.Scale(1/unit, got)
			testkit.Close(t, "predictions", got, want, 1e-6)
		}
		constant := testkit.Column(slices.Repeat([]float64{0.7}, 400)...)
		_, got := fitPredict(t, r, x, constant, x)
		testkit.Close(t, "a constant target", got, constant, 0)
	}
}

func TestRadius(t *testing.T) {
	x, y := testkit.Regression(1, 120, 3, 1)
	laplacian := kernel.Laplacian{Gamma: 0.5}
	for _, r := range []krr.Ridge{
		{Kernel: gaussian},
		{Kernel: laplacian},
		{Kernel: gaussian, Centers: 30},
		{Kernel: kernel.Linear{}},
	} {
		for _, lambda := range []float64{1e-3, 50} {
			r.Lambda = lambda
			penalised, want := fitPredict(t, r, x, y, x)
			ball := r
			ball.Lambda = 0
			ball.Radius = new(penalised.Norm())
			m, got := fitPredict(t, ball, x, y, x)
			testkit.Close(t, "the ball through a ridge fit", got, want, 1e-5)
			if m.Norm() > *ball.Radius {
				t.Errorf("norm %v is outside radius %v", m.Norm(), *ball.Radius)
			}
		}
	}
	m, got := fitPredict(t, krr.Ridge{Kernel: laplacian, Radius: new(1e4)}, x, y, x)
	testkit.Close(t, "a slack constraint interpolates", got, y, 1e-7)
	testkit.Near(t, "its λ", m.Lambda(), 0, 0)
}

func TestRefusals(t *testing.T) {
	x, y := testkit.Regression(1, 200_000, 2, 1)
	fit := func(r krr.Ridge) error {
		_, err := r.Fit(t.Context(), x, y)
		return err
	}
	nystrom := krr.Ridge{Kernel: gaussian, Centers: 199_999, Budget: run.Budget{Memory: 1 << 30}}
	testkit.Fails[*run.MemoryError](t, fit(nystrom), "set centers to")
	exact := krr.Ridge{Kernel: gaussian, Centers: 200_000, Budget: run.Budget{Memory: 1 << 25}}
	testkit.Fails[*run.MemoryError](t, fit(exact), "set centers to")
	testkit.Fails[*run.SettingError](t, fit(krr.Ridge{}), "kernel is not set")
	testkit.Fails[*run.SettingError](t, fit(krr.Ridge{Kernel: kernel.Gaussian{}}), "gamma must be")
	testkit.Fails[*run.SettingError](t, fit(krr.Ridge{Kernel: gaussian, Lambda: math.NaN()}), "lambda must be")
	weightless := krr.Ridge{Kernel: gaussian, Weights: make([]float64, 200_000)}
	testkit.Fails[*run.DataError](t, fit(weightless), "every weight is 0")
	x.Set(4, 1, 1e100)
	quartic := krr.Ridge{Kernel: kernel.Polynomial{Degree: 4}}
	testkit.Fails[*run.DataError](t, fit(quartic), "row 5: the values are so large")
}

func ExampleRidge() {
	x := mat.NewDense(5, 1, []float64{0, 1, 2, 3, 4})
	y := mat.NewVecDense(5, []float64{0, 1, 4, 9, 16})
	model, err := krr.Ridge{Kernel: kernel.Gaussian{Gamma: 0.01}, Lambda: 1e-7}.Fit(context.Background(), x, y)
	if err != nil {
		panic(err)
	}
	var prediction [1]float64
	err = model.PredictRow(prediction[:], []float64{2.2})
	fmt.Printf("%.1f %v\n", prediction[0], err)
	// Output: 4.8 <nil>
}

func TestAPolynomialKernelBeyondFloat64IsRefused(t *testing.T) {
	x, y := testkit.Regression(1, 300, 3, 1)
	units := []float64{1e5, 1, 1}
	x.Apply(func(_, j int, v float64) float64 { return v * units[j] }, x)
	_, err := krr.Ridge{Kernel: kernel.Polynomial{Degree: 2, Offset: 1}, Lambda: 1}.Fit(t.Context(), x, y)
	testkit.Fails[*run.DataError](t, err, "standardise")
}
