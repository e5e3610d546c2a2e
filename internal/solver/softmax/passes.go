package softmax

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// AddDerivatives adds those of the loss at beta to a square sum: the Hessian, and below it the gradient and then the loss.
func AddDerivatives(team parallel.Team, p Problem, beta, sum dense.Mat) {
	p.Lambda = 0
	s, gradient, size := sample{&p, team, make([]float64, p.X.Cols), 1}, beta.Clone(), len(beta.Data)
	_, loss := s.evaluate(gradient, beta)
	dense.Accumulate(sum.Slice(0, size, 0, size), s.hessian(beta, whole))
	dense.Axpy(sum.Row(size), 1, append(gradient.Data, loss))
}

// SolveByPasses is Newton's method on rows that it never sees: pass returns the sum of their derivatives. The rows of
// the problem only show the sizes of the columns, which should be centred.
func SolveByPasses(team parallel.Team, p Problem, pass func(beta dense.Mat) (dense.Mat, error)) (*Solution, error) {
	beta, spreads := dense.New[float64](p.functions(), p.X.Cols+1), []float64{1}
	for j := range p.X.Cols {
		spreads = append(spreads, dense.SafeNorm(p.X.ColRange(j, j+1).Clone().Data)/math.Sqrt(float64(p.X.Rows)))
	}
	size, step, least, running := len(beta.Data), beta.Clone(), math.Inf(1), 0
	report := run.Report{Solver: "Newton, by passes", Stop: run.IterationLimit}
	for report.Iterations = 1; report.Iterations <= 100; report.Iterations++ {
		sum, err := pass(beta)
		if err != nil {
			return nil, err
		}
		gradient, loss := dense.Shape(sum.Row(size), beta.Rows, beta.Cols).Clone(), sum.At(size, size)
		objective := penalise(gradient, beta, loss, p.Lambda)
		if report.Iterations == 1 && !check.AllFinite(sum.RowRange(size, size+1)) {
			return nil, check.Data("the values are so large that the fit overflows: scale them")
		}
		if !(objective <= least*(1+1e-12)) { // it overshot
			dense.Scale(step.Data, 0.5)
			dense.Axpy(beta.Data, 1, step.Data)
			continue
		}
		c := sample{Problem: &p, team: team}.factor(sum.Slice(0, size, 0, size), beta, whole)
		step, least = gradient.Clone(), objective
		c.solve(team, step)
		dense.Axpy(beta.Data, -1, step.Data)
		var moving []int // the columns along which the step changed the log odds
		settled := true
		for j, spread := range spreads {
			move := spread * dense.SafeNorm(step.ColRange(j, j+1).Clone().Data)
			if settled = settled && move < 1e-6; move > 1e-4 && j > 0 {
				moving = append(moving, j-1)
			}
		}
		report.Residual = dense.Dot(step.Data, gradient.Data)
		if flat := report.Residual <= 1e-9*min(objective+1e-3, 1); flat && (settled || p.Lambda > 0) {
			report.Stop = run.Converged
			s := &Solution{Coefficients: beta, Loss: loss, Report: report}
			if p.Lambda == 0 {
				s.Root = dense.InverseT(team, c.factors)
			}
			for r := 0; p.Lambda == 0 && !p.Intercept && r < size; r += beta.Cols {
				clear(s.Root.Row(r))
			}
			return s, team.Err()
		} else if flat {
			running++
		}
		if running == 3 && moving != nil { // towards a minimum, steps would shrink
			return &Solution{Separating: moving}, nil
		}
	}
	return nil, &run.ConvergenceError{Report: report, Remedy: "raise lambda"}
}
