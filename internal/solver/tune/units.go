package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// Units returns the rows of each group in order, from the lowest key to the highest.
func Units(groups []float64) [][]int {
	type keyed struct {
		key float64
		row int
	}
	sorted := make([]keyed, len(groups))
	for row, key := range groups {
		sorted[row] = keyed{key, row}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		if a.key == b.key {
			return a.row - b.row
		}
		return cmp.Compare(a.key, b.key)
	})
	var units [][]int
	rows := make([]int, len(groups))
	first := 0
	for i, next := range sorted {
		rows[i] = next.row
		if i+1 == len(sorted) || sorted[i+1].key != next.key {
			units = append(units, rows[first:i+1:i+1])
			first = i + 1
		}
	}
	return units
}

// CheckGroups refuses groups that are not a number for each of so many rows. They may be nil.
func CheckGroups(groups []float64, rows int) error {
	if groups != nil && len(groups) != rows {
		return check.Data("x has %d rows but there are %d groups", rows, len(groups))
	}
	if row := slices.IndexFunc(groups, math.IsNaN); row >= 0 {
		return check.Data("the group of row %d is NaN", row+1)
	}
	return nil
}

// Training is [pass.Training] for a tuner that is told which rows belong together.
func Training(x, y mat.Matrix, weights, groups []float64, inTime bool) (batch.Rows, error) {
	rows, err := pass.Training(x, y, weights)
	if err != nil {
		return rows, err
	}
	count, _, _ := rows.Dims()
	rows.Groups, rows.InTime = groups, inTime
	return rows, CheckGroups(groups, count)
}
