package tune_test

import (
	"math/rand/v2"
	"testing"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// Groups of m rows with a correlation ρ have the design effect 1 + (m − 1)ρ.
func TestGrowthIsTheRatioOfDesignEffects(t *testing.T) {
	const groups, size, share = 5000, 20, 0.2
	for _, rho := range []float64{0, 0.5, 1} {
		for _, classes := range []bool{false, true} {
			random := rand.New(rand.NewPCG(1, 1))
			var y, keys []float64
			for group := range groups {
				for range size {
					own := random.IntN(3)
					// Two rows both have the group's value with the chance ρ.
					if chance := random.Float64(); chance*chance < rho {
						own = group % 3
					}
					if random.Float64() < share {
						y = append(y, float64(own))
						keys = append(keys, float64(group))
					}
				}
			}
			sample := pass.Rows{X: dense.Mat{Rows: len(y)}, Y: dense.Shape(y, len(y), 1), Groups: keys}
			weighed := tune.Thinned{Sample: sample, Share: share, Classes: classes}.Weighed()
			want := (1 + (size-1)*rho) / (1 + share*(size-1)*rho)
			testkit.Near(t, "growth", weighed.Weight(0), want, 0.05*want)
		}
	}
}
