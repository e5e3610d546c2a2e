package neighbor_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/neighbor"
	"github.com/mercer-go/mercer/run"
)

// sortedErrors returns the mean squared error of predicting some rows from their nearest 1, 2, ... allowed rows.
func sortedErrors(x, y *mat.Dense, most int, scored func(row int) bool, allowed func(row, other int) bool) []float64 {
	rows, _ := x.Dims()
	errors, count := make([]float64, most), 0.0
	for row := range rows {
		if !scored(row) {
			continue
		}
		var others []neighbor.Neighbor
		for other := range rows {
			if allowed(row, other) {
				distance := floats.Distance(x.RawRowView(row), x.RawRowView(other), 2)
				others = append(others, neighbor.Neighbor{Row: other, Distance: distance})
			}
		}
		slices.SortStableFunc(others, func(a, b neighbor.Neighbor) int { return cmp.Compare(a.Distance, b.Distance) })
		sum := 0.0
		for k, other := range others[:most] {
			sum += y.At(other.Row, 0)
			errors[k] += math.Pow(sum/float64(k+1)-y.At(row, 0), 2)
		}
		count++
	}
	floats.Scale(1/count, errors)
	return errors
}

func TestOwnGroupAndLaterPeriodsAreNoNeighbours(t *testing.T) {
	const rows = 400
	longest := 0
	for _, columns := range []int{2, 14} { // a tree, and a scan
		x := testkit.Normal(1, rows, columns)
		y := testkit.Normal(2, rows, 1)
		groups := make([]float64, rows)
		for row := range rows {
			groups[row] = float64(row % 5)
			if row < 40 { // equal points, from every group
				x.SetRow(row, x.RawRowView(0))
			}
		}
		for _, inTime := range []bool{false, true} {
			m, err := neighbor.Tuner{Groups: groups, InTime: inTime}.Fit(t.Context(), x, y)
			testkit.Must(t, err)
			trials := m.Trials()
			longest = max(longest, len(trials))
			want := sortedErrors(x, y, len(trials),
				func(row int) bool { return !inTime || groups[row] >= 2 },
				func(row, other int) bool {
					return groups[other] < groups[row] || !inTime && groups[other] > groups[row]
				})
			for k, trial := range trials {
				testkit.Near(t, "error", trial.Error, want[k], 1e-12)
			}
		}
	}
	if longest != rows-rows/5 {
		t.Errorf("noise was given at most %d neighbours", longest)
	}
}

func TestGroupsMustMatchTheRows(t *testing.T) {
	x, y := testkit.Regression(1, 3, 2, 1)
	_, err := neighbor.Tuner{Groups: []float64{1, 2}}.Fit(t.Context(), x, y)
	testkit.Fails[*run.DataError](t, err, "2 groups")
	_, err = neighbor.Tuner{Groups: []float64{1, 2, math.NaN()}}.Fit(t.Context(), x, y)
	testkit.Fails[*run.DataError](t, err, "row 3")
}
