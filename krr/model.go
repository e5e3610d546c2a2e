package krr

import (
	"context"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Model is a fitted kernel ridge regression, f(x) = b + Σ aᵢ·k(x, centreᵢ). It is immutable and safe for concurrent
// use.
type Model struct {
	kernel    kernel.Kernel
	facts     facts
	expansion *tile.Expansion
	budget    run.Budget
}

// facts is what a saved model holds beside its arrays.
type facts struct {
	Kernel string      `json:"kernel"`
	Lambda float64     `json:"lambda"`
	Norm   float64     `json:"norm"`
	Solver run.Report  `json:"solver"`
	Trials []run.Trial `json:"trials,omitempty"`
}

// Dims returns the number of columns that the model takes, and the number that it gives.
func (m *Model) Dims() (features, outputs int) {
	return m.expansion.Centers.Cols, len(m.expansion.Intercepts)
}

// Kernel returns the kernel, with the bandwidth that was used.
func (m *Model) Kernel() kernel.Kernel { return m.kernel }

// Lambda returns the penalty that was used.
func (m *Model) Lambda() float64 { return m.facts.Lambda }

// Norm returns ‖f‖, or with several targets the root of the summed squared norms.
func (m *Model) Norm() float64 { return m.facts.Norm }

// Report says how the model was solved.
func (m *Model) Report() run.Report { return m.facts.Solver }

// Trials returns what a tuner tried, in order: each "gamma" with its best "lambda", on so many "rows" at some "rank".
// The error is the leave-one-out mean squared error there, or the cross-validated log loss.
func (m *Model) Trials() []run.Trial { return tune.Clone(m.facts.Trials) }

// Size returns the number of centres.
func (m *Model) Size() int { return m.expansion.Centers.Rows }

// Centers returns a copy of the centres, one a row.
func (m *Model) Centers() *mat.Dense { return dense.Gonum(m.expansion.Centers.Clone()) }

// Coefficients returns a copy of a, with a row for each centre and a column for each target.
func (m *Model) Coefficients() *mat.Dense { return dense.Gonum(m.expansion.Coefficients.Transposed()) }

// Intercepts returns b for each target.
func (m *Model) Intercepts() []float64 { return slices.Clone(m.expansion.Intercepts) }

// WithBudget returns the same model, predicting within another budget. A fitted model starts with the budget of
// its settings, and a loaded one with the default.
func (m *Model) WithBudget(budget run.Budget) *Model {
	other := *m
	other.budget = budget
	return &other
}

// Predict returns a row of predictions for each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.expansion.Apply(ctx, m.budget, x)
}

// PredictRow writes the predictions for one row to dst. It allocates nothing.
func (m *Model) PredictRow(dst, x []float64) error { return m.expansion.ApplyRow(dst, x) }

const recordKind = "kernel ridge model"

// Save writes the model in a form that [Load] reads back to the same predictions, bit for bit.
func (m *Model) Save(w io.Writer) error {
	saved, e := m.facts, m.expansion
	var err error
	if saved.Kernel, err = kernel.Text(m.kernel); err != nil {
		return err
	}
	return archive.Write(w, recordKind, saved, e.Centers, e.Coefficients, archive.Vector(e.Intercepts))
}

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	var centers, coefficients, intercepts dense.Mat
	err := archive.Read(r, recordKind, &m.facts, &centers, &coefficients, &intercepts)
	if err != nil {
		return nil, err
	}
	empty := len(centers.Data) == 0 || len(intercepts.Data) == 0
	if empty || coefficients.Cols != centers.Rows || coefficients.Rows != len(intercepts.Data) {
		return nil, archive.Damaged("its arrays do not match")
	}
	if m.kernel, err = kernel.Parse(m.facts.Kernel); err != nil {
		return nil, archive.Damaged("%v", err)
	}
	formula, err := tile.Compile(m.kernel, centers.Cols)
	if err != nil {
		return nil, archive.Damaged("%v", err)
	}
	m.expansion = tile.NewExpansion(formula, centers, coefficients, intercepts.Data)
	return m, nil
}
