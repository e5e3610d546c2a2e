package dense

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Ranges returns the least and the greatest value of each column, at the speed of memory. It skips NaN, so that a
// column of nothing else has a least value above its greatest.
func Ranges(team parallel.Team, m Mat) (least, most []float64) {
	const (
		blockCells = 1 << 11 // two blocks fit in the first cache
		leastRows  = 8       // in a block, so that its extremes cost little to load and store
		chunkCells = 1 << 18
		cellCost   = 8 // in floating-point operations
	)
	height := max(blockCells/m.Cols, leastRows)
	team = team.Worth(cellCost * float64(m.Rows*m.Cols))
	kernels := simd.For[float64]()
	lows, highs := New[float64](team.Threads, m.Cols), New[float64](team.Threads, m.Cols)
	for i := range lows.Data {
		lows.Data[i], highs.Data[i] = math.Inf(1), math.Inf(-1)
	}
	team.Ranges(m.Rows, max(chunkCells/m.Cols, height), func(worker, from, to int) {
		// Copies keep the workers off each other's cache lines.
		low, high := slices.Clone(lows.Row(worker)), slices.Clone(highs.Row(worker))
		for ; from < to; from += height {
			kernels.Widen(low, high, m.Data[from*m.Stride:], m.Stride, min(height, to-from))
		}
		copy(lows.Row(worker), low)
		copy(highs.Row(worker), high)
	})
	least, most = lows.Row(0), highs.Row(0)
	for worker := range lows.Rows {
		for j := range least {
			least[j] = min(least[j], lows.At(worker, j))
			most[j] = max(most[j], highs.At(worker, j))
		}
	}
	return least, most
}
