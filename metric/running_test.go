package metric_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/metric"
)

func TestBatchesScoreAsTheWholeDoes(t *testing.T) {
	const n = 600_000
	rng, predicted, actual, classes := rand.New(rand.NewPCG(1, 1)), make([]float64, n), make([]float64, n), make([]int, n)
	var regression metric.Regression
	var probabilities metric.Probabilities
	for i := range n { // the scores drift, as those of a sorted file do
		predicted[i] = (rng.Float64() + float64(i)/n) / 2
		if actual[i] = predicted[i] + rng.ExpFloat64(); rng.Float64() < predicted[i] {
			classes[i] = 1
		}
		if probabilities.Add([]float64{1 - predicted[i], predicted[i]}, classes[i]); i%1000 == 999 {
			testkit.Must(t, regression.Add(predicted[i-999:i+1], actual[i-999:i+1]))
		}
	}
	got, _ := regression.R2(0.95)
	want, _ := metric.R2(predicted, actual, 0.95)
	testkit.Near(t, "R²", got.Lower, want.Lower, 1e-10)
	got, _ = probabilities.AUC(0.95)
	want, _ = metric.AUC(predicted, classes, 0.95)
	testkit.Near(t, "AUC", got.Lower, want.Lower, 1e-4)
}

func ExampleAccuracy() {
	e, err := metric.Accuracy([]string{"a", "b", "b", "a"}, []string{"a", "b", "a", "a"}, 0.95)
	fmt.Printf("%.2f, from %.2f to %.2f; %v\n", e.Value, e.Lower, e.Upper, err)
	// Output: 0.75, from 0.19 to 0.99; <nil>
}
