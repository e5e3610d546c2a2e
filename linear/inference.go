package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// A Coefficient is one row of a coefficient table. Everything after the estimate is NaN where it would not be
// valid: with a penalty, after selection, or for a redundant term.
type Coefficient struct {
	Term      Term // nil for the intercept
	Output    int  // the target, or the class's index
	Redundant bool

	Estimate, StdError float64
	Lower, Upper       float64
	PValue             float64 // two-sided, for a true value of zero
}

type distribution interface {
	CDF(x float64) float64
	Quantile(p float64) float64
}

func (c *core) table(confidence float64, law distribution, firstOutput int) ([]Coefficient, error) {
	if err := check.Fraction("confidence", confidence); err != nil {
		return nil, err
	}
	const largestRatio = 1e150 // whose square is still finite
	var rows []Coefficient
	terms := append([]Term{nil}, c.Terms()...)
	quantile := law.Quantile((1 + confidence) / 2)
	for r := range c.estimates.Rows {
		for i, estimate := range c.estimates.Row(r) {
			if i == 0 && !c.facts.Intercept {
				continue
			}
			row := Coefficient{Term: terms[i], Output: firstOutput + r, Estimate: estimate}
			row.StdError = math.NaN()
			row.PValue = math.NaN()
			_, row.Redundant = slices.BinarySearch(c.facts.Redundant, i-1)
			if c.errors.Rows > 0 {
				row.StdError = c.errors.At(r, i)
			}
			if ratio := math.Abs(estimate) / row.StdError; !math.IsNaN(ratio) {
				row.PValue = 2 * law.CDF(-min(ratio, largestRatio))
			}
			row.Lower, row.Upper = estimate-quantile*row.StdError, estimate+quantile*row.StdError
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (m *Model) student() distribution {
	return distuv.StudentsT{Sigma: 1, Nu: float64(max(1, m.facts.Rows-m.facts.Rank))}
}

// Table returns the intercept, if there is one, and every term, for each target in turn. The intervals and
// p-values of OLS are from Student's t. They are exact for independent normal noise, and otherwise asymptotic.
func (m *Model) Table(confidence float64) ([]Coefficient, error) {
	return m.table(confidence, m.student(), 0)
}

// Intervals returns a predictor of three columns: the prediction, and the ends of an interval for a new
// observation of weight 1. It assumes normal noise of constant variance. Only OLS with rows to spare has one.
func (m *Model) Intervals(confidence float64) (run.Predictor, error) {
	if err := check.Fraction("confidence", confidence); err != nil {
		return nil, err
	}
	if math.IsNaN(m.Sigma()) || m.spread.Rows == 0 {
		return nil, check.Data("the model has no prediction intervals: they need least squares with more rows than terms")
	}
	quantile := m.student().Quantile((1 + confidence) / 2)
	size := m.spread.Rows
	alone := parallel.New(context.Background(), run.Budget{Threads: 1})
	return m.mapOf(3, 2*float64(size*size), func(rows int) func(out, values, terms dense.Mat) {
		all := dense.New[float64](rows, size+1)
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
				margin := quantile * dense.SafeNorm(spread.Row(i))
				row := out.Row(i)
				row[0], row[1], row[2] = value, value-margin, value+margin
			}
		}
	}).Within(m.budget), nil
}
