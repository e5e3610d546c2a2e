package dense

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// leaf is the size below which the recursions stop using matrix products.
const leaf = simd.Block

// half splits n on a tile boundary, and on a multiple of a whole block of the product where it can.
func half(n int) int {
	const (
		wholeBlock = 6 * simd.Block // a multiple of BlockCols at either precision
		large      = 4 * Depth      // below this, so coarse a split would be lopsided
	)
	if n > large {
		return parallel.Pieces(n/2, wholeBlock) * wholeBlock
	}
	return parallel.Pieces(n/2, leaf) * leaf
}

// Cholesky replaces the symmetric A by L, where A = L·Lᵀ. It reports whether A was positive definite.
func Cholesky[T simd.Float](t parallel.Team, a Matrix[T]) bool {
	n := a.Rows
	if n <= leaf {
		return choleskyLeaf(a)
	}
	h := half(n)
	first := a.Slice(0, h, 0, h)
	below := a.Slice(h, n, 0, h)
	second := a.Slice(h, n, h, n)
	if !Cholesky(t, first) {
		return false
	}
	SolveRows(t, first, below)
	Mul(t, simd.Subtract, second, below, below, TransB|Lower)
	return t.Err() == nil && Cholesky(t, second)
}

func choleskyLeaf[T simd.Float](a Matrix[T]) bool {
	k := simd.For[T]()
	var sums [leaf]T
	for j := range a.Rows {
		column := sums[j:a.Rows]
		clear(column)
		k.Dots(column, a.Data[j*a.Stride:], a.Stride, a.Row(j)[:j])
		pivot := float64(a.At(j, j) - column[0])
		if !(pivot > 0) || math.IsInf(pivot, 0) {
			return false
		}
		root := T(math.Sqrt(pivot))
		a.Set(j, j, root)
		for i := j + 1; i < a.Rows; i++ {
			a.Set(i, j, (a.At(i, j)-sums[i])/root)
		}
	}
	return true
}

// SolveRows replaces each row b of B by L⁻¹b, so B by B·L⁻ᵀ: TRSM.
func SolveRows[T simd.Float](t parallel.Team, l, b Matrix[T]) {
	t = t.Worth(float64(b.Rows) * float64(l.Rows) * float64(l.Rows))
	share := parallel.Pieces(b.Rows, 2*t.Threads) // two tasks a thread, so that they finish together
	height := evenly(b.Rows, min(taskRows, max(leaf, share)), rowGroup)
	t.Ranges(b.Rows, height, func(_, from, to int) { solveRows(t.Alone(), l, b.RowRange(from, to)) })
}

func solveRows[T simd.Float](t parallel.Team, l, b Matrix[T]) {
	n := l.Rows
	if n <= leaf {
		solveLeaf(l, b)
		return
	}
	h := half(n)
	solveRows(t, l.Slice(0, h, 0, h), b.ColRange(0, h))
	Mul(t, simd.Subtract, b.ColRange(h, n), b.ColRange(0, h), l.Slice(h, n, 0, h), TransB)
	if t.Err() == nil {
		solveRows(t, l.Slice(h, n, h, n), b.ColRange(h, n))
	}
}

// solveLeaf substitutes forwards with the rows of B packed as panels, a tile's height of unknowns at a time.
// Multiplying by an inverse instead would lose accuracy on the near-singular blocks that kernels give.
func solveLeaf[T simd.Float](l, b Matrix[T]) {
	k := simd.For[T]()
	n := l.Rows
	s := borrow[T]()
	defer s.release()
	for from := 0; from < b.Rows; from += leaf {
		rows := b.RowRange(from, min(from+leaf, b.Rows))
		x := PackRows(s.b, rows)
		panels := parallel.Pieces(rows.Rows, k.Cols)
		for i := 0; i < n; i += k.Rows {
			height := min(k.Rows, n-i)
			for p := 0; p < panels && i > 0; p++ {
				panel := x.Data[p*x.Step:]
				k.Tiles(simd.Dot, simd.Subtract, panel[i*k.Cols:], k.Cols, l.Data[i*l.Stride:], l.Stride, height, panel, 0, i, 1)
			}
			k.Substitute(x.Data[i*k.Cols:], x.Step, panels, l.Data[i*l.Stride+i:], l.Stride, height)
		}
		for p := range panels {
			first := p * k.Cols
			count := min(k.Cols, rows.Rows-first)
			k.Transpose(rows.Data[first*rows.Stride:], rows.Stride, x.Data[p*x.Step:], k.Cols, n, count)
		}
	}
}
