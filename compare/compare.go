// Package compare tells whether two samples come from one distribution, and whether a stream has changed.
//
// A [Test] is a permutation test of the maximum mean discrepancy (MMD) between two matrices. [Tables] runs it on
// mixed columns and says which of them moved. [Watch] follows a stream. The rest are distances between distributions.
package compare

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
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
	// A number that both samples use is one group, whose two parts are swapped.
	Groups []int
	// NoExplain leaves out the witness function, and for [Tables] the columns and the pairs. With a given bandwidth,
	// the effect then rests on the distribution-free threshold alone.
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

// Validate returns the error that Run would for the settings alone.
func (t Test) Validate() error {
	if t.Estimator != "" && t.Estimator != Unbiased && t.Estimator != Biased {
		return check.Refuse("estimator", "unbiased or biased", t.Estimator)
	}
	return cmp.Or(check.NonNegative("permutations", t.Permutations), check.Confidence(t.Confidence))
}

func (t Test) alpha() float64 { return check.Alpha(t.Confidence) }

const (
	// usualPermutations make 1,000 splits with the observed one, so that p-values are round.
	usualPermutations = 999
	// tailSplits is the fewest splits that should lie in the tail that rejects, or the test loses power.
	tailSplits = 5
	// mostSplits is more than any memory holds. It keeps a count for a tiny α from overflowing.
	mostSplits = 1e12
)

func (t Test) withDefaults() Test {
	t.Estimator = cmp.Or(t.Estimator, Unbiased)
	if t.Permutations == 0 {
		splits := int(min(tailSplits/t.alpha(), mostSplits))
		t.Permutations = max(usualPermutations, splits-1)
	}
	return t
}

// admit refuses samples of those sizes if they do not suit the settings.
func (t Test) admit(sizes [2]int) error {
	least := min(sizes[0], sizes[1])
	if least == 0 || least == 1 && t.Estimator != Biased {
		return check.Data("each sample needs two rows or more, and one has %d", least)
	}
	if rows := sizes[0] + sizes[1]; t.Groups != nil && len(t.Groups) != rows {
		return check.Data("there are %d rows, but groups for %d", rows, len(t.Groups))
	}
	return nil
}

// Run tests the rows of a against those of b.
func (t Test) Run(ctx context.Context, a, b mat.Matrix) (*Result, error) {
	team := parallel.New(ctx, t.Budget)
	p, err := poolOf(team, a, b)
	if err != nil {
		return nil, err
	}
	if err := t.Validate(); err != nil {
		return nil, err
	}
	if err := t.admit(p.sizes); err != nil {
		return nil, err
	}
	if t.Groups != nil {
		p.groups = numberGroups(t.Groups, p.sizes)
	}
	r, err := t.run(team, p)
	if err != nil {
		return nil, err
	}
	r.boundByThreshold()
	return r, nil
}
