package svm

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
)

func (m *Model) prepare(formula *tile.Formula) *Model {
	if _, linear := m.kernel.(kernel.Linear); linear {
		intercepts := make([]float64, len(m.facts.Pairs))
		for i, p := range m.facts.Pairs {
			intercepts[i] = p.Intercept
		}
		m.decisions = rowwise.Affine(m.coefficients.Data, m.vectors, intercepts)
	} else {
		m.decisions = tile.RowMap(formula, m.vectors, len(m.facts.Pairs), m.coefficients.Rows, func(rows int) tile.Reduction[float64] {
			return reduction(m, m.coefficients, rows)
		})
	}
	count := len(m.facts.Classes)
	if m.labels = m.decisions.Then(count, vote).Then(1, classes.Likeliest(m.facts.Classes)); m.calibration.Rows > 0 {
		m.probabilities = m.decisions.Then(count, m.couple)
		m.labels = m.probabilities.Then(1, classes.Likeliest(m.facts.Classes))
	} else if _, gaussian := m.kernel.(kernel.Gaussian); gaussian && m.vectors.Cols >= 64 {
		m.labels = m.quickLabels(formula, m.labels)
	}
	return m
}

// reduction sums each class's support vectors against every other class, so that one pass serves all the pairs.
func reduction[T simd.Float](m *Model, coefficients dense.Matrix[T], rows int) tile.Reduction[T] {
	k, others := simd.For[T](), coefficients.Rows
	sums := dense.New[T](rows, len(m.facts.Classes)*others)
	return tile.Reduction[T]{
		Add: func(t tile.Tile[T]) {
			end := 0
			for class, count := range m.facts.Counts {
				end += count
				from, to := max(end-count, t.Left), min(end, t.Left+t.Cols)
				for i := 0; i < t.Rows && from < to; i++ {
					k.Dots(sums.Row(t.Top + i)[class*others:][:others], coefficients.Data[from:], coefficients.Stride, t.Row(i)[from-t.Left:to-t.Left])
				}
			}
		},
		Finish: func(out dense.Mat) {
			for i := range out.Rows {
				row, own := out.Row(i), sums.Row(i)
				eachPair(others+1, func(index, first, second int) {
					row[index] = float64(own[first*others+second-1]) + float64(own[second*others+first]) + m.facts.Pairs[index].Intercept
				})
			}
			sums.Clear()
		},
	}
}

func eachPair(classes int, visit func(index, first, second int)) {
	index := 0
	for first := range classes {
		for second := first + 1; second < classes; second++ {
			visit(index, first, second)
			index++
		}
	}
}

// vote scores each class by the pairs that it wins. Of classes that tie the first then wins, as in LIBSVM.
func vote(scores, decisions dense.Mat) {
	scores.Clear()
	for i := range scores.Rows {
		row, margins := scores.Row(i), decisions.Row(i)
		eachPair(len(row), func(index, first, second int) {
			won := 0.5 + math.Copysign(0.5, margins[index])
			row[first], row[second] = row[first]+1-won, row[second]+won
		})
	}
}

// quickLabels gives the same labels as exact. It decides in float32 the rows where one class wins all its pairs by
// more than the rounding could change, and passes on the rest.
func (m *Model) quickLabels(formula *tile.Formula, exact *rowwise.Map) *rowwise.Map {
	points := tile.Lazily[float32](formula, m.vectors)
	cost, coefficients := float64(m.vectors.Rows)*formula.Cost(m.vectors.Cols), dense.As[float32](m.coefficients)
	summing := 0x1p-24 * float64(100+m.vectors.Rows/100) // the relative error of adding up a pair's terms
	quick := rowwise.New(m.vectors.Cols, 1, tile.BlockRows, cost, func(rows int) rowwise.Block {
		cursor, sums, slowly := points(1).Cursor(rows), reduction(m, coefficients, rows), exact.Block(rows)
		decisions, sure := dense.New[float64](rows, len(m.facts.Pairs)), make([]int, len(m.facts.Classes))
		doubtful, again, labels := make([]int, 0, rows), dense.New[float64](rows, m.vectors.Cols), dense.New[float64](rows, 1)
		return func(out, x dense.Mat) {
			cursor.Load(x)
			cursor.Walk(0, m.vectors.Rows, nil, sums.Add)
			sums.Finish(decisions.RowRange(0, x.Rows))
			doubtful = doubtful[:0]
			for i := range x.Rows {
				clear(sure)
				unit := cursor.Error(i) + summing
				eachPair(len(sure), func(index, first, second int) {
					p := &m.facts.Pairs[index]
					if margin, slack := decisions.At(i, index), unit*(p.Dual+p.Norm*p.Norm/2); margin > slack { // that sum is Σ|β|
						sure[second]++
					} else if margin < -slack {
						sure[first]++
					}
				})
				if winner := slices.Index(sure, len(sure)-1); winner >= 0 {
					out.Set(i, 0, m.facts.Classes[winner])
				} else {
					copy(again.Row(len(doubtful)), x.Row(i))
					doubtful = append(doubtful, i)
				}
			}
			if len(doubtful) > 0 {
				slowly(labels.RowRange(0, len(doubtful)), again.RowRange(0, len(doubtful)))
			}
			for at, i := range doubtful {
				out.Set(i, 0, labels.At(at, 0))
			}
		}
	})
	quick.Prepare = func(threads int) {
		points(threads)
		exact.Prepare(threads)
	}
	return quick
}
