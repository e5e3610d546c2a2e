// Package moments summarises rows by their weight, mean and centred cross products, in one pass.
package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Moments is a mergeable summary of weighted rows.
type Moments struct {
	Rows    int // with a positive weight
	Weight  float64
	Mean    dense.Floats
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
	cols := 0
	for _, part := range parts {
		cols += part.Cols
	}
	total := New(cols)
	add[T](t, total, weights, parts)
	return total
}

const (
	// wideCols is the width past which the threads share one product, because a summary for each would be large.
	wideCols = 1000
	// narrowCols is the width under which the calls for a block of the usual height cost more than its arithmetic.
	narrowCols = 16
	// cachedRowBytes is the longest row for which a half block, its source and its packed form all stay in the cache.
	cachedRowBytes = 1600
	// chunkBlocks is the most blocks that share an origin.
	chunkBlocks = 32
	// manyChunks is how many keep the threads evenly busy. Fewer are cut smaller.
	manyChunks = 16
	// transposeCols is the width past which transposing a block once beats the product doing it for each group.
	transposeCols = 400
	// rowOverhead is the cost of reading and centring a number, in floating-point operations.
	rowOverhead = 30
)

// Sharing returns the team that can summarise that many columns within its budget, and the bytes that this takes. Those
// do not depend on the number of threads.
func Sharing(t parallel.Team, cols int) (parallel.Team, float64) {
	square := 8 * float64(cols) * float64(cols)
	if cols > wideCols {
		return t, 3*square + 8*2*4*dense.Depth*float64(cols)
	}
	team, scratch := t.Sharing(2 * (square + 8*2*dense.Depth*float64(cols))) // a fold keeps two parts for a thread
	return team, square + scratch
}

// add adds rows to total.
func add[T simd.Float](t parallel.Team, total *Moments, weights []float64, parts []dense.Mat) {
	rows, cols := parts[0].Rows, len(total.Mean)
	t, _ = Sharing(t.Worth(float64(rows)*float64(cols*(cols+rowOverhead))), cols)
	outer, inner := t, t.Alone()
	block := dense.Depth
	switch {
	case cols > wideCols:
		outer, inner = inner, outer
		block *= 4
	case cols < narrowCols:
		block *= 2
	case cols*dense.Size[T]() <= cachedRowBytes:
		block /= 2
	}
	chunk := chunkBlocks * block
	if cols <= wideCols && rows < manyChunks*chunk {
		chunk /= 4
	}
	parallel.Fold(outer, parallel.Pieces(rows, chunk),
		func() *adder[T] { return newAdder[T](inner, min(block, rows), cols) },
		func(_, i int, a *adder[T]) { a.summarise(weights, parts, i*chunk, min(rows, (i+1)*chunk)) },
		func(_ int, a *adder[T]) { a.addTo(total) })
	total.Rows += pass.Rows{X: parts[0], Weights: weights}.Counted()
}

// Uncentre turns the summary into one about the origin, for models without an intercept.
func (m *Moments) Uncentre() {
	for i, mean := range m.Mean {
		dense.Axpy(m.Scatter.Row(i)[:i+1], m.Weight*mean, m.Mean)
	}
	clear(m.Mean)
}

// An adder takes the cross products of a chunk of rows about an origin near their mean. A column of ones follows
// the data, so that the same product gives the sums that correct for the difference.
type adder[T simd.Float] struct {
	team                    parallel.Team
	products, block, turned dense.Matrix[T]
	origin                  []float64
	rows                    dense.Mat // scratch for each worker
	weight                  float64
}

func newAdder[T simd.Float](t parallel.Team, rows, cols int) *adder[T] {
	// Whole tiles are quicker, even with zeros in them.
	height := simd.For[T]().Rows
	tall := parallel.Pieces(cols+1, height) * height
	wide := dense.PackedSize[T](cols, 1)
	a := &adder[T]{
		team: t, products: dense.NewAligned[T](tall, wide), block: dense.NewAligned[T](rows, max(tall, wide)),
		origin: make([]float64, cols), rows: dense.NewAligned[float64](t.Threads, cols),
	}
	if cols > transposeCols {
		a.turned = dense.NewAligned[T](a.block.Cols, rows)
	}
	return a
}

// multiply adds the cross products of a block.
func (a *adder[T]) multiply(block dense.Matrix[T]) {
	tall, wide := a.products.Rows, a.products.Cols
	if a.turned.Data == nil {
		left := block.ColRange(0, tall)
		dense.Mul(a.team, simd.Add, a.products, left, block.ColRange(0, wide), dense.TransA|dense.Lower)
		return
	}
	// The product would transpose the block again for each group of columns.
	turned := a.turned.ColRange(0, block.Rows)
	a.team.Ranges(block.Rows, 64, func(_, from, to int) {
		dense.Transpose(turned.ColRange(from, to), block.RowRange(from, to))
	})
	dense.Mul(a.team, simd.Add, a.products, turned.RowRange(0, tall), block.ColRange(0, wide), dense.Lower)
}

func (a *adder[T]) summarise(weights []float64, parts []dense.Mat, from, end int) {
	// The mean of the first block is near enough: a chunk has 32 blocks at most, so it costs 5 bits at worst.
	var shares []float64
	if weights == nil {
		a.weight = float64(end - from)
		shares = slices.Repeat([]float64{1}, min(a.block.Rows, end-from))
	} else {
		a.weight = floats.Sum(weights[from:end])
		shares = slices.Clone(weights[from:end])
	}
	dense.Scale(shares, 1/max(floats.Sum(shares), dense.Tiny))
	clear(a.origin)
	cols := 0
	for _, part := range parts {
		simd.For[float64]().Combine(a.origin[cols:][:part.Cols], part.Data[from*part.Stride:], part.Stride, shares)
		cols += part.Cols
	}

	a.products.Clear()
	for ; from < end && a.team.Err() == nil; from += a.block.Rows {
		block := a.block.RowRange(0, min(a.block.Rows, end-from))
		a.team.Ranges(block.Rows, dense.Depth, func(worker, top, bottom int) {
			col := 0
			for _, part := range parts {
				dst := block.Slice(top, bottom, col, col+part.Cols)
				centre(dst, part.RowRange(from+top, from+bottom), a.origin[col:], a.rows.Row(worker))
				col += part.Cols
			}
		})
		for i := range block.Rows {
			block.Set(i, cols, 1)
			if weights != nil {
				dense.Scale(block.Row(i), T(math.Sqrt(weights[from+i])))
			}
		}
		a.multiply(block)
	}
}

// centre writes source less the origin to dst.
func centre[T simd.Float](dst dense.Matrix[T], source dense.Mat, origin, scratch []float64) {
	k, origin := simd.For[float64](), origin[:source.Cols]
	wide, same := any(&dst).(*dense.Mat)
	switch {
	case source.Cols == 1:
		for i := range source.Rows {
			dst.Set(i, 0, T(source.At(i, 0)-origin[0]))
		}
	case same:
		k.Shift(wide.Data, wide.Stride, source.Data, source.Stride, source.Rows, origin)
	default:
		for i := range source.Rows {
			k.Shift(scratch, 0, source.Row(i), 0, 1, origin)
			dense.Convert(dst.Row(i), scratch[:source.Cols])
		}
	}
}

// addTo centres the chunk's products on its true mean, and merges them into m.
func (a *adder[T]) addTo(m *Moments) {
	if a.weight == 0 {
		return
	}
	cols := len(m.Mean)
	offset, gap := a.rows.Row(0), a.origin
	dense.Convert(offset, a.products.Row(cols)[:cols])
	dense.Scale(offset, 1/a.weight)
	dense.Axpy(gap, -1, m.Mean)
	dense.Axpy(gap, 1, offset)
	m.merge(a.weight, gap, func(i int, row dense.Mat) {
		dense.Accumulate(row, a.products.Slice(i, i+1, 0, i+1))
		dense.Axpy(row.Row(0), -a.weight*offset[i], offset)
	})
}

// Merge takes in the moments of more rows.
func (m *Moments) Merge(next batch.Summary) error {
	other := next.(*Moments)
	if err := pass.Alike(len(other.Mean) == len(m.Mean)); err != nil || other.Weight == 0 {
		return err
	}
	gap := floats.SubTo(make([]float64, len(m.Mean)), other.Mean, m.Mean)
	m.merge(other.Weight, gap, func(i int, row dense.Mat) { dense.Accumulate(row, other.Scatter.Slice(i, i+1, 0, i+1)) })
	m.Rows += other.Rows
	return nil
}

// merge takes in rows whose mean lies gap away, and whose own scatter add supplies. The gap adds w₁w₂/(w₁+w₂) times
// its outer product (Chan, Golub and LeVeque).
func (m *Moments) merge(weight float64, gap []float64, add func(i int, row dense.Mat)) {
	share := weight / (m.Weight + weight)
	for i := range m.Mean {
		row := m.Scatter.Slice(i, i+1, 0, i+1)
		add(i, row)
		dense.Axpy(row.Row(0), m.Weight*share*gap[i], gap)
	}
	dense.Axpy(m.Mean, share, gap)
	m.Weight += weight
}

// Varies reports whether column j has more scatter than the rounding of its mean would give a constant.
func (m *Moments) Varies(j int) bool {
	const squaredRounding = 1e-28 // about fifty units in the last place, squared
	return m.Scatter.At(j, j) > squaredRounding*m.Weight*m.Mean[j]*m.Mean[j]
}
