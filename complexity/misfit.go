package complexity

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"
)

// misfitLevel is the chance of a false alarm of each of the four tests of lack of fit. Each sum of residuals is
// measured by its own terms' squares, so that uneven noise does not pass for lack of fit.
const misfitLevel = 0.002

// misfit returns the evidence that the true function is outside the class, if there is any.
func (e *examination) misfit() string {
	for _, test := range []func() string{e.bend, e.pattern, e.interaction, e.leftOver} {
		if evidence := test(); evidence != "" {
			return evidence
		}
	}
	return ""
}

// chance returns that of a χ² as large, once the bias has been taken from its root.
func (e *examination) chance(statistic, freedom float64) float64 {
	if !(statistic > 0) {
		return 1
	}
	length := max(math.Sqrt(statistic)-e.bias/math.Sqrt(e.total.squares/e.total.count), 0)
	return mathext.GammaIncRegComp(freedom/2, length*length/2)
}

// variance returns that of a stretch's sum. Where the noise is quiet the residuals are mostly the error of the fit,
// which the noise of all the rows makes, so no stretch counts as much quieter than the average.
func (e *examination) variance(s stretch) float64 {
	const leastShare = 0.5
	return max(s.squares, leastShare*s.count*e.total.squares/e.total.count)
}

// leastLikely returns the number below count with the least chance, and whether that is significant among so many.
func leastLikely(count int, level float64, chance func(i int) float64) (at int, significant bool) {
	least := math.Inf(1)
	for i := range count {
		if p := chance(i); p < least {
			at, least = i, p
		}
	}
	return at, least*float64(count) < level
}

// bend looks for residuals that follow the square of the rank along an axis.
func (e *examination) bend() string {
	axis, significant := leastLikely(len(e.Axes), misfitLevel, func(axis int) float64 {
		below, sum, squares := 0.0, 0.0, 0.0
		for _, s := range e.stretches(axis, bins) {
			rank := (2*below+s.count)/e.total.count - 1
			score := rank*rank - 1.0/3 // which has a mean of 0
			sum += score * s.sum
			squares += score * score * s.squares
			below += s.count
		}
		return e.chance(sum*sum/squares, 1)
	})
	if !significant {
		return ""
	}
	return "the residuals bend with " + e.name(axis)
}

// pattern looks for stretches of an axis whose residuals do not have a mean of 0.
func (e *examination) pattern() string {
	cuts := []int{4, 16, bins}
	at, significant := leastLikely(len(e.Axes)*len(cuts), misfitLevel, func(i int) float64 {
		stretches := e.stretches(i/len(cuts), cuts[i%len(cuts)])
		statistic := 0.0
		for _, s := range stretches {
			statistic += s.sum * s.sum / e.variance(s)
		}
		return e.chance(statistic, float64(len(stretches)))
	})
	if !significant {
		return ""
	}
	return "the residuals rise and fall with " + e.name(at/len(cuts))
}

// interaction looks for residuals that follow the product of the ranks along two axes.
func (e *examination) interaction() string {
	paired := e.Pairs.Rows
	// Each pair comes twice.
	at, significant := leastLikely(paired*paired, 2*misfitLevel, func(i int) float64 {
		if i/paired == i%paired {
			return 1
		}
		sum := e.Pairs.At(i/paired, i%paired)
		return e.chance(sum*sum/e.PairSquares.At(i/paired, i%paired), 1)
	})
	if !significant {
		return ""
	}
	return fmt.Sprintf("the residuals follow the product of %s and %s", e.name(at/paired), e.name(at%paired))
}

// leftOver looks for more residual than the noise accounts for. A fit leaves no more than the truth would, so it is the
// F test of the noise's own directions against the others.
func (e *examination) leftOver() string {
	const normalKurtosis = 3
	freedom := float64(e.Noise.Freedom)
	length := max(math.Sqrt(e.total.squares)-e.bias, 0)
	share := e.Noise.Squares / e.Scale / e.Scale / (length * length)
	if freedom <= 0 || freedom >= e.total.count || !(share < 1) {
		return ""
	}
	// Uneven noise has, in effect, fewer degrees of freedom.
	effective := min(normalKurtosis/e.total.kurtosis(), 1)
	if mathext.RegIncBeta(effective*freedom/2, effective*(e.total.count-freedom)/2, share) >= misfitLevel {
		return ""
	}
	size := e.Scale * math.Sqrt(e.total.squares/e.total.count)
	noise := math.Sqrt(e.Noise.Squares / freedom)
	return fmt.Sprintf("the residuals have a size of %.4g, and the noise only %.4g", size, noise)
}
