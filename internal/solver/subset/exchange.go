package subset

import (
	"math"
	"slices"
	"time"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A fit is the regression of the target and of every column on a few columns, by a partial Cholesky factor.
type fit struct {
	columns []int
	factor  dense.Mat // a row for each chosen column
	along   []float64 // the target's coordinate on each row
	left, c []float64 // what remains of each column's square, and of its product with the target
	rss     float64
}

func (s *Searcher) fitOf(columns []int, room int) *fit {
	f := &fit{factor: dense.New[float64](room, s.Gram.Rows), c: slices.Clone(s.Target), rss: 1}
	for j := range s.Gram.Rows {
		f.left = append(f.left, s.Gram.At(j, j))
	}
	for _, column := range columns {
		s.add(f, column)
	}
	return f
}

// add takes in a column, unless the others determine it.
func (s *Searcher) add(f *fit, column int) {
	if f.left[column] <= dependent {
		return
	}
	count, root := len(f.columns), math.Sqrt(f.left[column])
	row, weights := f.factor.Row(count), make([]float64, count)
	for i := range weights {
		weights[i] = -f.factor.At(i, column)
	}
	copy(row, s.Gram.Row(column))
	simd.For[float64]().Combine(row, f.factor.Data, f.factor.Stride, weights)
	dense.Scale(row, 1/root)
	along := f.c[column] / root
	dense.Axpy(f.c, -along, row)
	for j, v := range row {
		f.left[j] -= v * v
	}
	f.columns, f.along, f.rss, f.left[column] = append(f.columns, column), append(f.along, along), f.rss-along*along, 0
}

// exchange adds the best column until there are size, then makes the best swap until none helps.
func (s *Searcher) exchange(size int, start []int) (columns []int, rss float64) {
	f := s.fitOf(append(slices.Clone(s.Forced), start...), size)
	// A forced column that the others determine takes up a place and does nothing.
	idle := slices.DeleteFunc(slices.Clone(s.Forced), func(column int) bool { return slices.Contains(f.columns, column) })
	for len(f.columns)+len(idle) < size && s.team.Err() == nil {
		best, most := -1, -1.0
		for j, left := range f.left {
			if left > dependent && f.c[j]*f.c[j]/left > most {
				best, most = j, f.c[j]*f.c[j]/left
			}
		}
		if best < 0 {
			break
		}
		s.add(f, best)
	}
	for s.team.Err() == nil && (s.Deadline.IsZero() || time.Now().Before(s.Deadline)) {
		swapped := s.bestSwap(f)
		if swapped == nil {
			break
		}
		next := s.fitOf(swapped, size)
		if !(next.rss < f.rss-tie) {
			break
		}
		f = next
	}
	return append(f.columns, idle...), f.rss
}

// bestSwap returns the columns after the swap that gains most, or nil. Taking chosen column i out frees one unit
// direction, row i of L⁻ᵀ; what every column and the target have along it goes back to their remainders.
func (s *Searcher) bestSwap(f *fit) (swapped []int) {
	count := len(f.columns)
	factor := f.factor.RowRange(0, count)
	directions := dense.InverseT(s.team, factor.Transposed().Gather(f.columns))
	for i := range count {
		dense.Scale(directions.Row(i), 1/dense.Norm(directions.Row(i)))
	}
	freed, most := dense.New[float64](count, factor.Cols), 10*tie
	dense.Mul(s.team, simd.Set, freed, directions, factor, dense.Plain)
	for i, column := range f.columns {
		if slices.Contains(s.Forced, column) {
			continue
		}
		target := dense.Dot(directions.Row(i), f.along)
		for j, v := range freed.Row(i) {
			left, c := f.left[j]+v*v, f.c[j]+v*target
			if gain := c*c/left - target*target; left > dependent && j != column && gain > most {
				swapped, most = slices.Clone(f.columns), gain
				swapped[i] = j
			}
		}
	}
	return swapped
}
