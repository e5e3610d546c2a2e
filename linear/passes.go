package linear

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/softmax"
	"github.com/mercer-go/mercer/run"
)

// FitByPasses fits rows that are elsewhere, whose labels are 0 to classes − 1, by Newton's method. At each step, pass returns
// the sum over all the rows of [LogisticModel.AddDerivatives]. The rows of x need only have their mean, and be in
// proportion to their scatter. It ignores Basis and the weights.
func (l Logistic) FitByPasses(ctx context.Context, x mat.Matrix, classes int, pass func(at *LogisticModel) (*mat.Dense, error)) (*LogisticModel, error) {
	rows, err := check.View("x", x)
	if err := cmp.Or(err, check.NonNegative("lambda", l.Lambda), check.Positive("classes", float64(classes-1))); err != nil {
		return nil, err
	}
	p, err := newProblem(ctx, x, mat.NewDense(rows.Rows, 1, nil), nil, l.NoIntercept, Basis{}, l.Budget)
	if err != nil {
		return nil, err
	}
	unknowns := float64((rows.Cols + 1) * classes)
	if err := cmp.Or(p.finite(), p.team.Reserve(48*unknowns*unknowns, "logistic regression by passes", "use fewer columns")); err != nil {
		return nil, err
	}
	c := &classification{problem: p, kept: dense.Indexes(rows.Cols), labels: make([]float64, classes)}
	for class := range c.labels {
		c.labels[class] = float64(class)
	}
	if l.Lambda == 0 {
		c.kept = p.triangle().kept
	} else if l.Units != nil {
		p.Scale = slices.Clone(l.Units)
	}
	p.Center, _ = p.Means(rows)
	if c.X, err = c.only(c.kept).expand(p.team, rows); err != nil {
		return nil, err
	}
	s, err := softmax.SolveByPasses(p.team, c.softmax(l.Lambda), func(beta dense.Mat) (dense.Mat, error) {
		at, err := c.model(&softmax.Solution{Coefficients: beta}, l.Lambda, nil)
		if err != nil {
			return beta, err
		}
		sum, err := pass(at)
		if err != nil {
			return beta, err
		}
		return dense.From(sum), archive.Expect(sum.RawMatrix().Rows == at.Size() && sum.RawMatrix().Cols == at.Size())
	})
	if err != nil {
		return nil, err
	}
	return c.model(s, l.Lambda, nil)
}

// Size returns the side of the square sum of derivatives.
func (m *LogisticModel) Size() int { return len(m.coefficients.Data) + 1 }

// AddDerivatives adds the loss on some rows, its gradient and its Hessian to sum. Their classes are indexes into
// Classes, and weights may be nil.
func (m *LogisticModel) AddDerivatives(ctx context.Context, sum *mat.Dense, x mat.Matrix, classes []int32, weights []float64, budget run.Budget) error {
	team := parallel.New(ctx, budget)
	features, _ := m.Dims()
	rows, err := check.Width(x, features)
	if err != nil {
		return err
	}
	if r, c := sum.Dims(); r != m.Size() || c != r || len(classes) != rows.Rows || slices.Min(classes) < 0 || int(slices.Max(classes)) >= len(m.classes.Data) {
		return check.Data("the sum must be %d×%[1]d, and each row needs the index of a class", m.Size())
	}
	if err := cmp.Or(check.Finite(team, "x", rows), check.Weights(weights, rows.Rows)); err != nil {
		return err
	}
	terms, err := m.facts.Fitted.expand(team, rows)
	if err == nil {
		softmax.AddDerivatives(team, softmax.Problem{X: terms, Indexes: classes, Classes: len(m.classes.Data), Weights: weights, Intercept: m.facts.Intercept}, m.coefficients, dense.From(sum))
	}
	return cmp.Or(err, team.Err())
}
