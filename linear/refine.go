package linear

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// refine corrects the coefficients by R·Rᵀ·ZᵀW·r, with the terms, the residual r and the sum all in doubled
// precision, and sets the length of the residual. Each round gains about as many digits as the first solve had.
func (p *problem) refine(s *solution) error {
	size := len(s.coefficients)
	_, unit := math.Frexp(s.total) // residuals are taken in this unit, to keep their squares in range
	turned, step := dense.New[float64](1, size), dense.New[float64](1, size)
	for previous := math.Inf(1); ; {
		gradient, squares := p.gradient(s, math.Ldexp(1, -min(max(unit, -1000), 1000)))
		if err := p.team.Err(); err != nil {
			return err
		}
		dense.MulVectorsT(p.team, turned, s.root, dense.Shape(gradient, 1, size))
		dense.MulVectors(p.team, step, s.root, turned)
		moved, length := dense.Norm(turned.Data), 0.0
		for i, delta := range step.Data {
			s.coefficients[i] = s.coefficients[i].plus(doubled{hi: math.Ldexp(delta, unit)})
			length = math.Hypot(length, math.Ldexp(s.coefficients[i].hi, -unit))
		}
		s.residual = math.Ldexp(math.Sqrt(max(0, squares-moved*moved)), unit)
		s.report.Iterations, s.report.Residual = s.report.Iterations+1, moved
		// A step leaves an error of about its own relative size, squared. A large problem does without the last digits.
		enough := 1e-19
		if p.X.Rows*size > 1e6 {
			enough = 1e-11
		}
		if dense.SafeNorm(step.Data) <= enough*length || moved > previous/4 || s.report.Iterations == 10 {
			if !(moved < 1e-6) {
				s.report.Stop = run.Stalled
				return &run.ConvergenceError{Report: s.report, Remedy: "the terms are too nearly dependent: drop some, or use ridge regression"}
			}
			return nil
		}
		previous = moved
	}
}

// gradient returns ZᵀW·r and rᵀW·r, for the residual r times factor.
func (p *problem) gradient(s *solution, factor float64) (gradient []float64, squares float64) {
	const chunk = 2048
	size := len(s.coefficients)
	inverses := make([]float64, len(p.Scale))
	for j, scale := range p.Scale {
		inverses[j] = 1 / scale
	}
	total := make([]doubled, size+1)
	parallel.Fold(p.team.Worth(300*float64(p.X.Rows*size)), parallel.Pieces(p.X.Rows, chunk),
		func() []doubled { return make([]doubled, 2*size+1+p.X.Cols) },
		func(_, piece int, part []doubled) {
			clear(part)
			sums, z, variables := part[:size+1], part[size+1:][:size], part[2*size+1:]
			z[0].hi = 1
			for i := piece * chunk; i < min(p.X.Rows, (piece+1)*chunk); i++ {
				if p.Weight(i) == 0 {
					continue
				}
				for j, v := range p.X.Row(i) {
					gap := exactSum(v, -p.Center[j])
					variables[j] = doubled{gap.hi * inverses[j], gap.lo * inverses[j]}
				}
				excess := s.coefficients[0].plus(doubled{hi: -p.Y.At(i, 0)})
				for k, t := range s.kept {
					term := p.Terms[t]
					value := variables[term[0]]
					for _, j := range term[1:] {
						value = value.times(variables[j])
					}
					z[k+1], excess = value, excess.accumulate(value.times(s.coefficients[k+1]))
				}
				residual := exactSum(-factor*excess.hi, -factor*excess.lo)
				pull := residual.times(doubled{hi: p.Weight(i)})
				for k, value := range z {
					sums[k] = sums[k].accumulate(value.times(pull))
				}
				sums[size] = sums[size].plus(residual.times(pull))
			}
		},
		func(_ int, part []doubled) {
			for k := range total {
				total[k] = total[k].plus(part[k])
			}
		})
	for _, sum := range total[:size] {
		gradient = append(gradient, sum.rounded())
	}
	return gradient, total[size].rounded()
}
