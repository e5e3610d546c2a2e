package feature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A spread describes the finite values of a column.
type spread struct {
	count           int
	mean, deviation float64
	least, most     float64
}

// merge takes in more values. Deviations join by Hypot, so that no scale overflows.
func (s *spread) merge(other spread) {
	if other.count == 0 {
		return
	}
	if s.count == 0 {
		s.least, s.most = other.least, other.most
	}
	s.least, s.most = min(s.least, other.least), max(s.most, other.most)
	share := float64(other.count) / float64(s.count+other.count)
	gap := other.mean - s.mean
	within := math.Hypot(s.deviation*math.Sqrt(1-share), other.deviation*math.Sqrt(share))
	s.deviation = math.Hypot(within, gap*math.Sqrt(share*(1-share)))
	s.count += other.count
	s.mean += share * gap
}

// A block of so many rows and adjacent columns stays in the cache while it is summarised.
const (
	blockRows = 256
	blockCols = 32
)

// spreadsOf describes the given columns.
func spreadsOf(team parallel.Team, values dense.Mat, columns []int) ([]spread, []stretches) {
	const cellCost = 30 // in floating-point operations
	type part struct {
		spreads []spread
		scratch []float64
	}
	total := make([]spread, len(columns))
	team = team.Worth(cellCost * float64(values.Rows*len(columns)))
	byWorker := make([][]stretches, team.Threads)
	parallel.Fold(team, parallel.Pieces(values.Rows, blockRows),
		func() part { return part{make([]spread, len(columns)), make([]float64, blockRows*blockCols)} },
		func(worker, i int, p part) {
			if byWorker[worker] == nil {
				byWorker[worker] = make([]stretches, len(columns))
			}
			block := values.RowRange(i*blockRows, min(values.Rows, (i+1)*blockRows))
			for from := 0; from < len(columns); {
				count := adjacent(columns[from:])
				summarize(p.spreads[from:][:count], block.ColRange(columns[from], columns[from]+count), p.scratch)
				for k := from; k < from+count; k++ {
					byWorker[worker][k].addColumn(block.ColRange(columns[k], columns[k]+1), p.spreads[k], p.scratch)
				}
				from += count
			}
		},
		func(_ int, p part) {
			for k := range total {
				total[k].merge(p.spreads[k])
			}
		})
	joined := make([]stretches, len(columns))
	for _, own := range byWorker {
		for k := range own {
			if joined[k] == nil {
				joined[k] = own[k]
			} else {
				joined[k].merge(own[k])
			}
		}
	}
	return total, joined
}

// adjacent returns how many of the first columns make a block.
func adjacent(columns []int) int {
	count := 1
	for count < min(len(columns), blockCols) && columns[count] == columns[0]+count {
		count++
	}
	return count
}

var ones = slices.Repeat([]float64{1}, blockRows)

// summarize describes each column of a block by vectorised passes. It starts again, more carefully, on a column
// that has a gap, or whose squares are out of range.
func summarize(spreads []spread, block dense.Mat, scratch []float64) {
	// A sum of squares under this may have lost some of them to underflow.
	const leastSquares = 1e-280
	kernels := simd.For[float64]()
	n := float64(block.Rows)
	centred := dense.Shape(scratch, block.Rows, block.Cols)
	var buffer [4 * blockCols]float64
	shifts, squares := buffer[:block.Cols], buffer[blockCols:][:block.Cols]
	least, most := buffer[2*blockCols:][:block.Cols], buffer[3*blockCols:][:block.Cols]
	copy(least, block.Row(0))
	copy(most, block.Row(0))

	kernels.Shift(centred.Data, centred.Stride, block.Data, block.Stride, block.Rows, block.Row(0))
	kernels.Widen(least, most, block.Data, block.Stride, block.Rows)
	kernels.Combine(shifts, centred.Data, centred.Stride, ones[:block.Rows])
	dense.Scale(shifts, 1/n)
	kernels.Shift(centred.Data, centred.Stride, centred.Data, centred.Stride, block.Rows, shifts)
	dense.Multiply(centred.Data, centred.Data)
	kernels.Combine(squares, centred.Data, centred.Stride, ones[:block.Rows])

	for j, sum := range squares {
		if sum > leastSquares && check.IsFinite(sum) {
			spreads[j] = spread{block.Rows, block.At(0, j) + shifts[j], math.Sqrt(sum / n), least[j], most[j]}
			continue
		}
		finite := scratch[:0]
		for row := range block.Rows {
			if v := block.At(row, j); check.IsFinite(v) {
				finite = append(finite, v)
			}
		}
		spreads[j] = spreadOf(finite)
	}
}

// spreadOf works on differences from the first value, so that a constant column has no deviation at all. It
// overwrites the values.
func spreadOf(values []float64) spread {
	if len(values) == 0 {
		return spread{}
	}
	first, n := values[0], float64(len(values))
	least := floats.Min(values)
	most := floats.Max(values)
	shift := 0.0
	for _, v := range values {
		shift += v - first
	}
	for i, v := range values {
		values[i] = v - first - shift/n
	}
	return spread{len(values), first + shift/n, dense.SafeNorm(values) / math.Sqrt(n), least, most}
}
