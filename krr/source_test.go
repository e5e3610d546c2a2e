package krr_test

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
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

// eachIllConditioned runs a test with and without weights, after it has spoilt the four columns of x: one drifts so
// that the shards differ, one is tiny, one is far from zero, and the last nearly repeats the first.
func eachIllConditioned(t *testing.T, x, y *mat.Dense, test func(*testing.T, batch.Rows)) {
	n, _ := x.Dims()
	for i := range n {
		row := x.RawRowView(i)
		row[0] += float64(i) / float64(n)
		row[1] *= 1e-4
		row[2] += 1e6
		row[3] = row[0] + 1e-4*row[3]
	}
	weights := someWeights(n)
	t.Run("plain", func(t *testing.T) { test(t, batch.Rows{X: x, Y: y}) })
	t.Run("weighted", func(t *testing.T) { test(t, batch.Rows{X: x, Y: y, Weights: weights}) })
}

func predictions(t *testing.T, p run.Predictor, x *mat.Dense) *mat.Dense {
	t.Helper()
	out, err := p.Predict(t.Context(), x)
	testkit.Must(t, err)
	return out
}

// sameFunction compares the penalties, the norms and the values at x. It leaves the coefficients, which an
// ill-conditioned kernel matrix hardly determines.
func sameFunction(t *testing.T, got, want *krr.Model, x *mat.Dense, tolerance float64) {
	t.Helper()
	testkit.Near(t, "λ", got.Lambda(), want.Lambda(), tolerance*want.Lambda())
	testkit.Near(t, "norm", got.Norm(), want.Norm(), tolerance*want.Norm())
	testkit.Close(t, "predictions", predictions(t, got, x), predictions(t, want, x), tolerance)
}

func TestRidgeFromShards(t *testing.T) {
	const tolerance = 1e-9
	x, y := testkit.Regression(1, 400, 4, 2)
	eachIllConditioned(t, x, y, func(t *testing.T, rows batch.Rows) {
		w := rows.Weights
		for name, l := range map[string]learner[*krr.Model]{
			"exact":   krr.Ridge{Weights: w, Kernel: gaussian, Lambda: 1e-3},
			"centres": krr.Ridge{Weights: w, Kernel: gaussian, Lambda: 1e-3, Centers: 60},
			"ball":    krr.Ridge{Weights: w, Kernel: gaussian, Radius: new(2.0), Centers: 60},
			"tuned":   krr.Tuner{Ridge: krr.Ridge{Weights: w}, Centers: new(60)},
		} {
			t.Run(name, func(t *testing.T) {
				want, got := fitBothWays(t, l, rows)
				testkit.Close(t, "centres", got.Centers(), want.Centers(), 0)
				sameFunction(t, got, want, x, tolerance)
			})
		}
	})
}

// With many rows, the fit in memory iterates from a sketch, while the one from shards solves outright.
func TestIteratedNystromFromShards(t *testing.T) {
	const tolerance = 1e-7 // a hundred times that of the iterations, which bounds a mean over the rows
	x, y := testkit.Regression(1, 9000, 4, 1)
	eachIllConditioned(t, x, y, func(t *testing.T, rows batch.Rows) {
		r := krr.Ridge{Weights: rows.Weights, Kernel: kernel.Gaussian{Gamma: 5}, Lambda: 0.01, Centers: 260, Tolerance: 1e-9}
		want, got := fitBothWays(t, r, rows)
		if want.Report().Iterations == 0 || got.Report().Iterations != 0 {
			t.Errorf("solved by %+v in memory, and by %+v from shards", want.Report(), got.Report())
		}
		testkit.Close(t, "centres", got.Centers(), want.Centers(), 0)
		sameFunction(t, got, want, x, tolerance)
	})
}

// Kernel ridge with random features is the linear kernel on those features, which are nearly dependent.
func TestRandomFeaturesFromShards(t *testing.T) {
	const tolerance = 1e-9
	features, err := kernel.Fourier{Kernel: gaussian, Frequencies: 40, Seed: 1}.Features(4)
	testkit.Must(t, err)
	x, y := testkit.Regression(1, 400, 4, 2)
	eachIllConditioned(t, x, y, func(t *testing.T, rows batch.Rows) {
		rows.X = predictions(t, features, x)
		want, got := fitBothWays(t, krr.Ridge{Weights: rows.Weights, Kernel: kernel.Linear{}, Lambda: 1e-3}, rows)
		sameFunction(t, got, want, rows.X, tolerance)
	})
}

func TestLogisticFromShards(t *testing.T) {
	x, y := testkit.Classification(1, 150, 4, 3)
	eachIllConditioned(t, x, y, func(t *testing.T, rows batch.Rows) {
		exact := krr.Logistic{Weights: rows.Weights, Kernel: gaussian, Lambda: 0.05, Balanced: true}
		nystrom := exact
		nystrom.Centers = 30
		// With more memory than this, the solver brings the features of the shards in, and takes the very same steps.
		streamed := nystrom
		streamed.Budget.Memory = 120_000
		for name, c := range map[string]struct {
			learner   learner[*krr.LogisticModel]
			tolerance float64
		}{
			"exact":    {learner: exact, tolerance: 1e-7},
			"centres":  {learner: nystrom, tolerance: 1e-7},
			"tuned":    {learner: krr.LogisticTuner{Logistic: exact, Centers: new(30)}, tolerance: 1e-7},
			"streamed": {learner: streamed, tolerance: 5e-3}, // only as closely as the solver converges
		} {
			t.Run(name, func(t *testing.T) {
				want, got := fitBothWays(t, c.learner, rows)
				testkit.Close(t, "centres", got.Scores().Centers(), want.Scores().Centers(), 0)
				sameFunction(t, got.Scores(), want.Scores(), x, c.tolerance)
			})
		}
	})
}

func TestShardsOfNoWeightAreRefused(t *testing.T) {
	x, y := testkit.Regression(1, 100, 2, 1)
	shards := &conformance.Shards{Rows: batch.Rows{X: x, Y: y, Weights: make([]float64, 100)}}
	_, err := krr.Ridge{Kernel: kernel.Gaussian{Gamma: 1}, Lambda: 1, Centers: 10}.FitFrom(t.Context(), shards)
	testkit.Fails[*run.DataError](t, err, "every weight is 0")
	_, err = krr.Ridge{Kernel: kernel.Gaussian{Gamma: 1}, Lambda: 1}.FitFrom(t.Context(), shards)
	testkit.Fails[*run.DataError](t, err, "every weight is 0")
}
