package svm

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Model is a fitted support vector machine. It is immutable and safe for concurrent use.
type Model struct {
	kernel kernel.Kernel
	facts  facts
	budget run.Budget

	// The support vectors are grouped by class. Each has a coefficient against every other class, one a row.
	// With the linear kernel, vectors is each pair's w, and coefficients the origin that they are taken about.
	vectors, coefficients dense.Mat
	calibration           dense.Mat // each pair's intercept and slope of the log odds, or empty

	decisions, labels, probabilities *rowwise.Map
}

// facts is what a saved model holds beside its arrays.
type facts struct {
	Kernel  string      `json:"kernel"`
	Cost    float64     `json:"cost"` // zero for the hard margin
	Classes []float64   `json:"classes"`
	Counts  []int       `json:"counts"` // of support vectors, by class
	Support []int       `json:"support"`
	Pairs   []Pair      `json:"pairs"`
	Trials  []run.Trial `json:"trials,omitempty"`
	Solver  run.Report  `json:"solver"`
}

// Pair describes the machine between two classes. Its decision is positive for the second.
type Pair struct {
	First          float64 `json:"first"`
	Second         float64 `json:"second"`
	SupportVectors int     `json:"support_vectors"`
	Intercept      float64 `json:"intercept"`
	Norm           float64 `json:"norm"` // ‖f‖
	Dual           float64 `json:"dual"` // the dual objective, which is LIBSVM's with the other sign
	Gap            float64 `json:"gap"`  // the primal objective less that; the optimum lies between them
	Iterations     int     `json:"iterations"`
}

// Margin returns 1/‖f‖, the distance from the boundary to either edge of the margin.
func (p Pair) Margin() float64 { return 1 / p.Norm }

// model gathers the pairs' solutions.
func (m *machine) model(cost float64) *Model {
	out := &Model{kernel: m.kernel, budget: m.team.Budget, facts: facts{Classes: m.labels, Counts: make([]int, len(m.labels))}}
	f := &out.facts
	if f.Solver = (run.Report{Solver: kernelSolver, Stop: run.Converged}); m.linear() {
		f.Solver.Solver = linearSolver
	}
	if check.IsFinite(cost) {
		f.Cost = cost
	}
	places := make([]int, m.x.Rows) // one more than a row's place among the support vectors
	for _, p := range m.pairs {
		s := p.summary(m.labels)
		f.Pairs, f.Solver.Iterations = append(f.Pairs, s), f.Solver.Iterations+s.Iterations
		f.Solver.Residual = max(f.Solver.Residual, s.Gap/max(s.Dual+s.Gap, 1e-300))
		for i, beta := range p.beta {
			if beta != 0 {
				places[p.rows[i]] = 1
			}
		}
	}
	for class, rows := range m.members {
		for _, row := range rows {
			if places[row] > 0 {
				f.Support, f.Counts[class] = append(f.Support, row), f.Counts[class]+1
				places[row] = len(f.Support)
			}
		}
	}

	if m.origin != nil {
		out.vectors, out.coefficients = dense.New[float64](len(m.pairs), m.x.Cols), archive.Vector(m.origin)
	} else {
		out.vectors, out.coefficients = m.x.Gather(f.Support), dense.New[float64](len(m.labels)-1, len(f.Support))
	}
	point := make([]float64, m.x.Cols)
	for index, p := range m.pairs {
		if p.weights != nil {
			copy(out.vectors.Row(index), p.weights)
			continue
		}
		for i, beta := range p.beta {
			switch row := p.rows[i]; {
			case beta == 0:
			case m.origin != nil:
				m.copyRow(point, row)
				dense.Axpy(out.vectors.Row(index), beta, point)
			case i < p.negatives:
				out.coefficients.Set(p.second-1, places[row]-1, beta)
			default:
				out.coefficients.Set(p.first, places[row]-1, beta)
			}
		}
	}
	return out
}

// Dims returns the number of columns that the model takes, and the number that it gives, which is 1.
func (m *Model) Dims() (features, outputs int) { return m.vectors.Cols, 1 }

// Kernel returns the kernel, with the bandwidth that was used.
func (m *Model) Kernel() kernel.Kernel { return m.kernel }

// Cost returns the C that was used.
func (m *Model) Cost() float64 { return cmp.Or(m.facts.Cost, math.Inf(1)) }

// Classes returns the labels, sorted.
func (m *Model) Classes() []float64 { return slices.Clone(m.facts.Classes) }

// Support returns the training rows that are support vectors of any pair, by class and then in order.
func (m *Model) Support() []int { return slices.Clone(m.facts.Support) }

// Pairs describes each pair of classes: the first with each later one, then the second, and so on.
func (m *Model) Pairs() []Pair { return slices.Clone(m.facts.Pairs) }

// Weights returns w for each pair, one a row, with the intercepts that go with it. They are nil unless the kernel is linear.
func (m *Model) Weights() (w *mat.Dense, intercepts []float64) {
	if _, linear := m.kernel.(kernel.Linear); !linear {
		return nil, nil
	}
	for i, p := range m.facts.Pairs {
		intercepts = append(intercepts, p.Intercept-dense.Dot(m.vectors.Row(i), m.coefficients.Data))
	}
	return dense.Gonum(m.vectors.Clone()), intercepts
}

// Trials returns the settings that a [Tuner] tried, in order: the "gamma" (zero if the kernel has none), the "cost"
// (zero for the hard margin) and the "rows" of the sample. The error is the weighted share of wrong labels.
func (m *Model) Trials() []run.Trial { return tune.Clone(m.facts.Trials) }

// Report says how the model was solved. Its residual is the largest relative duality gap of any pair.
func (m *Model) Report() run.Report { return m.facts.Solver }

// WithBudget returns the same model, predicting within another budget.
func (m *Model) WithBudget(budget run.Budget) *Model {
	other := *m
	other.budget = budget
	return &other
}

// Predict returns the label of each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.labels.Apply(ctx, m.budget, x)
}

// PredictRow writes the label of one row to dst. It allocates nothing.
func (m *Model) PredictRow(dst, x []float64) error { return m.labels.ApplyRow(dst, x) }

// Decisions returns a predictor of f(x) + b for each pair.
func (m *Model) Decisions() run.Predictor { return m.decisions.Within(m.budget) }

// Probabilities returns a predictor with a column for each class, or nil if the model was fitted without them.
func (m *Model) Probabilities() run.Predictor {
	if m.probabilities == nil {
		return nil
	}
	return m.probabilities.Within(m.budget)
}

const recordKind = "support vector machine"

// Save writes the model in a form that [Load] reads back to the same predictions, bit for bit.
func (m *Model) Save(w io.Writer) (err error) {
	saved := m.facts
	if saved.Kernel, err = kernel.Text(m.kernel); err != nil {
		return err
	}
	return archive.Write(w, recordKind, saved, m.vectors, m.coefficients, m.calibration)
}

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	err := archive.Read(r, recordKind, &m.facts, &m.vectors, &m.coefficients, &m.calibration)
	if err != nil {
		return nil, err
	}
	m.kernel, err = kernel.Parse(m.facts.Kernel)
	formula, errKernel := tile.Compile(m.kernel, m.vectors.Cols)
	if err := cmp.Or(err, errKernel); err != nil {
		return nil, archive.Damaged("%v", err)
	}
	f, total := m.facts, 0
	for _, count := range f.Counts {
		total += count
	}
	count := len(f.Classes)
	shaped := total == m.vectors.Rows && m.coefficients.Rows == count-1 && m.coefficients.Cols == total
	if _, linear := m.kernel.(kernel.Linear); linear {
		shaped = m.vectors.Rows == len(f.Pairs) && len(m.coefficients.Data) == m.vectors.Cols
	}
	err = archive.Expect(shaped && count > 1 && len(f.Counts) == count && slices.Min(f.Counts) >= 0 && len(f.Pairs) == count*(count-1)/2 &&
		len(m.vectors.Data) > 0 && (m.calibration.Rows == 0 || len(m.calibration.Data) == 2*len(f.Pairs)))
	if err != nil {
		return nil, err
	}
	for i, t := range f.Trials { // the oldest files name no series
		f.Trials[i] = newTrial(int(t.Settings["rows"]), t.Settings["gamma"], t.Settings["cost"], t.Error)
	}
	return m.prepare(formula), nil
}
