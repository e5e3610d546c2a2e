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
	k := simd.For[float64]()
	n := a.Rows
	diagonal = make([]float64, n)
	off = make([]float64, n)
	// A block's updates wait as A − Σ (v·wᵀ + w·vᵀ): pairs holds v, w, v, w... and swapped holds w, v, w, v...
	pairs := NewAligned[float64](2*reflectorBlock, n)
	swapped := NewAligned[float64](2*reflectorBlock, n)
	buffer := make([]float64, 2*reflectorBlock)

	for top := n; top > 0 && t.Err() == nil; top -= reflectorBlock {
		bottom := max(0, top-reflectorBlock)
		for i := top - 1; i >= bottom; i-- {
			pending := 2 * (top - 1 - i)
			row := a.Row(i)[:i+1]
			weights := buffer[:pending]
			for p := range weights {
				weights[p] = -swapped.At(p, i)
			}
			k.Combine(row, pairs.Data, pairs.Stride, weights)
			diagonal[i] = row[i]
			if i == 0 {
				break
			}
			v := row[:i]
			w := pairs.Row(pending + 1)[:i]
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
		rest := a.Slice(0, bottom, 0, bottom)
		Mul(t, simd.Subtract, rest, pairs.ColRange(0, bottom), swapped.ColRange(0, bottom), TransA|Lower)
	}
	return diagonal, off
}

// householder replaces x by the v for which I − v·vᵀ sends x onto its last axis, and returns its coordinate there.
func householder(x []float64) float64 {
	last := len(x) - 1
	norm := Norm(x)
	if norm < minSquarable { // nothing, beside a matrix of norm 1
		clear(x)
		return 0
	}
	beta := -math.Copysign(norm, x[last])
	x[last] -= beta
	Scale(x, 1/math.Sqrt(norm*math.Abs(x[last])))
	return beta
}

// symmetricTimes sets y to the leading block of the symmetric A times x, reading each element once.
func symmetricTimes(y []float64, a Mat, x []float64) {
	k := simd.For[float64]()
	clear(y)
	for from := 0; from < len(x); from += k.Rows {
		to := min(from+k.Rows, len(x))
		rows := a.Data[from*a.Stride:]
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

// backTransform takes each row of x from the tridiagonal basis back to the original one. A block of reflections
// with rows V acts as I − Vᵀ·L⁻¹·V, where L is the unit lower triangle of V·Vᵀ.
func backTransform(t parallel.Team, reflectors, x Mat) {
	const block = 4 * reflectorBlock // all the reflections are known by now, so a larger block delays none
	n := reflectors.Rows
	vs := NewAligned[float64](block, n)
	ls := New[float64](block, block)
	ws := New[float64](x.Rows, block)
	for from := 1; from < n && t.Err() == nil; from += block {
		count := min(block, n-from)
		width := from + count - 1
		v := vs.Slice(0, count, 0, width)
		l := ls.Slice(0, count, 0, count)
		w := ws.ColRange(0, count)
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
