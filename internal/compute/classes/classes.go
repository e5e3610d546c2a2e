// Package classes turns a column of labels into what the classifiers work on.
package classes

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// Limit is the most classes that a classifier takes.
const Limit = 1000

// Of returns the different values of y, sorted, and each row's index among them.
func Of(y dense.Mat) (labels []float64, indexes []int32, err error) {
	if err := check.OneTarget(y); err != nil {
		return nil, nil, err
	}
	indexes = make([]int32, y.Rows)
	// A new label moves the larger ones up, so the indexes given before it take a second pass.
	for stale := true; stale; {
		stale = false
		for i := range indexes {
			v := y.At(i, 0)
			at := 0
			for _, label := range labels { // few, and a search would mispredict
				if label < v {
					at++
				}
			}
			if at == len(labels) || labels[at] != v {
				if len(labels) == Limit {
					return nil, nil, check.Data("y has more than %d different values, too many to be classes", Limit)
				}
				if at < len(labels) {
					stale = true
				}
				labels = slices.Insert(labels, at, v)
			}
			indexes[i] = int32(at)
		}
	}
	if len(labels) < 2 {
		return nil, nil, check.Data("every row is of class %v, so there is nothing to tell apart", labels[0])
	}
	return labels, indexes, nil
}

// Weigh returns the row weights times the weights of their classes, or nil if all are one. Balanced gives every
// class the same total, before byLabel applies.
func Weigh(weights, labels []float64, indexes []int32, byLabel map[float64]float64, balanced bool) ([]float64, error) {
	if weights == nil && len(byLabel) == 0 && !balanced {
		return nil, nil
	}
	out := slices.Clone(weights)
	if out == nil {
		out = slices.Repeat([]float64{1}, len(indexes))
	}
	totals := make([]float64, len(labels))
	sum := 0.0
	for i, class := range indexes {
		totals[class] += out[i]
		sum += out[i]
	}
	factors := slices.Repeat([]float64{1}, len(labels))
	for class, total := range totals {
		if total == 0 {
			return nil, check.Data("every row of class %v has weight 0", labels[class])
		}
		if balanced {
			factors[class] = sum / float64(len(labels)) / total
		}
	}
	for label, factor := range byLabel {
		class := slices.Index(labels, label)
		if class < 0 {
			return nil, check.Data("there is a class weight for %v, which is not a class", label)
		}
		if err := check.Positive("class-weights", factor); err != nil {
			return nil, err
		}
		factors[class] *= factor
	}
	for i, class := range indexes {
		out[i] *= factors[class]
	}
	return out, nil
}

// Folds deals the rows of each class in turn, in the given order, into that many folds. A class's only row
// gets the number count, so that no fold's training rows lack it.
func Folds(indexes []int32, order []int, count int) []int {
	order = slices.Clone(order)
	slices.SortStableFunc(order, func(i, j int) int { return int(indexes[i] - indexes[j]) })
	folds := make([]int, len(indexes))
	for place, row := range order {
		alone := (place == 0 || indexes[order[place-1]] != indexes[row]) && (place == len(order)-1 || indexes[order[place+1]] != indexes[row])
		if folds[row] = place % count; alone {
			folds[row] = count
		}
	}
	return folds
}

// Likeliest returns a function that writes, for each row of scores, the label with the largest.
func Likeliest(labels []float64) func(out, scores dense.Mat) {
	return func(out, scores dense.Mat) {
		for i := range out.Rows {
			out.Set(i, 0, labels[floats.MaxIdx(scores.Row(i))])
		}
	}
}
