package krr

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/softmax"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Logistic is the settings of kernel logistic regression, for two classes or more: it minimises the weighted log
// loss plus λ‖f‖². The labels are the values of y. It factors the kernel as [Ridge] does, and holds that factor.
type Logistic struct {
	Kernel  kernel.Kernel
	Lambda  float64 // above zero
	Centers int     // as for Ridge; zero is exact

	Weights      []float64           // one a row; nil for all ones
	ClassWeights map[float64]float64 // by label
	Balanced     bool                // weights the classes to the same total
	NoIntercept  bool
	Seed         uint64
	Budget       run.Budget
}

// Fit fits the rows of x to the labels in the one column of y.
func (l Logistic) Fit(ctx context.Context, x, y mat.Matrix) (*LogisticModel, error) {
	return LogisticTuner{l, true, true, true}.Fit(ctx, x, y)
}

// LogisticTuner chooses the bandwidth and λ of Logistic by cross-validated log loss, on up to 5,000 rows at rank
// 480, and the centres from the rows and the budget. Its zero value tunes all three for the Gaussian kernel.
type LogisticTuner struct {
	Logistic Logistic
	// These keep a setting as Logistic gives it.
	KeepKernel, KeepLambda, KeepCenters bool
}

// Fit tunes on the rows of x and y, and fits them all.
func (t LogisticTuner) Fit(ctx context.Context, x, y mat.Matrix) (*LogisticModel, error) {
	l := t.Logistic
	if err := check.Positive("lambda", l.Lambda); t.KeepLambda && err != nil {
		return nil, err
	}
	ridge := Ridge{Kernel: l.Kernel, Lambda: l.Lambda, Centers: l.Centers, Weights: l.Weights, NoIntercept: l.NoIntercept, Seed: l.Seed, Budget: l.Budget}
	s, best, err := Tuner{ridge, t.KeepKernel, t.KeepLambda, t.KeepCenters}.start(ctx, x, y)
	if err != nil {
		return nil, err
	}
	labels, indexes, err := classes.Of(s.Y)
	if err != nil {
		return nil, err
	}
	if s.Weights, err = classes.Weigh(l.Weights, labels, indexes, l.ClassWeights, l.Balanced); err != nil {
		return nil, err
	}
	s.Y = dense.New[float64](len(indexes), 1)
	for i, class := range indexes {
		s.Y.Data[i] = float64(class)
	}
	if !s.KeepKernel || !s.KeepLambda {
		s.choose = func(sample *problem, features dense.Mat, trial *Trial) error {
			return s.crossValidate(sample.onFeatures(features, len(labels)), trial)
		}
		rows := s.sample(5000, streamTuning)
		if best, err = s.climb(s.subset(rows), stage{len(rows), min(len(rows), 480), 3}, 1, best.Gamma); err != nil {
			return nil, err
		}
	}
	if err := s.setKernel(kernel.WithGamma(s.Ridge.Kernel, best.Gamma)); err != nil {
		return nil, err
	}
	n := float64(s.X.Rows)
	centers := min(cmp.Or(l.Centers, s.X.Rows), s.X.Rows)
	most := int(math.Sqrt(n*n+2.5*float64(s.team.Bytes()))-n) / 10 // the m at which the need below is the budget
	if !t.KeepCenters {
		centers = max(1, min(s.X.Rows, 2000, most))
	}
	m := float64(centers)
	if err := s.team.Reserve(8*m*(n+5*m), fmt.Sprintf("kernel logistic regression with %d centers", centers), fmt.Sprintf("set centers to %d or fewer", most)); err != nil {
		return nil, err
	}
	model, err := s.fitLogistic(centers, best.Lambda, len(labels))
	if err != nil {
		return nil, err
	}
	model.facts.Trials = s.trials
	return newLogisticModel(model, labels), nil
}

// onFeatures returns the logistic problem on f, with Y holding the indexes of the classes.
func (p *problem) onFeatures(f dense.Mat, count int) softmax.Problem {
	out := softmax.Problem{X: f, Classes: count, Weights: p.Weights, Intercept: p.Intercept}
	for i := range f.Rows {
		out.Indexes = append(out.Indexes, int32(p.Y.At(i, 0)))
	}
	return out
}

func (s *search) crossValidate(p softmax.Problem, trial *Trial) error {
	if s.KeepLambda {
		p.Lambda = s.settings.Lambda
	}
	quiet := s.team
	quiet.Progress = nil
	lambdas, losses, err := softmax.Tune(quiet, p, s.settings.Seed)
	if err == nil {
		trial.Error = slices.Min(losses)
		trial.Lambda = lambdas[slices.Index(losses, trial.Error)]
	}
	return err
}

func (p *problem) fitLogistic(centers int, lambda float64, count int) (*Model, error) {
	points, whitener := p.chooseCenters(centers)
	if points.Rows == 0 {
		return nil, cmp.Or(p.team.Err(), check.Data("the kernel is zero on every row"))
	}
	features := dense.NewAligned[float64](p.X.Rows, points.Rows)
	tile.Store(features, tile.Cross(p.team, p.X, tile.Pack[float64](p.team, p.formula, points)))
	dense.SolveRows(p.team, whitener, features)
	onFeatures := p.onFeatures(features, count)
	onFeatures.Lambda = lambda
	solved, err := softmax.Solve(p.team, onFeatures, nil)
	if err != nil {
		return nil, err
	}
	beta := solved.Coefficients
	s := &solution{centers: points, coefficients: beta.ColRange(1, beta.Cols).Clone(), intercepts: beta.ColRange(0, 1).Clone().Data, report: solved.Report}
	s.norm = dense.Norm(s.coefficients.Data)
	dense.Backward(p.team, whitener, s.coefficients)
	return p.model(s, lambda)
}

// LogisticModel is a fitted kernel logistic regression. It is immutable and safe for concurrent use.
type LogisticModel struct {
	scores                *Model
	classes               []float64
	labels, probabilities *rowwise.Map
}

func newLogisticModel(scores *Model, labels []float64) *LogisticModel {
	probabilities := scores.expansion.Then(len(labels), func(out, eta dense.Mat) {
		for i := range out.Rows {
			softmax.Probabilities(out.RowRange(i, i+1), dense.Shape(eta.Row(i), eta.Cols, 1))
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
func (m *LogisticModel) Probabilities() run.Predictor { return m.probabilities.Within(m.scores.budget) }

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
