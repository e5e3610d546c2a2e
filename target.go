package mercer

import (
	"context"
	"fmt"
	"slices"

	labelling "github.com/mercer-go/mercer/internal/labels"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// columnOf copies a column. In a wide table each value is a cache miss, so the threads share it.
func columnOf(team parallel.Team, t *table.Table, col int) []float64 {
	values := dense.From(t.Values())
	column := dense.Alloc[float64](values.Rows)
	// The copy is never cut short, so that it cannot be mistaken for data.
	parallel.New(context.Background(), team.Budget).Worth(float64(values.Rows*values.Stride)).Ranges(values.Rows, 1<<14, func(_, from, to int) {
		for i := from; i < to; i++ {
			column[i] = values.Data[i*values.Stride+col]
		}
	})
	return column
}

const noTargets = "the target is missing in every row"

// withTargets returns t without the rows whose target is missing, and adds a warning that counts them.
func withTargets(team parallel.Team, t *table.Table, target int, warnings *run.Warnings) (*table.Table, error) {
	c := t.Column(target)
	if c.Fault != nil || c.Missing == 0 {
		return t, c.Fault
	}
	var rows []int
	for i, v := range columnOf(team, t, target) {
		if !table.IsMissing(v) {
			rows = append(rows, i)
		}
	}
	if rows == nil {
		return nil, &run.DataError{Column: c.Name, Problem: noTargets}
	}
	*warnings = append(*warnings, run.Warning{Kind: run.MissingTargets, Column: c.Name, Count: c.Missing})
	return t.Select(rows), nil
}

// numbersOf returns a column that must be finite numbers.
func numbersOf(team parallel.Team, t *table.Table, col int) ([]float64, error) {
	c, values := t.Column(col), columnOf(team, t, col)
	if c.Fault != nil {
		return nil, c.Fault
	}
	if c.Kind != table.Category && check.AllFinite(dense.Shape(values, 1, len(values))) {
		return values, nil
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

func weightsOf(team parallel.Team, t *table.Table, col int) ([]float64, error) {
	weights, err := numbersOf(team, t, col)
	if i := slices.IndexFunc(weights, func(w float64) bool { return w < 0 }); i >= 0 {
		return nil, t.Fault(i, col, "a weight must be 0 or more, not %v", weights[i])
	}
	return weights, err
}

// labelsOf returns the text of each different value in a column, as they come, and each row's index among them.
func labelsOf(team parallel.Team, t *table.Table, col int) (labels []string, indexes []float64, err error) {
	var small [64]float64 // one more than the index of the small whole numbers, which spares most lookups
	indexes, seen := columnOf(team, t, col), map[float64]float64{}
	for i, v := range indexes {
		whole := int(v) & 63
		if float64(whole) == v && small[whole] > 0 {
			indexes[i] = small[whole] - 1
			continue
		}
		index, ok := seen[v]
		switch {
		case ok:
		case !check.IsFinite(v):
			return nil, nil, t.Fault(i, col, "%v is not a class", v)
		case len(seen) == classes.Limit:
			return nil, nil, &run.DataError{Column: t.Column(col).Name, Problem: fmt.Sprintf("it has more than %d different values, too many to be classes", classes.Limit)}
		default:
			index, labels = float64(len(labels)), append(labels, t.Text(i, col))
			seen[v] = index
		}
		if indexes[i] = index; float64(whole) == v {
			small[whole] = index + 1
		}
	}
	return labels, indexes, nil
}

// classesOf returns the classes, and each row's index among them, or -1. If none are known, they are the labels
// of the column, sorted.
func classesOf(team parallel.Team, t *table.Table, col int, known []string) (sorted []string, indexes []float64, err error) {
	labels, indexes, err := labelsOf(team, t, col)
	if err != nil {
		return nil, nil, err
	}
	if sorted = known; known == nil {
		if len(labels) < 2 {
			return nil, nil, &run.DataError{Column: t.Column(col).Name, Problem: fmt.Sprintf("every row is of class %q, so there is nothing to tell apart", labels[0])}
		}
		if len(labels) > 20 && 4*len(labels) > len(indexes) {
			return nil, nil, &run.DataError{Column: t.Column(col).Name, Problem: fmt.Sprintf("its %d rows have %d different values, too many to be classes: regress on it, or predict another column", len(indexes), len(labels))}
		}
		sorted = slices.Clone(labels)
		labelling.Sort(sorted)
	}
	finder, places := labelling.NewFinder(sorted), make([]float64, len(labels))
	for i, label := range labels {
		places[i] = float64(finder.Index(label))
	}
	for i, index := range indexes {
		indexes[i] = places[int(index)]
	}
	return sorted, indexes, nil
}

// targetOf returns the target's numbers, or for a classifier the indexes of its classes, which it finds if the
// summary has none yet.
func (s *Summary) targetOf(team parallel.Team, t *table.Table, col int) (labels []string, y []float64, err error) {
	if s.Task == Classify {
		return classesOf(team, t, col, s.Classes)
	}
	y, err = numbersOf(team, t, col)
	return nil, y, err
}

// baselineOf returns the best prediction that ignores the inputs: the mean, of 100,000 rows at most, or the
// commonest class.
func baselineOf(y dense.Mat, classes []string) Number {
	if classes == nil {
		return Number(stat.Mean(y.Every(0, parallel.Pieces(y.Rows, 100_000)).Clone().Data, nil))
	}
	counts := make([]int, len(classes))
	for _, class := range y.Data {
		counts[int(class)]++
	}
	return Number(slices.Index(counts, slices.Max(counts)))
}
