package tile

import (
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Matrix is the kernel matrix between the rows of a table and some points, as an operator. It computes in
// precision T, and takes and returns float64 vectors, one a row. It is for one goroutine at a time.
type Matrix[T simd.Float] struct {
	team      parallel.Team
	x         dense.Mat
	points    *Points[T]
	symmetric bool // then only the blocks on and below the diagonal are computed
	height    int  // of a block
	cursors   []*Cursor[T]
	held      [][]Tile[T] // by block
}

// Cross returns the matrix between the rows of x and the points.
func Cross[T simd.Float](t parallel.Team, x dense.Mat, points *Points[T]) *Matrix[T] {
	const minTallBlocks = 8 // fewer would not share out evenly among the threads
	t = t.Worth(float64(x.Rows) * float64(points.count) * points.formula.Cost(x.Cols))
	height := BlockRows
	if x.Rows < minTallBlocks*BlockRows {
		height = simd.Block
	}
	return &Matrix[T]{team: t, x: x, points: points, height: height, cursors: make([]*Cursor[T], t.Threads)}
}

// Gram returns the symmetric matrix between the rows of x.
func Gram[T simd.Float](t parallel.Team, f *Formula, x dense.Mat) *Matrix[T] {
	m := Cross(t, x, Pack[T](t, f, x))
	m.symmetric = true
	return m
}

func (m *Matrix[T]) blocks() int { return parallel.Pieces(m.x.Rows, m.height) }

// span returns the rows of block i. Blocks count from the bottom, so that a triangle's long ones go first.
func (m *Matrix[T]) span(i int) (from, to int) {
	from = (m.blocks() - 1 - i) * m.height
	return from, min(from+m.height, m.x.Rows)
}

func (m *Matrix[T]) cursor(worker int) *Cursor[T] {
	if m.cursors[worker] == nil {
		m.cursors[worker] = m.points.Cursor(min(m.height, m.x.Rows))
	}
	return m.cursors[worker]
}

// walk visits the tiles of rows [from, to), with Top counted from the first row of the matrix. No tile of a
// symmetric matrix straddles column from.
func (m *Matrix[T]) walk(worker, from, to int, store []T, visit func(Tile[T])) {
	c := m.cursor(worker)
	c.Load(m.x.RowRange(from, to))
	placed := func(t Tile[T]) {
		t.Top += from
		visit(t)
	}
	const tilesPerCheck = 16 // how many go by, across the matrix, between looks at the context
	stretch := tilesPerCheck * m.points.width
	end := m.points.count
	if m.symmetric {
		end = from
	}
	for col := 0; col < end && m.team.Err() == nil; col += stretch {
		store = c.Walk(col, min(col+stretch, end), store, placed)
	}
	if m.symmetric {
		c.Walk(from, to, store, placed)
	}
}

// block visits the tiles of block i, from memory if they are held.
func (m *Matrix[T]) block(worker, i int, visit func(Tile[T])) {
	if m.held == nil {
		from, to := m.span(i)
		m.walk(worker, from, to, nil, visit)
		return
	}
	for _, t := range m.held[i] {
		visit(t)
	}
}

// Each visits every tile. Tiles that share rows come in order from one worker; others may come at once.
func (m *Matrix[T]) Each(visit func(worker int, t Tile[T])) {
	m.team.For(m.blocks(), func(worker, i int) {
		m.block(worker, i, func(t Tile[T]) { visit(worker, t) })
	})
}

// Flat gives a new matrix the tallest blocks, for work that is shared by columns, and returns it.
func (m *Matrix[T]) Flat() *Matrix[T] {
	m.height = BlockRows
	return m
}

// Height returns how many rows make a block. It divides [BlockRows].
func (m *Matrix[T]) Height() int { return m.height }

// EachByColumns visits the tiles of the blocks that start at the given rows, with Top counted as if they were
// stacked. Tiles that share columns come in order from one worker. The matrix must not be symmetric.
func (m *Matrix[T]) EachByColumns(starts []int, visit func(t Tile[T])) {
	width := m.points.width
	loaded := slices.Repeat([]int{-1}, m.team.Threads)
	m.team.Ranges(m.points.count, width, func(worker, left, right int) {
		for i := 0; i < len(starts) && m.team.Err() == nil; i++ {
			from := starts[i]
			top := i * m.height
			if m.held == nil {
				c := m.cursor(worker)
				if loaded[worker] != from {
					c.Load(m.x.RowRange(from, min(from+m.height, m.x.Rows)))
					loaded[worker] = from
				}
				c.Walk(left, right, nil, func(t Tile[T]) { visit(Tile[T]{Matrix: t.Matrix, Top: t.Top + top, Left: t.Left}) })
				continue
			}
			tiles := m.held[m.blocks()-1-from/m.height]
			down := len(tiles) / parallel.Pieces(m.points.count, width) // tiles that share their columns
			for _, t := range tiles[left/width*down:][:down] {
				visit(Tile[T]{Matrix: t.Matrix, Top: t.Top - from + top, Left: t.Left})
			}
		}
	})
}

// Hold computes the tiles once and keeps them, which pays when an entry costs more than reading it from memory.
func (m *Matrix[T]) Hold() {
	starts := make([]int, m.blocks()+1)
	for i := range m.blocks() {
		from, to := m.span(i)
		cols := m.points.count
		if m.symmetric {
			cols = to
		}
		starts[i+1] = starts[i] + m.points.Room(to-from, cols)
	}
	store := dense.Alloc[T](starts[m.blocks()])
	held := make([][]Tile[T], m.blocks())
	m.team.For(m.blocks(), func(worker, i int) {
		from, to := m.span(i)
		m.walk(worker, from, to, store[starts[i]:], func(t Tile[T]) { held[i] = append(held[i], t) })
	})
	m.held = held
}

// Store writes the matrix to dst, or its lower triangle if it is symmetric.
func Store[To, From simd.Float](dst dense.Matrix[To], m *Matrix[From]) {
	m.Each(func(_ int, t Tile[From]) {
		dense.Copy(dst.Slice(t.Top, t.Top+t.Rows, t.Left, t.Left+t.Cols), t.Matrix)
	})
}
