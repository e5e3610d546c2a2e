package tile

import (
	"context"
	"sync"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/internal/rowwise"
	"github.com/mercer-go/mercer/internal/simd"
	"github.com/mercer-go/mercer/run"
)

// An Expansion is the functions f(x) = b + Σ aᵢ·k(x, centreᵢ) of a fitted model. It is safe for concurrent use.
type Expansion struct {
	Centers      dense.Mat
	Coefficients dense.Mat // a row for each function
	Intercepts   []float64

	*rowwise.Map
}

// NewExpansion takes the arrays for its own. It packs the centres on first use.
func NewExpansion(f *Formula, centers, coefficients dense.Mat, intercepts []float64) *Expansion {
	points := sync.OnceValue(func() *Points[float64] {
		return Pack[float64](parallel.New(context.Background(), run.Budget{Threads: 1}), f, centers)
	})
	cost, height := float64(centers.Rows)*(f.Cost(centers.Cols)+2*float64(len(intercepts))), BlockRows
	if cost > 2e7 { // a block is not interrupted
		height = simd.Block
	}
	return &Expansion{centers, coefficients, intercepts, rowwise.New(centers.Cols, len(intercepts), height, cost, func(rows int) rowwise.Block {
		p := points()
		cursor, sums := p.Cursor(rows), dense.New[float64](len(intercepts), rows)
		return func(out, x dense.Mat) {
			sums.Clear()
			cursor.Load(x)
			cursor.Walk(0, p.count, nil, func(t Tile[float64]) { t.AddProduct(p.kernels, sums, 0, coefficients) })
			for r, b := range intercepts {
				for i := range x.Rows {
					out.Set(i, r, sums.At(r, i)+b)
				}
			}
		}
	})}
}
