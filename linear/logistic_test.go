package linear_test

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
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
)

func TestLogisticConformance(t *testing.T) {
	for _, c := range []struct {
		classes int
		lambda  float64
	}{{2, 0.5}, {3, 0.5}, {3, 0}, {2, -1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			conformance.Run(t, conformance.Learner[*linear.LogisticModel]{
				Fit: func(ctx context.Context, x, y mat.Matrix, b run.Budget) (*linear.LogisticModel, error) {
					if c.lambda < 0 {
						return linear.LogisticTuner{Logistic: linear.Logistic{Budget: b}}.Fit(ctx, x, y)
					}
					return linear.Logistic{Lambda: c.lambda, Budget: b}.Fit(ctx, x, y)
				},
				Load: linear.LoadLogistic, Classes: c.classes,
			})
		})
	}
}

// With one binary column, the slope is the log odds ratio of the 2×2 table, and its variance Σ 1/count.
func TestLogisticOnATable(t *testing.T) {
	x, y := columns([]float64{0, 0, 1, 1}, []float64{0, 0, 2, 2}), testkit.Column(3, 8, 3, 8)
	m, err := linear.Logistic{Weights: []float64{30, 10, 5, 20}}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	table, err := m.Table(0.95)
	testkit.Must(t, err)
	estimatesAre(t, table, 1e-12, math.Log(1.0/3), math.Log(12), 0)
	testkit.Near(t, "error of the intercept", table[0].StdError, math.Sqrt(1.0/30+1.0/10), 1e-9)
	testkit.Near(t, "error of the slope", table[1].StdError, math.Sqrt(1.0/30+1.0/10+1.0/5+1.0/20), 1e-9)
	labels, err := m.Predict(t.Context(), x)
	testkit.Must(t, err)
	if testkit.Close(t, "labels", labels, testkit.Column(3, 3, 8, 8), 0); !table[2].Redundant {
		t.Error("the second column is not marked redundant")
	}
}

// At the minimum, Xᵀ·W·(indicators − probabilities) = 2λβ, for every solver.
func TestLogisticIsStationary(t *testing.T) {
	for _, c := range []struct {
		rows, cols, classes int
		linear.Logistic
	}{
		{200, 5, 2, linear.Logistic{Lambda: 2, NoIntercept: true}},
		{200, 5, 4, linear.Logistic{Lambda: 1e-3, Balanced: true, ClassWeights: map[float64]float64{1: 3}}},
		{60_000, 6, 3, linear.Logistic{}},
		{60_000, 6, 2, linear.Logistic{Lambda: 0.5, Weights: slices.Repeat([]float64{0, 1, 5}, 20_000)}},
		{900, 130, 6, linear.Logistic{Lambda: 0.5}},
		{50, 700, 3, linear.Logistic{Lambda: 0.5}},
	} {
		x, y := testkit.Classification(1, c.rows, c.cols, c.classes)
		x.Apply(func(_, j int, v float64) float64 { return v*float64(1+j%4) + 3 }, x)
		m, err := c.Fit(t.Context(), x, y)
		testkit.Must(t, err)
		residuals, err := m.Probabilities().Predict(t.Context(), x)
		testkit.Must(t, err)
		counts := map[float64]float64{}
		for i := range c.rows {
			counts[y.At(i, 0)]++
		}
		residuals.Apply(func(i, class int, p float64) float64 {
			label, weight := y.At(i, 0), 1.0
			if c.Weights != nil {
				weight = c.Weights[i]
			} else if c.Balanced {
				weight = float64(c.rows) / float64(c.classes) / counts[label] * max(1, c.ClassWeights[label])
			}
			if int(label) == class {
				p--
			}
			return -weight * p
		}, residuals)
		var slope, penalty mat.Dense
		penalty.Scale(2*c.Lambda, m.Coefficients())
		slope.Mul(x.T(), residuals.Slice(0, c.rows, c.classes-penalty.RawMatrix().Cols, c.classes))
		tolerance := 1e-3 * math.Sqrt(float64(c.rows))
		testkit.Close(t, fmt.Sprint(c.rows, "×", c.cols, " by ", m.Report()), &slope, &penalty, tolerance)
		if !c.NoIntercept {
			testkit.Near(t, "sum of the residuals", mat.Sum(residuals.ColView(1)), 0, tolerance)
		}
	}
}

func TestSeparation(t *testing.T) {
	fails := func(x, y *mat.Dense, names string) {
		t.Helper()
		_, err := linear.Logistic{}.Fit(t.Context(), x, y)
		testkit.Fails[*linear.SeparationError](t, err, "no finite estimate exists, because of separation: the classes are separated, wholly or in part, by "+names+";")
		_, err = linear.Logistic{Lambda: 1e-6}.Fit(t.Context(), x, y)
		testkit.Must(t, err)
	}
	fails(testkit.Column(0, 0, 0, 0, 1, 1, 1), testkit.Column(0, 0, 1, 1, 1, 1, 1), `"x1"`)
	fails(testkit.Column(1, 2, 3, 4), testkit.Column(0, 0, 1, 1), `"x1"`)

	x, y := testkit.Classification(1, 40_000, 4, 3)
	for i := range 40_000 { // a rare flag that only one class has
		if x.Set(i, 3, 0); i > 39_980 && y.At(i, 0) == 2 {
			x.Set(i, 3, 1)
		}
	}
	fails(x, y, `"x4"`)
	x = testkit.Normal(1, 300, 2)
	y.Reset()
	y.Apply(func(i, _ int, _ float64) float64 { return math.Copysign(1, x.At(i, 0)+x.At(i, 1)) }, x.ColView(0))
	fails(x, y, `"x1", "x2"`)

	// One overlap is enough for an estimate to exist, however far out another row lies.
	_, err := linear.Logistic{}.Fit(t.Context(), testkit.Column(-1e4, 1, 2, 2.001, 3, 4), testkit.Column(0, 0, 1, 0, 1, 1))
	testkit.Must(t, err)
}

func TestLogisticIntervalsCover(t *testing.T) {
	const trials = 1000
	rng, covered := rand.New(rand.NewPCG(1, 1)), 0.0
	for seed := range uint64(trials) {
		x, y := testkit.Normal(seed, 300, 2), mat.NewDense(300, 1, nil)
		y.Apply(func(i, _ int, _ float64) float64 { return math.Floor(rng.Float64() + 1/(1+math.Exp(0.5-x.At(i, 0)))) }, y)
		m, err := linear.Logistic{}.Fit(t.Context(), x, y)
		testkit.Must(t, err)
		if table, _ := m.Table(0.9); table[1].Lower < 1 && 1 < table[1].Upper {
			covered += 1.0 / trials
		}
	}
	testkit.Near(t, "coverage", covered, 0.9, 0.03)
}

// A wide column that means nothing must not end the search before the narrow ones enter, nor a class of one row derail
// it.
func TestLogisticTunerPassesLevelStretches(t *testing.T) {
	x, y := testkit.Classification(1, 500, 2, 2)
	x.Apply(func(_, j int, v float64) float64 { return v * []float64{1, 1e4}[j] }, x)
	y.Set(9, 0, 2)
	m, err := linear.LogisticTuner{}.Fit(t.Context(), x, y)
	if testkit.Must(t, err); m.Lambda() > 100 {
		t.Errorf("λ is %v", m.Lambda())
	}
}
