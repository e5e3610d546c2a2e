package linear_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
)

// A learner fits an M to a matrix or to a source.
type learner[M any] interface {
	Fit(ctx context.Context, x, y mat.Matrix) (M, error)
	FitFrom(ctx context.Context, source batch.Source) (M, error)
}

// fitBothWays returns the models from the matrix and from shards. The learner must have the weights of the rows.
func fitBothWays[M any](t *testing.T, l learner[M], rows batch.Rows) (held, sharded M) {
	t.Helper()
	held, err := l.Fit(t.Context(), rows.X, rows.Y)
	testkit.Must(t, err)
	sharded, err = l.FitFrom(t.Context(), &conformance.Shards{Rows: rows})
	testkit.Must(t, err)
	return held, sharded
}

// eachIllConditioned runs a test on rows of five features, with and without weights. The features are on scales 1e8
// apart, one is far from zero, and one drifts so that the shards differ. Two are alike: closely enough that only QR or
// the SVD will do, or loosely enough for the moments.
func eachIllConditioned(t *testing.T, draw func(rows, cols int) (x, y *mat.Dense), test func(*testing.T, batch.Rows)) {
	const rows = 3000 // enough that least squares tries the moments
	for _, difference := range []float64{1e-4, 0.3} {
		x, y := draw(rows, 5)
		for i := range rows {
			row := x.RawRowView(i)
			row[4] = row[0] + difference*row[4]
			row[1] = 1e4 * (row[1] + float64(i)/rows)
			row[2] *= 1e-4
			row[3] += 1e6
		}
		weights := slices.Repeat([]float64{1, 0, 2.5}, rows/3)
		clear(weights[:rows/4]) // the whole first shard
		t.Run(fmt.Sprint(difference, " plain"), func(t *testing.T) { test(t, batch.Rows{X: x, Y: y}) })
		t.Run(fmt.Sprint(difference, " weighted"), func(t *testing.T) { test(t, batch.Rows{X: x, Y: y, Weights: weights}) })
	}
}

// sameNumber fails the test unless got is within a relative tolerance of want, or both are NaN.
func sameNumber(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if !math.IsNaN(got) || !math.IsNaN(want) {
		testkit.Near(t, what, got, want, relative*math.Abs(want))
	}
}

type tabulated interface {
	Table(confidence float64) ([]linear.Coefficient, error)
	Lambda() float64
	Trials() []run.Trial
}

// sameFit compares the penalties, the trials, the estimates and their standard errors, each relative to its own size.
func sameFit(t *testing.T, got, want tabulated, relative float64) {
	t.Helper()
	gotTable, err := got.Table(0.95)
	testkit.Must(t, err)
	wantTable, err := want.Table(0.95)
	testkit.Must(t, err)
	if len(gotTable) != len(wantTable) {
		t.Fatalf("got %v, want %v", gotTable, wantTable)
	}
	if len(got.Trials()) != len(want.Trials()) {
		t.Fatalf("%d trials, want %d", len(got.Trials()), len(want.Trials()))
	}
	sameNumber(t, "λ", got.Lambda(), want.Lambda(), relative)
	for i, trial := range want.Trials() {
		sameNumber(t, fmt.Sprint("error of trial ", i), got.Trials()[i].Error, trial.Error, relative)
	}
	for i, c := range wantTable {
		sameNumber(t, fmt.Sprint("estimate ", i), gotTable[i].Estimate, c.Estimate, relative)
		sameNumber(t, fmt.Sprint("standard error ", i), gotTable[i].StdError, c.StdError, relative)
	}
}

func TestRegressionFromShards(t *testing.T) {
	const tolerance = 1e-7 // the rounding of float64, magnified by the column that is far from zero
	draw := func(rows, cols int) (x, y *mat.Dense) { return testkit.Regression(1, rows, cols, 1) }
	eachIllConditioned(t, draw, func(t *testing.T, rows batch.Rows) {
		w := rows.Weights
		for name, l := range map[string]learner[*linear.Model]{
			"OLS":          linear.OLS{Weights: w},
			"robust OLS":   linear.OLS{Weights: w, Robust: true},
			"ridge":        linear.Ridge{Weights: w, Lambda: 1e-3},
			"tuned ridge":  linear.RidgeTuner{Ridge: linear.Ridge{Weights: w}},
			"subset":       linear.Subset{Weights: w, Size: 3},
			"tuned subset": linear.SubsetTuner{Subset: linear.Subset{Weights: w}},
		} {
			t.Run(name, func(t *testing.T) {
				want, got := fitBothWays(t, l, rows)
				sameFit(t, got, want, tolerance)
				sameNumber(t, "RSS", got.RSS(), want.RSS(), tolerance)
				sameNumber(t, "degrees of freedom", got.Freedom(), want.Freedom(), tolerance)
				if s := want.Selection(); s != nil && !slices.Equal(got.Selection().Terms, s.Terms) {
					t.Errorf("chose %+v, not %+v", got.Selection(), s)
				}
			})
		}
	})
}

func TestLogisticFromShards(t *testing.T) {
	// The two solves take different steps, so they agree only as closely as the solver converges.
	const (
		tolerance     = 1e-4
		lossTolerance = 1e-6
	)
	// With more memory than this, the solver would bring the rows of the shards in.
	small := run.Budget{Memory: 200_000}
	draw := func(rows, cols int) (x, y *mat.Dense) { return testkit.Classification(1, rows, cols, 3) }
	eachIllConditioned(t, draw, func(t *testing.T, rows batch.Rows) {
		w := rows.Weights
		for name, l := range map[string]learner[*linear.LogisticModel]{
			"unpenalised": linear.Logistic{Weights: w, Budget: small},
			"penalised":   linear.Logistic{Weights: w, Budget: small, Lambda: 0.5, Balanced: true},
			"tuned":       linear.LogisticTuner{Logistic: linear.Logistic{Weights: w, Budget: small}, Seed: 1},
		} {
			t.Run(name, func(t *testing.T) {
				want, got := fitBothWays(t, l, rows)
				sameFit(t, got, want, tolerance)
				sameNumber(t, "deviance", got.Deviance(), want.Deviance(), lossTolerance)
			})
		}
	})
}

func TestShardsOfNoWeightAreRefused(t *testing.T) {
	for _, rows := range []int{100, 10_000} {
		x, y := testkit.Regression(1, rows, 2, 1)
		y.Apply(func(i, _ int, _ float64) float64 { return float64(i % 2) }, y)
		shards := &conformance.Shards{Rows: batch.Rows{X: x, Y: y, Weights: make([]float64, rows)}}
		_, err := linear.OLS{}.FitFrom(t.Context(), shards)
		testkit.Fails[*run.DataError](t, err, "weight")
		_, err = linear.Ridge{Lambda: 1}.FitFrom(t.Context(), shards)
		testkit.Fails[*run.DataError](t, err, "weight")
		_, err = linear.Logistic{}.FitFrom(t.Context(), shards)
		testkit.Fails[*run.DataError](t, err, "weight")
	}
}
