package bound

import (
	"maps"
	"math"
	"slices"
)

// A gambler who doubts that values x ≥ 0 have the mean m keeps a reserve c ≥ 0, and multiplies their capital by
// (x + c)/(m + c) at each value. If m is the mean, the capital is a martingale, and does not depend on the order.
//
// For independent values, even the best reserve in hindsight reaches a capital of 1/α with probability at most α.
// Lower c from infinity, and stop once the capital is 1/α. Its rate of change is a sum of terms x − m, each times a
// positive factor that does not involve that x. Not to have stopped yet is less likely the larger x is, so each term
// has an expectation of at most 0, and the stopped capital one of at most 1.

// A law is some values from 0 to 1, each with its share of a sample.
type law struct {
	values, shares []float64
	mean           float64
}

// mirrored returns the law of 1 less the values.
func (l law) mirrored() law {
	values := make([]float64, len(l.values))
	for i, v := range l.values {
		values[i] = 1 - v
	}
	return law{values: values, shares: l.shares, mean: 1 - l.mean}
}

// lowerEnd returns the mean against which the logarithm of the capital grows by goal for each value, with that reserve.
// Against any lower mean it grows by more. The slope is that of the end with the reserve.
func (l law) lowerEnd(reserve, goal float64) (end, slope float64) {
	// Ratios to the mean keep their digits when the reserve is large.
	scale := l.mean + reserve
	growth, inverse := 0.0, 0.0
	for i, v := range l.values {
		growth += l.shares[i] * math.Log1p((v-l.mean)/scale)
		inverse += l.shares[i] * (l.mean - v) / (v + reserve)
	}
	shortfall := math.Expm1(growth - goal)
	return l.mean + scale*shortfall, shortfall + inverse + shortfall*inverse
}

// bestLowerEnd returns lowerEnd at the best reserve. The end is concave in the reserve, as a geometric mean is.
func (l law) bestLowerEnd(goal float64) float64 {
	const (
		leastReserve = 1e-12 // of the mean: any less would gain nothing in the digits that are shown
		mostReserve  = 1e12  // the best is under the root of the number of values
		tolerance    = 1e-4  // on the logarithm of the reserve, about which the end is flat
	)
	if l.mean <= 0 {
		return 0
	}
	low := math.Log(leastReserve * l.mean)
	high := math.Log(mostReserve)
	best := 0.0
	for high-low > tolerance {
		middle := (low + high) / 2
		end, slope := l.lowerEnd(math.Exp(middle), goal)
		best = max(best, end)
		if slope > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return best
}

// A histogram shares each value between the two nearest points of a fixed grid, so as to keep its mean. The logarithm
// of a capital is concave in each value, so that can only lower it. The keys are places on the grid, counted from 0 up
// for the lower half of the range, and from −1 down for the upper half.
type histogram map[int32]float64

const (
	// The grid has 2¹⁰ points in each halving of the distance from the nearer end, which is as fine as the first ten
	// bits of a float64's mantissa.
	spareBits = 52 - 10
	// Within this of an end, the points are evenly spaced. That leaves at most 80,000 of them, in under 3 MB.
	nearEnd = 0x1p-40
)

func (h histogram) add(x float64) {
	bits := math.Float64bits(min(x, 1-x)+nearEnd) - math.Float64bits(nearEnd)
	place := int32(bits >> spareBits)
	next := place + 1
	if x > 1-x {
		place, next = ^place, ^next
	}
	share := float64(bits%(1<<spareBits)) / (1 << spareBits)
	h[place] += 1 - share
	h[next] += share
}

// law returns that of the count values that were added.
func (h histogram) law(count float64) law {
	var l law
	for _, place := range slices.Sorted(maps.Keys(h)) {
		bits := uint64(max(place, ^place)) << spareBits
		value := math.Float64frombits(bits+math.Float64bits(nearEnd)) - nearEnd
		if place < 0 {
			value = 1 - value
		}
		l.values = append(l.values, value)
		l.shares = append(l.shares, h[place]/count)
		l.mean += value * h[place] / count
	}
	return l
}
