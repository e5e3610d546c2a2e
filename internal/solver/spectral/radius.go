package spectral

import "math"

// PenaltyFor returns the least λ of at least floor at which a ridge solution's norm is within radius, to a
// relative 1e-7. The norm must be within radius at ceiling, and norm is called last at the λ returned. Penalties
// under tiny count as floor.
//
// 1/norm is nearly linear in λ, so secants in it converge fast. A step that leaves the bracket halves log λ instead.
func PenaltyFor(radius, floor, tiny, ceiling float64, norm func(lambda float64) (float64, error)) (float64, error) {
	low, high, lambda := floor, max(ceiling, floor), max(ceiling, floor)
	lowTried, previous, previousGap := false, math.NaN(), math.NaN()
	for step := 0; ; step++ {
		size, err := norm(lambda)
		if err != nil {
			return 0, err
		}
		gap := radius/size - 1
		if gap >= 0 {
			high = lambda
		} else {
			low, lowTried = lambda, true
		}
		if gap >= 0 && (gap <= 1e-7 || lambda == floor || high-low <= 1e-12*high || step >= 100) {
			return lambda, nil
		}
		// Aiming just inside the radius ends on the side that satisfies the constraint.
		next := lambda - (gap-5e-8)*(lambda-previous)/(gap-previousGap)
		switch {
		case step >= 99 || high-low <= 1e-12*high:
			next = high
		case next > max(low, tiny) && next < high && (step < 20 || step%2 == 0):
		case lowTried:
			next = math.Sqrt(max(low, high*1e-4)) * math.Sqrt(high)
		case high/30 > max(floor, tiny):
			next = high / 30
		default:
			next = floor
		}
		previous, previousGap, lambda = lambda, gap, next
	}
}

// PenaltyFor returns the least λ of at least floor at which the coefficients' norm is within radius.
func (p *Path) PenaltyFor(radius, floor float64) float64 {
	if p.Norm(floor) <= radius {
		return floor
	}
	ceiling := min(1.001*p.Norm(0)*p.Values[0]/radius, 1e300)
	lambda, _ := PenaltyFor(radius, floor, 0, ceiling, func(lambda float64) (float64, error) { return p.Norm(lambda), nil })
	return lambda
}

// Penalties returns ten a decade, falling, across all that matter for those positive eigenvalues of so many rows.
func Penalties(values []float64, rows int) (lambdas []float64) {
	if len(values) == 0 || !(values[0] > 0) {
		return []float64{1}
	}
	top, bottom := math.Ceil(math.Log10(values[0]))+3, math.Log10(values[len(values)-1]/float64(rows))-3
	for exponent, step := top, max(0.1, (top-bottom)/200); exponent > bottom; exponent -= step {
		lambdas = append(lambdas, math.Pow(10, exponent))
	}
	return lambdas
}
