// Package shape fits least squares over the functions of a given shape: [Lipschitz], [Convex] or [Isotonic].
//
// With one column the fits are exact, and take near-linear time. With several they take up to 10,000 different rows.
// Predictions keep the shape everywhere, unless a [Trend] carries them on. Distances and slopes are in the units of x
// and y, as given.
package shape

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/lipschitz"
	"github.com/mercer-go/mercer/run"
)

// Lipschitz is the settings of a fit with |f(a) − f(b)| ≤ L·‖a − b‖.
type Lipschitz struct {
	L       float64
	Weights []float64 // one a row; nil for all ones
	Budget  run.Budget
}

// Convex is the settings of a convex fit, or a concave one.
type Convex struct {
	Concave bool
	L       *float64 // if set, the fit is L-Lipschitz too
	Weights []float64
	Budget  run.Budget
}

// A family is the functions of one shape, with a bound on their slope that may be infinite.
type family interface {
	// bytes returns the memory that solve takes for that many points, beside the points themselves.
	bytes(rows, cols int) float64
	solve(p points, limit float64) (*Model, error)
}

// fit solves within the budget, or refuses to.
func (p points) fit(f family, limit float64) (*Model, error) {
	if err := p.reserve(f.bytes(p.x.Rows, p.x.Cols)); err != nil {
		return nil, err
	}
	m, err := f.solve(p, limit)
	if err := cmp.Or(p.team.Err(), err); err != nil {
		return nil, err
	}
	if !math.IsInf(limit, 1) {
		m.saved.L = &limit
	}
	return m, nil
}

// Fit fits the rows of x to the one column of y.
func (l Lipschitz) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	if err := check.NonNegative("lipschitz", l.L); err != nil {
		return nil, err
	}
	p, err := newPoints(parallel.New(ctx, l.Budget), x, y, l.Weights)
	if err != nil {
		return nil, err
	}
	return p.fit(l, l.L)
}

func (Lipschitz) bytes(rows, cols int) float64 {
	n := float64(rows)
	if cols == 1 {
		return n * (lipschitz.ChainBytes + lineBytes)
	}
	return 8 * n * (n + float64(cols)) // the distances, and the packed points
}

func (Lipschitz) solve(p points, limit float64) (*Model, error) {
	if p.x.Cols == 1 {
		f := make([]float64, len(p.y))
		freedom := new(lipschitz.Chain).Fit(f, p.x.Data, p.y, p.weights, limit)
		m := p.line(f, "dynamic programme")
		m.saved.Freedom = freedom
		return m, nil
	}
	distances, err := lipschitz.Distances(p.team, p.x)
	if err != nil {
		return nil, err
	}
	defer dense.Discard(p.team.Budget, distances)
	solution := lipschitz.Fit(p.team, distances, p.y, p.weights, limit)
	m := p.model(cones, solution.F, "dual active set")
	m.saved.L = &limit
	m.saved.Freedom = solution.Freedom
	return m.with(p.x, solution.F, dense.Mat{}), nil
}

// Fit fits the rows of x to the one column of y.
func (c Convex) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	limit := math.Inf(1)
	if c.L != nil {
		limit = *c.L
		if err := check.NonNegative("lipschitz", limit); err != nil {
			return nil, err
		}
	}
	p, err := newPoints(parallel.New(ctx, c.Budget), x, y, c.Weights)
	if err != nil {
		return nil, err
	}
	return p.fit(c, limit)
}

func (Convex) bytes(rows, cols int) float64 {
	if cols == 1 {
		return splineBytes(rows, 2)
	}
	return hullBytes(rows, cols)
}

func (c Convex) solve(p points, limit float64) (m *Model, err error) {
	if c.Concave {
		p.y = floats.ScaleTo(make([]float64, len(p.y)), -1, p.y)
	}
	switch {
	case limit == 0 || floats.Min(p.y) == floats.Max(p.y):
		m = p.constant()
	case p.x.Cols == 1:
		m, err = p.spline(limit)
	default:
		m, err = p.planes(limit)
	}
	if err != nil {
		return nil, err
	}
	m.saved.Negated = c.Concave
	return m, nil
}
