package dense

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// reflectorBlock is how many reflections are gathered into one matrix product.
const reflectorBlock = 24

// tridiagonalize reduces the symmetric A by Householder reflections, from the last row up, and returns the
// diagonal and the one beside it. Row i is left holding the v of its reflection I − v·vᵀ, before the diagonal.
func tridiagonalize(t parallel.Team, a Mat) (diagonal, off []float64) {
	k, n := simd.For[float64](), a.Rows
	diagonal, off = make([]float64, n), make([]float64, n)
	// A block's updates wait as A − Σ (v·wᵀ + w·vᵀ): pairs holds v, w, v, w... and swapped holds w, v, w, v...
	pairs, swapped := NewAligned[float64](2*reflectorBlock, n), NewAligned[float64](2*reflectorBlock, n)
	buffer := make([]float64, 2*reflectorBlock)

	for top := n; top > 0 && t.Err() == nil; top -= reflectorBlock {
		bottom := max(0, top-reflectorBlock)
		for i := top - 1; i >= bottom; i-- {
			pending, row := 2*(top-1-i), a.Row(i)[:i+1]
			weights := buffer[:pending]
			for p := range weights {
				weights[p] = -swapped.At(p, i)
			}
			k.Combine(row, pairs.Data, pairs.Stride, weights)
			if diagonal[i] = row[i]; i == 0 {
				break
			}
			v, w := row[:i], pairs.Row(pending + 1)[:i]
			off[i-1] = householder(v)

			symmetricTimes(w, a, v)
			clear(weights)
			k.Dots(weights, swapped.Data, swapped.Stride, v)
			k.Scale(weights, -1)
			k.Combine(w, pairs.Data, pairs.Stride, weights)
			k.Axpy(w, -k.Dot(w, v)/2, v)
			copy(pairs.Row(pending), v)
			copy(swapped.Row(pending), w)
			copy(swapped.Row(pending+1), v)
		}
		Mul(t, simd.Subtract, a.Slice(0, bottom, 0, bottom), pairs.ColRange(0, bottom), swapped.ColRange(0, bottom), TransA|Lower)
	}
	return diagonal, off
}

// householder replaces x by the v for which I − v·vᵀ sends x onto its last axis, and returns where it lands.
func householder(x []float64) float64 {
	last, norm := len(x)-1, Norm(x)
	if norm < 1e-140 { // nothing, beside a matrix of norm 1
		clear(x)
		return 0
	}
	lands := -math.Copysign(norm, x[last])
	x[last] -= lands
	Scale(x, 1/math.Sqrt(norm*math.Abs(x[last])))
	return lands
}

// symmetricTimes sets y to the leading block of the symmetric A times x, reading each element once.
func symmetricTimes(y []float64, a Mat, x []float64) {
	k := simd.For[float64]()
	clear(y)
	for from := 0; from < len(x); from += k.Rows {
		to, rows := min(from+k.Rows, len(x)), a.Data[from*a.Stride:]
		k.Dots(y[from:to], rows, a.Stride, x[:from])
		k.Combine(y[:from], rows, a.Stride, x[from:to])
		for i := from; i < to; i++ {
			row := a.Row(i)
			sum := row[i] * x[i]
			for j := from; j < i; j++ {
				sum += row[j] * x[j]
				y[j] += row[j] * x[i]
			}
			y[i] += sum
		}
	}
}

// unreflect takes each row of x from the tridiagonal basis back to the original one. A block of reflections
// with rows V acts as I − Vᵀ·L⁻¹·V, where L is the unit lower triangle of V·Vᵀ.
func unreflect(t parallel.Team, reflectors, x Mat) {
	const block = 4 * reflectorBlock
	n := reflectors.Rows
	vs, ls, ws := NewAligned[float64](block, n), New[float64](block, block), New[float64](x.Rows, block)
	for from := 1; from < n && t.Err() == nil; from += block {
		count := min(block, n-from)
		width := from + count - 1
		v, l, w := vs.Slice(0, count, 0, width), ls.Slice(0, count, 0, count), ws.ColRange(0, count)
		for i := range count {
			copy(v.Row(i), reflectors.Row(from + i)[:from+i])
			clear(v.Row(i)[from+i:])
		}
		Mul(t, simd.Set, l, v, v, TransB|Lower)
		for i := range count {
			l.Set(i, i, 1)
		}
		Mul(t, simd.Set, w, x.ColRange(0, width), v, TransB)
		SolveRows(t, l, w)
		Mul(t, simd.Subtract, x.ColRange(0, width), w, v, Plain)
	}
}
