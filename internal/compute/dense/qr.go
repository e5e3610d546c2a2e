package dense

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Absorb updates the lower triangle L so that L·Lᵀ gains B·Bᵀ, by Householder reflections and so without
// squaring. With L = Rᵀ and more rows of a matrix as the columns of B, that is a step of its QR. B is spoiled.
func Absorb(t parallel.Team, l, b Mat) {
	k, n := simd.For[float64](), l.Rows
	step := reflectorBlock
	if b.Cols < reflectorBlock {
		step = n
	}
	sums, overlaps := make([]float64, step), New[float64](reflectorBlock, reflectorBlock)
	inverseTaus, ws := make([]float64, step), New[float64](n-min(n, step), reflectorBlock)
	for from := 0; from < n && t.Err() == nil; from += step {
		to := min(from+step, n)
		for j := from; j < to; j++ {
			// The reflection is I − τ·[1, v]·[1, v]ᵀ, with v left in row j of B.
			v, pivot := b.Row(j), l.At(j, j)
			norm := math.Hypot(pivot, Norm(v))
			if inverseTaus[j-from] = math.Inf(1); norm < 1e-150 {
				continue
			}
			lands := -math.Copysign(norm, pivot)
			k.Scale(v, 1/(pivot-lands))
			l.Set(j, j, lands)
			inverseTaus[j-from] = lands / (lands - pivot)

			below := sums[:to-j-1]
			clear(below)
			k.Dots(below, b.RowRange(j+1, to).Data, b.Stride, v)
			for i, sum := range below {
				w := (l.At(j+1+i, j) + sum) / inverseTaus[j-from]
				l.Set(j+1+i, j, l.At(j+1+i, j)-w)
				k.Axpy(b.Row(j+1+i), -w, v)
			}
		}
		if to == n {
			return
		}
		vs, rest, beside, w := b.RowRange(from, to), b.RowRange(to, n), l.Slice(to, n, from, to), ws.RowRange(0, n-to)
		Mul(t, simd.Set, overlaps, vs, vs, TransB|Lower)
		for j, v := range inverseTaus {
			overlaps.Set(j, j, v)
		}
		Copy(w, beside)
		Mul(t, simd.Add, w, rest, vs, TransB)
		SolveRows(t, overlaps, w)
		subtract(beside, w)
		Mul(t, simd.Subtract, rest, w, vs, Plain)
	}
}

// InverseT returns L⁻ᵀ, which is upper triangular. The inverse of L·Lᵀ is that times its transpose.
func InverseT(t parallel.Team, l Mat) Mat {
	n := l.Rows
	inverse := NewAligned[float64](n, n)
	inverse.AddDiagonal(1)
	t.Worth(float64(n*n*n)/3).Ranges(n, 4*leaf, func(_, from, to int) {
		solveRows(t.Alone(), l.Slice(from, n, from, n), inverse.Slice(from, to, from, n))
	})
	return inverse
}
