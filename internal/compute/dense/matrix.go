// Package dense is linear algebra on the micro-kernels: products, triangular solves and factorisations.
//
// Matrices are row-major views that share their storage. Symmetric and triangular ones live in the lower
// triangle; what lies above the diagonal is never read into a result, and may be overwritten. Every sum has an
// order fixed by the shapes, so results do not depend on the number of threads.
package dense

import (
	"unsafe"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Matrix is a view of Rows rows of Cols elements that start Stride apart in Data.
type Matrix[T simd.Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// Mat is the usual matrix.
type Mat = Matrix[float64]

// New returns a matrix of zeros without gaps between its rows.
func New[T simd.Float](rows, cols int) Matrix[T] { return Shape(Alloc[T](rows*cols), rows, cols) }

// NewAligned returns a matrix of zeros whose rows start on cache lines, an odd number of lines apart so that
// they spread over the cache's sets.
func NewAligned[T simd.Float](rows, cols int) Matrix[T] {
	const cacheLine = 64 // bytes
	perLine := cacheLine / Size[T]()
	oddLines := (cols+perLine-1)/perLine | 1
	stride := oddLines * perLine
	return Matrix[T]{Rows: rows, Cols: cols, Stride: stride, Data: Alloc[T](rows * stride)}
}

// Shape views the start of data as a matrix without gaps.
func Shape[T simd.Float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Size returns the bytes in an element.
func Size[T simd.Float]() int { return int(unsafe.Sizeof(T(0))) }

// Row returns row i.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// At returns the element in row i and column j.
func (m Matrix[T]) At(i, j int) T { return m.Data[i*m.Stride+j] }

// Set sets the element in row i and column j.
func (m Matrix[T]) Set(i, j int, v T) { m.Data[i*m.Stride+j] = v }

// Slice views rows [i0, i1) and columns [j0, j1).
func (m Matrix[T]) Slice(i0, i1, j0, j1 int) Matrix[T] {
	return Matrix[T]{Rows: i1 - i0, Cols: j1 - j0, Stride: m.Stride, Data: m.Data[min(i0*m.Stride+j0, len(m.Data)):]}
}

// RowRange views rows [from, to).
func (m Matrix[T]) RowRange(from, to int) Matrix[T] { return m.Slice(from, to, 0, m.Cols) }

// ColRange views columns [from, to).
func (m Matrix[T]) ColRange(from, to int) Matrix[T] { return m.Slice(0, m.Rows, from, to) }

// Every views rows first, first+step, and so on.
func (m Matrix[T]) Every(first, step int) Matrix[T] {
	rows := (m.Rows - first + step - 1) / step
	return Matrix[T]{Rows: rows, Cols: m.Cols, Stride: m.Stride * step, Data: m.Data[first*m.Stride:]}
}

// Gather copies the given rows into a new matrix.
func (m Matrix[T]) Gather(rows []int) Matrix[T] {
	out := New[T](len(rows), m.Cols)
	for i, row := range rows {
		copy(out.Row(i), m.Row(row))
	}
	return out
}

// Clone returns a copy without gaps.
func (m Matrix[T]) Clone() Matrix[T] {
	out := New[T](m.Rows, m.Cols)
	Copy(out, m)
	return out
}

// Transposed returns a copy of the transpose.
func (m Matrix[T]) Transposed() Matrix[T] {
	out := New[T](m.Cols, m.Rows)
	Transpose(out, m)
	return out
}

// Clear sets every element to zero.
func (m Matrix[T]) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// AddDiagonal adds v to every element of the diagonal.
func (m Matrix[T]) AddDiagonal(v T) {
	for i := range m.Rows {
		m.Data[i*m.Stride+i] += v
	}
}

// Mirror copies the lower triangle over the upper.
func (m Matrix[T]) Mirror() {
	const band = 16 // rows that fill whole cache lines once transposed, at either precision
	for from := 0; from < m.Rows; from += band {
		to := min(from+band, m.Rows)
		Transpose(m.Slice(0, from, from, to), m.Slice(from, to, 0, from))
		for i := from; i < to; i++ {
			for j := from; j < i; j++ {
				m.Set(j, i, m.At(i, j))
			}
		}
	}
}

// As returns m at another precision, or m itself if it has that one.
func As[To, From simd.Float](m Matrix[From]) Matrix[To] {
	if same, ok := any(m).(Matrix[To]); ok {
		return same
	}
	out := NewAligned[To](m.Rows, m.Cols)
	Copy(out, m)
	return out
}

// Copy copies src to dst, rounding if dst is narrower.
func Copy[To, From simd.Float](dst Matrix[To], src Matrix[From]) {
	for i := range src.Rows {
		Convert(dst.Row(i), src.Row(i))
	}
}

// Convert copies src to dst, rounding if dst is narrower.
func Convert[To, From simd.Float](dst []To, src []From) {
	if same, ok := any(dst).([]From); ok {
		copy(same, src)
		return
	}
	if narrow, ok := any(dst).([]float32); ok {
		simd.For[From]().Narrow(narrow, src)
		return
	}
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}

// Transpose writes the transpose of src to dst.
func Transpose[T simd.Float](dst, src Matrix[T]) {
	const block = 64 // a square of this side and its transpose stay in the cache
	k := simd.For[T]()
	for i := 0; i < src.Rows; i += block {
		for j := 0; j < src.Cols; j += block {
			k.Transpose(dst.Data[j*dst.Stride+i:], dst.Stride, src.Data[i*src.Stride+j:], src.Stride,
				min(block, src.Rows-i), min(block, src.Cols-j))
		}
	}
}

// From views a gonum matrix, copying it only when its storage is not dense and row-major.
func From(m mat.Matrix) Mat {
	switch m := m.(type) {
	case *mat.Dense:
		raw := m.RawMatrix()
		return Mat{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Data: raw.Data}
	case *mat.VecDense:
		raw := m.RawVector()
		return Mat{Rows: raw.N, Cols: 1, Stride: raw.Inc, Data: raw.Data}
	}
	if rows, cols := m.Dims(); rows == 0 || cols == 0 {
		return Mat{Rows: rows, Cols: cols}
	}
	return From(mat.DenseCopyOf(m))
}

// Gonum views m as a gonum matrix.
func Gonum(m Mat) *mat.Dense {
	var d mat.Dense
	if m.Rows > 0 && m.Cols > 0 {
		end := (m.Rows-1)*m.Stride + m.Cols
		d.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data[:end]})
	}
	return &d
}
