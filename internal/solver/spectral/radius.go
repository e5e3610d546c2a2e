package spectral

import "math"

// A Ball is a bound on the norm of a ridge solution, with what is known of the penalty that meets it.
type Ball struct {
	Radius  float64
	Floor   float64 // the least penalty
	Ceiling float64 // a penalty at which the norm is within the radius
	Tiny    float64 // penalties under this count as Floor
}

const (
	radiusTolerance  = 1e-7  // relative
	closedBracket    = 1e-12 // the relative width at which a bracket on λ is down to rounding
	trustedSecants   = 20    // steps, after which every other one is a bisection
	mostRadiusSteps  = 100
	widestBisection  = 1e-4 // the least ratio of a bracket's ends that a bisection takes at face value
	unbracketedRatio = 30   // by which λ falls until the norm has passed the radius
)

// Penalty returns the least λ at which the norm is within the radius. It calls norm last at the λ that it returns.
//
// 1/norm is nearly linear in λ, so secants in it converge fast. A step that leaves the bracket halves log λ instead.
func (b Ball) Penalty(norm func(lambda float64) (float64, error)) (float64, error) {
	low, high := b.Floor, max(b.Ceiling, b.Floor)
	lambda := high
	bracketed := false
	previous := math.NaN()
	previousGap := math.NaN()
	for step := 1; ; step++ {
		size, err := norm(lambda)
		if err != nil {
			return 0, err
		}
		gap := b.Radius/size - 1
		if gap >= 0 {
			high = lambda
		} else {
			low, bracketed = lambda, true
		}
		exhausted := step >= mostRadiusSteps || high-low <= closedBracket*high
		if gap >= 0 && (gap <= radiusTolerance || lambda == b.Floor || exhausted) {
			return lambda, nil
		}
		// Aiming just inside the radius ends on the side that satisfies the constraint.
		next := lambda - (gap-radiusTolerance/2)*(lambda-previous)/(gap-previousGap)
		switch {
		case exhausted:
			next = high
		case next > max(low, b.Tiny) && next < high && (step <= trustedSecants || step%2 == 1):
		case bracketed:
			next = math.Sqrt(max(low, high*widestBisection)) * math.Sqrt(high)
		case high/unbracketedRatio > max(b.Floor, b.Tiny):
			next = high / unbracketedRatio
		default:
			next = b.Floor
		}
		previous, previousGap = lambda, gap
		lambda = next
	}
}

// SafeCeiling raises a bound on the penalty past its own rounding, and keeps it finite.
func SafeCeiling(bound float64) float64 {
	const margin, largest = 1.001, 1e300
	return min(margin*bound, largest)
}

// PenaltyFor returns the least λ of at least floor at which the coefficients' norm is within radius.
func (p *Path) PenaltyFor(radius, floor float64) float64 {
	if p.Norm(floor) <= radius {
		return floor
	}
	ball := Ball{Radius: radius, Floor: floor, Ceiling: SafeCeiling(p.Norm(0) * p.Values[0] / radius)}
	lambda, _ := ball.Penalty(func(lambda float64) (float64, error) { return p.Norm(lambda), nil })
	return lambda
}

// Penalties returns ten a decade, falling, across all that change the fit. They are in proportion to the mean weight.
func (p *Path) Penalties() (lambdas []float64) {
	const (
		margin = 3 // decades beyond the spectrum, where the fit is within a thousandth of its limit
		step   = 0.1
		most   = 200
	)
	unit := p.weight / float64(p.counted)
	if len(p.Values) == 0 {
		return []float64{unit}
	}
	top := math.Ceil(math.Log10(p.Values[0]/unit)) + margin
	bottom := math.Log10(p.Values[len(p.Values)-1]/unit/float64(p.rows)) - margin
	stride := max(step, (top-bottom)/most)
	for i := 0.0; i < most && top-i*stride > bottom; i++ {
		lambdas = append(lambdas, unit*math.Pow(10, top-i*stride))
	}
	return lambdas
}
