// Package root inverts monotone functions.
package root

import "math"

// Least returns the least number from low to high at which a condition holds that, once it does, goes on holding.
// If it holds nowhere, that is +Inf. The ends must not be negative.
func Least(low, high float64, holds func(float64) bool) float64 {
	if !holds(high) {
		return math.Inf(1)
	}
	// Such numbers are in the order of their bits, so this ends at the last digit, whatever their size.
	from := math.Float64bits(low)
	to := math.Float64bits(high)
	for from < to {
		if middle := from + (to-from)/2; holds(math.Float64frombits(middle)) {
			to = middle
		} else {
			from = middle + 1
		}
	}
	return math.Float64frombits(to)
}
