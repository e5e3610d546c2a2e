package svm

import (
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
)

// suitsScreening reports whether the error of float32 has a known bound, and the rows are wide enough to gain by it.
func (r *record) suitsScreening() bool {
	const leastColumns = 64 // under which the exponential, and not the product, takes most of the time
	_, gaussian := r.kernel.(kernel.Gaussian)
	return gaussian && r.vectors.Cols >= leastColumns
}

// screened gives the same labels as exact. It decides in float32 the rows where one class wins all its pairs by
// more than the rounding could change, and passes on the rest.
func (r *record) screened(formula *tile.Formula, exact *rowwise.Map) *rowwise.Map {
	points := tile.Lazily[float32](formula, r.vectors)
	coefficients := dense.As[float32](r.coefficients)
	labels := rowwise.New(r.vectors.Cols, 1, r.blockRows(), r.rowCost(formula), func(rows int) rowwise.Block {
		s := &screen{
			record:    r,
			cursor:    points(1).Cursor(rows),
			sums:      reduction(r, coefficients, rows),
			exact:     exact.Block(rows),
			decisions: dense.New[float64](rows, len(r.facts.Pairs)),
			wins:      make([]int, len(r.facts.Classes)),
			undecided: make([]int, 0, rows),
			inputs:    dense.New[float64](rows, r.vectors.Cols),
			labels:    dense.New[float64](rows, 1),
		}
		return s.label
	})
	labels.Prepare = func(threads int) {
		points(threads)
		exact.Prepare(threads)
	}
	return labels
}

// A screen labels blocks of rows for one goroutine.
type screen struct {
	*record
	cursor    *tile.Cursor[float32]
	sums      tile.Reduction[float32]
	exact     rowwise.Block
	decisions dense.Mat
	wins      []int // by class

	undecided      []int     // the rows that are passed on,
	inputs, labels dense.Mat // with their features and their exact labels
}

func (s *screen) label(out, x dense.Mat) {
	s.cursor.Load(x)
	s.cursor.Walk(0, s.vectors.Rows, nil, s.sums.Add)
	s.sums.Finish(s.decisions.RowRange(0, x.Rows))
	s.undecided = s.undecided[:0]
	for i := range x.Rows {
		if winner := s.certainWinner(i); winner >= 0 {
			out.Set(i, 0, s.facts.Classes[winner])
			continue
		}
		copy(s.inputs.Row(len(s.undecided)), x.Row(i))
		s.undecided = append(s.undecided, i)
	}
	if count := len(s.undecided); count > 0 {
		s.exact(s.labels.RowRange(0, count), s.inputs.RowRange(0, count))
	}
	for at, i := range s.undecided {
		out.Set(i, 0, s.labels.At(at, 0))
	}
}

// certainWinner returns the class that wins all its pairs on row i whatever the rounding, or -1.
func (s *screen) certainWinner(i int) int {
	const (
		roundoff = 0x1p-24 // of float32
		depth    = 100     // a term meets about so many additions in its tile, and one more for each so many vectors
	)
	relativeError := s.cursor.Error(i) + roundoff*float64(depth+s.vectors.Rows/depth)
	wins, pairs := s.wins, s.facts.Pairs
	decisions := s.decisions.Row(i)
	clear(wins)
	eachPair(len(wins), func(index, first, second int) {
		p := &pairs[index]
		bound := relativeError * (p.Dual + p.Norm*p.Norm/2) // that sum is Σ|β|
		if decisions[index] > bound {
			wins[second]++
		} else if decisions[index] < -bound {
			wins[first]++
		}
	})
	return slices.Index(wins, len(wins)-1)
}
