package rowwise

import (
	"sync"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Affine returns the map x ↦ A·(x − origin) + offset, where offset may be nil. It packs A on first use.
func Affine(origin []float64, a dense.Mat, offset []float64) *Map {
	k := simd.For[float64]()
	packed := sync.OnceValue(func() dense.Panels[float64] {
		return dense.PackRows(dense.Alloc[float64](dense.PackedSize[float64](a.Rows, a.Cols)), a)
	})
	height := Height(a.Cols)
	if a.Rows*a.Cols > 1<<16 { // A does not stay in the cache, so more rows must share each visit to it
		height = max(height, 2*simd.Block)
	}
	return New(a.Cols, a.Rows, height, 2*float64(a.Rows*a.Cols), func(rows int) Block {
		panels, count := packed(), parallel.Pieces(a.Rows, k.Cols)
		centred, sums := dense.NewAligned[float64](rows, a.Cols), dense.NewAligned[float64](rows, count*k.Cols)
		return func(out, x dense.Mat) {
			k.Shift(centred.Data, centred.Stride, x.Data, x.Stride, x.Rows, origin)
			for first, group := 0, 3*simd.Block/k.Cols; first < count; first += group {
				for at, mode := 0, simd.Set; at < a.Cols; at, mode = at+dense.Depth, simd.Add {
					k.Tiles(simd.Dot, mode, sums.Data[first*k.Cols:], sums.Stride, centred.Data[at:], centred.Stride, x.Rows,
						panels.Data[first*panels.Step+at*k.Cols:], panels.Step, min(dense.Depth, a.Cols-at), min(group, count-first))
				}
			}
			for i := range x.Rows {
				copy(out.Row(i), sums.Row(i))
				k.Axpy(out.Row(i)[:len(offset)], 1, offset)
			}
		}
	})
}
