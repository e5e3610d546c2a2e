package simulate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// boundExperiments test the inequalities, the intervals for a mean, and the certificates.
func boundExperiments() []Experiment {
	return []Experiment{
		{
			Name: "tails",
			Claim: "No inequality falls below the exact tail of the terms that are worst for it, " +
				"and far in that tail each has nearly its exponent.",
			run: tails,
		},
		{
			Name: "mean",
			Claim: "Intervals for a mean cover in any order of the values, a confidence sequence at all times at once, " +
				"and betting adapts to a low variance.",
			run: meanCoverage,
		},
		{
			Name:  "certificates",
			Claim: "Where its assumptions hold, a certificate is nearly always given, true, and a few times the error.",
			run:   certificates,
		},
		{
			Name:  "certificates-messy",
			Claim: "Where the data contradict its assumptions, a certificate is withheld, or allows for uneven noise.",
			run:   messyCertificates,
		},
	}
}

// atMost expects the mean of some values from 0 to 1 to be within chance of a limit, or below it.
func (l *lab) atMost(values []float64, most float64) {
	l.atLeast(apply(values, func(v float64) float64 { return 1 - v }), 1-most)
}

// logHeads returns the logarithm of the chance that n coins show from least to most heads, as a sum of its terms.
func logHeads(least, most, n, p float64) float64 {
	const negligible = 40 // terms that are this much smaller in their logarithm, and falling, add only rounding
	coins := distuv.Binomial{N: n, P: p}
	terms := []float64{math.Inf(-1)}
	for k := least; k <= most; k++ {
		terms = append(terms, coins.LogProb(k))
		if terms[len(terms)-1] < terms[1]-negligible {
			break
		}
	}
	return floats.LogSumExp(terms)
}
