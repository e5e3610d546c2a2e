package linear

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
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
	if s.Size < len(s.Forced) {
		return nil, check.Refuse("size", fmt.Sprintf("at least %d, the number of forced columns", len(s.Forced)), s.Size)
	}
	return s.fit(ctx, x, y, func(search *selector) subset.Result {
		size := min(s.Size, len(search.Terms))
		return search.prove(size, search.Guess(size, nil), math.Inf(1))
	})
}

// Fit fits the rows of x to the one column of y.
func (t SubsetTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return t.Subset.fit(ctx, x, y, (*selector).chooseSize)
}

type selector struct {
	*problem
	*subset.Searcher
	nodes int64
}

func (s Subset) fit(ctx context.Context, x, y mat.Matrix, choose func(*selector) subset.Result) (*Model, error) {
	limits := subset.Limits{Effort: searchEffort}
	if s.TimeLimit != 0 {
		limits = subset.Limits{Effort: math.Inf(1), Deadline: time.Now().Add(s.TimeLimit)}
	}
	p, err := newProblem(ctx, x, y, s.Weights, s.NoIntercept, s.Basis, s.Budget)
	if err != nil {
		return nil, err
	}
	for i, column := range s.Forced {
		if column < 0 || column >= p.X.Cols || slices.Contains(s.Forced[:i], column) {
			return nil, check.Refuse("force", "different columns of x", s.Forced)
		}
	}
	err = cmp.Or(check.NonNegative("time-limit", s.TimeLimit.Seconds()), check.OneTarget(p.Y), p.reserveSquares(6, "a subset search", "use fewer columns"))
	if err := cmp.Or(err, p.useUnits(nil)); err != nil {
		return nil, err
	}
	correlations, err := p.correlations()
	if err != nil {
		return nil, err
	}
	correlations.Forced = s.Forced
	search := &selector{problem: p, Searcher: subset.New(p.team, correlations, limits)}
	result := choose(search)
	if err := p.team.Err(); err != nil {
		return nil, err
	}
	return p.subsetModel(result, search.nodes)
}

// correlations returns the cross products of the terms and the target, each scaled to length 1, or 0 if constant.
func (p *problem) correlations() (subset.Problem, error) {
	m, err := p.moments()
	if err != nil {
		return subset.Problem{}, err
	}
	size := len(m.Mean)
	inverses := make([]float64, size)
	for j, mean := range m.Mean {
		scatter := m.Scatter.At(j, j)
		if !check.IsFinite(scatter) {
			return subset.Problem{}, check.Data("the values are so large that their squares overflow: scale them")
		}
		if scatter > 1e-28*m.Weight*mean*mean {
			inverses[j] = 1 / math.Sqrt(scatter)
		}
	}
	m.Scatter.Mirror()
	for j, inverse := range inverses {
		dense.Multiply(m.Scatter.Row(j), inverses)
		dense.Scale(m.Scatter.Row(j), inverse)
	}
	rank := p.counted()
	if p.Intercept {
		rank--
	}
	return subset.Problem{Gram: m.Scatter.Slice(0, size-1, 0, size-1), Target: m.Scatter.Row(size - 1)[:size-1], Rank: rank}, nil
}

// prove runs the branch and bound, if its nodes fit in the budget.
func (s *selector) prove(size int, guess subset.Result, cutoff float64) subset.Result {
	if !s.team.Fits(subset.Memory(len(s.Terms), size, s.team.Threads)) {
		s.Effort = 0 // it then only bounds the root
	}
	result := s.Prove(size, guess, cutoff)
	s.nodes += result.Nodes
	return result
}

// chooseSize minimises n·log(RSS) + size·log(n) + 2γ·log C(terms, size), with Chen and Chen's γ. A size is searched
// only for an RSS low enough to win, which rules most sizes out at once.
func (s *selector) chooseSize() subset.Result {
	n, terms, forced := float64(s.counted()), len(s.Terms), len(s.Forced)
	gamma := max(0, 1-math.Log(n)/(2*math.Log(float64(max(terms, 2)))))
	penalty := func(size int) float64 {
		ways := combin.LogGeneralizedBinomial(float64(terms-forced), float64(min(size-forced, (terms-forced)/2)))
		return (float64(size)*math.Log(n) + 2*gamma*ways) / n
	}
	// Under this floor an RSS is rounding, and the smallest exact fit should win.
	const floor = 1e-12
	score := func(r subset.Result, size int) float64 { return math.Log(max(r.RSS, floor)) + penalty(size) }
	// With few rows, large subsets fit noise so well that the criterion fails.
	largest := max(forced, min(terms, s.Rank/2))

	guesses := []subset.Result{s.Guess(forced, nil)}
	best, size := guesses[0], forced
	for next := forced + 1; next <= largest && next <= 2*size+10 && s.team.Err() == nil; next++ {
		guess := s.Guess(next, guesses[len(guesses)-1].Columns)
		if guesses = append(guesses, guess); score(guess, next) < score(best, size) {
			best, size = guess, next
		}
	}
	best = s.prove(size, best, math.Inf(1))
	for next, first := forced+1, size; next <= largest && best.Proven && s.team.Err() == nil; next++ {
		cutoff, guess := math.Exp(score(best, size)-penalty(next)), subset.Result{RSS: math.Inf(1)}
		if next == first || cutoff <= max(s.Floor(), floor) {
			continue
		}
		result := s.prove(next, guess, cutoff)
		if best.Proven = result.Proven; result.RSS < cutoff {
			best, size = result, next
		}
	}
	return best
}

// subsetModel refits the chosen terms by least squares.
func (p *problem) subsetModel(result subset.Result, nodes int64) (*Model, error) {
	chosen := problem{Problem: p.Problem, team: p.team, design: &design{}}
	chosen.X = dense.New[float64](p.X.Rows, len(result.Columns))
	for j, column := range result.Columns {
		chosen.Terms, chosen.Center, chosen.Scale = append(chosen.Terms, Term{j}), append(chosen.Center, 0), append(chosen.Scale, 1)
		for i := range p.X.Rows {
			chosen.X.Set(i, j, p.X.At(i, column))
		}
	}
	s, err := chosen.leastSquares()
	if err != nil {
		return nil, err
	}
	estimates, _ := chosen.toRaw(s.kept, s.coefficients, dense.Mat{})
	selection := &Selection{Terms: append([]int{}, result.Columns...), Optimal: result.Proven}
	report := run.Report{Solver: "branch and bound", Stop: run.Converged}
	if !result.Proven {
		selection.Gap, report.Stop = max(0, 1-result.Bound/max(result.RSS, 1e-300)), run.TimeLimit
	}
	report.Residual = selection.Gap
	report.Iterations = int(nodes)

	m := p.newModel(p.only(result.Columns), facts{Rows: p.counted(), Selection: selection, Solver: report, Freedom: float64(len(s.kept))}, 1)
	if p.Intercept {
		m.facts.Freedom++
	}
	copy(m.coefficients.Data, estimates)
	m.estimates.Data[0] = estimates[0]
	for j, column := range result.Columns {
		m.estimates.Data[column+1] = estimates[j+1]
	}
	m.sizes = archive.Vector([]float64{s.residual, s.total, math.NaN()})
	return m.finished(p.team)
}
