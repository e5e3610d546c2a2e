package linear

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/softmax"
	"github.com/mercer-go/mercer/run"
)

// Logistic is the settings of logistic regression, for two classes or more. The labels are the values of y.
//
// With two classes, or without a penalty, each class's coefficients are its log odds against the first. With a
// penalty and more classes, every class has its own and they sum to zero.
type Logistic struct {
	// Lambda is 1/(2C) for scikit-learn's C. At zero the fit has standard errors, redundant terms are left out, and
	// classes that can be separated are a [SeparationError].
	Lambda float64
	// Units, if set, divides each column before the penalty applies; pass standard deviations to standardise.
	// Coefficients are still reported for the raw columns.
	Units        []float64
	Weights      []float64           // one a row, as counts; nil for all ones
	ClassWeights map[float64]float64 // by label
	Balanced     bool                // weights the classes to the same total
	NoIntercept  bool
	Basis        Basis
	Budget       run.Budget
}

// A classification is a problem with its labels, and X expanded to the terms that are fitted.
type classification struct {
	*problem
	labels  []float64
	indexes []int32
	kept    []int
}

func (l Logistic) problem(ctx context.Context, x, y mat.Matrix, penalised bool) (*classification, error) {
	p, err := newProblem(ctx, x, y, l.Weights, l.NoIntercept, l.Basis, l.Budget)
	if err != nil {
		return nil, err
	}
	if err := check.Finite(p.team, "y", p.Y); err != nil {
		return nil, err
	}
	c := &classification{problem: p, kept: dense.Indexes(len(p.Terms))}
	if c.labels, c.indexes, err = classes.Of(p.Y); err != nil {
		return nil, err
	}
	if p.Weights, err = classes.Weigh(p.Weights, c.labels, c.indexes, l.ClassWeights, l.Balanced); err != nil {
		return nil, err
	}
	if penalised {
		return c, p.useUnits(l.Units)
	}
	return c, c.dropRedundant()
}

// dropRedundant replaces X by the terms that earlier ones do not determine. If a sample of the rows has none to
// drop then neither has the whole, and X stays as it is.
func (c *classification) dropRedundant() (err error) {
	if err := c.reserveSquares(5, "logistic regression without a penalty", "give lambda"); err != nil {
		return err
	}
	if step := c.X.Rows / (20*c.X.Cols + 1000); c.plain() && c.Weights == nil && step > 1 {
		sample := *c.problem
		sample.X, sample.Y = c.X.Every(0, step), c.Y.Every(0, step)
		if m, err := sample.moments(); err == nil {
			if _, _, ok := factorIfConditioned(c.team, m, c.X.Cols, 0, inflationLimit); ok {
				return nil
			}
		}
	}
	if err := c.finite(); err != nil {
		return err
	}
	c.kept = c.triangle().kept
	c.X, err = c.only(c.kept).expand(c.team, c.X)
	return err
}

func (c *classification) softmax(lambda float64) softmax.Problem {
	return softmax.Problem{X: c.X, Indexes: c.indexes, Classes: len(c.labels), Weights: c.Weights, Intercept: c.Intercept, Lambda: lambda}
}

// Fit fits the rows of x to the labels in the one column of y.
func (l Logistic) Fit(ctx context.Context, x, y mat.Matrix) (*LogisticModel, error) {
	if err := check.NonNegative("lambda", l.Lambda); err != nil {
		return nil, err
	}
	c, err := l.problem(ctx, x, y, l.Lambda > 0)
	if err != nil {
		return nil, err
	}
	return c.fit(l.Lambda, nil)
}

// LogisticTuner fits Logistic at the λ with the least cross-validated log loss. It ignores Logistic's Lambda.
type LogisticTuner struct {
	Logistic Logistic
	Seed     uint64
}

// Fit tunes on the rows of x and y, and fits them all.
func (t LogisticTuner) Fit(ctx context.Context, x, y mat.Matrix) (*LogisticModel, error) {
	c, err := t.Logistic.problem(ctx, x, y, true)
	if err != nil {
		return nil, err
	}
	lambdas, losses, err := softmax.Tune(c.team, c.softmax(0), t.Seed)
	if err != nil {
		return nil, err
	}
	trials := make([]Trial, len(lambdas))
	for i, lambda := range lambdas {
		trials[i] = Trial{lambda, losses[i]}
	}
	return c.fit(bestOf(trials).Lambda, trials)
}

func (c *classification) fit(lambda float64, trials []Trial) (*LogisticModel, error) {
	s, err := softmax.Solve(c.team, c.softmax(lambda), nil)
	if err != nil {
		return nil, err
	}
	return c.model(s, lambda, trials)
}

func (c *classification) model(s *softmax.Solution, lambda float64, trials []Trial) (*LogisticModel, error) {
	if s.Separating != nil {
		failure := &SeparationError{}
		for _, column := range s.Separating {
			failure.Terms = append(failure.Terms, c.Terms[c.kept[column]])
		}
		return nil, failure
	}
	f := facts{Rows: c.counted(), Lambda: lambda, Trials: trials, Redundant: dense.Complement(len(c.Terms), c.kept), Solver: s.Report}
	m := &LogisticModel{core: c.newCore(c.only(c.kept), f, s.Coefficients.Rows), classes: archive.Vector(c.labels), loss: archive.Vector([]float64{s.Loss})}
	if dense.Copy(m.coefficients, s.Coefficients); s.Root.Rows > 0 {
		m.errors = dense.New[float64](m.estimates.Rows, m.estimates.Cols)
	}
	for r := range s.Coefficients.Rows {
		var root dense.Mat
		if size := s.Coefficients.Cols; s.Root.Rows > 0 {
			root = s.Root.RowRange(r*size, (r+1)*size)
		}
		estimates, errors := c.toRaw(c.kept, widened(s.Coefficients.Row(r)...), root)
		if copy(m.estimates.Row(r), estimates); s.Root.Rows > 0 {
			copy(m.errors.Row(r), errors)
		}
	}
	if err := m.check(c.team); err != nil {
		return nil, err
	}
	m.prepare()
	return m, nil
}

// SeparationError says that no finite estimate exists: along some direction the fit improves for ever.
type SeparationError struct {
	Terms []Term
	// Columns names the columns in the message. Without it they are x1, x2, and so on.
	Columns []string
}

func (e *SeparationError) Error() string {
	var names []string
	for _, term := range e.Terms {
		columns := slices.Clone(e.Columns)
		for len(columns) <= slices.Max(term) {
			columns = append(columns, fmt.Sprint("x", len(columns)+1))
		}
		names = append(names, strconv.Quote(term.Name(columns)))
	}
	if len(names) > 8 {
		names = append(names[:8], "others")
	}
	return fmt.Sprintf("no finite estimate exists, because of separation: the classes are separated, wholly or in part, by %s; give lambda above 0", strings.Join(names, ", "))
}

// Unwrap makes separation a fault of the data.
func (e *SeparationError) Unwrap() error { return &run.DataError{Problem: e.Error()} }

// LogisticModel is a fitted logistic regression. It is immutable and safe for concurrent use.
type LogisticModel struct {
	core
	classes, loss         dense.Mat
	labels, probabilities *rowwise.Map
}

func (m *LogisticModel) prepare() {
	labels := m.classes.Data
	m.probabilities = m.mapOf(len(labels), 30*float64(len(labels)), func(int) func(out, values, _ dense.Mat) {
		return func(out, values, _ dense.Mat) { softmax.Probabilities(out, values) }
	})
	m.labels = m.probabilities.Then(1, classes.Likeliest(labels))
}

// Dims returns the number of columns that the model takes, and the number that it gives, which is 1.
func (m *LogisticModel) Dims() (features, outputs int) { return m.labels.Features, 1 }

// Classes returns the labels, sorted.
func (m *LogisticModel) Classes() []float64 { return slices.Clone(m.classes.Data) }

// Deviance returns twice the weighted log loss on the training rows.
func (m *LogisticModel) Deviance() float64 { return 2 * m.loss.Data[0] }

// Table returns the coefficients of each class that has them. Without a penalty it has Wald intervals and
// p-values, which are asymptotic.
func (m *LogisticModel) Table(confidence float64) ([]Coefficient, error) {
	return m.table(confidence, distuv.UnitNormal, len(m.classes.Data)-m.estimates.Rows)
}

// WithBudget returns the same model, predicting within another budget.
func (m *LogisticModel) WithBudget(budget run.Budget) *LogisticModel {
	other := *m
	other.budget = budget
	return &other
}

// Predict returns the likeliest label for each row of x.
func (m *LogisticModel) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.labels.Apply(ctx, m.budget, x)
}

// PredictRow writes the likeliest label for one row to dst. It allocates nothing.
func (m *LogisticModel) PredictRow(dst, x []float64) error { return m.labels.ApplyRow(dst, x) }

// Probabilities returns a predictor with a column for each class.
func (m *LogisticModel) Probabilities() run.Predictor { return m.probabilities.Within(m.budget) }
