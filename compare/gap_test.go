package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func TestLeastGapFailsWithinItsChance(t *testing.T) {
	const chance = 0.02
	shares := []float64{0, 0.01, 0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99, 1}
	mass := func(n int, p float64, count int) float64 {
		if p == 0 || p == 1 {
			return max(1-math.Abs(float64(count)-p*float64(n)), 0)
		}
		return distuv.Binomial{N: float64(n), P: p}.Prob(float64(count))
	}
	for _, size := range [][2]int{{2, 2}, {8, 8}, {3, 60}, {40, 25}} {
		m, n := size[0], size[1]
		failures := make([]float64, len(shares)*len(shares))
		for outcome := range (m + 1) * (n + 1) {
			x, y := outcome/(n+1), outcome%(n+1)
			sizes := [2]float64{float64(m), float64(n)}
			gap := leastGap(float64(x)/sizes[0], float64(y)/sizes[1], sizes, -math.Log(chance))
			for i := range failures {
				p := shares[i/len(shares)]
				q := shares[i%len(shares)]
				if gap > p-q {
					failures[i] += mass(m, p, x) * mass(n, q, y)
				}
			}
		}
		if worst := slices.Max(failures); worst > chance || worst < chance/20 {
			t.Errorf("%v rows: it fails with probability up to %g", size, worst)
		}
	}
	// Samples that lie wholly apart have the likelihood p^m·(1 − q)^n.
	testkit.Near(t, "apart", leastGap(1, 0, [2]float64{8, 8}, -math.Log(chance)), 2*math.Pow(chance, 1./16)-1, 1e-6)
}

// The tails of a score overstate a total variation most if all of it lies at the two ends, where every cut attains it.
func TestTheBestCutFailsWithinItsChance(t *testing.T) {
	const chance, trials = 0.1, 1000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][2]int{{6, 6}, {10, 200}, {200, 200}} {
		for _, variation := range []float64{0, 0.3, 0.8} {
			failures := 0
			for range trials {
				var scores [2][]float64
				for side, rows := range size {
					for range rows {
						score := rng.Float64()
						if rng.Float64() < variation {
							score += float64(2*side - 1)
						}
						scores[side] = append(scores[side], score)
					}
				}
				if (rowSet{sizes: [2]float64{float64(size[0]), float64(size[1])}}).boundScores(scores, chance) > variation {
					failures++
				}
			}
			if failures > chance*trials {
				t.Errorf("%v rows, total variation %g: %d failures in %d", size, variation, failures, trials)
			}
		}
	}
}

func TestShuffledIsAPermutation(t *testing.T) {
	for _, count := range []int{1, 2, 7, 64, 65, 256, 257, 1000} {
		seen := make([]bool, count)
		for number := range count {
			seen[shuffled(number, count, uint64(count))] = true
		}
		if slices.Contains(seen, false) {
			t.Errorf("two of %d numbers share a place", count)
		}
	}
}
