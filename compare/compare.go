// Package compare tells whether two samples come from one distribution, and whether a stream has changed.
//
// A [Test] is a permutation test of the maximum mean discrepancy (MMD) between two matrices. [Tables] runs it on
// mixed columns and says which of them moved. [Watch] follows a stream. The rest are distances between distributions.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Test is the settings of a two-sample test. If the rows, or their groups, are independent draws from one
// distribution, it rejects with probability at most α = 1 − Confidence, at any size.
type Test struct {
	// Kernel is Gaussian by default. If its bandwidth is zero, several around the pooled median distance are combined.
	Kernel       kernel.Kernel
	Estimator    Estimator // Unbiased by default
	Permutations int       // 999 by default, or 5/α if that is more
	Confidence   float64   // 0.95 by default
	// Exact uses every pair of rows, however long that takes.
	Exact bool
	// Groups, if set, numbers the group of each row of A and then of each row of B. Whole groups are then permuted.
	// A number that both samples use counts as two groups.
	Groups []int
	// NoExplain leaves out the witness function, and for [Tables] the columns.
	NoExplain bool
	Seed      uint64
	Budget    run.Budget
}

// An Estimator is a way to estimate MMD².
type Estimator string

// The estimators.
const (
	Unbiased Estimator = "unbiased" // leaves out each row's pair with itself, and can be negative
	Biased   Estimator = "biased"   // the squared distance between the samples' mean embeddings
)

// A Method says how the kernel was summed.
type Method string

// The methods. The last two take time in proportion to the rows, or less.
const (
	AllPairs  Method = "all pairs"
	Fourier   Method = "random Fourier features"
	Subsample Method = "all pairs of a random subsample" // for a kernel without such features
)

// Result is the outcome of a [Test].
type Result struct {
	MMD2   float64 `json:"mmd2"` // of Kernel
	PValue float64 `json:"p_value"`
	Reject bool    `json:"reject"`
	// Effect estimates a lower bound on the total variation: the share of rows that would have to change to make the
	// distributions equal.
	Effect float64 `json:"effect"`

	Rows         [2]int    `json:"rows"`
	Kernel       string    `json:"kernel"` // the one given, or that of the median distance
	Estimator    Estimator `json:"estimator"`
	Alpha        float64   `json:"alpha"`
	Method       Method    `json:"method"`
	Permutations int       `json:"permutations"`
	Enumerated   bool      `json:"enumerated"` // they are all the other splits, and not a random draw
	Kernels      []Trial   `json:"kernels"`

	// DistributionFree is set where its assumptions hold: all pairs, no groups, and a kernel with values in [0, 1]
	// that did not depend on the data.
	DistributionFree *DistributionFree `json:"distribution_free,omitempty"`
	// Witness holds, for A and for B, the rows where that sample most outweighs the other.
	Witness  [2][]Witnessed `json:"witness,omitzero"`
	Columns  []Column       `json:"columns"`
	Warnings run.Warnings   `json:"warnings"`
}

// A Trial is the test of one kernel alone.
type Trial struct {
	Kernel string  `json:"kernel"`
	MMD2   float64 `json:"mmd2"`
	PValue float64 `json:"p_value"`
}

// DistributionFree is the test by [Threshold]. The true MMD is within Threshold of MMD with probability 1 − Alpha.
type DistributionFree struct {
	MMD       float64 `json:"mmd"` // biased, and not squared
	Threshold float64 `json:"threshold"`
	Reject    bool    `json:"reject"`
}

// Witnessed is a row, counted from 1 in its own sample, with the value of the witness function there.
type Witnessed struct {
	Row   int      `json:"row"`
	Value float64  `json:"value"`
	Cells []string `json:"cells,omitempty"` // for tables, in the order of Columns
}

// Validate returns the error that Run would for the settings alone.
func (t Test) Validate() error {
	if t.Estimator != "" && t.Estimator != Unbiased && t.Estimator != Biased {
		return check.Refuse("estimator", "unbiased or biased", t.Estimator)
	}
	return cmp.Or(check.NonNegative("permutations", t.Permutations), check.Confidence(t.Confidence))
}

func (t Test) alpha() float64 { return check.Alpha(t.Confidence) }

// Run tests the rows of a against those of b.
func (t Test) Run(ctx context.Context, a, b mat.Matrix) (*Result, error) {
	team := parallel.New(ctx, t.Budget)
	p, err := poolOf(team, a, b)
	if err != nil {
		return nil, err
	}
	return t.run(team, p)
}

// A pool is the rows of A and then those of B, or a sample of them.
type pool struct {
	sizes  [2]int
	width  int
	whole  *whole // nil unless it is a sample
	gather func(rows []int) (dense.Mat, error)
	// columns, if set, tests each column of a table, and returns each split's highest extremity.
	columns func(r *Result, d *design) ([]float64, error)
}

func (p pool) rows() int { return p.sizes[0] + p.sizes[1] }

func (p pool) wholeSizes() [2]int {
	if p.whole != nil {
		return p.whole.sizes
	}
	return p.sizes
}

func poolOf(team parallel.Team, a, b mat.Matrix) (pool, error) {
	x, errA := check.Matrix(team, "a", a)
	y, errB := check.Matrix(team, "b", b)
	if err := cmp.Or(errA, errB); err != nil {
		return pool{}, err
	}
	if x.Cols != y.Cols {
		return pool{}, check.Data("a has %d columns, but b has %d", x.Cols, y.Cols)
	}
	return pool{sizes: [2]int{x.Rows, y.Rows}, width: x.Cols, gather: func(rows []int) (dense.Mat, error) {
		out := dense.New[float64](len(rows), x.Cols)
		for i, row := range rows {
			if row < x.Rows {
				copy(out.Row(i), x.Row(row))
			} else {
				copy(out.Row(i), y.Row(row-x.Rows))
			}
		}
		return out, nil
	}}, nil
}

func (t Test) run(team parallel.Team, p pool) (*Result, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	t.Estimator = cmp.Or(t.Estimator, Unbiased)
	t.Permutations = cmp.Or(t.Permutations, max(999, int(min(5/t.alpha(), 1e12))-1))
	sizes := p.wholeSizes()
	switch least := min(sizes[0], sizes[1]); {
	case least < 2 && t.Estimator == Unbiased:
		return nil, check.Data("each sample needs two rows or more, and one has %d", least)
	case t.Groups != nil && len(t.Groups) != p.rows():
		return nil, check.Data("there are %d rows, but groups for %d", p.rows(), len(t.Groups))
	}
	f, err := t.family(p)
	if err != nil {
		return nil, err
	}
	d, err := t.design(sizes, p.whole == nil)
	if err != nil {
		return nil, err
	}
	s, err := t.sum(team, p, f, d)
	if err := cmp.Or(err, team.Err()); err != nil {
		return nil, err
	}
	r := &Result{
		Rows: sizes, Kernel: f.kernels[f.usual].String(), Estimator: t.Estimator, Alpha: t.alpha(), Method: s.method,
		Permutations: d.splits.Rows - 1, Enumerated: d.enumerated, Columns: []Column{}, Warnings: f.notes.With(s.notes...),
	}
	if p.whole != nil {
		d.hold(p.rows(), func(row int) int { return p.whole.rows[row] })
	}
	var byColumn []float64
	if p.columns != nil && min(p.sizes[0], p.sizes[1]) > 0 && (len(f.kernels) > 1 || !t.NoExplain) {
		if byColumn, err = p.columns(r, d); err != nil {
			return nil, err
		}
	}
	strongest := t.decide(team, r, f, d, s, byColumn)
	if 1/float64(d.splits.Rows) > t.alpha() {
		r.Warnings = append(r.Warnings, run.Warning{Kind: run.TooFewSplits, Count: d.splits.Rows, Detail: fmt.Sprint(t.alpha())})
	}
	if !t.NoExplain {
		values, err := s.witness(strongest)
		if err != nil {
			return nil, err
		}
		r.Witness = [2][]Witnessed{leaders(values[:p.sizes[0]], 1), leaders(values[p.sizes[0]:], -1)}
	}
	if err := team.Err(); err != nil {
		return nil, err
	}
	return r, nil
}

// decide fills in the statistics, and returns the kernel with the strongest evidence.
func (t Test) decide(team parallel.Team, r *Result, f family, d *design, s *sums, byColumn []float64) (strongest int) {
	combined, best := make([]float64, d.splits.Rows), math.Inf(-1)
	// The evidence of each statistic is its weight over its p-value, more or less.
	weigh := func(statistics []float64, weight float64) (scores []float64) {
		scores = extremity(statistics, 0x1p-42*s.peak)
		for split, score := range scores {
			combined[split] += weight / (0.5 - score)
		}
		return scores
	}
	if len(f.kernels) > 1 {
		weigh(s.spreads(d, 0), spreadWeight)
	}
	if len(f.kernels) > 1 && byColumn != nil {
		weigh(byColumn, columnWeight)
	}
	for i, k := range f.kernels {
		biased, unbiased := s.statistics(team, d, i)
		statistics := map[Estimator][]float64{Biased: biased, Unbiased: unbiased}[t.Estimator]
		scores := weigh(statistics, f.weights[i])
		if scores[0] > best {
			strongest, best = i, scores[0]
		}
		r.Kernels = append(r.Kernels, Trial{k.String(), statistics[0], pValue(scores)})
		// No two points are further apart than this in the kernel's space, squared.
		diameter := 4 * s.peak
		if isRadial(k) {
			diameter = 2
		}
		if unbiased[0] > 0 {
			r.Effect = max(r.Effect, min(math.Sqrt(unbiased[0]/diameter), 1))
		}
		if len(f.kernels) == 1 && isRadial(k) && s.method == AllPairs && t.Groups == nil {
			mmd, threshold := math.Sqrt(biased[0]), Threshold(r.Rows[0], r.Rows[1], 1, t.alpha())
			r.DistributionFree = &DistributionFree{mmd, threshold, mmd >= threshold}
		}
	}
	r.MMD2, r.PValue = r.Kernels[f.usual].MMD2, pValue(combined)
	r.Reject = r.PValue <= t.alpha()
	return strongest
}

// leaders returns the rows whose values are largest in that direction.
func leaders(values []float64, sign float64) []Witnessed {
	const most = 5
	top := []Witnessed{}
	for i, v := range values {
		if sign*v > 0 && (len(top) < most || sign*v > sign*top[most-1].Value) {
			top = append(top, Witnessed{Row: i + 1, Value: v})
			slices.SortStableFunc(top, func(a, b Witnessed) int { return cmp.Compare(sign*b.Value, sign*a.Value) })
			top = top[:min(len(top), most)]
		}
	}
	return top
}
