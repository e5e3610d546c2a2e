package feature

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// addColumn takes in the finite values of a block's column, which have that spread. Most blocks lie within one stretch,
// and are not read again.
func (s *stretches) addColumn(column dense.Mat, own spread, scratch []float64) {
	if own.count == 0 || s.absorb(Stretch{own.least, own.most, own.count}) || s.addFlags(column, own) {
		return
	}
	values := scratch[:0]
	for row := range column.Rows {
		if v := column.Data[row*column.Stride]; check.IsFinite(v) {
			values = append(values, v)
		}
	}
	for i := range *s {
		values = (*s)[i].take(values)
	}
	if whole, isSolid := solid(values); isSolid {
		s.add(whole)
		return
	}
	for _, v := range values {
		s.add(Stretch{v, v, 1})
	}
}

// addFlags takes in a column if it has just two values, and reports whether it does.
func (s *stretches) addFlags(column dense.Mat, own spread) bool {
	high := 0
	for row := range column.Rows {
		v := column.Data[row*column.Stride]
		if oneIf(v > own.least)&oneIf(v < own.most) == 1 {
			return false
		}
		high += oneIf(v > own.least)
	}
	if own.count < column.Rows { // an infinity may have been counted
		return false
	}
	s.add(Stretch{own.least, own.least, own.count - high})
	s.add(Stretch{own.most, own.most, high})
	return true
}

// take counts the values that the stretch spans, and returns the others.
func (s *Stretch) take(values []float64) []float64 {
	least, most := s.Least, s.Most
	left := 0
	for _, v := range values {
		values[left] = v
		left += oneIf(v < least) | oneIf(v > most)
	}
	s.Count += len(values) - left
	return values[:left]
}

// solid returns the stretch that some values make, if a quick look shows that they make one.
func solid(values []float64) (whole Stretch, isSolid bool) {
	const bins = 9 // of which two together are narrower than solidShare
	if len(values) < bins {
		return whole, false
	}
	whole = Stretch{floats.Min(values), floats.Max(values), len(values)}
	scale := bins / distance(whole.Least, whole.Most)
	if !check.IsFinite(scale) {
		return whole, false
	}
	occupied := 0
	for _, v := range values {
		occupied |= 1 << min(int(scale*distance(whole.Least, v)), bins-1)
		if occupied == 1<<bins-1 {
			return whole, true
		}
	}
	return whole, false
}

// oneIf lets a loop count without a branch, where the values would defeat the processor's guesses.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
