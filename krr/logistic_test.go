package krr_test

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

func TestLogisticConformance(t *testing.T) {
	conformance.Run(t, conformance.Learner[*krr.LogisticModel]{
		Fit: func(ctx context.Context, x, y mat.Matrix, b run.Budget) (*krr.LogisticModel, error) {
			return krr.Logistic{Kernel: gaussian, Lambda: 0.1, Centers: 50, Budget: b}.Fit(ctx, x, y)
		},
		Load: krr.LoadLogistic, Classes: 3,
	})
}

// By the representer theorem, the minimum has f = K·(indicators − probabilities)/(2λ).
func TestLogisticIsStationary(t *testing.T) {
	const (
		n      = 200
		lambda = 0.05
	)
	for _, classes := range []int{2, 3} {
		x, y := testkit.Classification(1, n, 3, classes)
		k := kernel.Sum{kernel.Laplacian{Gamma: 0.5}, kernel.Linear{}}
		m, err := krr.Logistic{Kernel: k, Lambda: lambda}.Fit(t.Context(), x, y)
		testkit.Must(t, err)
		coefficients, err := m.Probabilities().Predict(t.Context(), x)
		testkit.Must(t, err)
		coefficients.Apply(func(i, class int, p float64) float64 {
			if float64(class) == y.At(i, 0) {
				p--
			}
			return -p / (2 * lambda)
		}, coefficients)
		scores, err := m.Scores().Predict(t.Context(), x)
		testkit.Must(t, err)
		_, outputs := scores.Dims() // two classes have one score, the second's
		var want mat.Dense
		want.Mul(gram(k, x, x), coefficients.Slice(0, n, classes-outputs, classes))
		want.Apply(func(_, j int, f float64) float64 { return f + m.Scores().Intercepts()[j] }, &want)
		testkit.Close(t, "scores", scores, &want, 0.05)
	}
}
