package krr

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/spectral"
)

// fitWithinRadius raises λ just until the solution lies in the ball.
func (p *problem) fitWithinRadius(solve solver) (*Model, error) {
	radius := *p.settings.Radius
	// No solution is longer than ‖y‖/(2√λ), nor than ‖y‖·√trace(K)/λ.
	targets, _, scales := p.targets()
	spread := 0.0
	for r, scale := range scales {
		spread = math.Hypot(spread, scale*dense.Norm(targets.Row(r)))
	}
	_, weight := p.Means(p.Y)
	ratio, trace := spread/radius, weight*p.peak
	ceiling := min(1.001*min(ratio*ratio/4, ratio*math.Sqrt(trace)), 1e300)

	var last *solution
	lambda, err := spectral.PenaltyFor(radius, p.settings.Lambda, 1e-13*trace, ceiling, func(lambda float64) (norm float64, err error) {
		if last, err = solve(lambda); err != nil {
			return 0, err
		}
		return last.norm, p.team.Err()
	})
	if err != nil {
		return nil, err
	}
	return p.model(last, lambda)
}
