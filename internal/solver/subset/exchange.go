package subset

import (
	"math"
	"slices"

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
	count := len(f.columns)
	root := math.Sqrt(f.left[column])
	row := f.factor.Row(count)
	weights := make([]float64, count)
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
	f.left[column] = 0
	f.columns = append(f.columns, column)
	f.along = append(f.along, along)
	f.rss -= along * along
}

// bestAddition returns the column that gains most, or −1 if the chosen ones determine all.
func (f *fit) bestAddition() int {
	best, most := -1, -1.0
	for j, left := range f.left {
		if gain := f.c[j] * f.c[j] / left; left > dependent && gain > most {
			best, most = j, gain
		}
	}
	return best
}

// exchange adds the best column until there are size, then makes the best swap until none helps.
func (s *Searcher) exchange(size int, start []int) (columns []int, rss float64) {
	f := s.fitOf(append(slices.Clone(s.Forced), start...), size)
	// A forced column that the others determine takes up a place and does nothing.
	idle := slices.DeleteFunc(slices.Clone(s.Forced), func(column int) bool { return slices.Contains(f.columns, column) })
	for len(f.columns)+len(idle) < size && s.team.Err() == nil {
		best := f.bestAddition()
		if best < 0 {
			break
		}
		s.add(f, best)
	}
	for s.team.Err() == nil && !s.expired() {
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
	freed := dense.New[float64](count, factor.Cols)
	dense.Mul(s.team, simd.Set, freed, directions, factor, dense.Plain)
	const leastGain = 10 * tie // an estimate, which must clear the rounding of the refit that confirms it
	most := leastGain
	for i, column := range f.columns {
		if slices.Contains(s.Forced, column) {
			continue
		}
		target := dense.Dot(directions.Row(i), f.along)
		for j, v := range freed.Row(i) {
			left := f.left[j] + v*v
			c := f.c[j] + v*target
			if gain := c*c/left - target*target; left > dependent && j != column && gain > most {
				most = gain
				swapped = slices.Clone(f.columns)
				swapped[i] = j
			}
		}
	}
	return swapped
}
