// Package rowwise gives a function of blocks of rows the checks, threads and scratch memory of a model's
// Predict and PredictRow.
package rowwise

import (
	"cmp"
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// A Block computes a row of out from each row of x. It owns its scratch memory.
type Block func(out, x dense.Mat)

// Map is a function of rows. It is safe for concurrent use.
type Map struct {
	Features, Outputs int
	// Admit, if set, refuses rows that the map is not defined on.
	Admit func(x dense.Mat) error
	// Prepare, if set, is given the threads of a batch before its blocks are made.
	Prepare func(threads int)

	height int
	cost   float64
	create func(rows int) Block
	single sync.Pool
}

// New returns the map whose blocks, of at most height rows, come from create. A row costs that many floating-point operations.
func New(features, outputs, height int, cost float64, create func(rows int) Block) *Map {
	return &Map{Features: features, Outputs: outputs, height: height, cost: cost, create: create}
}

// Height returns a number of rows of that width that stays in the L2 cache.
func Height(width int) int { return 24 * min(max(600/max(width, 1), 1), 16) }

// Apply maps every row of x.
func (m *Map) Apply(ctx context.Context, budget run.Budget, x mat.Matrix) (*mat.Dense, error) {
	rows, err := check.Width(x, m.Features)
	if err == nil && m.Admit != nil {
		err = m.Admit(rows)
	}
	if err != nil {
		return nil, err
	}
	team := parallel.New(ctx, budget).Worth(float64(rows.Rows) * (m.cost + 8*float64(m.Features)))
	out, blocks := dense.New[float64](rows.Rows, m.Outputs), make([]Block, team.Threads)
	if m.Prepare != nil {
		m.Prepare(team.Threads)
	}
	faulty := make([]bool, team.Threads)
	team.Ranges(rows.Rows, m.height, func(worker, from, to int) {
		if blocks[worker] == nil {
			blocks[worker] = m.create(min(m.height, rows.Rows))
		}
		// Checking a block brings it into the cache, so the data are read from memory once.
		if x, out := rows.RowRange(from, to), out.RowRange(from, to); check.AllFinite(x) {
			blocks[worker](out, x)
			faulty[worker] = faulty[worker] || !check.AllFinite(out)
		} else {
			faulty[worker] = true
		}
	})
	if cmp.Or(faulty...) {
		return nil, cmp.Or(check.Finite(team, "x", rows), check.Results(out))
	}
	if err := team.Err(); err != nil {
		return nil, err
	}
	return dense.Gonum(out), nil
}

type single struct {
	block  Block
	x, out dense.Mat
}

// ApplyRow maps one row into dst, and allocates nothing once warm.
func (m *Map) ApplyRow(dst, x []float64) error {
	if err := check.Row(dst, x, m.Outputs, m.Features); err != nil {
		return err
	}
	s, ok := m.single.Get().(*single)
	if !ok {
		s = &single{m.create(1), dense.New[float64](1, m.Features), dense.New[float64](1, m.Outputs)}
	}
	defer m.single.Put(s)
	copy(s.x.Data, x) // so that the caller's slices can stay on its stack
	if m.Admit != nil {
		if err := m.Admit(s.x); err != nil {
			return err
		}
	}
	clear(s.out.Data)
	s.block(s.out, s.x)
	copy(dst, s.out.Data)
	return check.Results(s.out)
}

// Block returns a new block for up to that many rows.
func (m *Map) Block(rows int) Block { return m.create(rows) }

// Within returns the map as a predictor with that budget.
func (m *Map) Within(budget run.Budget) run.Predictor { return predictor{m, budget} }

type predictor struct {
	rows   *Map
	budget run.Budget
}

func (p predictor) Dims() (features, outputs int)     { return p.rows.Features, p.rows.Outputs }
func (p predictor) PredictRow(dst, x []float64) error { return p.rows.ApplyRow(dst, x) }

func (p predictor) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return p.rows.Apply(ctx, p.budget, x)
}

// Then returns the map that passes m's outputs through finish, which sets that many from them.
func (m *Map) Then(outputs int, finish func(out, in dense.Mat)) *Map {
	next := New(m.Features, outputs, m.height, m.cost, func(rows int) Block {
		block, between := m.create(rows), dense.New[float64](rows, m.Outputs)
		return func(out, x dense.Mat) {
			in := between.RowRange(0, x.Rows)
			if block(in, x); check.AllFinite(in) {
				finish(out, in)
			} else {
				out.Set(0, 0, math.NaN()) // an overflow must still show
			}
		}
	})
	next.Admit, next.Prepare = m.Admit, m.Prepare
	return next
}

// Of returns the map behind a predictor that [Map.Within] made.
func Of(p run.Predictor) *Map { return p.(predictor).rows }
