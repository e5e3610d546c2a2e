package tile

import (
	"context"
	"sync"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/run"
)

// An Expansion is the functions f(x) = b + Σ aᵢ·k(x, centreᵢ) of a fitted model. It is safe for concurrent use.
type Expansion struct {
	Centers      dense.Mat
	Coefficients dense.Mat // a row for each function
	Intercepts   []float64

	points func() *Points[float64] // packed on first use
	rows   sync.Pool
}

// NewExpansion takes the arrays for its own.
func NewExpansion(f *Formula, centers, coefficients dense.Mat, intercepts []float64) *Expansion {
	return &Expansion{
		Centers: centers, Coefficients: coefficients, Intercepts: intercepts,
		points: sync.OnceValue(func() *Points[float64] {
			return Pack[float64](parallel.New(context.Background(), run.Budget{Threads: 1}), f, centers)
		}),
	}
}

// Eval returns a row of values for each row of x.
func (e *Expansion) Eval(t parallel.Team, x dense.Mat) dense.Mat {
	values := dense.New[float64](len(e.Intercepts), x.Rows)
	Cross(t, x, e.points()).Mul(values, e.Coefficients)
	for r, b := range e.Intercepts {
		row := values.Row(r)
		for i := range row {
			row[i] += b
		}
	}
	return values.Transposed()
}

type rowScratch struct {
	cursor *Cursor[float64]
	x, out []float64
}

// EvalRow writes the values at x to dst, the same to the bit as Eval's, and allocates nothing once warm.
func (e *Expansion) EvalRow(dst, x []float64) {
	p := e.points()
	s, ok := e.rows.Get().(*rowScratch)
	if !ok {
		s = &rowScratch{p.Cursor(1), make([]float64, p.features), make([]float64, len(e.Intercepts))}
	}
	copy(s.x, x) // so that the caller's slices can stay on its stack
	clear(s.out)
	s.cursor.Load(dense.Shape(s.x, 1, len(s.x)))
	s.cursor.Walk(0, p.count, nil, func(t Tile[float64]) {
		t.AddProduct(p.kernels, dense.Shape(s.out, len(s.out), 1), 0, e.Coefficients)
	})
	for r, b := range e.Intercepts {
		dst[r] = s.out[r] + b
	}
	e.rows.Put(s)
}
