// Package bound turns concentration inequalities into numbers: tail probabilities, deviations and sample sizes, and
// finite-sample intervals for a mean.
package bound

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/solver/root"
)

// Side says which deviations from the expectation count.
type Side string

// The sides.
const (
	Both  Side = "both"
	Above Side = "above"
	Below Side = "below"
)

// An Inequality bounds the chance that a statistic of n terms, most often their mean, strays by t or more from its
// expectation. If it was made with a parameter that is not valid, each of its methods returns that error.
type Inequality struct {
	Name    string
	Assumes string // in plain words

	// Above or below is nil if there is none, and both is nil if it is their sum.
	above, below, both logBound
	largest            float64 // deviation that has a meaning, if there is one
	// An exact tail rises and falls as terms are added. Its envelope lies above it, and only falls.
	envelope *Inequality
	err      error
}

// A logBound is the logarithm of a bound on the chance that n terms stray by t or more.
type logBound func(n, t float64) float64

// Covers reports whether the inequality says anything of that side.
func (q Inequality) Covers(side Side) bool {
	_, err := q.logTail(side)
	return err == nil || q.err != nil
}

func (q Inequality) logTail(side Side) (f logBound, err error) {
	switch side {
	case Above:
		f = q.above
	case Below:
		f = q.below
	case Both:
		f = q.both
		if f == nil && q.above != nil && q.below != nil {
			f = func(n, t float64) float64 { return floats.LogSumExp([]float64{q.above(n, t), q.below(n, t)}) }
		}
	default:
		return nil, check.Refuse("side", "both, above or below", side)
	}
	if f == nil {
		err = check.Refuse("side", "one that "+q.Name+" bounds", side)
	}
	return f, cmp.Or(q.err, err)
}

func (q Inequality) admit(t float64) error {
	if q.largest > 0 && t > q.largest {
		return check.Refuse("epsilon", fmt.Sprint("at most ", q.largest), t)
	}
	return check.Positive("epsilon", t)
}

// LogTail returns the natural logarithm of Tail, which stays accurate where that underflows.
func (q Inequality) LogTail(side Side, n, t float64) (float64, error) {
	f, err := q.logTail(side)
	if err := cmp.Or(err, check.Positive("samples", n)); err != nil {
		return 0, err
	}
	if err := q.admit(t); err != nil {
		return 0, err
	}
	return min(f(n, t), 0), nil
}

// Tail returns the bound on the chance of a deviation of t or more.
func (q Inequality) Tail(side Side, n, t float64) (float64, error) {
	logarithm, err := q.LogTail(side, n, t)
	return math.Exp(logarithm), err
}

// The search for a deviation keeps to those whose squares neither underflow nor overflow.
const leastDeviation, mostDeviation = 1e-150, 1e150

// Deviation returns the least t whose Tail is at most delta, or +Inf if there is none.
func (q Inequality) Deviation(side Side, n, delta float64) (float64, error) {
	f, err := q.logTail(side)
	if err := cmp.Or(err, check.Positive("samples", n), check.Fraction("delta", delta)); err != nil {
		return 0, err
	}
	enough := func(t float64) bool { return f(n, t) <= math.Log(delta) }
	return root.Least(leastDeviation, cmp.Or(q.largest, mostDeviation), enough), nil
}

const (
	// mostSamples ends the search for a number of terms, short of overflow.
	mostSamples = 1e300
	// rounding is the relative error allowed in the logarithm of a tail, so that an n which meets delta exactly counts.
	rounding = 1e-14
)

// Samples returns the least whole n from which on Tail is at most delta, or +Inf if there is none. For a binomial tail
// of a million terms or more it may be a little above the least.
func (q Inequality) Samples(side Side, t, delta float64) (float64, error) {
	f, err := q.logTail(side)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(q.admit(t), check.Fraction("delta", delta)); err != nil {
		return 0, err
	}
	enough := func(n float64) bool { return f(n, t) <= math.Log(delta)*(1-rounding) }
	if q.envelope == nil {
		return math.Ceil(root.Least(1, mostSamples, enough)), nil
	}
	const mostSteps = 500 // keep the search to a fraction of a second
	n, err := q.envelope.Samples(side, t, delta)
	for step := 0; step < mostSteps && n > 1 && n < mostExact && enough(n-1); step++ {
		n--
	}
	return n, err
}
