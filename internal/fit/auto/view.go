package auto

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.RegisterType[*view]() }

// A view is the transform that makes rows what a member sees: its features, the targets in their unit and
// without their trends or as indicators, and weights of about 1, which the penalties are for.
type view struct {
	Scaler           *scaler
	Metric           *metric // nil for all the scaled features
	Mixing           dense.Mat
	Classes          int
	Axes             []Axis // to whose ranges the features keep, and whose trends the targets lose
	Unit, MeanWeight float64
}

// through returns the view through a metric.
func (v view) through(m *metric) *view {
	v.Metric, v.Mixing = m, m.mixing
	return &v
}

// metric returns Metric with its matrix, which travels apart from it.
func (v *view) metric() *metric {
	m := *v.Metric
	m.mixing = v.Mixing
	return &m
}

func (v *view) Dims(features, _ int) (int, int) {
	if v.Metric != nil {
		return v.metric().width(), max(v.Classes, 1)
	}
	return features + len(v.Scaler.Ranked), max(v.Classes, 1)
}

func (v *view) Apply(team parallel.Team, rows pass.Rows) (out pass.Rows, err error) {
	out = rows
	if v.Classes > 0 {
		if out, err = (&classes.Indicators{Classes: v.Classes}).Apply(team, rows); err != nil {
			return out, err
		}
	} else {
		out.Y = rows.Y.Clone()
		dense.Scale(out.Y.Data, 1/v.Unit)
		for i := range out.Y.Data {
			out.Y.Data[i] -= linearPart(rows.X.Row(i), v.Axes)
		}
	}
	if rows.Weights != nil {
		out.Weights = floats.ScaleTo(make([]float64, len(rows.Weights)), 1/v.MeanWeight, rows.Weights)
	}
	out.X = v.features(team, rows.X)
	return out, team.Err()
}

func (v *view) features(team parallel.Team, x dense.Mat) dense.Mat {
	const chunk, cellCost = 256, 100 // rows, and floating-point operations
	width, _ := v.Dims(x.Cols, 0)
	out := dense.New[float64](x.Rows, width)
	team.Worth(cellCost*float64(x.Rows*x.Cols)).Ranges(x.Rows, chunk, func(_, from, to int) {
		if v.Metric == nil {
			v.Scaler.apply(out.RowRange(from, to), x.RowRange(from, to))
			clamp(out.RowRange(from, to), v.Axes)
			return
		}
		scaled := v.Scaler.of(x.RowRange(from, to))
		clamp(scaled, v.Axes)
		v.metric().apply(out.RowRange(from, to), scaled, make([]float64, scaled.Cols))
	})
	return out
}
