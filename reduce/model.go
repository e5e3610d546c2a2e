// Package reduce maps rows to fewer dimensions: by principal components ([PCA]), or by a random [Projection] that
// keeps their distances.
//
// Matrices hold one observation a row. Inputs are only read, and a model keeps no reference to them.
package reduce

import (
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
)

// Model is a fitted reduction, x ↦ scale·(C·(x − mean)). It is immutable and safe for concurrent use.
type Model struct {
	facts      facts
	mean       dense.Mat
	components dense.Mat
	budget     run.Budget
	forward    *rowwise.Map
}

// facts is what a saved model holds beside its arrays.
type facts struct {
	Variances  []float64   `json:"variances,omitempty"`
	Total      float64     `json:"total,omitempty"`
	Whiten     bool        `json:"whiten,omitempty"`
	Distortion *Distortion `json:"distortion,omitempty"`
	Solver     run.Report  `json:"solver"`
}

// scaled returns the components, each times its standard deviation to that power if the model whitens.
// A component without variance is left as it is.
func (m *Model) scaled(power float64) dense.Mat {
	if !m.facts.Whiten {
		return m.components
	}
	out := m.components.Clone()
	for i, variance := range m.facts.Variances {
		if variance > 0 {
			dense.Scale(out.Row(i), math.Pow(variance, power/2))
		}
	}
	return out
}

func (m *Model) prepare() *Model {
	m.forward = rowwise.Affine(m.mean.Data, m.scaled(-1), nil)
	return m
}

// predictMemory returns the bytes that a model of count components takes to reduce that many rows and columns.
func predictMemory(count, rows, cols int, whiten bool) float64 {
	copies := 2 // of the components: as they are, and packed for products
	if whiten {
		copies++
	}
	block := min(rows, productRows) // of centred rows
	return 8 * (float64(copies*count+block)*float64(cols) + float64(rows)*float64(count))
}

// Dims returns the number of columns that the model takes, and the number that it gives.
func (m *Model) Dims() (features, outputs int) { return m.components.Cols, m.components.Rows }

// Components returns a copy of C, one component a row. Those of PCA have length 1 and their largest entry positive.
func (m *Model) Components() *mat.Dense { return dense.Gonum(m.components.Clone()) }

// Mean returns the point that maps to zero.
func (m *Model) Mean() []float64 { return slices.Clone(m.mean.Data) }

// Variances returns the variance along each principal component, over n − 1. It is nil for a projection.
func (m *Model) Variances() []float64 { return slices.Clone(m.facts.Variances) }

// Shares returns each principal component's share of the total variance. It is nil for a projection.
func (m *Model) Shares() []float64 {
	shares := m.Variances()
	if m.facts.Total > 0 {
		dense.Scale(shares, 1/m.facts.Total)
	}
	return shares
}

// Distortion returns what a projection did to a sample of pairs of the training rows. It is nil for PCA.
func (m *Model) Distortion() *Distortion {
	if m.facts.Distortion == nil {
		return nil
	}
	return new(*m.facts.Distortion)
}

// Report says how the model was solved.
func (m *Model) Report() run.Report { return m.facts.Solver }

// WithBudget returns the same model, predicting within another budget.
func (m *Model) WithBudget(budget run.Budget) *Model {
	other := *m
	other.budget = budget
	return &other
}

// Predict returns the reduced form of each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.forward.Apply(ctx, m.budget, x)
}

// PredictRow writes the reduced form of one row to dst. It allocates nothing.
func (m *Model) PredictRow(dst, x []float64) error { return m.forward.ApplyRow(dst, x) }

// Inverse returns the map from reduced rows back to the nearest points that the principal components can reach.
func (m *Model) Inverse() (run.Predictor, error) {
	if m.facts.Variances == nil {
		return nil, check.Data("a random projection has no inverse")
	}
	origin := make([]float64, m.components.Rows)
	return rowwise.Affine(origin, m.scaled(1).Transposed(), m.mean.Data).Within(m.budget), nil
}

const recordKind = "reduction"

// Save writes the model in a form that [Load] reads back to the same results, bit for bit.
func (m *Model) Save(w io.Writer) error {
	return archive.Write(w, recordKind, m.facts, m.mean, m.components)
}

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	if err := archive.Read(r, recordKind, &m.facts, &m.mean, &m.components); err != nil {
		return nil, err
	}
	count := len(m.facts.Variances)
	shaped := len(m.components.Data) > 0 && len(m.mean.Data) == m.components.Cols
	if err := archive.Expect(shaped && (count == 0 || count == m.components.Rows)); err != nil {
		return nil, err
	}
	return m.prepare(), nil
}
