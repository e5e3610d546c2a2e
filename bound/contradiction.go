package bound

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/run"
)

// A known is the whole law of a term.
type known struct {
	name           string
	mean, variance float64
	logMGF         func(lambda float64) float64 // of its deviation from the mean
	leastAlpha     float64                      // the MGF is infinite from λ = 1/leastAlpha on
}

// law returns that of the terms, if what is known of them determines it.
func (t Terms) law() (k known, determined bool) {
	switch {
	case t.ChiSquare:
		logMGF := func(lambda float64) float64 { return -lambda - math.Log1p(-2*lambda)/2 }
		return known{"squares of standard normals", 1, 2, logMGF, 2}, true
	case t.Binary && t.Mean != nil:
		below, above := *t.Mean-t.Range.Lower, t.Range.Upper-*t.Mean
		logMGF := func(lambda float64) float64 {
			weights := []float64{math.Log(above) - lambda*below, math.Log(below) + lambda*above}
			return floats.LogSumExp(weights) - math.Log(below+above)
		}
		return known{fmt.Sprintf("binary terms with mean %.12g", *t.Mean), *t.Mean, below * above, logMGF, 0}, true
	}
	return k, false
}

// slack is by what share a stated bound may fall short of the exact one, as it does once rounded to many digits.
const slack = 1e-6

// contradiction returns an error if no terms are as described. A bound derived from a falsehood can be anything.
func (t Terms) contradiction() error {
	refuse := func(name, problem string, values ...any) error {
		return &run.SettingError{Name: name, Problem: fmt.Sprintf(problem, values...)}
	}
	k, determined := t.law()
	switch {
	case !determined:
		return nil
	case t.ChiSquare && t.Range != nil:
		return refuse("chi-square", "terms have no upper limit, so they cannot be binary or have a range")
	case t.Mean != nil && *t.Mean != k.mean:
		return refuse("mean", "of %s is %g, not %g", k.name, k.mean, *t.Mean)
	case t.Variance != nil && *t.Variance < k.variance*(1-slack):
		return refuse("variance", "of %s is %.12g, which is more than %g", k.name, k.variance, *t.Variance)
	case t.SubGaussian != nil && !k.isSubExponential(*t.SubGaussian, 0):
		return refuse("sub-gaussian", "of %g does not hold for %s, whose tails are heavier", *t.SubGaussian, k.name)
	case t.SubExponential != nil && !k.isSubExponential(t.SubExponential[0], t.SubExponential[1]):
		return refuse("sub-exponential", "of %g does not hold for %s, whose tails are heavier", *t.SubExponential, k.name)
	}
	return nil
}

// isSubExponential reports whether the log MGF is at most λ²ν²/2 for |λ| < 1/α, on a fine grid of λ.
func (k known) isSubExponential(nu, alpha float64) bool {
	const (
		least, most = 1e-3, 1e3 // λ·ν; below, the variance decides, and above, λ²ν²/2 has passed any bounded term's
		step        = 1.01
	)
	if nu*nu < k.variance*(1-slack) || alpha < k.leastAlpha {
		return false
	}
	for lambda := min(most/nu, 1/alpha); lambda*nu > least; lambda /= step {
		if max(k.logMGF(lambda), k.logMGF(-lambda))*(1-slack) > lambda*nu*lambda*nu/2 {
			return false
		}
	}
	return true
}
