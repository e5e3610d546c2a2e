package dense

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Tiny is a positive number far under any that matters, whose inverse is still finite. It keeps a divisor from zero.
const Tiny = 1e-300

// ReadCost is the cost of an element that is read from memory and used once, in the floating-point operations of a
// matrix product. It is for [parallel.Team.Worth].
const ReadCost = 8

// The squares of numbers between these bounds, and long sums of them, are far from underflow and overflow.
const (
	minSquarable = 1e-140
	maxSquarable = 1e140
)

// Dot returns x·y.
func Dot[T simd.Float](x, y []T) T { return simd.For[T]().Dot(x, y) }

// Norm returns the Euclidean norm of x.
func Norm(x []float64) float64 { return math.Sqrt(Dot(x, x)) }

// SafeNorm is Norm for values whose squares may be out of range.
func SafeNorm(x []float64) float64 {
	if norm := Norm(x); norm > minSquarable && norm < maxSquarable {
		return norm
	}
	return floats.Norm(x, 2)
}

// Axpy adds a·x to y.
func Axpy[T simd.Float](y []T, a T, x []T) { simd.For[T]().Axpy(y, a, x) }

// Scale multiplies x by a.
func Scale[T simd.Float](x []T, a T) { simd.For[T]().Scale(x, a) }

// Multiply multiplies x by y, element by element.
func Multiply[T simd.Float](x, y []T) { simd.For[T]().Multiply(x, y) }

// Accumulate adds part to total.
func Accumulate[T simd.Float](total Mat, part Matrix[T]) {
	for i := range part.Rows {
		to := total.Row(i)
		if same, ok := any(part.Row(i)).([]float64); ok {
			Axpy(to[:len(same)], 1, same)
			continue
		}
		for j, v := range part.Row(i) {
			to[j] += float64(v)
		}
	}
}

// passRows is how many rows of a stay in the cache while several vectors meet them.
func passRows[T simd.Float](a Matrix[T]) int {
	const cacheBytes = 128 << 10 // a part of any L2 cache
	rowBytes := Size[T]() * max(a.Cols, 1)
	return max(1, cacheBytes/(rowBytes*rowGroup)) * rowGroup
}

// MulVectors sets each row of out to A times that row of v. It suits a few vectors and a large A.
func MulVectors[T simd.Float](t parallel.Team, out, a, v Matrix[T]) {
	k := simd.For[T]()
	out.Clear()
	t.Worth(ReadCost*float64(a.Rows*a.Cols*v.Rows)).Ranges(a.Rows, passRows(a), func(_, from, to int) {
		for r := range v.Rows {
			k.Dots(out.Row(r)[from:to], a.RowRange(from, to).Data, a.Stride, v.Row(r))
		}
	})
}

// MulVectorsT sets each row of out to Aᵀ times that row of v.
func MulVectorsT[T simd.Float](t parallel.Team, out Mat, a, v Matrix[T]) {
	const passesPerChunk = 8 // so that merging a chunk's sums costs little beside making them
	k := simd.For[T]()
	step := passRows(a)
	chunk := passesPerChunk * step
	out.Clear()
	parallel.Fold(t.Worth(ReadCost*float64(a.Rows*a.Cols*v.Rows)), parallel.Pieces(a.Rows, chunk),
		func() Matrix[T] { return New[T](out.Rows, out.Cols) },
		func(_, i int, part Matrix[T]) {
			part.Clear()
			for from := i * chunk; from < min((i+1)*chunk, a.Rows); from += step {
				to := min(from+step, a.Rows)
				for r := range v.Rows {
					k.Combine(part.Row(r), a.RowRange(from, to).Data, a.Stride, v.Row(r)[from:to])
				}
			}
		},
		func(_ int, part Matrix[T]) { Accumulate(out, part) })
}

// Reach returns the largest t up to 1 for which the positive x plus t·step has no negative element.
func Reach(x, step []float64) float64 {
	t := 1.0
	for i, v := range x {
		if v+t*step[i] < 0 {
			t = -v / step[i]
		}
	}
	return t
}
