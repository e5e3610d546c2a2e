package moments

import (
	"context"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/run"
)

// A Triangle is a mergeable summary of the rows of a matrix: Rᵀ from its QR factorisation, with zeros above the
// diagonal. It holds the same as the cross products, with twice the digits.
type Triangle struct{ L dense.Mat }

// NewTriangle returns the summary of no rows.
func NewTriangle(cols int) *Triangle { return &Triangle{dense.NewAligned[float64](cols, cols)} }

// Add takes in that many rows. Fill writes those from first on to dst, and may be called from several goroutines.
func (total *Triangle) Add(t parallel.Team, rows int, fill func(dst dense.Mat, first int)) {
	// A chunk has so many rows for each column that merging its triangle costs little beside making it.
	const rowsPerColumn = 40
	cols := total.L.Rows
	t = t.Worth(4 * float64(rows) * float64(cols*(cols+rowOverhead)))
	chunk := max(chunkBlocks*dense.Depth, rowsPerColumn*cols)
	if cols > wideCols {
		newAbsorber(total.L, min(rows, 4*dense.Depth)).absorb(t, 0, rows, fill)
		return
	}
	height := min(rows, dense.Depth)
	if rows <= chunk {
		newAbsorber(total.L, height).absorb(t, 0, rows, fill)
		return
	}
	t, _ = Sharing(t, cols)
	parallel.Fold(t, parallel.Pieces(rows, chunk),
		func() absorber { return newAbsorber(dense.NewAligned[float64](cols, cols), height) },
		func(_, i int, part absorber) {
			part.l.Clear()
			part.absorb(t.Alone(), i*chunk, min(rows, (i+1)*chunk), fill)
		},
		func(_ int, part absorber) { dense.Absorb(t.Alone(), total.L, part.l) })
}

// Merge takes in the triangle of more rows, and spoils it.
func (total *Triangle) Merge(next batch.Summary) error {
	l := next.(*Triangle).L
	if err := pass.Alike(l.Rows == total.L.Rows && l.Cols == l.Rows && total.L.Cols == l.Rows); err != nil {
		return err
	}
	dense.Absorb(parallel.New(context.Background(), run.Budget{}), total.L, l)
	return nil
}

// An absorber adds rows to the triangle l, a block at a time.
type absorber struct{ l, block, transposed dense.Mat }

func newAbsorber(l dense.Mat, height int) absorber {
	return absorber{l, dense.NewAligned[float64](height, l.Rows), dense.NewAligned[float64](l.Rows, height)}
}

func (a absorber) absorb(t parallel.Team, first, end int, fill func(dst dense.Mat, first int)) {
	for ; first < end && t.Err() == nil; first += a.block.Rows {
		block := a.block.RowRange(0, min(a.block.Rows, end-first))
		fill(block, first)
		dense.Transpose(a.transposed, block)
		dense.Absorb(t, a.l, a.transposed.ColRange(0, block.Rows))
	}
}
