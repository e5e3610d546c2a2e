package glm

import (
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
)

// margins returns those of a step, over all the rows.
func (s *solver) margins(step dense.Mat) (worst, best float64) {
	q := s.ask(step)
	q.Margins = true
	total := s.sum(s.Rows, q)
	return total.Margins[0], total.Margins[1]
}

// confirm takes exact Newton steps until they either vanish, which gives the standard errors, or go on moving some
// rows' predictors without moving any the wrong way, which proves that there is no minimum. It returns the step to take
// next, and no solution if it can show neither.
func (s *solver) confirm(step dense.Mat) (*Solution, dense.Mat) {
	const (
		mostSteps = 30
		// Along a direction without a minimum, each Newton step moves the nearest rows' predictors by about 1.
		runningMargin = 0.5
		runningSteps  = 3    // in a row; towards a minimum, however far off, steps would shrink
		wrongWay      = 1e-7 // the share of the best margin that rounding can give the worst
		settledMargin = 1e-5
	)
	s.eager = true
	decrement, running := s.report.Residual, 0
	for range mostSteps {
		if !s.advance(step, decrement) {
			break
		}
		s.refresh()
		step, decrement = s.direction()
		s.report.Iterations++
		s.report.Residual = decrement
		worst, best := s.margins(step)
		if best > runningMargin && worst > -wrongWay*best {
			running++
		} else {
			running = 0
		}
		if running == runningSteps {
			return &Solution{Unbounded: true, Coefficients: step}, step
		}
		if max(best, -worst) < settledMargin && s.curvature.exact {
			at := s.beta.Clone()
			s.moveOrigin(at, -1)
			return &Solution{Root: s.root(), RootAt: at}, step
		}
	}
	s.report.Stop = run.Stalled
	return nil, step
}

// root returns a root of the inverse Hessian, with the intercepts restated about zero.
func (s *solver) root() dense.Mat {
	root := dense.InverseT(s.team, s.curvature.factors)
	for r := 0; r < root.Rows; r += s.beta.Cols {
		intercept := root.Row(r)
		if !s.Intercept {
			clear(intercept)
		}
		for j, center := range s.center {
			dense.Axpy(intercept, -center, root.Row(r+1+j))
		}
	}
	return root
}

// ranOff returns the finding that there is no minimum, if that explains a failure. On independent columns, Newton's
// method fails only once the predictors have run off so far that the Hessian vanishes.
func (s *solver) ranOff() *Solution {
	const farOff = 25 // a margin at which a row's curvature is about 1e-11
	if !check.IsFinite(s.objective) {
		return nil
	}
	if _, best := s.margins(s.beta); best > farOff {
		return &Solution{Unbounded: true, Coefficients: s.beta}
	}
	return nil
}
