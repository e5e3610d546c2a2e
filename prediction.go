package mercer

import (
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/run"
)

// A Prediction is a model's answer for one row.
type Prediction struct {
	Value float64 // of a regression; for a class, its index in the summary's Classes
	Label string  // of a class, as the training table spelled it

	Lower, Upper  float64   // if the summary has HasIntervals
	Probabilities []float64 // by class, if the summary has HasProbabilities
	Set           []string  // the classes that cannot be ruled out, if the summary has HasSets
}

// read sets a prediction from a learner's outputs. It keeps the storage of the slices.
func (m *Model) read(p *Prediction, outputs []float64) {
	layout, classes := &m.layout, m.fitted.Summary.Classes
	*p = Prediction{
		Value:         layout.Value(outputs),
		Probabilities: append(p.Probabilities[:0], layout.Of(output.Probabilities, outputs)...),
		Set:           p.Set[:0],
	}
	if classes != nil {
		p.Label = classes[int(p.Value)]
	}
	if layout.Has(output.Interval) {
		p.Lower, p.Upper = layout.Interval(outputs)
	}
	for class, member := range layout.Of(output.Set, outputs) {
		if member > 0 {
			p.Set = append(p.Set, classes[class])
		}
	}
}

// Predictions holds a prediction for every row of a table.
type Predictions struct {
	// Warnings counts the cells that were missing, or held a category that training never saw.
	Warnings run.Warnings

	model   *Model
	outputs dense.Mat
}

// Len returns the number of rows.
func (p *Predictions) Len() int { return p.outputs.Rows }

// At returns the prediction for a row.
func (p *Predictions) At(row int) (prediction Prediction) {
	p.model.read(&prediction, p.outputs.Row(row))
	return prediction
}

// Values returns the Value of every row.
func (p *Predictions) Values() []float64 {
	values := make([]float64, p.Len())
	for i := range values {
		values[i] = p.model.layout.Value(p.outputs.Row(i))
	}
	return values
}
