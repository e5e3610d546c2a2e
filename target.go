package mercer

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/check"
	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

const maxClasses = 1000

func columnOf(t *table.Table, col int) []float64 {
	values := dense.From(t.Values())
	column := make([]float64, values.Rows)
	for i := range column {
		column[i] = values.At(i, col)
	}
	return column
}

// withTargets returns t without the rows whose target is missing, and adds a warning that counts them.
func withTargets(t *table.Table, target int, warnings *[]string) (*table.Table, error) {
	c := t.Column(target)
	if c.Fault != nil || c.Missing == 0 {
		return t, c.Fault
	}
	var rows []int
	for i, v := range columnOf(t, target) {
		if !table.IsMissing(v) {
			rows = append(rows, i)
		}
	}
	if rows == nil {
		return nil, &run.DataError{Column: c.Name, Problem: "the target is missing in every row"}
	}
	*warnings = append(*warnings, fmt.Sprintf("left out %d row(s) in which the target %q is missing", c.Missing, c.Name))
	return t.Select(rows), nil
}

// numbersOf returns a column that must be finite numbers.
func numbersOf(t *table.Table, col int) ([]float64, error) {
	c, values := t.Column(col), columnOf(t, col)
	if c.Fault != nil {
		return nil, c.Fault
	}
	for i, v := range values {
		if table.IsMissing(v) {
			return nil, t.Fault(i, col, "the value is missing")
		} else if c.Kind == table.Category || !check.IsFinite(v) {
			return nil, t.Fault(i, col, "%.60q is not a finite number", t.Text(i, col))
		}
	}
	return values, nil
}

func weightsOf(t *table.Table, col int) ([]float64, error) {
	weights, err := numbersOf(t, col)
	if i := slices.IndexFunc(weights, func(w float64) bool { return w < 0 }); i >= 0 {
		return nil, t.Fault(i, col, "a weight must be 0 or more, not %v", weights[i])
	}
	return weights, err
}

// eachLabel calls visit with the text of each different value of a column, and returns what it gave for each row.
func eachLabel(t *table.Table, col int, visit func(label string) float64) ([]float64, error) {
	values, seen := columnOf(t, col), map[float64]float64{}
	for i, v := range values {
		result, ok := seen[v]
		if !ok {
			if !check.IsFinite(v) {
				return nil, t.Fault(i, col, "%v is not a class", v)
			}
			if len(seen) == maxClasses {
				return nil, &run.DataError{Column: t.Column(col).Name, Problem: fmt.Sprintf("it has more than %d different values, too many to be classes", maxClasses)}
			}
			result = visit(t.Text(i, col))
			seen[v] = result
		}
		values[i] = result
	}
	return values, nil
}

// classesOf returns the labels in a column, sorted.
func classesOf(t *table.Table, col int) (classes []string, err error) {
	_, err = eachLabel(t, col, func(label string) float64 {
		classes = append(classes, label)
		return 0
	})
	if err == nil && len(classes) < 2 {
		err = &run.DataError{Column: t.Column(col).Name, Problem: fmt.Sprintf("every row is of class %q, so there is nothing to tell apart", classes[0])}
	}
	feature.SortLabels(classes)
	return classes, err
}

// targetValues returns the numbers in a column or, given classes, their indexes, with -1 for any other label.
func targetValues(t *table.Table, col int, classes []string) ([]float64, error) {
	if classes == nil {
		return numbersOf(t, col)
	}
	labels := feature.NewLabels(classes)
	return eachLabel(t, col, func(label string) float64 { return float64(labels.Index(label)) })
}

// baselineOf returns the best prediction that ignores the inputs: the mean, or the commonest class.
func baselineOf(y []float64, classes []string) Number {
	if classes == nil {
		return Number(stat.Mean(y, nil))
	}
	counts := make([]int, len(classes))
	for _, class := range y {
		counts[int(class)]++
	}
	return Number(slices.Index(counts, slices.Max(counts)))
}
