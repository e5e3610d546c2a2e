package spectral_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/solver/spectral"
)

// refitted returns the leave-one-out errors by their definition.
func refitted(t *testing.T, rows batch.Rows, intercept bool, lambdas []float64) []float64 {
	team := testkit.Team(t, 2)
	_, _, targets := rows.Dims()
	errors := make([]float64, len(lambdas))
	total := 0.0
	for i, weight := range rows.Weights {
		without := rows
		without.Weights = slices.Clone(rows.Weights)
		without.Weights[i] = 0
		path, err := spectral.Decompose(team, spectral.Problem{Source: without, Intercept: intercept}, 0)
		testkit.Must(t, err)
		for l, lambda := range lambdas {
			coefficients, intercepts := path.Solve(team, lambda)
			for r, b := range intercepts {
				errors[l] += weight * math.Pow(b+dense.Dot(coefficients.Row(r), rows.X.RawRowView(i))-rows.Y.At(i, r), 2)
			}
		}
		total += weight * float64(targets)
	}
	dense.Scale(errors, 1/total)
	return errors
}

func TestLeaveOneOutMatchesRefitting(t *testing.T) {
	team := testkit.Team(t, 2)
	lambdas := []float64{0, 1e-14, 0.3, 20}
	for _, shape := range [][3]int{{25, 4, 2}, {9, 30, 2}, {8, 8, 2}, {12, 3, 19}} {
		var rows batch.Rows
		rows.X, rows.Y = testkit.Regression(1, shape[0], shape[1], shape[2])
		for i := range shape[0] {
			rows.Weights = append(rows.Weights, float64(1+i%3))
		}
		for _, intercept := range []bool{true, false} {
			want := refitted(t, rows, intercept, lambdas)
			for _, source := range []batch.Source{rows, &conformance.Shards{Rows: rows}} {
				path, err := spectral.Decompose(team, spectral.Problem{Source: source, Intercept: intercept}, 0)
				testkit.Must(t, err)
				got, err := path.LeaveOneOut(team, lambdas)
				testkit.Must(t, err)
				testkit.Close(t, "errors", testkit.Column(got...), testkit.Column(want...), 1e-8*want[0])
			}
		}
	}
}
