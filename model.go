package mercer

import (
	"context"
	"math"
	"sync"

	"github.com/mercer-go/mercer/feature"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Model predicts a column from the others. It is immutable and safe for concurrent use.
type Model struct {
	summary  Summary
	encoding *feature.Encoding
	learner  learner

	budget     run.Budget
	confidence float64
	predictor  run.Predictor
	scratch    *sync.Pool // of *[]float64, for a row's features and outputs
}

func newModel(summary Summary, encoding *feature.Encoding, fitted learner, budget run.Budget) *Model {
	m := &Model{summary: summary, encoding: encoding, learner: fitted, confidence: summary.Confidence}
	m = m.WithBudget(budget)
	features, outputs := m.predictor.Dims()
	m.scratch = &sync.Pool{New: func() any { return new(make([]float64, features+outputs)) }}
	return m
}

// Summary describes the model. What it refers to must not be changed.
func (m *Model) Summary() Summary { return m.summary }

// WithBudget returns the same model, predicting within another budget. A fitted model starts with the budget of
// its settings, and a loaded one with the default.
func (m *Model) WithBudget(budget run.Budget) *Model {
	other := *m
	other.budget, other.predictor = budget, m.learner.predictor(budget, m.confidence)
	return &other
}

// WithConfidence returns the same model, predicting intervals at another level than it was fitted with.
func (m *Model) WithConfidence(confidence float64) (*Model, error) {
	if err := check.Fraction("confidence", confidence); err != nil {
		return nil, err
	}
	other := *m
	other.confidence = confidence
	return other.WithBudget(m.budget), nil
}

// Reader returns r set to read each column as the kind that it had in training.
func (m *Model) Reader(r table.Reader) table.Reader {
	r.SparseBase = m.summary.SparseBase
	return readingTarget(m.encoding.Reader(r), m.summary.Target, m.summary.Task)
}

// A Prediction is a model's answer for one row.
type Prediction struct {
	Value float64 // of a regression; for a class, its index in the summary's Classes
	Label string  // of a class, as the training table spelled it

	Lower, Upper  float64   // if the summary has HasIntervals
	Probabilities []float64 // by class, if the summary has HasProbabilities
	Set           []string  // the classes that cannot be ruled out, if the summary has HasSets
}

// set reads a learner's outputs. It keeps the storage of the slices.
func (p *Prediction) set(s *Summary, outputs []float64) {
	*p = Prediction{Value: outputs[0], Probabilities: p.Probabilities[:0], Set: p.Set[:0]}
	if classes := len(s.Classes); classes > 0 {
		if len(outputs) == 2*classes {
			for class, in := range outputs[classes:] {
				if in > 0 && s.HasSets {
					p.Set = append(p.Set, s.Classes[class])
				}
			}
			outputs = outputs[:classes]
		}
		if len(outputs) == classes {
			p.Value = float64(floats.MaxIdx(outputs))
		}
		p.Value = float64(min(max(int(p.Value), 0), classes-1))
		if p.Label = s.Classes[int(p.Value)]; s.HasProbabilities {
			p.Probabilities = append(p.Probabilities, outputs[len(outputs)-classes:]...)
		}
	} else if s.HasIntervals {
		p.Lower, p.Upper = outputs[1], outputs[2]
		if p.Upper == math.MaxFloat64 { // too few rows were held out for the confidence
			p.Lower, p.Upper = math.Inf(-1), math.Inf(1)
		}
	}
}

// Predictions holds a prediction for every row of a table.
type Predictions struct {
	// Warnings counts the cells that were missing, or held a category that training never saw.
	Warnings run.Warnings

	summary *Summary
	outputs *mat.Dense
}

// Len returns the number of rows.
func (p *Predictions) Len() int { return p.outputs.RawMatrix().Rows }

// At returns the prediction for a row.
func (p *Predictions) At(row int) (prediction Prediction) {
	prediction.set(p.summary, p.outputs.RawRowView(row))
	return prediction
}

// Values returns the Value of every row.
func (p *Predictions) Values() []float64 {
	values := make([]float64, p.Len())
	var row Prediction
	for i := range values {
		row.set(p.summary, p.outputs.RawRowView(i))
		values[i] = row.Value
	}
	return values
}

// Predict predicts every row of t. Columns are found by name, and others are ignored.
func (m *Model) Predict(ctx context.Context, t *table.Table) (*Predictions, error) {
	p := &Predictions{summary: &m.summary}
	var err error
	p.outputs, p.Warnings, err = predictTable(ctx, m.predictor, m.encoding, t, m.budget)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// predictTable maps every row. Features that would crowd the budget are made a piece at a time.
func predictTable(ctx context.Context, p run.Predictor, e *feature.Encoding, t *table.Table, budget run.Budget) (out *mat.Dense, warnings run.Warnings, err error) {
	rows, _ := t.Dims()
	width, done := 0, 0
	if !budget.Fits(32 * float64(rows) * float64(e.Width())) {
		width = e.Width()
	}
	for piece := range t.Pieces(width) {
		var part *mat.Dense
		own, err := withFeatures(ctx, e, piece, budget, func(x *mat.Dense) (err error) {
			part, err = p.Predict(ctx, x)
			return err
		})
		if warnings = warnings.With(own...); err != nil {
			return nil, nil, err
		}
		height, outputs := part.Dims()
		if height == rows {
			return part, append(t.Warnings(), warnings...), nil
		}
		if out == nil {
			out = mat.NewDense(rows, outputs, nil)
		}
		dense.Copy(dense.From(out).RowRange(done, done+height), dense.From(part))
		done += height
	}
	return out, append(t.Warnings(), warnings...), nil
}

// PredictRow writes the prediction for one row to dst. The row maps each column's name to a Go number, a string,
// a boolean, or nil for missing, as encoding/json decodes an object. With dst used again, it allocates nothing.
func (m *Model) PredictRow(dst *Prediction, row map[string]any) error {
	scratch := m.scratch.Get().(*[]float64)
	defer m.scratch.Put(scratch)
	x, outputs := (*scratch)[:m.encoding.Width()], (*scratch)[m.encoding.Width():]
	err := m.encoding.ApplyRow(x, row)
	if err == nil {
		err = m.predictor.PredictRow(outputs, x)
	}
	if err == nil {
		dst.set(&m.summary, outputs)
	}
	return err
}
