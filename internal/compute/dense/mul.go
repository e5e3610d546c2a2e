package dense

import (
	"sync"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A Form varies a product.
type Form int

// The forms, which combine with |.
const (
	Plain  Form = 0
	TransA Form = 1 << iota
	TransB
	Lower // only the lower triangle of C is wanted
)

// A packed block of B, Depth by BlockCols, stays in the L2 cache while rows of A stream past it unpacked.
const (
	Depth     = 256
	blockRows = 2 * simd.Block  // of A, transposed at a time
	taskRows  = 48 * simd.Block // of C in one task, which share the cost of packing B
	rowGroup  = simd.Block / 2  // a whole number of register tiles on every path

	// transposedStride is not a power of two, so that the rows of a transposed block spread over the cache's sets.
	transposedStride = Depth + 16
)

// BlockCols returns the width of a packed block, which takes the same 288 kB at either precision.
func BlockCols[T simd.Float]() int { return 3 * simd.Block * 8 / Size[T]() }

// scratch is the memory of one task.
type scratch[T simd.Float] struct {
	a    []T // a block of A, transposed
	b    []T // a block of B, packed
	edge []T // the columns of C that make only part of a panel
}

var scratches32, scratches64 sync.Pool

func scratches[T simd.Float]() *sync.Pool {
	if simd.IsSingle[T]() {
		return &scratches32
	}
	return &scratches64
}

func borrow[T simd.Float]() *scratch[T] {
	if s, ok := scratches[T]().Get().(*scratch[T]); ok {
		return s
	}
	return &scratch[T]{
		a:    make([]T, blockRows*transposedStride),
		b:    make([]T, Depth*BlockCols[T]()),
		edge: make([]T, simd.Block*blockRows),
	}
}

func (s *scratch[T]) release() { scratches[T]().Put(s) }

const (
	tasksPerThread = 4 // smaller tasks pack B more often, but finish together
	depthUnit      = 8 // each stage of a sum starts a whole number of cache lines into a row of float64
)

// Mul joins A·B to C: GEMM, or SYRK with Lower.
func Mul[T simd.Float](t parallel.Team, mode simd.Mode, c, a, b Matrix[T], form Form) {
	depth := a.Cols
	if form&TransA != 0 {
		depth = a.Rows
	}
	if c.Rows == 0 || c.Cols == 0 {
		return
	}
	if depth == 0 && mode == simd.Set {
		c.Clear()
	}
	t = t.Worth(2 * float64(c.Rows) * float64(c.Cols) * float64(depth))
	width := evenly(c.Cols, BlockCols[T](), simd.For[T]().Cols)
	across := parallel.Pieces(c.Cols, width)
	height := taskRows
	if t.Threads > 1 {
		down := parallel.Pieces(tasksPerThread*t.Threads, across)
		height = min(height, max(blockRows, c.Rows/down))
	}
	height = evenly(c.Rows, height, rowGroup)

	t.For(across*parallel.Pieces(c.Rows, height), func(_, task int) {
		i0, j0 := task/across*height, task%across*width
		i1, j1 := min(i0+height, c.Rows), min(j0+width, c.Cols)
		if form&Lower != 0 {
			i0 = max(i0, j0)
		}
		if i0 >= i1 {
			return
		}
		s := borrow[T]()
		defer s.release()
		step := evenly(depth, Depth, depthUnit)
		mode := mode // each task changes its own
		for k0 := 0; k0 < depth && t.Err() == nil; k0 += step {
			s.block(mode, c, a, b, form, i0, i1, j0, j1, k0, min(k0+step, depth))
			if mode == simd.Set {
				mode = simd.Add
			}
		}
	})
}

// evenly returns a multiple of unit that cuts n into nearly equal pieces of about limit at most.
func evenly(n, limit, unit int) int {
	pieces := max(1, parallel.Pieces(n, limit))
	size := parallel.Pieces(n, pieces)
	return max(1, parallel.Pieces(size, unit)) * unit
}

// block joins the terms [k0, k1) of the product to rows [i0, i1) and columns [j0, j1) of C.
func (s *scratch[T]) block(mode simd.Mode, c, a, b Matrix[T], form Form, i0, i1, j0, j1, k0, k1 int) {
	k := simd.For[T]()
	var panels Panels[T]
	if form&TransB != 0 {
		panels = PackRows(s.b, b.Slice(j0, j1, k0, k1))
	} else {
		panels = packColumns(s.b, b.Slice(k0, k1, j0, j1))
	}
	for i := i0; i < i1; i += blockRows {
		end := min(i+blockRows, i1)
		var rows Matrix[T]
		if form&TransA != 0 {
			rows = Matrix[T]{Rows: end - i, Cols: k1 - k0, Stride: transposedStride, Data: s.a}
			Transpose(rows, a.Slice(k0, k1, i, end))
		} else {
			rows = a.Slice(i, end, k0, k1)
		}
		step := blockRows
		if form&Lower != 0 && i < j1 { // these rows meet the diagonal, so follow it closely
			step = k.Rows
		}
		for r := i; r < end; r += step {
			stop, right := min(r+step, end), j1
			if form&Lower != 0 {
				right = min(j1, j0+parallel.Pieces(stop-j0, k.Cols)*k.Cols)
			}
			s.tiles(mode, c.Slice(r, stop, j0, right), rows.RowRange(r-i, stop-i), panels)
		}
	}
}

// tiles joins A·B to C, passing a last, partial panel through scratch memory.
func (s *scratch[T]) tiles(mode simd.Mode, c, a Matrix[T], b Panels[T]) {
	k := simd.For[T]()
	whole := c.Cols / k.Cols
	k.Tiles(simd.Dot, mode, c.Data, c.Stride, a.Data, a.Stride, a.Rows, b.Data, b.Step, a.Cols, whole)
	if rest := c.ColRange(whole*k.Cols, c.Cols); rest.Cols > 0 {
		edge := Matrix[T]{Rows: rest.Rows, Cols: rest.Cols, Stride: k.Cols, Data: s.edge}
		if mode != simd.Set {
			k.Shift(edge.Data, edge.Stride, rest.Data, rest.Stride, rest.Rows, zeros[T](rest.Cols))
		}
		k.Tiles(simd.Dot, mode, edge.Data, edge.Stride, a.Data, a.Stride, a.Rows, b.Data[whole*b.Step:], 0, a.Cols, 1)
		k.Shift(rest.Data, rest.Stride, edge.Data, edge.Stride, rest.Rows, zeros[T](rest.Cols))
	}
}
