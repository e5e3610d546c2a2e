package shape

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// points are different rows in order, each with the total weight and the mean target of the rows that equal it.
type points struct {
	team       parallel.Team
	x          dense.Mat
	y, weights []float64 // y is less level, and the weights are scaled by 1/unit
	level      float64
	unit       float64
	within     float64 // the RSS about those means
}

// newPoints checks the data, and merges equal rows.
func newPoints(team parallel.Team, x, y mat.Matrix, weights []float64) (points, error) {
	const (
		mostRows = 10000 // for several columns, where each pair has a constraint
		mostNorm = 1e140 // whose square, times the rows and the solvers' factors, stays in range
		keyBytes = 2 * 8
	)
	inputs, targets, err := check.Training(team, x, y, weights)
	if err != nil {
		return points{}, err
	}
	if err := check.OneTarget(targets); err != nil {
		return points{}, err
	}
	p := points{team: team, unit: 1}
	if err := p.reserve(float64(inputs.Rows) * (keyBytes + pointBytes(inputs.Cols))); err != nil {
		return points{}, err
	}
	p.merge(inputs, targets, weights)
	if p.x.Cols > 1 && p.x.Rows > mostRows {
		return points{}, check.Data("a shape fit to several columns takes up to %d different rows, and there are %d: "+
			"use a sample, or kernel ridge", mostRows, p.x.Rows)
	}
	if norm := dense.SafeNorm(p.y) + dense.SafeNorm(p.x.Data); !(norm < mostNorm) {
		return points{}, check.Data("the values are so large that their squares overflow: scale them")
	}
	return p, nil
}

// pointBytes returns the memory of a point's columns, target and weight.
func pointBytes(cols int) float64 { return 8 * float64(cols+2) }

func (p points) bytes() float64 { return float64(cap(p.y)) * pointBytes(p.x.Cols) }

// reserve refuses to take that many bytes beside the points, if they would pass the budget.
func (p points) reserve(bytes float64) error {
	return p.team.Reserve(p.bytes()+bytes, "a shape fit", "use fewer rows")
}

// A key is a row with its first cell, which decides most comparisons without a visit to the matrix.
type key struct {
	first float64
	row   int
}

// weightedKeys returns those of the rows that have any weight.
func weightedKeys(x dense.Mat, weights []float64) []key {
	keys := make([]key, 0, x.Rows)
	for i := range x.Rows {
		if weights == nil || weights[i] > 0 {
			keys = append(keys, key{x.At(i, 0), i})
		}
	}
	return keys
}

// weightOf returns a row's weight in the points' unit.
func (p points) weightOf(row int, weights []float64) float64 {
	if weights == nil {
		return 1
	}
	return weights[row] / p.unit
}

func sortKeys(keys []key, x dense.Mat) {
	slices.SortFunc(keys, func(a, b key) int {
		switch {
		case a.first < b.first:
			return -1
		case a.first > b.first:
			return 1
		}
		return slices.Compare(x.Row(a.row), x.Row(b.row))
	})
}

// merge sets the points from the rows that have any weight.
func (p *points) merge(x, y dense.Mat, weights []float64) {
	if weights != nil {
		p.unit = floats.Max(weights)
	}
	keys := weightedKeys(x, weights)
	for i, k := range keys {
		p.level += (y.At(k.row, 0) - p.level) / float64(i+1)
	}
	sortKeys(keys, x)
	cells := make([]float64, 0, len(keys)*x.Cols)
	p.y = make([]float64, 0, len(keys))
	p.weights = make([]float64, 0, len(keys))
	for _, k := range keys {
		target := y.At(k.row, 0) - p.level
		weight := p.weightOf(k.row, weights)
		last := len(p.y) - 1
		if last < 0 || !slices.Equal(cells[last*x.Cols:], x.Row(k.row)) {
			cells = append(cells, x.Row(k.row)...)
			p.y = append(p.y, target)
			p.weights = append(p.weights, weight)
			continue
		}
		// West's update of a weighted mean and its sum of squares.
		step := (target - p.y[last]) * weight / (p.weights[last] + weight)
		p.within += p.weights[last] * step * (target - p.y[last])
		p.y[last] += step
		p.weights[last] += weight
	}
	p.x = dense.Shape(cells, len(p.y), x.Cols)
}

// subset returns the given points, which must be in order, for one thread to fit.
func (p points) subset(rows []int) points {
	s := points{
		team:    p.team.Alone(),
		x:       p.x.Gather(rows),
		y:       make([]float64, len(rows)),
		weights: make([]float64, len(rows)),
		unit:    1,
	}
	for at, i := range rows {
		s.y[at] = p.y[i]
		s.weights[at] = p.weights[i]
	}
	return s
}

// model returns one with the RSS of the fitted values f, and no arrays yet.
func (p points) model(form form, f []float64, solver string) *Model {
	rss := p.within
	for i, v := range f {
		rss += p.weights[i] * (v - p.y[i]) * (v - p.y[i])
	}
	report := run.Report{Solver: solver, Stop: run.Converged}
	return &Model{budget: p.team.Budget, saved: saved{Form: form, RSS: rss * p.unit, Level: p.level, Solver: report}}
}

// lineBytes is the memory for a point's fitted value, and for it as a knot of the model.
const lineBytes = 3 * 8

// line returns the model that joins the fitted values, and is flat beyond them.
func (p points) line(f []float64, solver string) *Model {
	isKnot := func(i int) bool { return i == 0 || i == len(f)-1 || f[i] != f[i-1] || f[i] != f[i+1] }
	count := 0
	for i := range f {
		if isKnot(i) {
			count++
		}
	}
	knots := make([]float64, 0, count)
	values := make([]float64, 0, count)
	for i, v := range f {
		if isKnot(i) {
			knots = append(knots, p.x.Data[i])
			values = append(values, v)
		}
	}
	return p.model(polyline, f, solver).with(dense.Shape(knots, count, 1), values, dense.New[float64](2, 1))
}

// constant returns the model that is the mean everywhere.
func (p points) constant() *Model {
	mean := []float64{stat.Mean(p.y, p.weights)}
	m := p.model(planes, slices.Repeat(mean, len(p.y)), "mean")
	return m.with(p.x.RowRange(0, 1), mean, dense.New[float64](1, p.x.Cols))
}
