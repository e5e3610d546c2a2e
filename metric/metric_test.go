package metric_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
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
		{"R², with true values of variance 4", func(errors, actual []float64, confidence float64) (metric.Estimate, error) {
			for i := range actual {
				actual[i] = 2 * rng.NormFloat64()
				errors[i] += actual[i]
			}
			return metric.R2(errors, actual, confidence)
		}, rng.NormFloat64, 0.75},
		{"AUC, with classes one deviation apart", func(scores, _ []float64, confidence float64) (metric.Estimate, error) {
			for i := range n / 2 {
				scores[2*i+1]++
			}
			return metric.AUC(scores, slices.Repeat([]int{0, 1}, n/2), confidence)
		}, rng.NormFloat64, (1 + math.Erf(0.5)) / 2},
		{"MAE", metric.MAE, rng.ExpFloat64, 1},
		{"accuracy", metric.Accuracy[float64], func() float64 { return float64(rng.IntN(20) / 19) }, 0.95},
	} {
		covered := 0.0
		errors := make([]float64, n)
		for range trials {
			for i := range errors {
				errors[i] = c.draw()
			}
			e, err := c.measure(errors, make([]float64, n), 0.95)
			testkit.Must(t, err)
			if e.Lower <= c.truth && c.truth <= e.Upper {
				covered += 1.0 / trials
			}
		}
		testkit.Near(t, c.name+": coverage", covered, 0.965, 0.025)
	}
}

func TestClassMetrics(t *testing.T) {
	actual := []int{0, 0, 1, 1}
	auc, err := metric.AUC([]float64{0.1, 0.5, 0.5, 0.8}, actual, 0.95)
	testkit.Must(t, err)
	testkit.Near(t, "AUC with a tie", auc.Value, 3.5/4, 0)
	probabilities := mat.NewDense(4, 2, []float64{0.9, 0.1, 0.5, 0.5, 0.5, 0.5, 0.2, 0.8})
	loss, err := metric.LogLoss(probabilities, actual, 0.95)
	testkit.Must(t, err)
	testkit.Near(t, "log loss", loss.Value, -math.Log(0.9*0.25*0.8)/4, 1e-15)
	if got := fmt.Sprint(metric.Confusion([]int{0, 1, 1, 1}, actual, 2)); got != "[[1 1] [0 2]]" {
		t.Error(got)
	}
}
