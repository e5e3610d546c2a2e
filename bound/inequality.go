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

	// The logarithms of the bounds. Above or below is nil if there is none, and both is nil if it is their sum.
	above, below, both func(n, t float64) float64
	largest            float64 // deviation that has a meaning, if there is one
	err                error
}

// Covers reports whether the inequality says anything of that side.
func (q Inequality) Covers(side Side) bool {
	_, err := q.logTail(side)
	return err == nil || q.err != nil
}

func (q Inequality) logTail(side Side) (f func(n, t float64) float64, err error) {
	switch side {
	case Above:
		f = q.above
	case Below:
		f = q.below
	case Both:
		if f = q.both; f == nil && q.above != nil && q.below != nil {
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
	if t > cmp.Or(q.largest, t) {
		return check.Refuse("epsilon", fmt.Sprint("at most ", q.largest), t)
	}
	return check.Positive("epsilon", t)
}

// LogTail returns the natural logarithm of Tail, which stays accurate where that underflows.
func (q Inequality) LogTail(side Side, n, t float64) (float64, error) {
	f, err := q.logTail(side)
	if err := cmp.Or(err, check.Positive("samples", n), q.admit(t)); err != nil {
		return 0, err
	}
	return min(f(n, t), 0), nil
}

// Tail returns the bound on the chance of a deviation of t or more.
func (q Inequality) Tail(side Side, n, t float64) (float64, error) {
	logarithm, err := q.LogTail(side, n, t)
	return math.Exp(logarithm), err
}

// Deviation returns the least t whose Tail is at most delta, or +Inf if there is none.
func (q Inequality) Deviation(side Side, n, delta float64) (float64, error) {
	f, err := q.logTail(side)
	if err := cmp.Or(err, check.Positive("samples", n), check.Fraction("delta", delta)); err != nil {
		return 0, err
	}
	return root.Least(1e-150, cmp.Or(q.largest, 1e150), func(t float64) bool { return f(n, t) <= math.Log(delta) }), nil
}

// Samples returns the least whole n whose Tail is at most delta, or +Inf if there is none.
func (q Inequality) Samples(side Side, t, delta float64) (float64, error) {
	f, err := q.logTail(side)
	if err := cmp.Or(err, q.admit(t), check.Fraction("delta", delta)); err != nil {
		return 0, err
	}
	return math.Ceil(root.Least(1, 1e300, func(n float64) bool { return f(n, t) <= math.Log(delta)*(1-1e-14) })), nil
}

func symmetric(name, assumes string, err error, logTail func(n, t float64) float64) Inequality {
	return Inequality{Name: name, Assumes: assumes, above: logTail, below: logTail, err: err}
}

// Markov is mean/(mean + t), above.
func Markov(mean float64) Inequality {
	q := MarkovThrough(func(t float64) float64 { return mean + t }, mean)
	q.Name, q.Assumes, q.err = "Markov", fmt.Sprintf("terms that are never negative, with mean %.12g", mean), check.NonNegative("mean", mean)
	return q
}

// MarkovThrough is expectation/g(t), above, where the expectation is that of g of the deviation. It does not depend on n.
func MarkovThrough(g func(t float64) float64, expectation float64) Inequality {
	return Inequality{
		Name: "Markov, through g", Assumes: fmt.Sprintf("a g that never falls and is never negative, with expectation %.12g", expectation),
		above: func(_, t float64) float64 { return math.Log(expectation) - math.Log(g(t)) }, err: check.NonNegative("expectation", expectation),
	}
}

// Chebyshev is variance/(n·t²), for both sides together.
func Chebyshev(variance float64) Inequality {
	q := symmetric("Chebyshev", fmt.Sprintf("uncorrelated terms with variance at most %.12g", variance), check.NonNegative("variance", variance),
		func(n, t float64) float64 { return math.Log(variance) - math.Log(n) - 2*math.Log(t) })
	q.both = q.above
	return q
}

// Chernoff is e^−μ·(eμ/s)^s, for a sum s = n·(p ± t) with mean μ = n·p.
func Chernoff(p float64) Inequality {
	exponent := func(n, t float64) float64 {
		switch d := t / p; {
		case d < -1 || math.IsInf(d, 0):
			return math.Inf(-1)
		case d == -1:
			return -n * p
		case math.Abs(d) < 1e-4: // the general form cancels
			return -n * p * d * d * (0.5 - d/6)
		default:
			return -n * p * ((1+d)*math.Log1p(d) - d)
		}
	}
	return Inequality{
		Name: "Chernoff", Assumes: fmt.Sprintf("independent terms from 0 to 1, such as coin flips, with mean %.12g", p), err: check.Fraction("mean", p),
		above: exponent, below: func(n, t float64) float64 { return exponent(n, -t) },
	}
}

// RelativeChernoff is exp(−δ²μ/(2 + δ)) above, exp(−δ²μ/2) below, and 2·exp(−δ²μ/3) for both up to δ = 1, with δ = t/p.
func RelativeChernoff(p float64) Inequality {
	q := Chernoff(p)
	q.Name = "Chernoff, relative"
	q.above = func(n, t float64) float64 { return -n * t * t / (2*p + t) }
	q.below = func(n, t float64) float64 { return -n * t * t / (2 * p) }
	q.both = func(n, t float64) float64 { return math.Ln2 - n*t*min(t/p, 1)/3 }
	return q
}

// Hoeffding is exp(−2n·t²/width²) a side. If the terms' ranges differ, pass the root mean square of their widths.
func Hoeffding(width float64) Inequality {
	return symmetric("Hoeffding", fmt.Sprintf("independent terms, each within a range %.12g wide", width), check.Positive("range", width),
		func(n, t float64) float64 { return -2 * n * (t / width) * (t / width) })
}

// McDiarmid is exp(−2n·t²/c²) a side, for any function of n inputs that each move it by at most c/n. If they differ,
// pass the root mean square.
func McDiarmid(c float64) Inequality {
	q := Hoeffding(c)
	q.Name, q.Assumes, q.err = "McDiarmid", fmt.Sprintf("any function of n independent inputs, each of which can move it by at most %.12g/n", c), check.Positive("differences", c)
	return q
}

// MajorityVote is exp(−2n·t²), below: the chance that most of n runs are wrong, if each is right with probability ½ + t.
func MajorityVote() Inequality {
	return Inequality{Name: "Majority vote", Assumes: "independent runs, each right with probability at least ½ + ε", below: Hoeffding(1).below, largest: 0.5}
}

// Bernstein is exp(−n·t²/(2·variance + 2·reach·t/3)) a side. The variance must be known, and not estimated.
func Bernstein(variance, reach float64) Inequality {
	return symmetric("Bernstein", fmt.Sprintf("independent terms within %.12g of their mean, with variance at most %.12g, known beforehand", reach, variance),
		cmp.Or(check.NonNegative("variance", variance), check.Positive("range", reach)),
		func(n, t float64) float64 { return -n * t / (2*variance/t + 2*reach/3) })
}

// SubGaussian is exp(−n·t²/(2c²)) a side.
func SubGaussian(c float64) Inequality {
	return symmetric("Sub-Gaussian", fmt.Sprintf("independent terms with tails no heavier than a normal's of standard deviation %.12g", c), check.Positive("sub-gaussian", c),
		func(n, t float64) float64 { return -n * (t / c) * (t / c) / 2 })
}

// SubExponential is exp(−½·min(n·t²/ν², n·t/α)) a side.
func SubExponential(nu, alpha float64) Inequality {
	return symmetric("Sub-exponential", fmt.Sprintf("independent terms with E exp(λ(X − EX)) ≤ exp(λ²·%.12g²/2) for |λ| < 1/%.12g", nu, alpha),
		cmp.Or(check.Positive("sub-exponential", nu), check.Positive("sub-exponential", alpha)),
		func(n, t float64) float64 { return -n * min((t/nu)*(t/nu), t/alpha) / 2 })
}

// ChiSquare is exp(−n·t²/8) a side up to t = 1, and exp(−n·t/8) beyond.
func ChiSquare() Inequality {
	q := SubExponential(2, 4)
	q.Name, q.Assumes = "Chi-square", "terms that are the squares of independent standard normals"
	return q
}

// Norm is 2·exp(−t²/(2a²)), for the length of a vector of n terms around √n.
func Norm(a float64) Inequality {
	q := Inequality{
		Name: "Norm", Assumes: fmt.Sprintf("the length, around √n, of a vector of independent terms with mean 0 and variance 1, within ±%.12g", a),
		both: func(_, t float64) float64 { return math.Ln2 - (t/a)*(t/a)/2 },
	}
	if !(a >= 1) {
		q.err = check.Refuse("norm", "at least 1, as a variance of 1 needs", a)
	}
	return q
}

// SharpNorm is exp(−2t²/a²) + exp(−t²/a²), for the same.
func SharpNorm(a float64) Inequality {
	q := Norm(a)
	q.Name, q.both = "Norm, sharper", func(_, t float64) float64 { return math.Log1p(math.Exp(-(t/a)*(t/a))) - (t/a)*(t/a) }
	return q
}
