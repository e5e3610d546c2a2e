package krr

import (
	"iter"
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/spectral"
)

func init() { pass.Register[*sizesPass]() }

// fitWithinRadius raises λ just until the solution lies in the ball.
func (p *problem) fitWithinRadius(solver solver) (*Model, error) {
	const rounding = 1e-13 // of K, over its trace
	s, err := p.sizes()
	if err != nil {
		return nil, err
	}
	// No solution is longer than ‖y‖/(2√λ), nor than ‖y‖·√trace(K)/λ.
	radius, trace := *p.settings.Radius, s.Trace
	ratio := s.Length / radius
	ball := spectral.Ball{Radius: radius, Floor: p.settings.Lambda, Tiny: rounding * trace}
	ball.Ceiling = spectral.SafeCeiling(min(ratio*ratio/4, ratio*math.Sqrt(trace)))

	var last *solution
	lambda, err := ball.Penalty(func(lambda float64) (norm float64, err error) {
		if last, err = solver.solve(lambda); err != nil {
			return 0, err
		}
		return last.norm, p.team.Err()
	})
	if err != nil {
		return nil, err
	}
	return p.model(last, lambda)
}

// sizes holds the weighted trace of K, and the weighted length of y about some level.
type sizes struct{ Trace, Length float64 }

func (s *sizes) Merge(summary batch.Summary) error {
	next := summary.(*sizes)
	s.Trace += next.Trace
	s.Length = math.Hypot(s.Length, next.Length)
	return nil
}

// sizes measures y about the mean of a sample. Any level bounds the solution, and a near one does so closely.
func (p *problem) sizes() (*sizes, error) {
	sample, err := p.sample(simd.Block, streamPool)
	if err != nil {
		return nil, err
	}
	b := &basis{Kernel: p.settings.Kernel.String(), Centers: sample.X, formula: p.formula}
	return pass.Run(p.team, p.source, &sizesPass{b, sample.scaling()})
}

type sizesPass struct {
	Basis   *basis // for its kernel
	Scaling targetScaling
}

func (p *sizesPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*sizes, error) {
	if _, err := p.Basis.packed(team); err != nil {
		return nil, err
	}
	s := &sizes{}
	for rows := range batches {
		for i, entry := range p.Basis.formula.Diagonal(rows.X) {
			s.Trace += rows.Weight(i) * entry
		}
		y := p.Scaling.targets(rows)
		for side, scale := range p.Scaling.Scales {
			s.Length = math.Hypot(s.Length, scale*dense.SafeNorm(y.Row(side)))
		}
	}
	return s, nil
}
