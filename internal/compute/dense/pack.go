package dense

import (
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Panels is the right-hand side of a product in the layout of [simd.Kernels.Tiles], padded with zeros.
type Panels[T simd.Float] struct {
	Data []T
	Step int
}

// PackedSize returns how many elements that many points of that depth take as panels.
func PackedSize[T simd.Float](points, depth int) int {
	width := simd.For[T]().Cols
	return parallel.Pieces(points, width) * width * depth
}

// PackRows packs each row of points as a column of the panels.
func PackRows[T simd.Float](buffer []T, points Matrix[T]) Panels[T] {
	k := simd.For[T]()
	step := points.Cols * k.Cols
	for i := 0; i < points.Rows; i += k.Cols {
		panel := buffer[i*points.Cols:][:step]
		count := min(k.Cols, points.Rows-i)
		if count < k.Cols {
			clear(panel)
		}
		k.Transpose(panel, k.Cols, points.Data[i*points.Stride:], points.Stride, count, points.Cols)
	}
	return Panels[T]{buffer, step}
}

// packColumns packs each column of b as a column of the panels.
func packColumns[T simd.Float](buffer []T, b Matrix[T]) Panels[T] {
	const burst = 16 // rows read together, so that each cache line is fetched once
	k := simd.For[T]()
	step := b.Rows * k.Cols
	if b.Cols%k.Cols != 0 {
		clear(buffer[b.Cols/k.Cols*step:][:step])
	}
	for i := 0; i < b.Rows; i += burst {
		for j := 0; j < b.Cols; j += k.Cols {
			rows, cols := min(burst, b.Rows-i), min(k.Cols, b.Cols-j)
			k.Shift(buffer[j*b.Rows+i*k.Cols:], k.Cols, b.Data[i*b.Stride+j:], b.Stride, rows, zeros[T](cols))
		}
	}
	return Panels[T]{buffer, step}
}

var (
	zeros32 [simd.Block]float32
	zeros64 [simd.Block]float64
)

// zeros is an origin that turns a shift of up to a panel's width into a copy.
func zeros[T simd.Float](n int) []T {
	if z, ok := any(&zeros64).(*[simd.Block]T); ok {
		return z[:n]
	}
	return any(&zeros32).(*[simd.Block]T)[:n]
}
