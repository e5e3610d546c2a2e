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

// A hold says which keys are scored, and which are learned from.
type hold struct{ scored, learned func(key float64) bool }

// heldOut returns the errors of refitting for each hold.
func heldOut(t *testing.T, rows batch.Rows, intercept bool, holds []hold, lambdas []float64) []float64 {
	team := testkit.Team(t, 1)
	errors := make([]float64, len(lambdas))
	total := 0.0
	for _, h := range holds {
		without := rows
		without.Weights = slices.Clone(rows.Weights)
		for i, key := range rows.Groups {
			if !h.learned(key) {
				without.Weights[i] = 0
			}
		}
		path, err := spectral.Decompose(team, spectral.Problem{Source: without, Intercept: intercept}, 0)
		testkit.Must(t, err)
		for l, lambda := range lambdas {
			coefficients, intercepts := path.Solve(team, lambda)
			for i, key := range rows.Groups {
				for r := 0; r < len(intercepts) && h.scored(key); r++ {
					residual := intercepts[r] + dense.Dot(coefficients.Row(r), rows.X.RawRowView(i)) - rows.Y.At(i, r)
					errors[l] += rows.Weights[i] * residual * residual
					total += rows.Weights[i]
				}
			}
		}
	}
	dense.Scale(errors, float64(len(lambdas))/total)
	return errors
}

func eachGroup(keys []float64) (holds []hold) {
	for _, own := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		holds = append(holds, hold{func(k float64) bool { return k == own }, func(k float64) bool { return k != own }})
	}
	return holds
}

// lastThree holds each of the last three of five periods.
func lastThree([]float64) (holds []hold) {
	for _, own := range []float64{2, 3, 4} {
		holds = append(holds, hold{func(k float64) bool { return k == own }, func(k float64) bool { return k < own }})
	}
	return holds
}

func TestValidationMatchesRefitting(t *testing.T) {
	lambdas := []float64{1e-4, 0.3, 20}
	for _, c := range []struct {
		name                    string
		rows, features, targets int
		key                     func(row int) int
		inTime                  bool
	}{
		{"uneven groups", 90, 4, 2, func(row int) int { return int(math.Sqrt(float64(row * 7 % 90))) }, false},
		{"mostly single rows", 450, 2, 1, func(row int) int { return min(row, 440+row%3) }, false},
		{"wide", 12, 30, 2, func(row int) int { return row % 5 }, false},
		{"groups of 70", 210, 3, 19, func(row int) int { return row % 3 }, false},
		{"folds", 1200, 5, 2, func(row int) int { return row % 4 }, false},
		{"folds of sampled keys", 30_000, 2, 1, func(row int) int { return row % 2 }, false},
		{"periods", 100, 4, 2, func(row int) int { return row % 5 }, true},
		{"wide periods", 20, 30, 1, func(row int) int { return row % 5 }, true},
	} {
		rows := batch.Rows{InTime: c.inTime}
		rows.X, rows.Y = testkit.Regression(1, c.rows, c.features, c.targets)
		for i := range c.rows {
			rows.Weights = append(rows.Weights, float64(1+i%3))
			rows.Groups = append(rows.Groups, float64(c.key(i)))
		}
		holds := eachGroup
		if c.inTime {
			holds = lastThree
		}
		for _, intercept := range []bool{true, false} {
			want := heldOut(t, rows, intercept, holds(rows.Groups), lambdas)
			for _, source := range []batch.Source{rows, &conformance.Shards{Rows: rows}} {
				got := validated(t, spectral.Problem{Source: source, Intercept: intercept}, 1<<30, lambdas)
				testkit.Close(t, c.name, testkit.Column(got...), testkit.Column(want...), 1e-8*want[0])
			}
		}
	}
}

func validated(t *testing.T, problem spectral.Problem, memory int64, lambdas []float64) []float64 {
	team := testkit.Team(t, 2)
	team.Memory = memory
	_, features, _ := problem.Source.Dims()
	validation, err := spectral.NewValidation(team, problem.Source, features, 0)
	testkit.Must(t, err)
	path, err := spectral.Decompose(team, problem, spectral.AnyLambda)
	testkit.Must(t, err)
	errors, err := path.Errors(team, validation, lambdas)
	testkit.Must(t, err)
	return errors
}

func TestASmallBudgetTakesMorePassesToTheSameErrors(t *testing.T) {
	var rows batch.Rows
	rows.X, rows.Y = testkit.Regression(1, 600, 6, 1)
	for i := range 600 {
		rows.Groups = append(rows.Groups, float64(i%170))
	}
	lambdas := []float64{0, 1, 100}
	shards := &conformance.Shards{Rows: rows}
	want := validated(t, spectral.Problem{Source: rows, Intercept: true}, 1<<30, lambdas)
	got := validated(t, spectral.Problem{Source: shards, Intercept: true}, 40_000, lambdas)
	testkit.Close(t, "errors", testkit.Column(got...), testkit.Column(want...), 1e-10*want[0])
	if shards.Passes < 5 {
		t.Errorf("the rows came in %d passes", shards.Passes)
	}
}

func TestFoldsKeepTheDigitsOfUnequalColumns(t *testing.T) {
	var rows batch.Rows
	rows.X, rows.Y = testkit.Regression(1, 1200, 3, 1)
	for i := range 1200 {
		rows.X.Set(i, 0, 1e9*rows.X.At(i, 0))
		rows.Weights = append(rows.Weights, 1)
		rows.Groups = append(rows.Groups, float64(i%3))
	}
	lambdas := []float64{1, 1e5, 1e22}
	want := heldOut(t, rows, true, eachGroup(rows.Groups), lambdas)
	got := validated(t, spectral.Problem{Source: &conformance.Shards{Rows: rows}, Intercept: true}, 1<<30, lambdas)
	testkit.Close(t, "errors", testkit.Column(got...), testkit.Column(want...), 1e-8*want[0])
}
