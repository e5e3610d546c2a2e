// Package krr fits kernel ridge regression: the f in a kernel's function space, and the intercept b, that minimise
//
//	Σ wᵢ·(yᵢ − f(xᵢ) − b)² + λ‖f‖².
//
// [Ridge] takes the kernel and λ, or a bound on ‖f‖, as given, and [Tuner] chooses them.
// Matrices hold one observation a row, and y may have a column for each of several targets. Inputs are only read,
// and a model keeps no reference to them.
package krr

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/solver/spectral"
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

// Fit fits the rows of x to the rows of y.
func (r Ridge) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	p, err := r.problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	return p.fit()
}

// A problem is settings and data that have been checked.
type problem struct {
	spectral.Problem
	settings Ridge
	team     parallel.Team
	formula  *tile.Formula
	peak     float64 // the largest k(x, x)
}

func (r Ridge) problem(ctx context.Context, x, y mat.Matrix) (*problem, error) {
	err := cmp.Or(check.NonNegative("lambda", r.Lambda), check.NonNegative("centers", r.Centers), check.NonNegative("tolerance", r.Tolerance))
	if r.Radius != nil {
		err = cmp.Or(err, check.Positive("radius", *r.Radius))
		r.Tolerance = cmp.Or(r.Tolerance, 1e-8) // the search for λ needs a norm that is smooth in it
	}
	if err != nil {
		return nil, err
	}
	p := &problem{settings: r, team: parallel.New(ctx, r.Budget)}
	p.Weights, p.Intercept = r.Weights, !r.NoIntercept
	if p.X, p.Y, err = check.Training(p.team, x, y, r.Weights); err != nil {
		return nil, err
	}
	return p, p.setKernel(r.Kernel)
}

func (p *problem) setKernel(k kernel.Kernel) (err error) {
	p.settings.Kernel = k
	if p.formula, err = tile.Compile(k, p.X.Cols); err != nil {
		return err
	}
	p.peak, err = p.formula.Peak(p.X)
	return err
}

// random returns the stream for one use, so that no use disturbs another.
func (p *problem) random(use uint64) *rand.Rand { return rand.New(rand.NewPCG(p.settings.Seed, use)) }

const (
	streamPivots = iota + 1
	streamPool
	streamSketch
	streamTuning
)

// subset returns the problem on the given rows.
func (p *problem) subset(rows []int) *problem {
	sub := *p
	sub.Problem = p.Subset(rows)
	return &sub
}

// sample returns count different rows of positive weight, or all of them, in a random order.
func (p *problem) sample(count int, use uint64) []int {
	rng, moved, rows := p.random(use), map[int]int{}, make([]int, 0, count)
	at := func(i int) int { return cmp.Or(moved[i], i+1) - 1 }
	for i := 0; i < p.X.Rows && len(rows) < count; i++ { // a shuffle that stores only the places it has touched
		j := i + rng.IntN(p.X.Rows-i)
		if row := at(j); p.Weight(row) > 0 {
			rows = append(rows, row)
		}
		moved[j] = at(i) + 1
	}
	return rows
}

// targets returns y as the iterative solvers want it: a row for each target, centred, times the roots of the
// weights, and divided by a scale that keeps it in the range of float32.
func (p *problem) targets() (y dense.Mat, means, scales []float64) {
	means, _ = p.Means(p.Y)
	centred := dense.New[float64](p.Y.Rows, p.Y.Cols)
	p.Centred(centred, p.Y, 0, means)
	y = centred.Transposed()
	for r := range y.Rows {
		_, exponent := math.Frexp(max(slices.Max(y.Row(r)), -slices.Min(y.Row(r))))
		scales = append(scales, math.Ldexp(1, min(max(exponent, -1000), 1000)))
		dense.Scale(y.Row(r), 1/scales[r])
	}
	return y, means, scales
}

// A solution is f = Σ coefficient·k(·, centre), with a row of coefficients for each target.
type solution struct {
	centers, coefficients dense.Mat
	intercepts            []float64
	norm                  float64
	report                run.Report
}

// A solver keeps what the solutions at several penalties can share.
type solver func(lambda float64) (*solution, error)

func (p *problem) solver() (solver, error) {
	n, m := p.X.Rows, p.settings.Centers
	if _, linear := p.settings.Kernel.(kernel.Linear); linear {
		return p.linearSolver()
	}
	if m > 0 && m < n {
		return p.nystromSolver()
	}
	return p.exactSolver()
}

func (p *problem) fit() (*Model, error) {
	solve, err := p.solver()
	if err != nil {
		return nil, err
	}
	if p.settings.Radius != nil {
		return p.fitWithinRadius(solve)
	}
	s, err := solve(p.settings.Lambda)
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
