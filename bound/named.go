package bound

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// symmetric returns the inequality with the same bound on each side.
func symmetric(name, assumes string, err error, logTail logBound) Inequality {
	return Inequality{Name: name, Assumes: assumes, above: logTail, below: logTail, err: err}
}

// Markov is mean/(mean + t), above.
func Markov(mean float64) Inequality {
	q := MarkovThrough(func(t float64) float64 { return mean + t }, mean)
	q.Name = "Markov"
	q.Assumes = fmt.Sprintf("terms that are never negative, with mean %.12g", mean)
	q.err = check.NonNegative("mean", mean)
	return q
}

// MarkovThrough is expectation/g(t), above, where the expectation is that of g of the deviation. It does not depend
// on n.
func MarkovThrough(g func(t float64) float64, expectation float64) Inequality {
	return Inequality{
		Name:    "Markov, through g",
		Assumes: fmt.Sprintf("a g that never falls and is never negative, with expectation %.12g", expectation),
		above:   func(_, t float64) float64 { return math.Log(expectation) - math.Log(g(t)) },
		err:     check.NonNegative("expectation", expectation),
	}
}

// Chebyshev is variance/(n·t²), for both sides together.
func Chebyshev(variance float64) Inequality {
	assumes := fmt.Sprintf("uncorrelated terms with variance at most %.12g", variance)
	logTail := func(n, t float64) float64 { return math.Log(variance) - math.Log(n) - 2*math.Log(t) }
	q := symmetric("Chebyshev", assumes, check.NonNegative("variance", variance), logTail)
	q.both = logTail
	return q
}

// smallDeviation is the relative one under which Chernoff's exponent cancels, and two terms of its series are exact
// to eight digits.
const smallDeviation = 1e-4

// Chernoff is e^−μ·(eμ/s)^s, for a sum s = n·(p ± t) with mean μ = n·p.
func Chernoff(p float64) Inequality {
	exponent := func(n, t float64) float64 {
		switch d := t / p; {
		case d < -1 || math.IsInf(d, 0):
			return math.Inf(-1)
		case d == -1:
			return -n * p
		case math.Abs(d) < smallDeviation:
			return -n * p * d * d * (0.5 - d/6)
		default:
			return -n * p * ((1+d)*math.Log1p(d) - d)
		}
	}
	return Inequality{
		Name:    "Chernoff",
		Assumes: fmt.Sprintf("independent terms from 0 to 1, such as coin flips, with mean %.12g", p),
		above:   exponent,
		below:   func(n, t float64) float64 { return exponent(n, -t) },
		err:     check.Fraction("mean", p),
	}
}

// RelativeChernoff is exp(−δ²μ/(2 + δ)) above, exp(−δ²μ/2) below, and 2·exp(−δ²μ/3) for both up to δ = 1, with
// δ = t/p.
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
	assumes := fmt.Sprintf("independent terms, each within a range %.12g wide", width)
	logTail := func(n, t float64) float64 { return -2 * n * (t / width) * (t / width) }
	return symmetric("Hoeffding", assumes, check.Positive("range", width), logTail)
}

// McDiarmid is exp(−2n·t²/c²) a side, for any function of n inputs that each move it by at most c/n. If they differ,
// pass the root mean square.
func McDiarmid(c float64) Inequality {
	assumes := fmt.Sprintf("any function of n independent inputs, each of which can move it by at most %.12g/n", c)
	return symmetric("McDiarmid", assumes, check.Positive("differences", c), Hoeffding(c).above)
}

// MajorityVote is exp(−2n·t²), below: the chance that most of n runs are wrong, if each is right with probability
// ½ + t.
func MajorityVote() Inequality {
	return Inequality{
		Name:    "Majority vote",
		Assumes: "independent runs, each right with probability at least ½ + ε",
		below:   Hoeffding(1).below,
		largest: 0.5,
	}
}

// Bernstein is exp(−n·t²/(2·variance + 2·reach·t/3)) a side, for terms within reach of their mean. The variance must
// be known, and not estimated.
func Bernstein(variance, reach float64) Inequality {
	const assumes = "independent terms within %.12g of their mean, with variance at most %.12g, known beforehand"
	err := cmp.Or(check.NonNegative("variance", variance), check.Positive("range", reach))
	logTail := func(n, t float64) float64 { return -n * t / (2*variance/t + 2*reach/3) }
	return symmetric("Bernstein", fmt.Sprintf(assumes, reach, variance), err, logTail)
}

// SubGaussian is exp(−n·t²/(2c²)) a side.
func SubGaussian(c float64) Inequality {
	assumes := fmt.Sprintf("independent terms with tails no heavier than a normal's of standard deviation %.12g", c)
	logTail := func(n, t float64) float64 { return -n * (t / c) * (t / c) / 2 }
	return symmetric("Sub-Gaussian", assumes, check.Positive("sub-gaussian", c), logTail)
}

// SubExponential is exp(−½·min(n·t²/ν², n·t/α)) a side.
func SubExponential(nu, alpha float64) Inequality {
	assumes := fmt.Sprintf("independent terms with E exp(λ(X − EX)) ≤ exp(λ²·%.12g²/2) for |λ| < 1/%.12g", nu, alpha)
	err := cmp.Or(check.Positive("sub-exponential", nu), check.Positive("sub-exponential", alpha))
	logTail := func(n, t float64) float64 { return -n * min((t/nu)*(t/nu), t/alpha) / 2 }
	return symmetric("Sub-exponential", assumes, err, logTail)
}

// ChiSquare is exp(−n·t²/8) a side up to t = 1, and exp(−n·t/8) beyond.
func ChiSquare() Inequality {
	q := SubExponential(2, 4)
	q.Name = "Chi-square"
	q.Assumes = "terms that are the squares of independent standard normals"
	return q
}

// Norm is 2·exp(−t²/(2a²)), for the length of a vector of n terms around √n.
func Norm(a float64) Inequality {
	const assumes = "the length, around √n, of a vector of independent terms with mean 0 and variance 1, within ±%.12g"
	q := Inequality{
		Name:    "Norm",
		Assumes: fmt.Sprintf(assumes, a),
		both:    func(_, t float64) float64 { return math.Ln2 - (t/a)*(t/a)/2 },
	}
	if !(a >= 1) {
		q.err = check.Refuse("norm", "at least 1, as a variance of 1 needs", a)
	}
	return q
}

// SharpNorm is exp(−2t²/a²) + exp(−t²/a²), for the same.
func SharpNorm(a float64) Inequality {
	q := Norm(a)
	q.Name = "Norm, sharper"
	q.both = func(_, t float64) float64 { return math.Log1p(math.Exp(-(t/a)*(t/a))) - (t/a)*(t/a) }
	return q
}
