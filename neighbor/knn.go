package neighbor

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
)

// KNN is the settings of prediction from the K nearest rows: their mean, for one target or several, or with
// Classify their commonest label. Of labels with equal votes, that of the nearest row wins.
type KNN struct {
	K        int
	Metric   Metric
	Classify bool
	Budget   run.Budget
}

// Fit keeps a copy of the rows of x and y.
func (s KNN) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	_, targets, err := check.Shapes(x, y, nil)
	if err != nil {
		return nil, err
	}
	if err := check.Finite(parallel.New(ctx, s.Budget), "y", targets); err != nil {
		return nil, err
	}
	index, err := NewIndex(ctx, x, s.Metric, s.Budget)
	if err != nil {
		return nil, err
	}
	return newModel(index, targets.Clone(), facts{K: s.K, Classify: s.Classify})
}

// Model is the rows that a [KNN] keeps. It is immutable and safe for concurrent use.
type Model struct {
	facts   facts
	index   *Index
	targets dense.Mat
	labels  []float64
	classes []int32
	budget  run.Budget
	singles *sync.Pool // of *single
}

type facts struct {
	K        int       `json:"neighbors"`
	Metric   Named     `json:"metric"`
	Classify bool      `json:"classify"`
	Errors   []float64 `json:"errors,omitempty"` // a tuner's, for K = 1, 2, and so on
}

func newModel(index *Index, targets dense.Mat, f facts) (*Model, error) {
	f.Metric = Named(index.metric.name())
	m := &Model{facts: f, index: index, targets: targets, budget: index.budget, singles: &sync.Pool{}}
	if f.Classify {
		var err error
		if m.labels, m.classes, err = classes.Of(targets); err != nil {
			return nil, err
		}
	}
	if err := index.checkCount(f.K); err != nil {
		return nil, err
	}
	return m, nil
}

// K returns the number of neighbours that was used.
func (m *Model) K() int { return m.facts.K }

// Trials returns what a [Tuner] tried: "neighbors" of 1, 2, and so on. The error is that on the rows that it left out:
// the mean squared error, or the share of wrong labels.
func (m *Model) Trials() []run.Trial {
	var trials []run.Trial
	for i, loss := range m.facts.Errors {
		trials = append(trials, run.Trial{Settings: map[string]float64{"neighbors": float64(i + 1)}, Error: loss})
	}
	return trials
}

// Size returns how many training rows the model holds.
func (m *Model) Size() int { return m.targets.Rows }

// Classes returns the labels of a classifier, sorted.
func (m *Model) Classes() []float64 { return slices.Clone(m.labels) }

// WithBudget returns the same model, predicting within another budget.
func (m *Model) WithBudget(budget run.Budget) *Model {
	other := *m
	other.budget = budget
	return &other
}

// Dims returns the number of columns that the model takes, and the number that it gives.
func (m *Model) Dims() (features, outputs int) { return m.values().Dims() }

// Predict returns the mean targets, or the label, for each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.values().Predict(ctx, x)
}

// PredictRow writes the prediction for one row to dst. Its first call prepares the search; later ones allocate
// nothing.
func (m *Model) PredictRow(dst, x []float64) error { return m.values().PredictRow(dst, x) }

// Votes returns a classifier's predictor of the label followed by each class's share of the neighbours.
func (m *Model) Votes() run.Predictor { return predictor{m, m.targets.Cols + len(m.labels)} }

func (m *Model) values() predictor { return predictor{m, m.targets.Cols} }

// A predictor gives the first outputs of a voter.
type predictor struct {
	model   *Model
	outputs int
}

func (p predictor) Dims() (features, outputs int) { return p.model.index.points.Cols, p.outputs }

func (p predictor) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	m := p.model
	team := parallel.New(ctx, m.budget)
	queries, err := m.index.queries(team, x)
	if err != nil {
		return nil, err
	}
	out := dense.New[float64](queries.Rows, p.outputs)
	err = m.vote(team, request{queries: queries, k: m.facts.K}, func(v *voter, query int, found []Neighbor) {
		copy(out.Row(query), v.decide(found))
	})
	if err != nil {
		return nil, err
	}
	return dense.Gonum(out), nil
}

// A single predicts one row at a time.
type single struct {
	*cursor
	*voter
}

func (p predictor) PredictRow(dst, x []float64) error {
	m := p.model
	if err := check.Row(dst, x, p.outputs, m.index.points.Cols); err != nil {
		return err
	}
	s, ok := m.singles.Get().(*single)
	if !ok { // one row at a time usually means many more to come
		structure, err := m.index.structureFor(parallel.New(context.Background(), m.budget), math.MaxInt32)
		if err != nil {
			return err
		}
		s = &single{m.index.cursor(structure, 1, m.facts.K), m.voter()}
	}
	defer m.singles.Put(s)
	copy(s.queries.Data, x)
	if err := m.index.admit(s.queries); err != nil {
		return err
	}
	m.index.prepare(s.queries, s.queries)
	s.run(1)
	copy(dst, s.decide(s.lists[0].found))
	return nil
}

const recordKind = "nearest-neighbour model"

// Save writes the model, with all its rows, in a form that [Load] reads back to the same predictions.
func (m *Model) Save(w io.Writer) error {
	if _, own := m.index.metric.(Func); own {
		return &run.SettingError{Name: "metric", Problem: "is a function, so the model cannot be saved"}
	}
	return archive.Write(w, recordKind, m.facts, m.index.points, m.targets)
}

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	var f facts
	var points, targets dense.Mat
	if err := archive.Read(r, recordKind, &f, &points, &targets); err != nil {
		return nil, err
	}
	shaped := len(points.Data) > 0 && targets.Cols > 0 && points.Rows == targets.Rows
	if err := archive.Expect(shaped && check.AllFinite(points)); err != nil {
		return nil, err
	}
	index, err := indexOf(points, f.Metric, run.Budget{})
	if err != nil {
		return nil, archive.Damaged("%v", err)
	}
	m, err := newModel(index, targets, f)
	if err != nil {
		return nil, archive.Damaged("%v", err)
	}
	return m, nil
}
