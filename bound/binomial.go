package bound

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// Binomial is the exact tail of the share of heads among n coins that each have the chance p.
func Binomial(p float64) Inequality {
	assumes := fmt.Sprintf("independent terms that are each 0 or 1, with mean %.12g", p)
	return binomial(assumes, check.Fraction("mean", p), func(tail coinTail) logBound {
		return func(n, t float64) float64 { return tail(n, t, p) }
	})
}

// WorstBinomial is the largest [Binomial] tail of any p.
func WorstBinomial() Inequality {
	q := binomial("independent terms that are each 0 or 1, with the same chances", nil, worstChance)
	q.below = q.above
	q.envelope.below = q.envelope.above
	return q
}

// ExactVote is the chance that [MajorityVote] bounds, with a tie counted as wrong.
func ExactVote() Inequality {
	wrong := func(count rounder) logBound {
		return func(n, t float64) float64 { return count.above(math.Ceil(n), t, 0.5-t) }
	}
	envelope := MajorityVote()
	envelope.below = wrong(unrounded)
	q := MajorityVote()
	q.Name = binomialName
	q.below = wrong(roundedUp)
	q.envelope = &envelope
	return q
}

const binomialName = "Exact binomial"

// A coinTail is the logarithm of the chance that the share of heads strays from p by t or more.
type coinTail func(n, t, p float64) float64

// binomial returns the inequality that takes p out of each side's tail in that way.
func binomial(assumes string, err error, without func(coinTail) logBound) Inequality {
	with := func(count rounder) Inequality {
		whole := func(tail coinTail) logBound {
			f := without(tail)
			return func(n, t float64) float64 { return f(math.Ceil(n), t) }
		}
		return Inequality{
			Name: binomialName, Assumes: assumes, err: err,
			above: whole(count.above), below: whole(count.below), both: whole(count.both),
		}
	}
	q := with(roundedUp)
	q.envelope = new(with(unrounded))
	return q
}

// A rounder turns the number of heads at which a tail starts into the least that the tail holds.
type rounder func(heads float64) float64

func unrounded(heads float64) float64 { return heads }

func roundedUp(heads float64) float64 {
	const slack = 1e-12 // keeps a number that should be whole from going up by one
	return math.Ceil(heads * (1 - slack))
}

func (count rounder) above(n, t, p float64) float64 {
	heads := n * (p + t)
	if roundedUp(heads) > n {
		return math.Inf(-1)
	}
	return logAtLeast(min(count(heads), n), n, p)
}

func (count rounder) below(n, t, p float64) float64 { return count.above(n, t, 1-p) }

func (count rounder) both(n, t, p float64) float64 {
	return floats.LogSumExp([]float64{count.above(n, t, p), count.below(n, t, p)})
}

// mostExact is the number of coins up to which the incomplete beta function keeps five digits.
const mostExact = 1e10

// logAtLeast returns the logarithm of the chance of k or more heads, for a k above the mean.
func logAtLeast(k, n, p float64) float64 {
	const leastHeld = 1e-280 // well clear of underflow
	switch {
	case p <= 0:
		return math.Inf(-1)
	case k >= n:
		return n * math.Log(p)
	case n <= mostExact:
		if tail := mathext.RegIncBeta(k, n-k+1, p); tail > leastHeld {
			return math.Log(tail)
		}
	}
	// Stirling's formula bounds the first term, and a geometric series the rest. Far in the tail both are tight.
	gap := k/n - p
	divergence := k*math.Log1p(gap/p) + (n-k)*math.Log1p(-gap/(1-p))
	fall := (n*gap + 1 - p) / ((k + 1) * (1 - p)) // one less the ratio of the second term to the first
	return -divergence - max(math.Log(math.Sqrt(2*math.Pi*k*(1-k/n))*fall), 0)
}

// worstChance returns the largest tail of any p. As p rises, the tail above grows until it loses a term, so the
// largest is where n·(p + t) is whole. The tails at those places are smooth, and ever finer grids find their peak.
func worstChance(tail coinTail) logBound {
	const (
		steps    = 12   // of a grid
		flatness = 1e-7 // of n: nearer to the peak than this, the tail does not change in twelve digits
	)
	return func(n, t float64) float64 {
		low, high := roundedUp(n*t), n
		worst, peak := math.Inf(-1), low
		for low <= high {
			stride := max(math.Ceil((high-low)/steps), 1)
			for step := range steps + 1 {
				heads := min(low+float64(step)*stride, high)
				if value := tail(n, t, max(heads/n-t, 0)); value > worst {
					worst, peak = value, heads
				}
			}
			if stride <= max(1, flatness*n) {
				break
			}
			low, high = max(low, peak-stride), min(high, peak+stride)
		}
		return worst
	}
}
