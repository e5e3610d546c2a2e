package complexity

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/root"
)

// A sampler bounds what has no closed form by the excess of random noise vectors.
type sampler struct {
	geometry
	team parallel.Team
	seed uint64
}

// The two sets of draws come from different random streams.
const (
	sharpStream = 1 + iota
	radiusStream
)

// newSampler uses no more threads than have room for their scratch memory.
func newSampler(team parallel.Team, g geometry, seed uint64) (sampler, error) {
	shared := 8 * float64(len(g.shared.Data))
	each := g.scratch + 2*8*float64(g.rows) // with the noise, and a multiple of it
	if err := team.Reserve(shared+each, "the certificate", "use fewer rows"); err != nil {
		return sampler{}, err
	}
	team, _ = team.Beside(shared).Sharing(each)
	return sampler{geometry: g, team: team, seed: seed}, nil
}

// affordableCalls returns how many excesses a set of draws may take.
func (s sampler) affordableCalls() float64 {
	const (
		flops     = 1e11 // a matter of seconds
		mostCalls = 999  // with the true noise they make a thousand, so that the usual quantiles are order statistics
	)
	return min(flops/s.cost, mostCalls)
}

// draw returns the excess of count noise vectors at each scale, a row for each scale.
func (s sampler) draw(stream uint64, count int, scales ...float64) dense.Mat {
	team := s.team.Worth(s.cost * float64(count*len(scales)))
	excesses := dense.New[float64](len(scales), count)
	functions := make([]excessFunc, team.Threads)
	vectors := dense.New[float64](2*team.Threads, s.rows)
	team.For(count, func(worker, b int) {
		if functions[worker] == nil {
			functions[worker] = s.newExcess()
		}
		rng := rand.New(rand.NewPCG(s.seed, stream<<32|uint64(b)))
		noise := vectors.Row(2 * worker)
		for i := range noise {
			noise[i] = rng.NormFloat64()
		}
		for i, scale := range scales {
			scaled := floats.ScaleTo(vectors.Row(2*worker+1), scale, noise)
			excesses.Set(i, b, max(functions[worker](scaled), 0))
		}
	})
	return excesses
}

// sharp bounds the squared length of the error, which is at most the excess of σw, or of 2σw without convexity.
func (s sampler) sharp(sigma, alpha float64) float64 {
	const (
		fewestDraws = 4    // with fewer, the error of their mean would widen the bound by much
		enoughDraws = 100  // for a mean, whose error then widens the bound by under 1%
		rounding    = 1e-9 // keeps a rank that should be whole from going up by one
	)
	if s.notConvex {
		sigma *= 2
	}
	count := int(max(s.affordableCalls(), fewestDraws))
	length := s.bias
	if float64(count+1)*alpha >= 2 { // the true noise is one more draw
		excesses := s.draw(sharpStream, count, sigma).Data
		slices.Sort(excesses)
		rank := int(math.Ceil(float64(count+1)*(1-alpha) - rounding))
		length += math.Sqrt(excesses[rank-1])
	} else {
		length += s.aboutMean(min(count, enoughDraws), sigma, alpha)
	}
	return length * length
}

// aboutMean bounds the length of the error by its mean and a normal tail, as a Lipschitz function of the noise.
//
// Over a convex class F, the squared length is at most the excess of t·σw over F − f*, divided by 2t − 1. An excess is
// concave in its set, so its root has no larger a mean over F − f* than over the average of that and its mirror image,
// which is D/2. And the excess of v over D/2 is a quarter of that of 2v over D.
func (s sampler) aboutMean(count int, sigma, alpha float64) float64 {
	const t = 1.5 // between the best for a subspace, 1, and for the Lipschitz functions, 2
	scale, divisor := 2*t, 4*(2*t-1)
	if s.notConvex || s.biased {
		scale, divisor = 1, 1
	}
	mean := 0.0
	for _, excess := range s.draw(sharpStream, count, scale*sigma).Data {
		mean += math.Sqrt(excess/divisor) / float64(count)
	}
	// By Gaussian isoperimetry, a 1-Lipschitz function exceeds its mean by more than E(z − Z)₊ no more often than Z > z.
	z := -distuv.UnitNormal.Quantile(alpha)
	tail := z*(1-alpha) + distuv.UnitNormal.Prob(z)
	return mean + tail*sigma*math.Sqrt(1+scale*scale/divisor/float64(count))
}

// localize bounds the localized complexity, except with probability beta. Every v in D has
// 2t·⟨w, v⟩ ≤ excess(t·w) + ‖v‖², for any t.
func (s sampler) localize(sigma, beta float64) localization {
	const longest = 1e150 // a length whose square is still finite
	if s.biased {
		return localization{radius: math.NaN()}
	}
	multiples := []float64{0.25, 0.5, 1, 1.5, 3} // values of t/σ, about the best one for radii near the critical
	count := int(max(s.affordableCalls()/float64(len(multiples)), 2))
	scales := floats.ScaleTo(make([]float64, len(multiples)), sigma, multiples)
	excesses := s.draw(radiusStream, count, scales...)
	slack := sigma * math.Sqrt(-2*math.Log(beta)/float64(count))
	complexity := func(r float64) float64 {
		least := math.Inf(1)
		for i, t := range multiples {
			least = min(least, (stat.Mean(excesses.Row(i), nil)+r*r)/(2*t))
		}
		return least + slack*r
	}
	radius := root.Least(0, longest, func(r float64) bool { return complexity(r) <= r*r })
	return localization{complexity: complexity, radius: radius}
}
