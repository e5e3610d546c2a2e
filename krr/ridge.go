// Package krr fits kernel ridge regression: the f in a kernel's function space, and the intercept b, that minimise
//
//	Σ wᵢ·(yᵢ − f(xᵢ) − b)² + λ‖f‖².
//
// [Ridge] takes the kernel and λ, or a bound on ‖f‖, as given, and [Tuner] chooses them.
// Matrices hold one observation a row, and y may have a column for each of several targets. Inputs are only read,
// and a model keeps no reference to them.
package krr

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Ridge is the settings of a kernel ridge regression. The solver follows from the sizes and the budget.
type Ridge struct {
	Kernel kernel.Kernel
	// Lambda is scikit-learn's alpha. Zero gives the least-squares fit of least norm.
	Lambda float64
	// Radius, if set, adds the constraint ‖f‖ ≤ Radius; with Lambda at zero that is least squares over a ball. With
	// several targets it bounds the root of their summed squared norms. The model's Lambda gives the same fit.
	Radius *float64
	// Centers restricts f to the span of at most that many rows, the Nyström method. Zero, or as many as there
	// are rows, gives the exact solution.
	Centers     int
	Weights     []float64 // one a row; nil for all ones
	NoIntercept bool

	// Tolerance bounds the residual in the solver's report. For an exact fit that is the residual of the linear
	// system over the spread of y, 1e-8 by default. For a Nyström fit it is the error in the fitted values over the
	// root of the objective, 1e-2 by default, which puts the objective within about 0.01% of its least.
	Tolerance float64
	Seed      uint64
	Budget    run.Budget
}

const (
	exactTolerance   = 1e-8
	nystromTolerance = 1e-2
)

// Fit fits the rows of x to the rows of y.
func (r Ridge) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	rows, err := pass.Training(x, y, r.Weights)
	if err != nil {
		return nil, err
	}
	return r.FitFrom(ctx, rows)
}

// FitFrom is Fit on a source, whose own weights take the place of Weights. A Nyström fit to rows that are not in memory
// has the same centres, and solves for them outright in one pass. An exact fit brings the rows in, if they fit.
func (r Ridge) FitFrom(ctx context.Context, source batch.Source) (*Model, error) {
	p, err := r.problem(ctx, source)
	if err != nil {
		return nil, err
	}
	return p.fit()
}

// A solution is f = Σ coefficient·k(·, centre), with a row of coefficients for each target.
type solution struct {
	centers, coefficients dense.Mat
	intercepts            []float64
	norm                  float64
	report                run.Report
}

// A solver keeps what the solutions at several penalties can share.
type solver interface {
	solve(lambda float64) (*solution, error)
	// discard gives up its large arrays.
	discard()
}

// A solverFunc is a solver that holds nothing large.
type solverFunc func(lambda float64) (*solution, error)

func (f solverFunc) solve(lambda float64) (*solution, error) { return f(lambda) }
func (solverFunc) discard()                                  {}

func (p *problem) solver() (solver, error) {
	if _, linear := p.settings.Kernel.(kernel.Linear); linear {
		return p.linearSolver()
	}
	if centers := p.settings.Centers; centers > 0 && centers < p.count {
		return p.nystromSolver()
	}
	return p.exactSolver()
}

func (p *problem) fit() (*Model, error) {
	solver, err := p.solver()
	if err != nil {
		return nil, err
	}
	defer solver.discard()
	if p.settings.Radius != nil {
		return p.fitWithinRadius(solver)
	}
	s, err := solver.solve(p.settings.Lambda)
	if err != nil {
		return nil, err
	}
	return p.model(s, p.settings.Lambda)
}

func (p *problem) model(s *solution, lambda float64) (*Model, error) {
	if err := p.team.Err(); err != nil {
		return nil, err
	}
	if check.Results(s.coefficients) != nil || !check.IsFinite(s.norm) {
		return nil, check.Data("the targets are so large that the fit overflows: scale them")
	}
	return &Model{
		kernel: p.settings.Kernel, budget: p.settings.Budget,
		facts:     facts{Lambda: lambda, Norm: s.norm, Solver: s.report},
		expansion: tile.NewExpansion(p.formula, s.centers.Clone(), s.coefficients, s.intercepts),
	}, nil
}
