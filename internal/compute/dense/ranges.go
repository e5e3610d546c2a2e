package dense

import (
	"math"
	"slices"
	"sync"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Extremes returns the least and the greatest value of each column, at the speed of memory. It skips NaN, so that a
// column of nothing else has a least value above its greatest.
func Extremes(m Mat) (least, most []float64) {
	const (
		blockCells = 1 << 11 // two blocks fit in the first cache
		leastRows  = 8       // in a block, so that its extremes cost little to load and store
	)
	least = slices.Repeat([]float64{math.Inf(1)}, m.Cols)
	most = slices.Repeat([]float64{math.Inf(-1)}, m.Cols)
	height := max(blockCells/m.Cols, leastRows)
	for from := 0; from < m.Rows; from += height {
		simd.For[float64]().Widen(least, most, m.Data[from*m.Stride:], m.Stride, min(height, m.Rows-from))
	}
	return least, most
}

// Ranges is Extremes on a team's threads.
func Ranges(team parallel.Team, m Mat) (least, most []float64) {
	const (
		chunk    = 4096 // rows
		cellCost = 8    // in floating-point operations
	)
	least, most = Extremes(m.RowRange(0, 1))
	var merging sync.Mutex
	team.Worth(cellCost*float64(m.Rows*m.Cols)).Ranges(m.Rows, chunk, func(_, from, to int) {
		low, high := Extremes(m.RowRange(from, to))
		merging.Lock()
		defer merging.Unlock()
		for j := range least {
			least[j] = min(least[j], low[j])
			most[j] = max(most[j], high[j])
		}
	})
	return least, most
}
