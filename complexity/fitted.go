package complexity

import "math"

// ofFit bounds the squared length of the error Δ of a least-squares fit over a convex polyhedron, by what it shows:
// its degrees of freedom d, and its residual r.
//
// The map from the noise to T = √a·Δ + √b·r is one to one, and multiplies volumes by √(aᵈ·bⁿ⁻ᵈ). So the ratio of the
// normal densities at T and at the noise, times that, has expectation 1, and exceeds 1/α with probability at most α.
// The noise is Δ + r, and ⟨Δ, r⟩ ≥ 0. So if ab ≤ 1, then except with that probability
//
//	(1 − a)·‖Δ‖² ≤ (b − 1)·‖r‖² + σ²·(2·log(1/α) − d·log a − (n − d)·log b).
//
// It holds too for the distance from the nearest member of the class, and with b = 1 for noise of any sizes up to σ.
type ofFit struct {
	rows, freedom int
	rss           float64
	logB          float64 // must not depend on y
}

// kept is a. It is near the best for 4 to 30 degrees of freedom, and makes each cost 2σ².
const kept = 0.2

// studentized returns the bound in which the residual stands for most of σ, whose own upper bound is loose. It sets b
// so that little remains of the factor of σ² for a fit with few degrees of freedom, and about that risk.
func (f ofFit) studentized(risk float64) ofFit {
	const fewFreedom = 2
	f.logB = min(-(2*math.Log(risk)+fewFreedom*math.Log(kept))/float64(f.rows), -math.Log(kept))
	return f
}

func (f ofFit) bound(sigma, alpha float64) float64 {
	// With a smaller factor, the bound could fall as σ rises, since the share of a tuned setting in α depends on σ.
	const leastFactor = 1
	d := float64(f.freedom)
	factor := -2*math.Log(alpha) - d*math.Log(kept) - (float64(f.rows)-d)*f.logB
	return (math.Expm1(f.logB)*f.rss + sigma*sigma*max(factor, leastFactor)) / (1 - kept)
}
