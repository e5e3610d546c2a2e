// Package complexity certifies least-squares fits by their localized Gaussian complexity.
//
// The model is y = f* + σ·w on fixed inputs, with independent standard normal w, and the error is the mean of
// (f̂ − f*)² over the training rows. A [Class] describes a star-shaped set D that holds every difference of two of its
// functions. Then G(δ) = E sup{⟨w, v⟩/n : v in D, of root mean square at most δ}, and the critical radius is the
// least δ with σ·G(δ) ≤ δ².
package complexity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/root"
	"github.com/mercer-go/mercer/run"
)

// Settings says what is known of the noise, and how sure a certificate must be.
type Settings struct {
	Noise      Noise
	Confidence float64 // 0.95 by default
	// Choices is the size of the fixed grid from which y chose the class's parameters, if it did.
	Choices float64
	Seed    uint64
	Budget  run.Budget
}

// A Certificate bounds the error. Each bound holds with probability Confidence, over the noise and the draws made for it.
type Certificate struct {
	CriticalRadius run.Number `json:"critical_radius"` // NaN where the theorem does not apply, as is its bound
	TheoremBound   run.Number `json:"theorem_bound"`   // 16·max(δ², 2σ²·log(1/α)/n)
	Bound          float64    `json:"bound"`           // the sharp one
	Confidence     float64    `json:"confidence"`
	Sigma          float64    `json:"sigma"` // as given, or its upper bound
	Assumptions    []string   `json:"assumptions"`
	// Curve holds some radii δ, each with an upper estimate of σ·G(δ).
	Curve [][2]float64 `json:"curve,omitempty"`
}

// A Class is one of the classes of this package, on its training inputs.
type Class interface {
	geometry(t parallel.Team) (geometry, error)
}

// A geometry is what a certificate needs of a class.
type geometry struct {
	rows    int
	assumes string

	// A cone has G(δ) = width·δ/√n, and a closed form for the squared length of the error.
	width float64
	exact func(sigma, alpha float64) float64

	// Any other D has excess, which returns a function, for one goroutine, that bounds ‖v‖² − dist²(v, D) from above.
	excess    func() func(v []float64) float64
	cost      float64 // of a call, in floating-point operations
	notConvex bool    // of the class
	// bias is set for an estimator outside the theorem. The error's length is at most it plus the root of the excess.
	bias *float64
}

// Certify returns the certificate of a least-squares fit over the class.
func (s Settings) Certify(ctx context.Context, class Class) (*Certificate, error) {
	s.Confidence = cmp.Or(s.Confidence, 0.95)
	if err := cmp.Or(check.Fraction("confidence", s.Confidence), check.NonNegative("choices", s.Choices), s.Noise.validate()); err != nil {
		return nil, err
	}
	team := parallel.New(ctx, s.Budget)
	g, err := class.geometry(team)
	if err := cmp.Or(err, check.Positive("rows", float64(g.rows))); err != nil {
		return nil, err
	}
	whole, n := 1-s.Confidence, float64(g.rows)
	sigma, alpha, noise := s.Noise.bound(whole)
	alpha /= max(s.Choices, 1)
	c := &Certificate{Confidence: s.Confidence, Sigma: sigma, Assumptions: []string{g.assumes, noise, "the error is the mean squared distance from the true function on the training rows only"}}
	if s.Choices > 1 {
		c.Assumptions = append(c.Assumptions, fmt.Sprintf("the class was tuned, so the risk of failure is split over the %g settings it could have had", s.Choices))
	}
	complexity, radius := func(r float64) float64 { return sigma * g.width * r }, sigma*g.width // both in lengths of vectors
	switch {
	case sigma == 0 && g.bias == nil && g.exact == nil:
	case g.exact != nil:
		c.Bound = g.exact(sigma, alpha) / n
	default:
		c.Bound = s.sharp(team, g, sigma, alpha) / n
		complexity, radius = s.localize(team, g, sigma, alpha/10)
		alpha *= 0.9
	}
	if subspace, ok := class.(Subspace); ok && s.Noise.Freedom == g.rows-subspace.Rank && s.Noise.Freedom > 0 {
		c.Bound = subspace.studentized(s.Noise, whole/max(s.Choices, 1)) / n
	}
	c.CriticalRadius, c.TheoremBound = run.Number(radius/math.Sqrt(n)), run.Number(max(16*max(radius*radius, -2*sigma*sigma*math.Log(alpha))/n, c.Bound))
	for step := 1.0; step <= 16 && radius > 0; step++ {
		r := radius * step / 8
		c.Curve = append(c.Curve, [2]float64{r / math.Sqrt(n), complexity(r) / n})
	}
	if err := team.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// affordable is the floating-point work of each of the two sets of draws.
const affordable = 1e11

// draw returns the excess of count noise vectors at each scale, a row for each scale.
func (s Settings) draw(team parallel.Team, g geometry, stream uint64, count int, scales ...float64) dense.Mat {
	team = team.Worth(g.cost * float64(count*len(scales)))
	excesses, functions := dense.New[float64](len(scales), count), make([]func([]float64) float64, team.Threads)
	vectors := dense.New[float64](2*team.Threads, g.rows)
	team.For(count, func(worker, b int) {
		if functions[worker] == nil {
			functions[worker] = g.excess()
		}
		w, v, rng := vectors.Row(2*worker), vectors.Row(2*worker+1), rand.New(rand.NewPCG(s.Seed, stream<<32|uint64(b)))
		for i := range w {
			w[i] = rng.NormFloat64()
		}
		for i, scale := range scales {
			excesses.Set(i, b, max(functions[worker](floats.ScaleTo(v, scale, w)), 0))
		}
	})
	return excesses
}

// sharp bounds the squared length of the error, which is at most the excess of κσw.
func (s Settings) sharp(team parallel.Team, g geometry, sigma, alpha float64) float64 {
	if g.notConvex {
		sigma *= 2
	}
	count := int(max(min(affordable/g.cost, 999), 4))
	excesses, length := s.draw(team, g, 1, count, sigma).Data, 0.0
	if float64(count+1)*alpha >= 2 { // the true noise is one more draw
		slices.Sort(excesses)
		length = math.Sqrt(excesses[int(math.Ceil(float64(count+1)*(1-alpha)-1e-9))-1])
	} else { // the root of the excess is a Lipschitz function of the noise, so it has normal tails about its mean
		for _, excess := range excesses {
			length += math.Sqrt(excess) / float64(count)
		}
		length += sigma * math.Sqrt(-2*math.Log(alpha)*(1+1/float64(count)))
	}
	return math.Pow(length+*cmp.Or(g.bias, new(0.0)), 2)
}

// localize bounds n·σ·G as a function of a vector's length r, and finds where that meets r², except with probability beta.
// Every v in D has 2t·⟨w, v⟩ ≤ excess(t·w) + ‖v‖², for any t.
func (s Settings) localize(team parallel.Team, g geometry, sigma, beta float64) (complexity func(r float64) float64, radius float64) {
	if g.bias != nil {
		return nil, math.NaN()
	}
	multiples := []float64{0.25, 0.5, 1, 1.5, 3}
	count := int(max(min(affordable/g.cost, 999)/float64(len(multiples)), 2))
	excesses := s.draw(team, g, 2, count, floats.ScaleTo(make([]float64, len(multiples)), sigma, multiples)...)
	slack := sigma * math.Sqrt(-2*math.Log(beta)/float64(count))
	complexity = func(r float64) float64 {
		least := math.Inf(1)
		for i, t := range multiples {
			least = min(least, (stat.Mean(excesses.Row(i), nil)+r*r)/(2*t))
		}
		return least + slack*r
	}
	return complexity, root.Least(0, 1e150, func(r float64) bool { return complexity(r) <= r*r })
}
