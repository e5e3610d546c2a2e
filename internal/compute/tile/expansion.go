package tile

import (
	"context"
	"sync"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// An Expansion is the functions f(x) = b + Σ aᵢ·k(x, centreᵢ) of a fitted model. It is safe for concurrent use.
type Expansion struct {
	Centers      dense.Mat
	Coefficients dense.Mat // a row for each function
	Intercepts   []float64

	*rowwise.Map
}

// NewExpansion takes the arrays for its own.
func NewExpansion(f *Formula, centers, coefficients dense.Mat, intercepts []float64) *Expansion {
	functions := len(intercepts)
	create := func(rows int) Reduction[float64] {
		k := simd.For[float64]()
		sums := dense.New[float64](functions, rows)
		return Reduction[float64]{
			Add: func(t Tile[float64]) { t.AddProduct(k, sums, 0, coefficients) },
			Finish: func(out dense.Mat) {
				for r, b := range intercepts {
					for i := range out.Rows {
						out.Set(i, r, sums.At(r, i)+b)
					}
				}
				sums.Clear()
			},
		}
	}
	return &Expansion{
		Centers:      centers,
		Coefficients: coefficients,
		Intercepts:   intercepts,
		Map:          RowMap(f, centers, functions, functions, create),
	}
}

// A Reduction takes the tiles of a block of rows, and then writes the block's outputs and resets itself.
type Reduction[T simd.Float] struct {
	Add    func(t Tile[T])
	Finish func(out dense.Mat)
}

// slowRow is the cost of a row from which blocks are kept short, because a context cannot interrupt one.
const slowRow = 5e7

// RowMap returns the map that reduces each row's kernel with the centres, by about that many products an entry.
// It packs the centres on first use.
func RowMap(
	f *Formula, centers dense.Mat, outputs, products int, create func(rows int) Reduction[float64],
) *rowwise.Map {
	points := Lazily[float64](f, centers)
	cost := float64(centers.Rows) * (f.Cost(centers.Cols) + 2*float64(products))
	height := BlockRows
	if cost > slowRow {
		height = simd.Block
	}
	m := rowwise.New(centers.Cols, outputs, height, cost, func(rows int) rowwise.Block {
		cursor := points(1).Cursor(rows)
		reduction := create(rows)
		return func(out, x dense.Mat) {
			cursor.Load(x)
			cursor.Walk(0, centers.Rows, nil, reduction.Add)
			reduction.Finish(out)
		}
	})
	m.Admit = f.Admit
	m.Prepare = func(threads int) { points(threads) }
	m.RowScratch = 8 * float64(f.cursorWidth(centers.Cols)+outputs)
	return m
}

// Lazily returns a function that packs the points on its first call, with that many threads.
func Lazily[T simd.Float](f *Formula, y dense.Mat) func(threads int) *Points[T] {
	var once sync.Once
	var points *Points[T]
	return func(threads int) *Points[T] {
		once.Do(func() {
			// The points outlive this call, so its context must not leave them half packed.
			team := parallel.New(context.Background(), run.Budget{Threads: threads})
			points = Pack[T](team, f, y)
		})
		return points
	}
}
