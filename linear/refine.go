package linear

import (
	"iter"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/run"
)

func init() { pass.Register[*residualPass]() }

const (
	// A step leaves an error of about its own relative size, squared. A large problem does without the last digits.
	lastStep, lastLargeStep = 1e-19, 1e-11
	largeCells              = 1_000_000
	mostRefinements         = 10
	// leastContraction is the factor by which a step must shrink for another to be worth taking.
	leastContraction = 4
	// acceptedMove is the most that the last step may move the fitted values, over the length of y.
	acceptedMove = 1e-6
)

// refine corrects the coefficients by R·Rᵀ·ZᵀW·r, with the terms, the residual r and the sum all in doubled
// precision, and sets the length of the residual. Each round gains about as many digits as the first solve had.
func (p *problem) refine(s *solution) error {
	const mostExponent = 1000
	size := len(s.coefficients)
	_, unit := math.Frexp(s.total) // residuals are taken in this power of two, to keep their squares in range
	unit = min(max(unit, -mostExponent), mostExponent)
	enough := lastStep
	if p.rows*size > largeCells {
		enough = lastLargeStep
	}
	residuals := &residualPass{Design: p.only(s.kept), Coefficients: s.coefficients, Factor: math.Ldexp(1, -unit)}
	for previous := math.Inf(1); ; previous = s.report.Residual {
		sums, err := pass.Run(p.team, p.source, residuals)
		if err != nil {
			return err
		}
		share := s.correct(p.team, *sums, unit)
		moved := s.report.Residual
		if share <= enough || moved > previous/leastContraction || s.report.Iterations == mostRefinements {
			break
		}
	}
	if !(s.report.Residual < acceptedMove) {
		s.report.Stop = run.Stalled
		const remedy = "the terms are too nearly dependent: drop some, or use ridge regression"
		return &run.ConvergenceError{Report: s.report, Remedy: remedy}
	}
	return nil
}

// correct takes one step from the sums of a residual pass, and returns its length over that of the coefficients.
func (s *solution) correct(team parallel.Team, sums doubles, unit int) (share float64) {
	size := len(s.coefficients)
	step := dense.New[float64](1, size)
	for i := range step.Data {
		step.Data[i] = sums[i].rounded()
	}
	whitened := dense.New[float64](1, size)
	dense.MulVectorsT(team, whitened, s.root, step)
	dense.MulVectors(team, step, s.root, whitened)

	length := 0.0
	for i, delta := range step.Data {
		s.coefficients[i] = s.coefficients[i].plus(doubled{hi: math.Ldexp(delta, unit)})
		length = math.Hypot(length, math.Ldexp(s.coefficients[i].hi, -unit))
	}
	moved := dense.Norm(whitened.Data)
	s.residual = math.Ldexp(math.Sqrt(max(0, sums[size].rounded()-moved*moved)), unit)
	s.report.Iterations++
	s.report.Residual = moved
	return dense.SafeNorm(step.Data) / max(length, dense.Tiny)
}

// A residualPass sums ZᵀW·r and then rᵀW·r, for the residual r times Factor.
type residualPass struct {
	Design       *design
	Coefficients doubles
	Factor       float64
}

// A residualPart holds the sums of some rows, and the scratch memory for one.
type residualPart struct{ sums, terms, variables doubles }

func (p *residualPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*doubles, error) {
	const chunk, termCost = 2048, 300 // rows, and floating-point operations
	size := len(p.Coefficients)
	inverses := make([]float64, len(p.Design.Scale))
	for j, scale := range p.Design.Scale {
		inverses[j] = 1 / scale
	}
	total := make(doubles, size+1)
	for rows := range batches {
		n := rows.X.Rows
		parallel.Fold(team.Worth(termCost*float64(n*size)), parallel.Pieces(n, chunk),
			func() residualPart {
				return residualPart{make(doubles, size+1), make(doubles, size), make(doubles, len(inverses))}
			},
			func(_, i int, part residualPart) { p.sum(part, rows.Range(i*chunk, min(n, (i+1)*chunk)), inverses) },
			func(_ int, part residualPart) { total.add(part.sums) })
	}
	return &total, nil
}

func (p *residualPass) sum(part residualPart, rows pass.Rows, inverseScales []float64) {
	sums, terms, variables := part.sums, part.terms, part.variables
	clear(sums)
	terms[0] = doubled{hi: 1}
	for i := range rows.X.Rows {
		if rows.Weight(i) == 0 {
			continue
		}
		for j, v := range rows.X.Row(i) {
			gap := exactSum(v, -p.Design.Center[j])
			variables[j] = doubled{gap.hi * inverseScales[j], gap.lo * inverseScales[j]}
		}
		excess := p.Coefficients[0].plus(doubled{hi: -rows.Y.At(i, 0)})
		for k, term := range p.Design.Terms {
			value := variables[term[0]]
			for _, j := range term[1:] {
				value = value.times(variables[j])
			}
			terms[k+1] = value
			excess = excess.accumulate(value.times(p.Coefficients[k+1]))
		}
		residual := exactSum(-p.Factor*excess.hi, -p.Factor*excess.lo)
		weighted := residual.times(doubled{hi: rows.Weight(i)})
		for k, value := range terms {
			sums[k] = sums[k].accumulate(value.times(weighted))
		}
		sums[len(terms)] = sums[len(terms)].plus(residual.times(weighted))
	}
}
