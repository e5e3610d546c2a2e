package linear_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
)

// byAugmenting solves ridge as least squares with extra rows √λ·unit, and returns the intercepts last.
func byAugmenting(t *testing.T, r linear.Ridge, x, y *mat.Dense) *mat.Dense {
	n, p := x.Dims()
	targets := y.RawMatrix().Cols
	a := mat.NewDense(n+p, p+1, nil)
	b := mat.NewDense(n+p, targets, nil)
	for i := range n {
		root := math.Sqrt(r.Weights[i])
		floats.ScaleTo(a.RawRowView(i), root, append(slices.Clone(x.RawRowView(i)), 1))
		floats.ScaleTo(b.RawRowView(i), root, y.RawRowView(i))
	}
	for j := range p {
		a.Set(n+j, j, math.Sqrt(r.Lambda)*r.Scales[j])
	}
	var solution mat.Dense
	testkit.Must(t, solution.Solve(a, b))
	return &solution
}

func TestRidgeFormsAgree(t *testing.T) {
	for _, c := range []struct {
		rows, cols   int
		lambda, skew float64
		direct, path string
	}{
		{rows: 60, cols: 6, lambda: 3, direct: "primal Cholesky", path: "primal eigendecomposition"},
		{rows: 12, cols: 30, lambda: 3, direct: "dual Cholesky", path: "dual eigendecomposition"},
		{rows: 60, cols: 6, lambda: 1e-9, skew: 1e5, direct: "SVD", path: "SVD"},
		{rows: 12, cols: 30, lambda: 1e-3, skew: 1e5, direct: "SVD", path: "SVD"},
	} {
		x, y := testkit.Regression(1, c.rows, c.cols, 2)
		x.Apply(func(i, _ int, v float64) float64 { return v + 5 + c.skew*math.Sin(float64(i)) }, x)
		r := linear.Ridge{
			Lambda:  c.lambda,
			Weights: slices.Repeat([]float64{1, 2, 0.5}, c.rows/3),
			Scales:  slices.Repeat([]float64{1, 3}, c.cols/2),
		}
		want := byAugmenting(t, r, x, y)
		path, err := r.Path(t.Context(), x, y)
		testkit.Must(t, err)
		onPath, err := path.Model(t.Context(), c.lambda)
		testkit.Must(t, err)
		direct, _ := tableOf(t, r, x, y)
		if direct.Report().Solver != c.direct || onPath.Report().Solver != c.path {
			t.Errorf("%+v: solved by %s and %s", c, direct.Report().Solver, onPath.Report().Solver)
		}
		for _, m := range []*linear.Model{direct, onPath} {
			testkit.Close(t, "coefficients", m.Coefficients(), want.Slice(0, c.cols, 0, 2), 1e-8)
			testkit.Close(t, "intercepts", mat.NewDense(1, 2, m.Intercepts()), want.Slice(c.cols, c.cols+1, 0, 2), 1e-8)
			testkit.Near(t, "degrees of freedom", m.Freedom(), 1+floats.Sum(path.Shrinkage(c.lambda)), 1e-8)
			fitted, err := m.Predict(t.Context(), x)
			testkit.Must(t, err)
			fitted.Apply(func(i, j int, v float64) float64 {
				residual := v - y.At(i, j)
				return r.Weights[i] * residual * residual
			}, fitted)
			testkit.Near(t, "RSS", m.RSS(), mat.Sum(fitted), 1e-7)
		}
	}
}

func TestRidgeLeaveOneOut(t *testing.T) {
	path, err := linear.Ridge{}.Path(t.Context(), testkit.Column(0, 1, 2, 3, 4), testkit.Column(1, 3, 4, 8, 9))
	testkit.Must(t, err)
	got, err := path.LeaveOneOut(t.Context(), 1e-16, 1)
	testkit.Must(t, err)
	testkit.Close(t, "errors", testkit.Column(got...), testkit.Column(0.747193877551, 0.858604536489), 1e-12)
}

func TestRidgeRadius(t *testing.T) {
	x, y := testkit.Regression(1, 50, 4, 1)
	penalised, _ := tableOf(t, linear.Ridge{Lambda: 7}, x, y)
	tight, _ := tableOf(t, linear.Ridge{Radius: new(penalised.Coefficients().Norm(2))}, x, y)
	slack, _ := tableOf(t, linear.Ridge{Radius: new(100.0)}, x, y)
	ols, _ := tableOf(t, linear.OLS{}, x, y)
	testkit.Near(t, "λ of a tight bound", tight.Lambda(), 7, 1e-4)
	testkit.Near(t, "λ of a slack one", slack.Lambda(), 0, 0)
	testkit.Close(t, "its fit", slack.Coefficients(), ols.Coefficients(), 1e-13)
}

func TestRiskFormulasMatchSimulation(t *testing.T) {
	const (
		trials = 4000
		n      = 20
	)
	x := testkit.Normal(1, n, 3)
	truth := linear.Truth{Beta: []float64{1, -0.5, 0}, Sigma: 2}
	risk, err := truth.On(t.Context(), x)
	testkit.Must(t, err)
	lambda, bound := risk.Tuned()
	var signal, y mat.Dense
	signal.Mul(x, testkit.Column(truth.Beta...))
	errors := mat.NewDense(trials, 3, nil)
	excess := 0.0
	for trial := range trials {
		noise := testkit.Normal(uint64(trial+2), n, 1)
		y.Apply(func(i, _ int, e float64) float64 { return signal.At(i, 0) + truth.Sigma*e }, noise)
		m, _ := tableOf(t, linear.Ridge{Lambda: lambda}, x, &y)
		floats.SubTo(errors.RawRowView(trial), m.Coefficients().RawMatrix().Data, truth.Beta)
		fitted, err := m.Predict(t.Context(), x)
		testkit.Must(t, err)
		fitted.Sub(fitted, &signal)
		excess += fitted.Norm(2) * fitted.Norm(2) / n / trials
	}
	squaredBias, variance := risk.Excess(lambda)
	testkit.Near(t, "excess risk", excess, squaredBias+variance, 0.03*excess)
	if excess > bound {
		t.Errorf("excess risk %v is above its bound %v", excess, bound)
	}
	var second, want mat.Dense
	second.Mul(errors.T(), errors)
	second.Scale(1.0/trials, &second)
	bias := mat.NewVecDense(3, risk.Bias(lambda))
	want.RankOne(risk.Covariance(lambda), 1, bias, bias)
	testkit.Close(t, "second moments of the error", &second, &want, 0.015)
	testkit.Near(t, "bias", mat.Sum(errors.ColView(0))/trials, bias.AtVec(0), 0.02)
	_, variance = risk.Excess(0)
	testkit.Near(t, "excess risk of least squares", variance, 4.0*4/n, 1e-14)
}
