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
		tuned   bool
	}{{classes: 2, lambda: 0.5}, {classes: 3, lambda: 0.5}, {classes: 3}, {classes: 2, tuned: true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			conformance.Run(t, conformance.Learner[*linear.LogisticModel]{
				Fit: func(ctx context.Context, x, y mat.Matrix, b run.Budget) (*linear.LogisticModel, error) {
					if c.tuned {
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
	x := columns([]float64{0, 0, 1, 1}, []float64{0, 0, 2, 2})
	y := testkit.Column(3, 8, 3, 8)
	m, err := linear.Logistic{Weights: []float64{30, 10, 5, 20}}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	table, err := m.Table(0.95)
	testkit.Must(t, err)
	estimatesAre(t, table, 1e-12, math.Log(1.0/3), math.Log(12), 0)
	testkit.Near(t, "error of the intercept", table[0].StdError, math.Sqrt(1.0/30+1.0/10), 1e-9)
	testkit.Near(t, "error of the slope", table[1].StdError, math.Sqrt(1.0/30+1.0/10+1.0/5+1.0/20), 1e-9)
	labels, err := m.Predict(t.Context(), x)
	testkit.Must(t, err)
	testkit.Close(t, "labels", labels, testkit.Column(3, 3, 8, 8), 0)
	if !table[2].Redundant {
		t.Error("the second column is not marked redundant")
	}
}

// At the minimum, Xᵀ·W·(indicators − probabilities) = 2λβ, for every solver.
func TestLogisticIsStationary(t *testing.T) {
	for _, c := range []struct {
		rows, cols, classes int
		linear.Logistic
	}{
		{rows: 200, cols: 5, classes: 2, Logistic: linear.Logistic{Lambda: 2, NoIntercept: true}},
		{
			rows: 200, cols: 5, classes: 4,
			Logistic: linear.Logistic{Lambda: 1e-3, Balanced: true, ClassWeights: map[float64]float64{1: 3}},
		},
		{rows: 60_000, cols: 6, classes: 3},
		{
			rows: 60_000, cols: 6, classes: 2,
			Logistic: linear.Logistic{Lambda: 0.5, Weights: slices.Repeat([]float64{0, 1, 5}, 20_000)},
		},
		{rows: 900, cols: 130, classes: 6, Logistic: linear.Logistic{Lambda: 0.5}},
		{rows: 50, cols: 700, classes: 3, Logistic: linear.Logistic{Lambda: 0.5}},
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
			label := y.At(i, 0)
			weight := 1.0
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
		const message = "no finite estimate exists, because of separation: the classes are separated, wholly or in part"
		testkit.Fails[*linear.SeparationError](t, err, message+", by "+names+";")
		_, err = linear.Logistic{Lambda: 1e-6}.Fit(t.Context(), x, y)
		testkit.Must(t, err)
	}
	fails(testkit.Column(0, 0, 0, 0, 1, 1, 1), testkit.Column(0, 0, 1, 1, 1, 1, 1), `"x1"`)
	fails(testkit.Column(1, 2, 3, 4), testkit.Column(0, 0, 1, 1), `"x1"`)

	x, y := testkit.Classification(1, 40_000, 4, 3)
	for i := range 40_000 { // a rare flag that only one class has
		x.Set(i, 3, 0)
		if i > 39_980 && y.At(i, 0) == 2 {
			x.Set(i, 3, 1)
		}
	}
	fails(x, y, `"x4"`)
	x = testkit.Normal(1, 300, 2)
	y.Reset()
	y.Apply(func(i, _ int, _ float64) float64 { return math.Copysign(1, x.At(i, 0)+x.At(i, 1)) }, x.ColView(0))
	fails(x, y, `"x1", "x2"`)

	// One overlap is enough for an estimate to exist, however far out another row lies.
	x = testkit.Column(-1e4, 1, 2, 2.001, 3, 4)
	y = testkit.Column(0, 0, 1, 0, 1, 1)
	_, err := linear.Logistic{}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
}

func TestLogisticIntervalsCover(t *testing.T) {
	const trials = 1000
	rng := rand.New(rand.NewPCG(1, 1))
	covered := 0.0
	for seed := range uint64(trials) {
		x := testkit.Normal(seed, 300, 2)
		y := mat.NewDense(300, 1, nil)
		for i := range 300 {
			probability := 1 / (1 + math.Exp(0.5-x.At(i, 0)))
			if rng.Float64() >= 1-probability {
				y.Set(i, 0, 1)
			}
		}
		m, err := linear.Logistic{}.Fit(t.Context(), x, y)
		testkit.Must(t, err)
		table, err := m.Table(0.9)
		testkit.Must(t, err)
		if table[1].Lower < 1 && 1 < table[1].Upper {
			covered += 1.0 / trials
		}
	}
	testkit.Near(t, "coverage", covered, 0.9, 0.03)
}

// A wide column that means nothing must not end the search before the narrow ones enter, nor a class of one row derail
// it.
func TestLogisticTunerPassesLevelStretches(t *testing.T) {
	x, y := testkit.Classification(1, 500, 2, 2)
	scaleColumns(x, 1, 1e4)
	y.Set(9, 0, 2)
	m, err := linear.LogisticTuner{}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	if m.Lambda() > 100 {
		t.Errorf("λ is %v", m.Lambda())
	}
}
