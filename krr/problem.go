package krr

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
)

// A problem is settings and data that have been checked.
type problem struct {
	settings Ridge
	team     parallel.Team
	formula  *tile.Formula

	source                 batch.Source
	count, features, sides int // of its rows, and their features and targets

	held      bool
	pass.Rows         // all of them, if they are held
	peak      float64 // the largest k(x, x) among those
}

func (r Ridge) validate() error {
	if r.Radius != nil {
		if err := check.Positive("radius", *r.Radius); err != nil {
			return err
		}
	}
	return cmp.Or(
		check.NonNegative("lambda", r.Lambda),
		check.NonNegative("centers", r.Centers),
		check.NonNegative("tolerance", r.Tolerance),
	)
}

func (r Ridge) problem(ctx context.Context, source batch.Source) (*problem, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	if r.Radius != nil { // the search for λ needs a norm that is smooth in it
		r.Tolerance = cmp.Or(r.Tolerance, exactTolerance)
	}
	if err := pass.CheckShape(source, 1); err != nil {
		return nil, err
	}
	p := &problem{settings: r, team: parallel.New(ctx, r.Budget)}
	if err := pass.CheckFinite(p.team, source); err != nil {
		return nil, err
	}
	p.setSource(source)
	return p, p.setKernel(r.Kernel)
}

func (p *problem) setSource(source batch.Source) {
	p.source = source
	p.count, p.features, p.sides = source.Dims()
	p.Rows, p.held = pass.Held(source)
}

func (p *problem) setKernel(k kernel.Kernel) (err error) {
	p.settings.Kernel = k
	p.formula, err = tile.Compile(k, p.features)
	if err == nil && p.held {
		p.peak, err = p.formula.Peak(p.X)
	}
	return err
}

func (p *problem) intercept() bool { return !p.settings.NoIntercept }

// The uses of randomness.
const (
	streamPivots = iota + 1
	streamPool
	streamSketch
	streamTuning
)

// random returns the stream for one use, so that no use disturbs another.
func (p *problem) random(use uint64) *rand.Rand { return rand.New(rand.NewPCG(p.settings.Seed, use)) }

// on returns the same problem on some rows in memory.
func (p *problem) on(rows pass.Rows) (*problem, error) {
	other := *p
	other.setSource(rows.Batch())
	return &other, other.setKernel(p.settings.Kernel)
}

// sample returns the problem on that many different rows, or on all of them, in a random order. It passes over rows of
// no weight.
func (p *problem) sample(count int, use uint64) (*problem, error) {
	rows, err := p.draw(count, use, func(row int) bool { return p.Weight(row) == 0 })
	if err != nil {
		return nil, err
	}
	if !slices.Contains(rows.Weights, 0) {
		return p.on(rows)
	}
	// The weights are not in memory, and only such a source pays for a pass to find them.
	weightless, err := pass.Weightless(p.team, p.source)
	if err != nil {
		return nil, err
	}
	rows, err = p.draw(count, use, func(row int) bool {
		_, found := slices.BinarySearch(weightless, row)
		return found
	})
	if err != nil {
		return nil, err
	}
	return p.on(rows)
}

func (p *problem) draw(count int, use uint64, skip func(row int) bool) (pass.Rows, error) {
	picked := make([]int, 0, min(count, p.count))
	for row := range tune.Shuffled(p.count, p.random(use)) {
		if !skip(row) {
			picked = append(picked, row)
		}
		if len(picked) == count {
			break
		}
	}
	return pass.Gather(p.team, p.source, picked)
}

// A targetScaling centres each target, and divides it by a power of two that keeps it in the range of float32.
type targetScaling struct{ Means, Scales dense.Floats }

// scaling returns that of the rows in memory.
func (p *problem) scaling() targetScaling {
	const mostExponent = 1000
	s := targetScaling{Means: make([]float64, p.sides)}
	if p.intercept() {
		s.Means = p.Means(p.Y)
	}
	largest := make([]float64, p.sides)
	for i := range p.Y.Rows {
		root := math.Sqrt(p.Weight(i))
		for side, y := range p.Y.Row(i) {
			largest[side] = max(largest[side], root*math.Abs(y-s.Means[side]))
		}
	}
	for _, size := range largest {
		_, exponent := math.Frexp(size)
		s.Scales = append(s.Scales, math.Ldexp(1, min(max(exponent, -mostExponent), mostExponent)))
	}
	return s
}

// targets returns y as the solvers want it: a row for each target, scaled, and times the roots of the weights.
func (s targetScaling) targets(rows pass.Rows) dense.Mat {
	centred := dense.New[float64](rows.Y.Rows, rows.Y.Cols)
	rows.Centred(centred, rows.Y, 0, s.Means)
	y := centred.Transposed()
	for side, scale := range s.Scales {
		dense.Scale(y.Row(side), 1/scale)
	}
	return y
}
