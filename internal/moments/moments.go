// Package moments summarises rows by their weight, mean and centred cross products, in one pass.
package moments

import (
	"math"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/internal/simd"
)

// Moments is a mergeable summary of weighted rows.
type Moments struct {
	Weight  float64
	Mean    []float64
	Scatter dense.Mat // Σ w·(x − mean)(x − mean)ᵀ, in the lower triangle
}

// New returns the summary of no rows.
func New(cols int) *Moments {
	return &Moments{Mean: make([]float64, cols), Scatter: dense.NewAligned[float64](cols, cols)}
}

// Of summarises the rows of the parts set side by side. Weights may be nil.
func Of(t parallel.Team, weights []float64, parts ...dense.Mat) *Moments {
	return In[float64](t, weights, parts...)
}

// In is [Of] with the products taken in precision T, after centring in float64.
func In[T simd.Float](t parallel.Team, weights []float64, parts ...dense.Mat) *Moments {
	rows, cols := parts[0].Rows, 0
	for _, part := range parts {
		cols += part.Cols
	}
	t = t.Worth(float64(rows) * float64(cols*(cols+30)))
	outer, inner, block := t, t.Alone(), dense.Depth
	if cols > 1000 { // a summary for each thread would be large, and one product keeps them all busy
		outer, inner, block = inner, outer, 4*dense.Depth
	}
	total, chunk := New(cols), 16*(block-1)
	if cols <= 1000 && rows < 16*chunk {
		chunk /= 4
	}
	parallel.Fold(outer, parallel.Pieces(rows, chunk),
		func() *adder[T] { return newAdder[T](inner, min(block, rows+1), cols) },
		func(_, i int, a *adder[T]) { a.summarise(weights, parts, i*chunk, min(rows, (i+1)*chunk)) },
		func(_ int, a *adder[T]) { merge(total, a.Weight, a.Mean, a.scatter) })
	return total
}

func merge[T simd.Float](m *Moments, weight float64, mean []float64, scatter dense.Matrix[T]) {
	gap := make([]float64, len(m.Mean))
	m.join(gap, weight, mean)
	for i, g := range gap {
		dense.Accumulate(m.Scatter.Slice(i, i+1, 0, i+1), scatter.Slice(i, i+1, 0, i+1))
		dense.Axpy(m.Scatter.Row(i)[:i+1], g, gap)
	}
}

// join takes in the weight and mean of more rows. It sets gap to the vector whose outer product is what the
// distance between the two means adds to the scatter: √(w₁w₂/(w₁+w₂))·(mean₂ − mean₁).
func (m *Moments) join(gap []float64, weight float64, mean []float64) {
	if weight == 0 {
		clear(gap)
		return
	}
	share := weight / (m.Weight + weight)
	simd.For[float64]().Shift(gap, 0, mean, 0, 1, m.Mean)
	dense.Axpy(m.Mean, share, gap)
	dense.Scale(gap, math.Sqrt(m.Weight*share))
	m.Weight += weight
}

// Uncentre turns the summary into one about the origin, for models without an intercept.
func (m *Moments) Uncentre() {
	for i, mean := range m.Mean {
		dense.Axpy(m.Scatter.Row(i)[:i+1], m.Weight*mean, m.Mean)
	}
	clear(m.Mean)
}

// An adder centres blocks of rows on their own means while they are in the cache.
type adder[T simd.Float] struct {
	Moments           // without its scatter
	team              parallel.Team
	scatter, block    dense.Matrix[T] // the block's last row holds the gap
	mean, row, shares []float64
}

func newAdder[T simd.Float](t parallel.Team, rows, cols int) *adder[T] {
	return &adder[T]{
		Moments{Mean: make([]float64, cols)}, t, dense.NewAligned[T](cols, cols), dense.NewAligned[T](rows, cols),
		make([]float64, cols), make([]float64, cols), make([]float64, rows),
	}
}

func (a *adder[T]) summarise(weights []float64, parts []dense.Mat, from, end int) {
	a.Weight = 0
	clear(a.Mean)
	a.scatter.Clear()
	for ; from < end && a.team.Err() == nil; from += a.block.Rows - 1 {
		rows := min(a.block.Rows-1, end-from)
		shares, weight := a.shares[:rows], 0.0
		for i := range shares {
			if shares[i] = 1; weights != nil {
				shares[i] = weights[from+i]
			}
			weight += shares[i]
		}
		dense.Scale(shares, 1/max(weight, 1e-300))
		col := 0
		for _, part := range parts {
			a.centre(part.RowRange(from, from+rows), col)
			col += part.Cols
		}
		for i := 0; i < rows && weights != nil; i++ {
			dense.Scale(a.block.Row(i), T(math.Sqrt(weights[from+i])))
		}
		a.join(a.row, weight, a.mean)
		dense.Convert(a.block.Row(rows), a.row)
		block := a.block.RowRange(0, rows+1)
		dense.Mul(a.team, simd.Add, a.scatter, block, block, dense.TransA|dense.Lower)
	}
}

// centre finds the mean of source, and writes source less that to the block from column col on.
func (a *adder[T]) centre(source dense.Mat, col int) {
	k, mean := simd.For[float64](), a.mean[col:col+source.Cols]
	clear(mean)
	k.Combine(mean, source.Data, source.Stride, a.shares[:source.Rows])
	if block, ok := any(&a.block).(*dense.Mat); ok {
		k.Shift(block.Data[col:], block.Stride, source.Data, source.Stride, source.Rows, mean)
		return
	}
	for i := range source.Rows {
		k.Shift(a.row, 0, source.Row(i), 0, 1, mean)
		dense.Convert(a.block.Row(i)[col:], a.row[:source.Cols])
	}
}
