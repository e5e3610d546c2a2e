package moments

import (
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// Triangle returns Rᵀ from the QR of a matrix, with zeros above the diagonal. It holds the same as the cross
// products, with twice the digits. Fill writes the matrix's rows from first on to dst, and may be called at once
// from several goroutines.
func Triangle(t parallel.Team, rows, cols int, fill func(dst dense.Mat, first int)) dense.Mat {
	t = t.Worth(4 * float64(rows) * float64(cols*(cols+30)))
	outer, inner, block := t, t.Alone(), min(rows, dense.Depth)
	chunk := max(32*block, 40*cols)
	if cols > 1000 {
		outer, inner, block, chunk = inner, outer, min(rows, 4*dense.Depth), rows
	}
	type part struct{ l, block, turned dense.Mat }
	total := dense.NewAligned[float64](cols, cols)
	parallel.Fold(outer, parallel.Pieces(rows, chunk),
		func() part {
			return part{dense.NewAligned[float64](cols, cols), dense.NewAligned[float64](block, cols), dense.NewAligned[float64](cols, block)}
		},
		func(_, i int, p part) {
			p.l.Clear()
			for first, end := i*chunk, min(rows, (i+1)*chunk); first < end && t.Err() == nil; first += block {
				count := min(block, end-first)
				fill(p.block.RowRange(0, count), first)
				dense.Transpose(p.turned, p.block.RowRange(0, count))
				dense.Absorb(inner, p.l, p.turned.ColRange(0, count))
			}
		},
		func(i int, p part) {
			if i == 0 {
				dense.Copy(total, p.l)
			} else {
				dense.Absorb(inner, total, p.l)
			}
		})
	return total
}
