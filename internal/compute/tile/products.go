package tile

import (
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// AddProduct adds the tile times each row of v to that row of out, whose first column stands for row top.
func (t Tile[T]) AddProduct(k *simd.Kernels[T], out dense.Matrix[T], top int, v dense.Matrix[T]) {
	for r := range v.Rows {
		k.Dots(out.Row(r)[t.Top-top:][:t.Rows], t.Data, t.Stride, v.Row(r)[t.Left:][:t.Cols])
	}
}

// addTransposed adds the tile's transpose times each row of v, whose first column stands for row top, to out.
func (t Tile[T]) addTransposed(k *simd.Kernels[T], out, v dense.Matrix[T], top int) {
	for r := range v.Rows {
		k.Combine(out.Row(r)[t.Left:][:t.Cols], t.Data, t.Stride, v.Row(r)[t.Top-top:][:t.Rows])
	}
}

// Mul sets each row of out to K times that row of v.
func (m *Matrix[T]) Mul(out, v dense.Mat) {
	k := m.points.kernels
	in := dense.As[T](v)
	partCols := m.height
	if m.symmetric {
		partCols = m.x.Rows
	}
	// A part covers the block's own rows and, in a triangle, the earlier ones that its transpose reaches.
	covered := func(i int, part dense.Matrix[T]) (top int, used dense.Matrix[T]) {
		from, to := m.span(i)
		if m.symmetric {
			from = 0
		}
		return from, part.ColRange(0, to-from)
	}
	out.Clear()
	parallel.Fold(m.team, m.blocks(),
		func() dense.Matrix[T] { return dense.NewAligned[T](v.Rows, partCols) },
		func(worker, i int, part dense.Matrix[T]) {
			from, _ := m.span(i)
			top, part := covered(i, part)
			part.Clear()
			m.block(worker, i, func(t Tile[T]) {
				t.AddProduct(k, part, top, in)
				if m.symmetric && t.Left < from {
					t.addTransposed(k, part, in, 0)
				}
			})
		},
		func(i int, part dense.Matrix[T]) {
			top, part := covered(i, part)
			dense.Accumulate(out.ColRange(top, out.Cols), part)
		})
}

// stripHeight returns how many rows of tiles wait in the cache between the two products of Normal.
func (m *Matrix[T]) stripHeight() int {
	if m.held != nil {
		return m.height
	}
	const depthPerTile = 16 // deep points are slow to read, so more tiles must share each reading
	tiles := m.points.depth / depthPerTile
	return min(m.height, max(m.points.height, tiles*m.points.kernels.Rows))
}

// Normal sets each row of out to Kᵀ·g(K·v), computing each entry of K once. K must not be symmetric.
//
// The function g changes in place the products u of the rows that start at first, one vector a row, and may add
// to totals, which has extra columns. Those are summed in a fixed order into as many more columns of out.
func (m *Matrix[T]) Normal(out, v dense.Mat, extra int, g func(first int, u dense.Matrix[T], totals dense.Mat)) {
	k := m.points.kernels
	in := dense.As[T](v)
	count := m.points.count
	strip := m.stripHeight()
	type scratch struct {
		store []T
		tiles []Tile[T]
		u     dense.Matrix[T]
	}
	type part struct {
		sums   dense.Matrix[T]
		totals dense.Mat
	}
	scratches := make([]scratch, m.team.Threads)
	out.Clear()
	parallel.Fold(m.team, m.blocks(),
		func() part {
			return part{sums: dense.NewAligned[T](v.Rows, count), totals: dense.New[float64](v.Rows, extra)}
		},
		func(worker, i int, p part) {
			s := &scratches[worker]
			if s.u.Data == nil {
				s.u = dense.New[T](v.Rows, strip)
				if m.held == nil {
					s.store = dense.Alloc[T](m.points.Room(strip, count))
				}
			}
			p.sums.Clear()
			p.totals.Clear()
			start, end := m.span(i)
			for first := start; first < end; first += strip {
				u := s.u.ColRange(0, min(strip, end-first))
				u.Clear()
				s.tiles = s.tiles[:0]
				visit := func(t Tile[T]) {
					t.AddProduct(k, u, first, in)
					s.tiles = append(s.tiles, t)
				}
				if m.held != nil {
					m.block(worker, i, visit)
				} else {
					m.walk(worker, first, first+u.Cols, s.store, visit)
				}
				g(first, u, p.totals)
				for j := range s.tiles { // the newest are the warmest
					s.tiles[len(s.tiles)-1-j].addTransposed(k, p.sums, u, first)
				}
			}
		},
		func(_ int, p part) {
			dense.Accumulate(out, p.sums)
			dense.Accumulate(out.ColRange(count, count+extra), p.totals)
		})
}

// MulTransposed sets out to Kᵀ·v. The threads share the columns, which suits few rows and many points.
func (m *Matrix[T]) MulTransposed(out, v []T) {
	starts := make([]int, m.Flat().blocks())
	for i := range starts {
		starts[i] = i * m.height
	}
	clear(out)
	m.EachByColumns(starts, func(t Tile[T]) {
		t.addTransposed(m.points.kernels, dense.Shape(out, 1, len(out)), dense.Shape(v, 1, len(v)), 0)
	})
}
