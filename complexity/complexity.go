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

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// Settings says what is known of the noise, and how sure a certificate must be.
type Settings struct {
	Noise      Noise
	Confidence float64 // 0.95 by default
	// Choices is the size of the fixed grid from which y chose the class's parameters, if it did. If the grid's
	// settings share the risk unequally, in a way that y did not decide, it is the inverse of the chosen one's share.
	Choices float64
	Seed    uint64
	Budget  run.Budget
}

// A Certificate bounds the error. Each bound holds with probability Confidence, over the noise and the draws made
// for it.
type Certificate struct {
	CriticalRadius run.Number `json:"critical_radius"` // NaN where the theorem does not apply, as is its bound
	TheoremBound   run.Number `json:"theorem_bound"`   // 16·max(δ², 2σ²·log(1/α)/n)
	Bound          float64    `json:"bound"`           // the sharp one
	Confidence     float64    `json:"confidence"`
	Sigma          float64    `json:"sigma"`            // as given, or its upper bound
	Uneven         bool       `json:"uneven,omitempty"` // the noise varies in size, and Sigma is for its largest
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
	choices func(sigma float64) float64 // in place of those of the settings, if set
	fit     *ofFit                      // gives the bound, if set

	// A cone has G(δ) = width·δ/√n, and a closed form for the squared length of the error.
	width float64
	exact func(sigma, alpha float64) float64

	// Any other D has newExcess, which returns an excess for one goroutine.
	newExcess func() excessFunc
	cost      float64   // of a call, in floating-point operations
	scratch   float64   // bytes that each goroutine's excess takes
	shared    dense.Mat // what all of them read, which is dead once the certificate is made
	notConvex bool      // of the class

	// An estimator outside the theorem is biased. The error's length is at most the bias plus the root of the excess.
	biased bool
	bias   float64
}

// An excessFunc bounds ‖v‖² − dist²(v, D) from above. It may spoil v.
type excessFunc func(v []float64) float64

// stateless is the newExcess of an excess that every goroutine can share.
func stateless(excess excessFunc) func() excessFunc { return func() excessFunc { return excess } }

// A localization is n·σ·G as a function of a vector's length r, and the r at which that meets r².
type localization struct {
	complexity func(r float64) float64
	radius     float64
}

// Certify returns the certificate of a least-squares fit over the class.
func (s Settings) Certify(ctx context.Context, class Class) (*Certificate, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	s.Confidence = cmp.Or(s.Confidence, check.DefaultConfidence)
	team := parallel.New(ctx, s.Budget)
	g, err := class.geometry(team)
	if err != nil {
		return nil, err
	}
	defer dense.Discard(s.Budget, g.shared)
	if err := check.Positive("rows", float64(g.rows)); err != nil {
		return nil, err
	}
	n, choices := float64(g.rows), max(s.Choices, 1)
	sigma, alpha, ofNoise := s.Noise.bound(1 - s.Confidence)
	if g.choices != nil {
		choices = g.choices(sigma)
	}
	alpha /= choices
	c := &Certificate{Confidence: s.Confidence, Sigma: sigma, Uneven: s.Noise.Uneven}
	c.Assumptions = s.assumptions(g, ofNoise)
	local := localization{complexity: func(r float64) float64 { return sigma * g.width * r }, radius: sigma * g.width}
	switch {
	case g.exact != nil:
		c.Bound = g.exact(sigma, alpha) / n
	case sigma > 0 || g.biased:
		draws, err := newSampler(team, g, s.Seed)
		if err != nil {
			return nil, err
		}
		const parts = 10 // of the theorem's chance of failure, one of which goes to the draws for its radius
		c.Bound = s.sharp(draws, sigma, alpha) / n
		local = draws.localize(sigma, alpha/parts)
		alpha *= (parts - 1.0) / parts
	}
	if subspace, ok := class.(Subspace); ok && s.Noise.estimatesOne() && s.Noise.Freedom == g.rows-subspace.Rank {
		c.Bound = subspace.studentized(s.Noise, (1-s.Confidence)/choices) / n
	}
	c.CriticalRadius = run.Number(local.radius / math.Sqrt(n))
	theorem := 16 * max(local.radius*local.radius, -2*sigma*sigma*math.Log(alpha)) / n
	c.TheoremBound = run.Number(max(theorem, c.Bound))
	c.Curve = local.curve(n)
	if err := team.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// sharp bounds the squared length of the error, from the fit if that is known and else from draws.
func (s Settings) sharp(draws sampler, sigma, alpha float64) float64 {
	switch {
	case draws.fit == nil:
		return draws.sharp(sigma, alpha)
	case s.Noise.estimatesOne():
		const usualChoices = 20 // the true number depends on y
		risk := 1 - s.Confidence
		if draws.choices != nil {
			risk /= usualChoices
		}
		return draws.fit.studentized(risk).bound(sigma, alpha)
	}
	return draws.fit.bound(sigma, alpha)
}

func (s Settings) validate() error {
	if err := cmp.Or(check.Confidence(s.Confidence), check.NonNegative("choices", s.Choices)); err != nil {
		return err
	}
	return s.Noise.validate()
}

func (s Settings) assumptions(g geometry, ofNoise string) []string {
	const ofError = "the error is the mean squared distance from the true function on the training rows only"
	all := []string{g.assumes, ofNoise, ofError}
	if g.choices != nil {
		all = append(all, "the slope was tuned, so the risk of failure is shared among all the bounds it could have had")
	} else if s.Choices > 1 {
		const tuned = "the class was tuned, so the risk of failure is shared among its settings, and these get one part in %g"
		all = append(all, fmt.Sprintf(tuned, s.Choices))
	}
	return all
}

// curve returns σ·G(δ) at radii δ up to twice the critical one, for n rows.
func (l localization) curve(n float64) (points [][2]float64) {
	const steps = 8 // up to the critical radius: enough for a plot of so smooth a curve
	for step := 1.0; step <= 2*steps && l.radius > 0; step++ {
		r := l.radius * step / steps
		points = append(points, [2]float64{r / math.Sqrt(n), l.complexity(r) / n})
	}
	return points
}
