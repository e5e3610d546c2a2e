package tile

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// BlockRows is the most rows that a cursor holds.
const BlockRows = 4 * simd.Block

// A Tile is a piece of a kernel matrix. Top counts from the first row that the cursor holds.
type Tile[T simd.Float] struct {
	dense.Matrix[T]
	Top, Left int
}

// A Cursor computes the kernel between a block of rows and some points. Each goroutine needs its own.
type Cursor[T simd.Float] struct {
	points      *Points[T]
	left, plain dense.Matrix[T] // the rows as the form wants them, and as the direct form does
	centred     []float64
	buffer      []T
	x, mapped   dense.Mat // the rows after any map, and room for that
	terms       []*Cursor[T]
}

// Cursor returns a cursor for blocks of up to that many rows.
func (p *Points[T]) Cursor(rows int) *Cursor[T] {
	if rows > 1 {
		rows = parallel.Pieces(rows, p.kernels.Rows) * p.kernels.Rows
	}
	return p.cursor(rows, min(rows, p.height)*p.width)
}

func (p *Points[T]) cursor(rows, tileSize int) *Cursor[T] {
	c := &Cursor[T]{points: p, buffer: make([]T, tileSize), mapped: dense.New[float64](rows, p.formula.Width)}
	for _, term := range p.terms {
		c.terms = append(c.terms, term.cursor(rows, tileSize))
	}
	if p.panels.Data != nil {
		c.left = dense.NewAligned[T](rows, p.depth)
		c.centred = make([]float64, p.features)
	}
	if p.form == guarded {
		c.plain = dense.New[T](rows, p.features)
	}
	return c
}

// cursorWidth returns about the most numbers that a cursor keeps for each of its rows.
func (f *Formula) cursorWidth(features int) int {
	if f.Map != nil {
		features = f.Width
	}
	width := f.Width
	for _, term := range f.Terms {
		width += term.cursorWidth(features)
	}
	if f.Terms == nil && f.Func == nil {
		width += 2 * features // left and plain
	}
	return width
}

// Load makes x the block of rows, which must stay as they are until the next.
func (c *Cursor[T]) Load(x dense.Mat) {
	p := c.points
	if p.formula.Map != nil {
		x = p.formula.mapInto(c.mapped, x)
	}
	for _, term := range c.terms {
		term.Load(x)
	}
	c.x = x
	if p.panels.Data == nil {
		return
	}
	for i := range x.Rows {
		row := c.left.Row(i)
		norm := p.centre(row, x.Row(i), c.centred)
		if p.form == guarded {
			copy(c.plain.Row(i), row)
		}
		if p.form != direct {
			p.kernels.Scale(row[:p.features], -2)
			row[p.features], row[p.features+1] = T(norm), 1
		}
	}
}

// Error bounds the error of any entry of row i of the block, or returns +Inf if no bound is known. It knows one
// for an expanded Gaussian: each of a stage's w steps rounds a sum no larger than |x|² + |y|², a few more round one of
// twice that, and the curve's slope is at most its rate.
func (c *Cursor[T]) Error(i int) float64 {
	p := c.points
	if p.form != expanded || p.formula.Curve != Exp {
		return math.Inf(1)
	}
	const (
		extraSteps = 16 // for centring, rounding the inputs and applying the rate
		curveSteps = 32 // for the exponential itself
	)
	stages := parallel.Pieces(p.depth, dense.Depth)
	steps := float64(parallel.Pieces(p.depth, stages) + 2*stages + extraSteps)
	roundoff := simd.Epsilon[T]() / 2
	squaredNorms := float64(c.left.At(i, p.features)) + p.squaredRadius
	return steps*roundoff*p.formula.Rate*squaredNorms + curveSteps*roundoff
}

// Walk visits the tiles between the block and points [from, to), where from is a multiple of [simd.Block].
// With a nil store a tile lasts only for its visit. Otherwise tiles are laid in the store, which needs
// [Points.Room], and what remains of it is returned.
func (c *Cursor[T]) Walk(from, to int, store []T, visit func(Tile[T])) []T {
	p := c.points
	for col := from; col < to; col += p.width {
		cols := min(p.width, to-col)
		stride := parallel.Pieces(cols, p.kernels.Cols) * p.kernels.Cols
		for row := 0; row < c.x.Rows; row += p.height {
			rows := min(p.height, c.x.Rows-row)
			data := c.buffer
			if store != nil {
				data = store
				store = store[rows*stride:]
			}
			entries := dense.Matrix[T]{Rows: rows, Cols: cols, Stride: stride, Data: data[:rows*stride]}
			tile := Tile[T]{Matrix: entries, Top: row, Left: col}
			// A whole register tile is quicker than a few single rows, so spare rows of the buffer join in.
			whole := tile
			if ragged := rows % p.kernels.Rows; store == nil && ragged > 1 {
				whole.Rows += p.kernels.Rows - ragged
				whole.Data = data[:whole.Rows*stride]
			}
			c.fill(whole)
			visit(tile)
		}
	}
	return store
}

// Room returns how many elements the tiles of that many rows and columns take in a store.
func (p *Points[T]) Room(rows, cols int) int { return dense.PackedSize[T](cols, rows) }

// fill computes the entries of a tile.
func (c *Cursor[T]) fill(t Tile[T]) {
	p, k := c.points, c.points.kernels
	if p.terms != nil {
		c.combine(t)
		return
	}
	if f := p.formula.Func; f != nil {
		for i := range min(t.Rows, c.x.Rows-t.Top) {
			for j := range t.Cols {
				t.Set(i, j, T(f(c.x.Row(t.Top+i), p.raw.Row(t.Left+j))))
			}
		}
		return
	}
	pair := p.formula.Pair
	if p.form != direct {
		pair = simd.Dot
	}
	left := c.left.Data[t.Top*c.left.Stride:]
	panels := p.panels.Data[t.Left*p.depth:]
	stages := parallel.Pieces(p.depth, dense.Depth)
	step := parallel.Pieces(p.depth, stages)
	mode := simd.Set
	for at := 0; at < p.depth; at += step {
		k.Tiles(pair, mode, t.Data, t.Stride, left[at:], c.left.Stride, t.Rows,
			panels[at*k.Cols:], p.panels.Step, min(step, p.depth-at), t.Stride/k.Cols)
		mode = simd.Add
	}
	if p.form == guarded {
		c.repair(t, panels)
	}
	apply(p.formula, k, t.Data)
}

// combine fills the tile from the first term, and joins each other one's tile to it while both are in the cache.
func (c *Cursor[T]) combine(t Tile[T]) {
	f, k := c.points.formula, c.points.kernels
	c.terms[0].fill(t)
	for _, term := range c.terms[1:] {
		other := t
		other.Data = term.buffer[:len(t.Data)]
		term.fill(other)
		if f.Product {
			k.Multiply(t.Data, other.Data)
		} else {
			k.Axpy(t.Data, 1, other.Data)
		}
	}
	if f.Factor != 1 {
		k.Scale(t.Data, T(f.Factor))
	}
}

// A squared distance under this share of |x|² has lost too many bits to cancellation: ten, or six of float32's fewer.
const (
	cancelled64 = 0x1p-10
	cancelled32 = 0x1p-6
)

// repair recomputes directly each panel of a row that holds a distance far smaller than the terms it came from.
func (c *Cursor[T]) repair(t Tile[T], panels []T) {
	p, k := c.points, c.points.kernels
	share := T(cancelled64)
	if simd.IsSingle[T]() {
		share = cancelled32
	}
	for i := range min(t.Rows, c.x.Rows-t.Top) {
		row := t.Row(i)
		limit := share * c.left.At(t.Top+i, p.features)
		for j := k.Below(row, limit); j < len(row); j += k.Below(row[j:], limit) {
			j -= j % k.Cols // the start of the panel
			dst := t.Data[i*t.Stride+j:]
			k.Tiles(simd.Squared, simd.Set, dst, 0, c.plain.Row(t.Top+i), 0, 1, panels[j*p.depth:], 0, p.features, 1)
			j = min(j+k.Cols, len(row))
		}
	}
}
