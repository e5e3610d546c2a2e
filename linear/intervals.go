package linear

import (
	"context"
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// Intervals returns a predictor of three columns: the prediction, and the ends of an interval for a new observation.
// Only OLS with rows to spare has one.
//
// A robust fit's intervals follow the sizes and the skew of the errors that it made on rows left out, and are for a row
// like those, of a new group. Any other's assume normal noise of constant variance, and are for a row of weight 1.
func (m *Model) Intervals(confidence float64) (run.Predictor, error) {
	if err := check.Fraction("confidence", confidence); err != nil {
		return nil, err
	}
	if !m.HasIntervals() {
		return nil, check.Data("the model has no prediction intervals: they need least squares with more rows than terms")
	}
	size := m.spread.Rows
	newEnds := m.ends(confidence)
	alone := parallel.New(context.Background(), run.Budget{Threads: 1})
	return m.mapOf(3, 2*float64(size*size), func(rows int) func(out, values, terms dense.Mat) {
		all := dense.New[float64](rows, size+1)
		ends := newEnds()
		return func(out, values, terms dense.Mat) {
			spread := all.RowRange(0, terms.Rows)
			if rows == 1 { // a product would pack the whole matrix for one row
				spread.Clear()
				simd.For[float64]().Combine(spread.Data[:size], m.spread.Data, m.spread.Stride, terms.Row(0))
			} else {
				dense.Mul(alone, simd.Set, spread.ColRange(0, size), terms, m.spread, dense.Plain)
			}
			for i, value := range values.Row(0) {
				spread.Set(i, size, m.Sigma())
				row := out.Row(i)
				row[0] = value
				row[1], row[2] = ends(value, dense.SafeNorm(spread.Row(i)))
			}
		}
	}).Within(m.budget), nil
}

// HasIntervals reports whether [Model.Intervals] has any to give.
func (m *Model) HasIntervals() bool { return !math.IsNaN(m.Sigma()) && m.spread.Rows > 0 }

// An ender returns the ends of an interval, given the prediction and σ·√(1 + leverage). It is for one goroutine.
type ender = func(prediction, deviation float64) (lower, upper float64)

// ends returns a maker of enders.
func (m *Model) ends(confidence float64) func() ender {
	level := (1 + confidence) / 2
	quantile := student(m.spareRows()).Quantile(level)
	misses := m.facts.Misses
	if misses == nil {
		return func() ender {
			return func(prediction, deviation float64) (lower, upper float64) {
				return prediction - quantile*deviation, prediction + quantile*deviation
			}
		}
	}
	// The residuals of a fit with many terms are not independent, and say only as much as its spare rows.
	widening := quantile / student(float64(max(1, m.facts.Rows-1))).Quantile(level)
	ranked := misses.Scores.Intervals(confidence)
	unranked := misses.reach(quantile)
	return func() ender {
		var centre, spread [1]float64
		return func(prediction, deviation float64) (lower, upper float64) {
			shift, scale := misses.Profile.at(prediction)
			centre[0] = prediction + shift*m.Sigma()
			spread[0] = widening * scale * deviation
			lower, upper = ranked.Ends(prediction, centre[:], spread[:])
			if math.IsInf(upper, 1) { // there are too few rows to rank at this confidence
				margin := unranked * scale * deviation
				lower, upper = centre[0]-margin, centre[0]+margin
			}
			return min(lower, prediction), max(upper, prediction)
		}
	}
}
