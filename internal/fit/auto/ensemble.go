package auto

import (
	"cmp"
	"context"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// An ensemble is one fitted average, with what turns its output into probabilities or a local spread.
type ensemble struct {
	Scaler  *scaler   `json:"scaler"`
	Members []*member `json:"members"`
	// Sharpness multiplies the classes' scores before the softmax.
	Sharpness float64 `json:"sharpness,omitempty"`
	// Spread predicts the logarithm of the error's size, from the scaled features and the rank of the prediction.
	Spread *member `json:"spread,omitempty"`
	Ranks  *scaler `json:"ranks,omitempty"`
	// SpreadShift is added to that logarithm, so that a usual row's spread is 1.
	SpreadShift float64 `json:"spread_shift,omitempty"`
	// SpreadLimits are the least and the greatest that it then was on the validation rows. Zeros set no limits.
	SpreadLimits [2]float64 `json:"spread_limits,omitzero"`
	Axes         []Axis     `json:"axes,omitempty"`
}

// A member is one kernel ridge model on its metric.
type member struct {
	Family string  `json:"family"`
	Metric *metric `json:"metric"`
	Share  float64 `json:"share"`
	model  *krr.Model
}

// scratch is the memory to evaluate the ensembles of a model on some rows. It is for one goroutine.
type scratch struct {
	scaled                 dense.Mat // the features, their ranks, and the prediction with its rank
	mapped, row, predicted []float64
}

func newScratch(m *Model, rows int) *scratch {
	width := 2*m.Features + 2
	return &scratch{
		scaled:    dense.New[float64](rows, width),
		mapped:    make([]float64, rows*width),
		row:       make([]float64, width),
		predicted: make([]float64, m.outputs()),
	}
}

// evaluate writes the probabilities of the classes for each row of x, or the prediction and its spread.
func (e *ensemble) evaluate(out, x dense.Mat, s *scratch) {
	const mostExponent = 600 // keeps a spread finite, and its products too
	limits := cmp.Or(e.SpreadLimits, [2]float64{-mostExponent, mostExponent})
	z := s.scaled.RowRange(0, x.Rows)
	e.Scaler.apply(z, x)
	clamp(z, e.Axes)
	out.Clear()
	if e.Sharpness > 0 {
		for _, m := range e.Members {
			m.addTo(out, z, s)
		}
		for i := range out.Rows {
			softmax(out.Row(i), e.Sharpness)
		}
		return
	}
	prediction := out.ColRange(0, 1)
	for _, m := range e.Members {
		m.addTo(prediction, z, s)
	}
	for i := range x.Rows {
		prediction.Row(i)[0] += linearPart(x.Row(i), e.Axes)
	}
	if e.Spread != nil {
		width := x.Cols + len(e.Scaler.Ranked)
		e.Ranks.apply(z.ColRange(width, width+2), prediction)
		e.Spread.addTo(out.ColRange(1, 2), z, s)
	}
	for i := range out.Rows {
		out.Set(i, 1, math.Exp(min(max(out.At(i, 1)+e.SpreadShift, limits[0]), limits[1])))
	}
}

// addTo adds the member's share of its predictions for the scaled rows z.
func (p *member) addTo(out, z dense.Mat, s *scratch) {
	x := dense.Shape(s.mapped, z.Rows, p.Metric.width())
	p.Metric.apply(x, z, s.row)
	predicted, err := p.predict(x, s.predicted[:out.Cols])
	for i := range z.Rows {
		if err != nil { // an overflow, which the caller finds and reports
			out.Set(i, 0, math.NaN())
		} else {
			dense.Axpy(out.Row(i), p.Share, predicted.Row(i))
		}
	}
}

// predict allocates nothing for one row, which it writes to the given room.
func (p *member) predict(x dense.Mat, room []float64) (dense.Mat, error) {
	if x.Rows == 1 {
		return dense.Shape(room, 1, len(room)), p.model.PredictRow(room, x.Data)
	}
	predicted, err := p.model.WithBudget(run.Budget{Threads: 1}).Predict(context.Background(), dense.Gonum(x))
	if err != nil {
		return dense.Mat{}, err
	}
	return dense.From(predicted), nil
}
