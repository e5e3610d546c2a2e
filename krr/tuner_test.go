package krr_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

func TestTunerReportsTrueLeaveOneOutError(t *testing.T) {
	const n = 40
	x, y := testkit.Regression(1, n, 2, 1)
	m, err := krr.Tuner{}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	gamma, _ := kernel.Gamma(m.Kernel())
	trials := m.Trials()
	chosen := trials[slices.IndexFunc(trials, func(t run.Trial) bool { return t.Settings["gamma"] == gamma })]
	sum := 0.0
	for i := range n {
		r := krr.Ridge{Kernel: m.Kernel(), Lambda: m.Lambda(), Weights: slices.Repeat([]float64{1}, n)}
		r.Weights[i] = 0
		sum += math.Pow(solveByLU(t, r, x, y, x).At(i, 0)-y.At(i, 0), 2) / n
	}
	testkit.Near(t, "leave-one-out error", chosen.Error, sum, 1e-7)
}

func TestTunerNearsTheBestOfAGrid(t *testing.T) {
	x, y := testkit.Regression(1, 600, 3, 1)
	queries, truth := testkit.Regression(2, 2000, 3, 1)
	loss := func(m *krr.Model, err error) float64 {
		testkit.Must(t, err)
		got, err := m.Predict(t.Context(), queries)
		testkit.Must(t, err)
		got.Sub(got, truth)
		return got.Norm(2)
	}
	best := math.Inf(1)
	for gamma := 0.01; gamma < 5; gamma *= 3 {
		for lambda := 1e-5; lambda < 20; lambda *= 10 {
			r := krr.Ridge{Kernel: kernel.Gaussian{Gamma: gamma}, Lambda: lambda}
			best = min(best, loss(r.Fit(t.Context(), x, y)))
		}
	}
	if tuned := loss(krr.Tuner{}.Fit(t.Context(), x, y)); tuned > 1.15*best {
		t.Errorf("tuned error %v, but the grid reaches %v", tuned, best)
	}
}
