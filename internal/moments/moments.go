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
	rows, cols := parts[0].Rows, 0
	for _, part := range parts {
		cols += part.Cols
	}
	total := New(cols)
	if cols > 1000 { // a summary for each thread would be large, and one product keeps them all busy
		newAdder(t, 4*dense.Depth, cols).add(total, weights, parts, 0, rows)
		return total
	}
	const chunk = 16 * (dense.Depth - 1)
	t = t.Worth(float64(rows) * float64(cols*(cols+30)))
	adders := make([]*adder, t.Threads)
	parallel.Fold(t, parallel.Pieces(rows, chunk), func() *Moments { return New(cols) },
		func(worker, i int, m *Moments) {
			if adders[worker] == nil {
				adders[worker] = newAdder(t.Alone(), dense.Depth, cols)
			}
			m.Weight = 0
			clear(m.Mean)
			m.Scatter.Clear()
			adders[worker].add(m, weights, parts, i*chunk, min(rows, (i+1)*chunk))
		},
		func(_ int, m *Moments) { total.Merge(m) })
	return total
}

// Merge adds the rows that other summarises.
func (m *Moments) Merge(other *Moments) {
	gap := make([]float64, len(m.Mean))
	m.join(gap, other.Weight, other.Mean)
	for i, g := range gap {
		row := m.Scatter.Row(i)[:i+1]
		dense.Axpy(row, 1, other.Scatter.Row(i))
		dense.Axpy(row, g, gap)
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
type adder struct {
	team         parallel.Team
	block        dense.Mat // a last row holds the gap
	mean, shares []float64
}

func newAdder(t parallel.Team, rows, cols int) *adder {
	return &adder{t, dense.NewAligned[float64](rows, cols), make([]float64, cols), make([]float64, rows)}
}

func (a *adder) add(m *Moments, weights []float64, parts []dense.Mat, from, end int) {
	k := simd.For[float64]()
	for ; from < end && a.team.Err() == nil; from += a.block.Rows - 1 {
		rows := min(a.block.Rows-1, end-from)
		shares, weight := a.shares[:rows], 0.0
		for i := range shares {
			if shares[i] = 1; weights != nil {
				shares[i] = weights[from+i]
			}
			weight += shares[i]
		}
		if weight == 0 {
			continue
		}
		k.Scale(shares, 1/weight)
		clear(a.mean)
		col := 0
		for _, part := range parts {
			source, mean := part.RowRange(from, from+rows), a.mean[col:col+part.Cols]
			k.Combine(mean, source.Data, source.Stride, shares)
			k.Shift(a.block.Data[col:], a.block.Stride, source.Data, source.Stride, rows, mean)
			col += part.Cols
		}
		if weights != nil {
			for i := range rows {
				k.Scale(a.block.Row(i), math.Sqrt(weights[from+i]))
			}
		}
		m.join(a.block.Row(rows), weight, a.mean)
		block := a.block.RowRange(0, rows+1)
		dense.Mul(a.team, simd.Add, m.Scatter, block, block, dense.TransA|dense.Lower)
	}
}
