package linear

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/spectral"
)

// A Path is the ridge fits for every λ, from one factorisation. Unlike a model, it refers to the training data.
type Path struct {
	problem *problem
	path    *spectral.Path
}

// Path factors the problem, accurately for every λ from Lambda up. It ignores Radius.
func (r Ridge) Path(ctx context.Context, x, y mat.Matrix) (*Path, error) {
	p, err := r.problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	return p.path(r.Lambda)
}

func (p *problem) path(least float64) (*Path, error) {
	if err := p.finite(); err != nil {
		return nil, err
	}
	path, err := spectral.Decompose(p.team, p.Problem, least)
	if err != nil {
		return nil, err
	}
	return &Path{p, path}, nil
}

// Model returns the fit at λ.
func (p *Path) Model(ctx context.Context, lambda float64) (*Model, error) {
	if err := check.NonNegative("lambda", lambda); err != nil {
		return nil, err
	}
	problem := *p.problem
	problem.team = parallel.New(ctx, problem.budget)
	beta, _ := p.path.Solve(problem.team, lambda)
	xMean, yMean := p.path.Origin()
	return problem.ridgeModel(beta, xMean, yMean, lambda, p.path.Freedom(lambda), p.path.Form)
}

// LeaveOneOut returns the exact leave-one-out squared error at each λ, as a weighted mean over rows and targets.
func (p *Path) LeaveOneOut(ctx context.Context, lambdas ...float64) ([]float64, error) {
	for _, lambda := range lambdas {
		if err := check.NonNegative("lambda", lambda); err != nil {
			return nil, err
		}
	}
	team := parallel.New(ctx, p.problem.budget)
	errors := p.path.LeaveOneOut(team, lambdas)
	return errors, team.Err()
}

// Shrinkage returns d²/(d² + λ) for each nonzero singular value d of the centred design, largest first. Their sum
// is the effective degrees of freedom, without the intercept's.
func (p *Path) Shrinkage(lambda float64) []float64 {
	factors := slices.Clone(p.path.Values)
	for j, value := range factors {
		factors[j] = value / (value + lambda)
	}
	return factors
}

// RidgeTuner fits Ridge at the λ with the least leave-one-out error, of ten a decade across the whole spectrum.
// It ignores Ridge's Lambda and Radius.
type RidgeTuner struct{ Ridge Ridge }

// Fit tunes on the rows of x and y, and fits them all.
func (t RidgeTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	p, err := t.Ridge.problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	if p.counted() < 3 {
		return nil, check.Data("tuning needs at least 3 rows, and there are %d: give lambda", p.counted())
	}
	path, err := p.path(spectral.AnyLambda)
	if err != nil {
		return nil, err
	}
	lambdas := spectral.Penalties(path.path.Values, p.X.Rows)
	errors, err := path.LeaveOneOut(ctx, lambdas...)
	if err != nil {
		return nil, err
	}
	var trials []Trial
	for i, lambda := range lambdas {
		if check.IsFinite(errors[i]) {
			trials = append(trials, Trial{lambda, errors[i]})
		}
	}
	if trials == nil {
		return nil, check.Data("the targets are so large that their errors overflow: scale them")
	}
	m, err := path.Model(ctx, bestOf(trials).Lambda)
	if err == nil {
		m.facts.Trials = trials
	}
	return m, err
}

func bestOf(trials []Trial) Trial {
	return slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Error, b.Error) })
}
