package metric_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/internal/testkit"
	"github.com/mercer-go/mercer/metric"
)

func TestAccuracyWithNoFailures(t *testing.T) {
	same := slices.Repeat([]string{"a"}, 2000)
	e, err := metric.Accuracy(same, same, 1-1e-9)
	testkit.Must(t, err)
	testkit.Near(t, "most failures", 1-e.Lower, 0.0106510777627, 1e-9)
	testkit.Near(t, "fewest failures", 1-e.Upper, 0, 0)
}

func TestIntervalsCover(t *testing.T) {
	const trials, n = 3000, 200
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		name    string
		measure func(predicted, actual []float64, confidence float64) (metric.Estimate, error)
		draw    func() float64
		truth   float64
	}{
		{"RMSE, normal errors", metric.RMSE, rng.NormFloat64, 1},
		{"RMSE, Laplace errors", metric.RMSE, rng.ExpFloat64, math.Sqrt2},
		{"MAE", metric.MAE, rng.ExpFloat64, 1},
		{"accuracy", metric.Accuracy[float64], func() float64 { return float64(rng.IntN(20) / 19) }, 0.95},
	} {
		covered, errors := 0.0, make([]float64, n)
		for range trials {
			for i := range errors {
				errors[i] = c.draw()
			}
			e, err := c.measure(errors, make([]float64, n), 0.95)
			if testkit.Must(t, err); e.Lower <= c.truth && c.truth <= e.Upper {
				covered += 1.0 / trials
			}
		}
		testkit.Near(t, c.name+": coverage", covered, 0.955, 0.025)
	}
}
