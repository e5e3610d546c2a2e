// Package shape fits least squares over the functions of a given shape: [Lipschitz], [Convex] or [Isotonic].
//
// With one column the fits are exact, and take near-linear time. With several they take up to 10,000 different rows.
// Predictions keep the shape everywhere. Distances and slopes are in the units of x and y, as given.
package shape

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/lipschitz"
	"github.com/mercer-go/mercer/run"
)

// mostRows limits a fit in several dimensions, which has a constraint for each pair.
const mostRows = 10000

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

// Isotonic is the settings of a fit to one column that never falls, or never rises.
type Isotonic struct {
	Decreasing bool
	Weights    []float64
	Budget     run.Budget
}

// Fit fits the rows of x to the one column of y.
func (l Lipschitz) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fit(parallel.New(ctx, l.Budget), x, y, l.Weights, check.NonNegative("lipschitz", l.L), func(p points) (*Model, error) { return p.lipschitz(l.L) })
}

// Fit fits the rows of x to the one column of y.
func (c Convex) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	limit, err := math.Inf(1), error(nil)
	if c.L != nil {
		limit, err = *c.L, check.NonNegative("lipschitz", *c.L)
	}
	return fit(parallel.New(ctx, c.Budget), x, y, c.Weights, err, func(p points) (*Model, error) { return p.convex(limit, c.Concave) })
}

// Fit fits the one column of x to that of y.
func (i Isotonic) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fit(parallel.New(ctx, i.Budget), x, y, i.Weights, nil, func(p points) (*Model, error) {
		if p.x.Cols > 1 {
			return nil, check.Data("an isotonic fit takes one column of numbers, but there are %d features", p.x.Cols)
		}
		return p.line(pool(p.y, p.weights, i.Decreasing), "pool adjacent violators"), nil
	})
}

// pool merges neighbours into their mean for as long as they are out of order.
func pool(y, weights []float64, decreasing bool) []float64 {
	type block struct {
		mean, weight float64
		end          int
	}
	var blocks []block
	for i, v := range y {
		b := block{v, weights[i], i + 1}
		for last := len(blocks) - 1; last >= 0 && (blocks[last].mean > b.mean) != decreasing; last-- {
			b.weight += blocks[last].weight
			b.mean, blocks = b.mean+(blocks[last].mean-b.mean)*blocks[last].weight/b.weight, blocks[:last]
		}
		blocks = append(blocks, b)
	}
	f := make([]float64, 0, len(y))
	for _, b := range blocks {
		for len(f) < b.end {
			f = append(f, b.mean)
		}
	}
	return f
}

// points are different rows in order, each with the total weight and the mean target of the rows that equal it.
type points struct {
	team       parallel.Team
	x          dense.Mat
	y, weights []float64 // y is less level, and the weights are scaled by 1/unit
	level      float64
	unit       float64
	within     float64 // the RSS about those means
}

func fit(team parallel.Team, x, y mat.Matrix, weights []float64, settings error, solve func(points) (*Model, error)) (*Model, error) {
	inputs, targets, err := check.Training(team, x, y, weights)
	if err := cmp.Or(settings, err); err != nil {
		return nil, err
	}
	if err := check.OneTarget(targets); err != nil {
		return nil, err
	}
	p := merge(team, inputs, targets, weights)
	if p.x.Cols > 1 && p.x.Rows > mostRows {
		return nil, check.Data("a shape fit to several columns takes up to %d different rows, and there are %d: use a sample, or kernel ridge", mostRows, p.x.Rows)
	}
	if size := dense.SafeNorm(p.y) + dense.SafeNorm(p.x.Data); !(size < 1e140) {
		return nil, check.Data("the values are so large that their squares overflow: scale them")
	}
	m, err := solve(p)
	if err := cmp.Or(team.Err(), err); err != nil {
		return nil, err
	}
	return m, nil
}

func merge(team parallel.Team, x, y dense.Mat, weights []float64) points {
	type key struct {
		first float64
		row   int
	}
	p, keys := points{team: team, unit: 1}, make([]key, 0, x.Rows)
	if weights != nil {
		p.unit = floats.Max(weights)
	}
	for i := range x.Rows {
		if weights == nil || weights[i] > 0 {
			keys, p.level = append(keys, key{x.At(i, 0), i}), p.level+(y.At(i, 0)-p.level)/float64(len(keys)+1)
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		switch {
		case a.first < b.first:
			return -1
		case a.first > b.first:
			return 1
		}
		return slices.Compare(x.Row(a.row), x.Row(b.row))
	})
	cells := make([]float64, 0, len(keys)*x.Cols)
	p.y, p.weights = make([]float64, 0, len(keys)), make([]float64, 0, len(keys))
	for _, k := range keys {
		v, w, last := y.At(k.row, 0)-p.level, 1.0, len(p.y)-1
		if weights != nil {
			w = weights[k.row] / p.unit
		}
		if last < 0 || !slices.Equal(cells[last*x.Cols:], x.Row(k.row)) {
			cells, p.y, p.weights = append(cells, x.Row(k.row)...), append(p.y, v), append(p.weights, w)
			continue
		}
		step := (v - p.y[last]) * w / (p.weights[last] + w)
		p.within += p.weights[last] * step * (v - p.y[last])
		p.y[last], p.weights[last] = p.y[last]+step, p.weights[last]+w
	}
	p.x = dense.Shape(cells, len(p.y), x.Cols)
	return p
}

// model returns one with the RSS of the fitted values f, and no arrays yet.
func (p points) model(form form, f []float64, solver string) *Model {
	m := &Model{budget: p.team.Budget, saved: saved{Form: form, RSS: p.within, Level: p.level, Solver: run.Report{Solver: solver, Stop: run.Converged}}}
	for i, v := range f {
		m.saved.RSS += p.weights[i] * (v - p.y[i]) * (v - p.y[i])
	}
	m.saved.RSS *= p.unit
	return m
}

// line returns the model that joins the fitted values, and is flat beyond them.
func (p points) line(f []float64, solver string) *Model {
	var knots, values []float64
	for i, v := range f {
		if i == 0 || i == len(f)-1 || v != f[i-1] || v != f[i+1] {
			knots, values = append(knots, p.x.Data[i]), append(values, v)
		}
	}
	return p.model(polyline, f, solver).with(dense.Shape(knots, len(knots), 1), values, dense.New[float64](2, 1))
}

func (p points) lipschitz(limit float64) (m *Model, err error) {
	if p.x.Cols == 1 {
		f := make([]float64, len(p.y))
		new(lipschitz.Chain).Fit(f, p.x.Data, p.y, p.weights, limit)
		m = p.line(f, "dynamic programme")
	} else {
		distances, err := lipschitz.Distances(p.team, p.x)
		if err != nil {
			return nil, err
		}
		f, _ := lipschitz.Fit(p.team, distances, p.y, p.weights, limit)
		m = p.model(cones, f, "dual active set").with(p.x, f, dense.Mat{})
	}
	m.saved.L = &limit
	return m, nil
}

func (p points) convex(limit float64, concave bool) (m *Model, err error) {
	if concave {
		p.y = floats.ScaleTo(make([]float64, len(p.y)), -1, p.y)
	}
	switch {
	case limit == 0 || floats.Min(p.y) == floats.Max(p.y):
		mean := stat.Mean(p.y, p.weights)
		m = p.model(planes, slices.Repeat([]float64{mean}, len(p.y)), "mean").with(p.x.RowRange(0, 1), []float64{mean}, dense.New[float64](1, p.x.Cols))
	case p.x.Cols == 1:
		m = p.spline(limit)
	default:
		m, err = p.planes(limit)
	}
	if err != nil {
		return nil, err
	}
	if m.saved.Negated = concave; !math.IsInf(limit, 1) {
		m.saved.L = &limit
	}
	return m, nil
}
