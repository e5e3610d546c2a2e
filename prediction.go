package mercer

import (
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/run"
)

// A Prediction is a model's answer for one row.
type Prediction struct {
	Value float64 // of a regression; for a class, its index in the summary's Classes
	Label string  // of a class, as the training table spelled it

	Lower, Upper  float64   // if the summary has HasIntervals; NaN for a row too far beyond the data
	Probabilities []float64 // by class, if the summary has HasProbabilities
	Set           []string  // the classes that cannot be ruled out, if the summary has HasSets

	// Notes tells of each cell that is unlike those of training. The interval or set of such a row allows for that.
	Notes []Note
}

// A Note says how a row's cell is unlike those that the model learned from.
type Note struct {
	Kind   Novelty
	Column string
}

// String returns the note as the command line writes it, such as "outside:carat".
func (n Note) String() string { return n.Kind.String() + ":" + n.Column }

// read sets a prediction from a learner's outputs. It keeps the storage of the slices.
func (m *Model) read(p *Prediction, outputs []float64, marks feature.Marks) {
	layout, classes := &m.layout, m.fitted.Summary.Classes
	*p = Prediction{
		Value:         layout.Value(outputs),
		Probabilities: append(p.Probabilities[:0], layout.Of(output.Probabilities, outputs)...),
		Set:           p.Set[:0],
		Notes:         p.Notes[:0],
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
	for _, mark := range marks {
		p.Notes = append(p.Notes, Note{mark.Kind, m.columns[mark.Input]})
	}
}

// Predictions holds a prediction for every row of a table.
type Predictions struct {
	// Warnings counts the cells that were missing, held a category that training never saw, or were outside its range.
	Warnings run.Warnings

	model   *Model
	outputs dense.Mat
	marks   feature.Marks
}

// Len returns the number of rows.
func (p *Predictions) Len() int { return p.outputs.Rows }

// At returns the prediction for a row.
func (p *Predictions) At(row int) (prediction Prediction) {
	p.model.read(&prediction, p.outputs.Row(row), p.marks.Of(row))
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
