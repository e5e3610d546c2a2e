package krr

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/glm"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Logistic is the settings of kernel logistic regression, for two classes or more: it minimises the weighted log
// loss plus λ‖f‖². The labels are the values of y. It has the centres that [Ridge] would, and holds their
// features for every row if those fit in the budget.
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
	rows, err := pass.Training(x, y, l.Weights)
	if err != nil {
		return nil, err
	}
	return l.FitFrom(ctx, rows)
}

// FitFrom is Fit on a source, whose own weights take the place of Weights.
func (l Logistic) FitFrom(ctx context.Context, source batch.Source) (*LogisticModel, error) {
	if err := pass.CheckShape(source, 1); err != nil {
		return nil, err
	}
	_, features, _ := source.Dims()
	if err := kernel.Validate(l.Kernel, features); err != nil {
		return nil, err
	}
	return LogisticTuner{Logistic: l, Lambda: &l.Lambda, Centers: &l.Centers}.FitFrom(ctx, source)
}

// LogisticTuner fits Logistic with what is left out tuned. It chooses the bandwidth and λ by cross-validated log loss,
// on up to 5,000 rows at rank 480, and the centres from the rows and the budget. Its zero value tunes all three for the
// Gaussian kernel.
type LogisticTuner struct {
	Logistic Logistic // whose own Lambda and Centers are ignored
	Lambda   *float64
	Centers  *int
	// Groups and InTime say which rows belong together, as they do in [batch.Rows].
	Groups []float64
	InTime bool
}

var logisticStages = []stage{{rows: 5000, rank: 480, factor: 3}}

// Fit tunes on the rows of x and y, and fits them all.
func (t LogisticTuner) Fit(ctx context.Context, x, y mat.Matrix) (*LogisticModel, error) {
	rows, err := tune.Training(x, y, t.Logistic.Weights, t.Groups, t.InTime)
	if err != nil {
		return nil, err
	}
	return t.FitFrom(ctx, rows)
}

// FitFrom is Fit on a source, whose own weights and groups take the place of these.
func (t LogisticTuner) FitFrom(ctx context.Context, source batch.Source) (*LogisticModel, error) {
	l := t.Logistic
	if t.Lambda != nil {
		if err := check.Positive("lambda", *t.Lambda); err != nil {
			return nil, err
		}
	}
	ridge := Ridge{Kernel: l.Kernel, NoIntercept: l.NoIntercept, Seed: l.Seed, Budget: l.Budget}
	s, err := Tuner{Ridge: ridge, Lambda: t.Lambda, Centers: t.Centers}.search(ctx, source)
	if err != nil {
		return nil, err
	}
	numbered, err := classes.Number(s.team, source, l.ClassWeights, l.Balanced)
	if err != nil {
		return nil, err
	}
	s.setSource(numbered.Source)
	s.team = numbered.Team
	c := &classification{search: s, classes: numbered, loss: glm.NewSoftmax(len(numbered.Labels), true)}
	centers, err := c.centers()
	if err != nil {
		return nil, err
	}
	s.chooserFor, s.classifies = c.onFolds, true
	if _, err := s.run(logisticStages); err != nil {
		return nil, err
	}
	scores, err := c.fitScores(centers)
	if err != nil {
		return nil, err
	}
	scores.facts.Trials = s.trials
	return newLogisticModel(scores, numbered.Labels), nil
}

// A classification is a search whose targets are the indexes of classes.
type classification struct {
	*search
	classes *classes.Numbered
	loss    *glm.Softmax
}

// centers returns how many to fit with, or refuses a number that does not fit in the budget.
func (c *classification) centers() (int, error) {
	const (
		squares = 5 // the whitener, the pool's factor, and the solver's Hessians
		usual   = 2000
		// Recomputing the features in each pass is slow, so the fit does with fewer that it can hold, down to these.
		fewest = 500
	)
	budget := float64(c.team.Bytes())
	most := int(math.Sqrt(budget / (8 * squares)))
	if !c.keepsCenters {
		held := int(budget/2/(8*float64(c.count))) - 2
		return max(1, min(c.count, usual, max(fewest, held), most*2/3)), nil
	}
	centers := min(cmp.Or(c.settings.Centers, c.count), c.count)
	job := fmt.Sprintf("kernel logistic regression with %d centers", centers)
	need := 8 * squares * float64(centers) * float64(centers)
	return centers, c.team.Reserve(need, job, fmt.Sprintf("set centers to %d or fewer", most))
}

// solverProblem returns the solver's problem on some rows of features.
func (c *classification) solverProblem(rows glm.Rows, lambda float64) glm.Problem {
	return glm.Problem{
		Rows: rows, Loss: c.loss, Intercept: c.intercept(), Lambda: lambda,
		MeanWeight: c.classes.MeanWeight(), Intercepts: c.loss.Intercepts(c.classes.Totals),
	}
}

// onFolds returns the chooser by cross-validated log loss.
func (c *classification) onFolds(sample *problem, _ int) (chooser, error) {
	return func(features dense.Mat, t *trial) error { return c.crossValidate(sample, features, t) }, nil
}

func (c *classification) crossValidate(sample *problem, features dense.Mat, t *trial) error {
	rows := sample.Rows
	rows.X = features
	tuner := glm.Tuner{
		Problem: c.solverProblem(glm.Dense(rows), c.settings.Lambda), Stratify: true,
		Groups: rows.Groups, InTime: rows.InTime, Seed: c.settings.Seed,
	}
	trials, err := tuner.Trials(c.team.Quiet())
	if err != nil {
		return err
	}
	best := tune.Best(trials)
	t.lambda, t.loss = best.Settings["lambda"], best.Error
	return nil
}

func (c *classification) fitScores(centers int) (*Model, error) {
	b, _, err := c.chooseBasis(centers)
	if err != nil {
		return nil, err
	}
	if b.size() == 0 {
		return nil, check.Data("the kernel is zero on every row")
	}
	features, team, err := pass.Map(c.team, c.source, b)
	if err != nil {
		return nil, err
	}
	team = team.Beside(8 * float64(len(b.Whitener.Data)))
	solved, err := glm.Solve(team, c.solverProblem(glm.From(features), c.settings.Lambda), dense.Mat{})
	if err != nil {
		return nil, err
	}
	beta := solved.Coefficients
	s := b.expand(c.team, beta.ColRange(1, beta.Cols))
	s.intercepts, s.report = beta.ColRange(0, 1).Clone().Data, solved.Report
	return c.model(s, c.settings.Lambda)
}
