package linear

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/subset"
	"github.com/mercer-go/mercer/run"
)

// Subset is the settings of best-subset regression: least squares on the Size terms that leave the least RSS,
// found by branch and bound. Its model has no standard errors, because the usual ones are wrong after selection.
type Subset struct {
	// Size counts the forced columns, and not the intercept.
	Size   int
	Forced []int // columns that every subset holds
	// TimeLimit ends the search with the best subset so far and a proven gap. At zero, the limit is a fixed amount
	// of work instead, of about a minute.
	TimeLimit   time.Duration
	Weights     []float64 // one a row; nil for all ones
	NoIntercept bool
	Basis       Basis
	Budget      run.Budget
}

// SubsetTuner chooses the size too, by the extended Bayesian information criterion. That is plain BIC unless there
// are more terms than the root of the number of rows. It ignores Subset's Size.
//
// The criterion counts every row as new evidence. So if the rows of a source are in groups or in time, the size is then
// cut to the least that predicts other groups, or later periods, about as well as any.
type SubsetTuner struct{ Subset Subset }

// Selection is the outcome of a subset search.
type Selection struct {
	Terms   []int `json:"terms"`   // the chosen ones, in order
	Optimal bool  `json:"optimal"` // the search was complete, over sizes too if it chose one
	// Gap is proven: no subset of this size has an RSS under (1 − Gap) times the model's.
	Gap float64 `json:"gap"`
}

// searchEffort is in entries of a matrix updated.
const searchEffort = 8e10

// Fit fits the rows of x to the one column of y.
func (s Subset) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fitMatrices(ctx, s.FitFrom, x, y, s.Weights)
}

// FitFrom is Fit on a source, whose own weights take the place of Weights.
func (s Subset) FitFrom(ctx context.Context, source batch.Source) (*Model, error) {
	if s.Size < len(s.Forced) {
		return nil, check.Refuse("size", fmt.Sprintf("at least %d, the number of forced columns", len(s.Forced)), s.Size)
	}
	return s.fit(ctx, source, func(_ *problem, search *selector) (subset.Result, error) {
		return search.best(min(s.Size, search.terms)), nil
	})
}

// Fit fits the rows of x to the one column of y.
func (t SubsetTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fitMatrices(ctx, t.FitFrom, x, y, t.Subset.Weights)
}

// FitFrom is Fit on a source, whose own weights take the place of Subset's.
func (t SubsetTuner) FitFrom(ctx context.Context, source batch.Source) (*Model, error) {
	return t.Subset.fit(ctx, source, func(p *problem, search *selector) (subset.Result, error) {
		result := search.chooseSize()
		if source.Dependence() == batch.Independent {
			return result, nil
		}
		size, err := p.validatedSize(search.Forced, len(result.Columns))
		if err != nil || size == len(result.Columns) {
			return result, err
		}
		return search.best(size), nil
	})
}

func (s Subset) problem(ctx context.Context, source batch.Source) (*problem, error) {
	const squares = 6 // the moments, the correlations, and the search's own copies at its root
	if err := check.NonNegative("time-limit", s.TimeLimit.Seconds()); err != nil {
		return nil, err
	}
	p, err := common{s.NoIntercept, s.Basis, s.Budget}.problem(ctx, source)
	if err != nil {
		return nil, err
	}
	for i, column := range s.Forced {
		if column < 0 || column >= len(p.Center) || slices.Contains(s.Forced[:i], column) {
			return nil, check.Refuse("force", "different columns of x", s.Forced)
		}
	}
	if err := p.checkOneTarget(); err != nil {
		return nil, err
	}
	if err := p.reserveSquares(squares, "a subset search", "use fewer columns"); err != nil {
		return nil, err
	}
	return p, p.useTerms(p.design)
}

// A chooser runs the search.
type chooser func(p *problem, search *selector) (subset.Result, error)

func (s Subset) fit(ctx context.Context, source batch.Source, choose chooser) (*Model, error) {
	p, err := s.problem(ctx, source)
	if err != nil {
		return nil, err
	}
	m, err := p.moments()
	if err != nil {
		return nil, err
	}
	correlations, err := p.correlations(m)
	if err != nil {
		return nil, err
	}
	correlations.Forced = s.Forced
	limits := subset.Limits{Effort: searchEffort}
	if s.TimeLimit != 0 {
		limits = subset.Limits{Effort: math.Inf(1), Deadline: time.Now().Add(s.TimeLimit)}
	}
	// Each thread has nodes of its own. A tuner seldom goes past this size.
	const usualSize = 16
	each := subset.Memory(len(p.Terms), min(len(p.Terms), max(s.Size, usualSize)), 1)
	team := p.team
	team.Threads = max(1, min(team.Threads, int(float64(team.Bytes())/each)))
	search := &selector{Searcher: subset.New(team, correlations, limits), team: team}
	search.rows, search.terms = p.counted, len(p.Terms)
	result, err := choose(p, search)
	if err := cmp.Or(p.team.Err(), err); err != nil {
		return nil, err
	}
	return p.subsetModel(result, search.nodes)
}

// correlations returns the cross products of the terms and the target, each scaled to length 1, or 0 if constant.
func (p *problem) correlations(m *moments.Moments) (subset.Problem, error) {
	inverses := make([]float64, len(m.Mean))
	for j := range inverses {
		scatter := m.Scatter.At(j, j)
		if !check.IsFinite(scatter) {
			return subset.Problem{}, check.Data("the values are so large that their squares overflow: scale them")
		}
		if m.Varies(j) {
			inverses[j] = 1 / math.Sqrt(scatter)
		}
	}
	products := m.Scatter.Clone()
	products.Mirror()
	for j, inverse := range inverses {
		dense.Multiply(products.Row(j), inverses)
		dense.Scale(products.Row(j), inverse)
	}
	terms, rank := len(p.Terms), m.Rows
	if p.intercept {
		rank--
	}
	return subset.Problem{Gram: products.Slice(0, terms, 0, terms), Target: products.Row(terms)[:terms], Rank: rank}, nil
}

// refit returns the least-squares fit on some of the terms, with its intercept and its coefficients for them.
func (p *problem) refit(terms []int) (s *solution, estimates []float64, err error) {
	chosen := *p
	if err := chosen.useTerms(plainDesign(len(p.Terms)).only(terms)); err != nil {
		return nil, nil, err
	}
	_, cols, _ := chosen.source.Dims()
	chosen.design = plainDesign(cols)
	if s, err = chosen.leastSquares(); err != nil {
		return nil, nil, err
	}
	estimates, _ = chosen.toRaw(s.kept, s.coefficients, dense.Mat{})
	return s, estimates, nil
}

func (p *problem) subsetModel(result subset.Result, nodes int64) (*Model, error) {
	s, estimates, err := p.refit(result.Columns)
	if err != nil {
		return nil, err
	}
	f := facts{
		Selection: &Selection{Terms: append([]int{}, result.Columns...), Optimal: result.Proven},
		Solver:    run.Report{Solver: "branch and bound", Stop: run.Converged, Iterations: int(nodes)},
		Freedom:   float64(len(s.kept)),
	}
	if !result.Proven {
		f.Selection.Gap = max(0, 1-result.Bound/max(result.RSS, dense.Tiny))
		f.Solver.Stop, f.Solver.Residual = run.TimeLimit, f.Selection.Gap
	}
	if p.intercept {
		f.Freedom++
	}
	m := p.newModel(p.only(result.Columns), f, 1)
	copy(m.coefficients.Data, estimates)
	m.estimates.Data[0] = estimates[0]
	for j, column := range result.Columns {
		m.estimates.Data[column+1] = estimates[j+1]
	}
	m.sizes = archive.Vector([]float64{s.residual, s.total, math.NaN()})
	return m.finished(p.team)
}
