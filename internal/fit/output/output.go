// Package output says what the columns of a learner's predictions mean.
package output

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Part is some adjacent columns of a learner's predictions.
type Part int

// The parts.
const (
	Value         Part = iota // of a regression, or the index of a class
	Interval                  // its lower and its upper end
	Scores                    // one for each class, of which the largest wins if there is no Value
	Probabilities             // scores that are probabilities
	Set                       // a 1 for each class that cannot be ruled out
	parts
)

// A Layout finds the parts in a row of predictions.
type Layout struct {
	Classes int // zero for a regression
	Width   int
	// Spans holds the first column of each part and the one after its last. Those of an absent part are equal.
	Spans [parts][2]int
}

// NewLayout returns the layout of the given parts, in the order of their columns.
func NewLayout(classes int, order ...Part) Layout {
	l := Layout{Classes: classes}
	for _, part := range order {
		width := classes
		switch part {
		case Value:
			width = 1
		case Interval:
			width = 2
		}
		l.Spans[part] = [2]int{l.Width, l.Width + width}
		l.Width += width
	}
	if l.Has(Probabilities) {
		l.Spans[Scores] = l.Spans[Probabilities]
	}
	return l
}

// Has reports whether the predictions have that part.
func (l *Layout) Has(part Part) bool { return l.Spans[part][0] < l.Spans[part][1] }

// Hide makes a part absent, although its columns are there.
func (l *Layout) Hide(part Part) { l.Spans[part] = [2]int{} }

// Of returns a part of a row, which is empty if it is absent.
func (l *Layout) Of(part Part, row []float64) []float64 {
	return row[l.Spans[part][0]:l.Spans[part][1]]
}

// Value returns the prediction of a regression, or the index of the class that is predicted.
func (l *Layout) Value(row []float64) float64 {
	if !l.Has(Value) {
		return float64(floats.MaxIdx(l.Of(Scores, row)))
	}
	value := l.Of(Value, row)[0]
	if l.Classes == 0 {
		return value
	}
	return float64(min(max(int(value), 0), l.Classes-1)) // a damaged file could hold any label
}

// Withhold leaves a row's interval empty, and puts every class in its set.
func (l *Layout) Withhold(row []float64) {
	copy(l.Of(Interval, row), []float64{math.NaN(), math.NaN()})
	set := l.Of(Set, row)
	for class := range set {
		set[class] = 1
	}
}

// Interval returns the ends of a row's interval. They are NaN if it is withheld, and infinite if too few rows were held
// out for the confidence.
func (l *Layout) Interval(row []float64) (lower, upper float64) {
	ends := l.Of(Interval, row)
	if ends[1] == math.MaxFloat64 {
		return math.Inf(-1), math.Inf(1)
	}
	return ends[0], ends[1]
}
