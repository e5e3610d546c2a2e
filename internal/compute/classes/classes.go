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
					return nil, nil, tooMany()
				}
				if at < len(labels) {
					stale = true
				}
				labels = slices.Insert(labels, at, v)
			}
			indexes[i] = int32(at)
		}
	}
	return labels, indexes, atLeastTwo(labels)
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
	census := &Census{Labels: labels, Totals: make([]float64, len(labels))}
	for i, class := range indexes {
		census.Totals[class] += out[i]
	}
	factors, err := census.Factors(byLabel, balanced)
	if err != nil {
		return nil, err
	}
	for i, class := range indexes {
		out[i] *= factors[class]
	}
	return out, nil
}

// Likeliest returns a function that writes, for each row of scores, the label with the largest.
func Likeliest(labels []float64) func(out, scores dense.Mat) {
	return func(out, scores dense.Mat) {
		for i := range out.Rows {
			out.Set(i, 0, labels[floats.MaxIdx(scores.Row(i))])
		}
	}
}
