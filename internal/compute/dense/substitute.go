package dense

import (
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// These solves suit a few vectors and a large L, which they read once. The threads share each block below the diagonal.

// Forward replaces each row v of V by L⁻¹v.
func Forward[T simd.Float](t parallel.Team, l, v Matrix[T]) {
	k := simd.For[T]()
	n := l.Rows
	if n <= leaf {
		for r := range v.Rows {
			x := v.Row(r)
			for i := range x {
				x[i] = (x[i] - k.Dot(x[:i], l.Row(i))) / l.At(i, i)
			}
		}
		return
	}
	h := half(n)
	Forward(t, l.Slice(0, h, 0, h), v.ColRange(0, h))
	known := New[T](v.Rows, n-h)
	MulVectors(t, known, l.Slice(h, n, 0, h), v.ColRange(0, h))
	subtract(v.ColRange(h, n), known)
	Forward(t, l.Slice(h, n, h, n), v.ColRange(h, n))
}

// Backward replaces each row v of V by L⁻ᵀv.
func Backward[T simd.Float](t parallel.Team, l, v Matrix[T]) {
	k := simd.For[T]()
	n := l.Rows
	if n <= leaf {
		for r := range v.Rows {
			x := v.Row(r)
			for i := n - 1; i >= 0; i-- {
				x[i] /= l.At(i, i)
				k.Axpy(x[:i], -x[i], l.Row(i))
			}
		}
		return
	}
	h := half(n)
	Backward(t, l.Slice(h, n, h, n), v.ColRange(h, n))
	known := New[float64](v.Rows, h)
	MulVectorsT(t, known, l.Slice(h, n, 0, h), v.ColRange(h, n))
	subtract(v.ColRange(0, h), As[T](known))
	Backward(t, l.Slice(0, h, 0, h), v.ColRange(0, h))
}

// SolveFactored replaces each row v of V by (L·Lᵀ)⁻¹v.
func SolveFactored[T simd.Float](t parallel.Team, l, v Matrix[T]) {
	Forward(t, l, v)
	Backward(t, l, v)
}

func subtract[T simd.Float](from, m Matrix[T]) {
	for i := range m.Rows {
		Axpy(from.Row(i), -1, m.Row(i))
	}
}
