package krr

import (
	"context"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/glm"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// LogisticModel is a fitted kernel logistic regression. It is immutable and safe for concurrent use.
type LogisticModel struct {
	scores                *Model
	classes               []float64
	labels, probabilities *rowwise.Map
}

func newLogisticModel(scores *Model, labels []float64) *LogisticModel {
	probabilities := scores.expansion.Then(len(labels), func(out, eta dense.Mat) {
		for i := range out.Rows {
			glm.Probabilities(out.RowRange(i, i+1), dense.Shape(eta.Row(i), eta.Cols, 1))
		}
	})
	return &LogisticModel{scores, labels, probabilities.Then(1, classes.Likeliest(labels)), probabilities}
}

// Scores returns the model of the log odds of the second of two classes, or of a score for each of more. It has
// the kernel, λ, the centres and the solver's report.
func (m *LogisticModel) Scores() *Model { return m.scores }

// Dims returns the number of columns that the model takes, and the number that it gives, which is 1.
func (m *LogisticModel) Dims() (features, outputs int) { return m.labels.Features, 1 }

// Classes returns the labels, sorted.
func (m *LogisticModel) Classes() []float64 { return slices.Clone(m.classes) }

// WithBudget returns the same model, predicting within another budget.
func (m *LogisticModel) WithBudget(budget run.Budget) *LogisticModel {
	return &LogisticModel{m.scores.WithBudget(budget), m.classes, m.labels, m.probabilities}
}

// Predict returns the likeliest label for each row of x.
func (m *LogisticModel) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.labels.Apply(ctx, m.scores.budget, x)
}

// PredictRow writes the likeliest label for one row to dst. It allocates nothing.
func (m *LogisticModel) PredictRow(dst, x []float64) error { return m.labels.ApplyRow(dst, x) }

// Probabilities returns a predictor with a column for each class.
func (m *LogisticModel) Probabilities() run.Predictor {
	return m.probabilities.Within(m.scores.budget)
}

const logisticKind = "kernel logistic model"

// Save writes the model in a form that [LoadLogistic] reads back to the same predictions, bit for bit.
func (m *LogisticModel) Save(w io.Writer) error {
	if _, err := kernel.Text(m.scores.kernel); err != nil {
		return err
	}
	if err := archive.Write(w, logisticKind, struct{}{}, archive.Vector(m.classes)); err != nil {
		return err
	}
	return m.scores.Save(w)
}

// LoadLogistic reads a model that [LogisticModel.Save] wrote.
func LoadLogistic(r io.Reader) (*LogisticModel, error) {
	var labels dense.Mat
	if err := archive.Read(r, logisticKind, &struct{}{}, &labels); err != nil {
		return nil, err
	}
	scores, err := Load(r)
	if err != nil {
		return nil, err
	}
	_, outputs := scores.Dims()
	if err := archive.Expect(outputs == len(labels.Data) || outputs == 1 && len(labels.Data) == 2); err != nil {
		return nil, err
	}
	return newLogisticModel(scores, labels.Data), nil
}
