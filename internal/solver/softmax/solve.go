package softmax

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// Solution is the minimum, or the finding that there is none.
type Solution struct {
	Coefficients dense.Mat
	Loss         float64
	// Root, without a penalty, is R with R·Rᵀ the inverse Hessian, a row for each coefficient in order.
	Root dense.Mat
	// Separating, if there is no minimum, holds the columns along which the loss falls for ever.
	Separating []int
	// Report's residual is the squared Newton decrement: twice what the objective can still fall.
	Report run.Report
}

// A solver is Newton's method with a line search, made cheaper where the problem is large: it starts from the
// solution on a sample, takes its Hessian on a sample, and corrects that by BFGS updates between refreshes.
type solver struct {
	sample
	shape
	target          shape // to move to, after delay more iterations
	delay           float64
	beta, gradient  dense.Mat
	objective, loss float64
	curvature       *curvature
	curvatureStep   int
	unit            float64 // the mean weight, against which the tolerances are set
	history         []update
	report          run.Report
}

// An update is a step and the change in gradient that it made.
type update struct{ step, change []float64 }

// Solve minimises the objective, from the given coefficients if there are any.
func Solve(team parallel.Team, p Problem, start *dense.Mat) (*Solution, error) {
	functions, size := p.functions(), p.X.Cols+1
	s := &solver{sample: sample{&p, team, make([]float64, p.X.Cols), 1}, report: run.Report{Solver: "Newton"}}
	s.beta, s.gradient = dense.New[float64](functions, size), dense.New[float64](functions, size)
	if s.unit = 1; p.Weights != nil {
		s.unit = floats.Sum(p.Weights) / float64(len(p.Weights))
	}
	if err := s.chooseShape(); err != nil {
		return nil, err
	}
	if some := p.X.Every(0, parallel.Pieces(p.X.Rows, 500)); p.Intercept {
		for i := range some.Rows {
			dense.Axpy(s.center, 1/float64(some.Rows), some.Row(i))
		}
	}
	// With r rows for each unknown in a block, a step gains a factor of about √r.
	unknowns := [...]int{whole: functions * size, byClass: size, diagonal: 100}[s.shape]
	affordable := float64(p.X.Rows) * s.passCost() / s.cost(s.beta) // for the price of a pass
	s.curvatureStep = stepFor(p.X.Rows, max(4000, 15*unknowns, min(200*unknowns, int(affordable))))

	// Well-conditioned problems are done before a dear Hessian could pay, so that waits until it has.
	if s.target, s.delay = s.shape, s.price(); s.delay > 8 {
		s.shape = diagonal
	}

	if start != nil {
		dense.Copy(s.beta, *start)
		s.moveOrigin(s.beta, 1)
	} else if s.startFromShares(); s.curvatureStep > 3 {
		// The sample is solved only as far as it can speak for the whole.
		saved := s.beta.Clone()
		s.step = s.curvatureStep
		if _, ok := s.descend(0.3*float64(s.step*functions*size), 12); !ok {
			dense.Copy(s.beta, saved)
		}
		s.step, s.curvature = 1, nil
	}
	return s.finish()
}

// stepFor returns a stride that leaves about that many rows. It avoids the small factors that periodic data have.
func stepFor(rows, wanted int) int {
	step := rows / wanted
	for step > 5 && (step%2 == 0 || step%3 == 0 || step%5 == 0) {
		step--
	}
	return max(step, 1)
}

// passCost is a row's share of a pass, in floating-point operations. With few classes, reading it is most of that.
func (s *solver) passCost() float64 { return float64(s.beta.Cols*max(40, 8*s.beta.Rows) + 200) }

// price returns what a Hessian costs, in passes.
func (s *solver) price() float64 {
	return s.cost(s.beta) * float64(s.step) / float64(max(s.step, s.curvatureStep)) / s.passCost()
}

func (s *solver) chooseShape() error {
	size, unknowns := float64(s.beta.Cols), float64(len(s.beta.Data))
	copies := 8 * float64(3+2*s.team.Threads)
	switch {
	case s.Lambda == 0:
		return s.team.Reserve(40*unknowns*unknowns, "logistic regression without a penalty", "give lambda")
	case unknowns <= 600 || s.beta.Rows == 1 && size <= min(3000, 2*float64(s.X.Rows)) && s.team.Fits(copies*size*size):
	case size <= min(3000, 2*float64(s.X.Rows)) && s.team.Fits(copies*size*unknowns):
		s.shape = byClass
	default:
		s.shape = diagonal
	}
	return nil
}

// moveOrigin restates the intercepts about the centre, or with sign −1 about zero.
func (s *solver) moveOrigin(beta dense.Mat, sign float64) {
	for r := range beta.Rows {
		beta.Row(r)[0] += sign * dense.Dot(beta.Row(r)[1:], s.center)
	}
}

// startFromShares sets the intercepts to the best model without features.
func (s *solver) startFromShares() {
	totals := make([]float64, s.Classes)
	for i, class := range s.Indexes {
		totals[class] += s.weight(i)
	}
	for r := 0; r < s.beta.Rows && s.Intercept; r++ {
		s.beta.Set(r, 0, math.Log((totals[s.Classes-s.beta.Rows+r]+1e-9)/(totals[0]+1e-9)))
	}
	(&curvature{symmetric: s.beta.Rows == s.Classes}).centre(s.beta)
}

func (s *solver) refresh() {
	rows := s.sample
	rows.step = max(s.step, s.curvatureStep)
	s.curvature, s.history = rows.curvature(s.beta, s.shape), nil
}

// direction returns the quasi-Newton step, by the two-loop recursion, and its squared decrement.
func (s *solver) direction() (step dense.Mat, decrement float64) {
	step = s.gradient.Clone()
	dense.Scale(step.Data, -1)
	multiples := make([]float64, len(s.history))
	for i, u := range slices.Backward(s.history) {
		multiples[i] = dense.Dot(u.step, step.Data) / dense.Dot(u.step, u.change)
		dense.Axpy(step.Data, -multiples[i], u.change)
	}
	s.curvature.solve(s.team, step)
	if last := len(s.history) - 1; last >= 0 && s.shape != whole { // a partial Hessian has the wrong scale too
		u, probe := s.history[last], dense.New[float64](step.Rows, step.Cols)
		copy(probe.Data, u.change)
		s.curvature.solve(s.team, probe)
		dense.Scale(step.Data, dense.Dot(u.step, u.change)/dense.Dot(u.change, probe.Data))
	}
	for i, u := range s.history {
		dense.Axpy(step.Data, multiples[i]-dense.Dot(u.change, step.Data)/dense.Dot(u.step, u.change), u.step)
	}
	return step, -dense.Dot(step.Data, s.gradient.Data)
}

// advance moves along step as far as a backtracking search allows, and returns that share of it, or zero.
func (s *solver) advance(step dense.Mat, decrement float64) float64 {
	trial, gradient := s.beta.Clone(), s.gradient.Clone()
	for share := 1.0; share > 1e-30 && s.team.Err() == nil; {
		copy(trial.Data, s.beta.Data)
		dense.Axpy(trial.Data, share, step.Data)
		objective, loss := s.evaluate(gradient, trial)
		if objective <= s.objective-1e-4*share*decrement+1e-13*(s.objective+s.unit) {
			u := update{slices.Clone(step.Data), slices.Clone(gradient.Data)}
			dense.Scale(u.step, share)
			if dense.Axpy(u.change, -1, s.gradient.Data); dense.Dot(u.step, u.change) > 0 {
				s.history = append(s.history[max(0, len(s.history)-39):], u)
			}
			s.beta, s.gradient, s.objective, s.loss = trial, gradient, objective, loss
			return share
		}
		// The minimum of the parabola through what is known, kept within reason.
		guess := decrement * share * share / (2 * (objective - s.objective + share*decrement))
		if !(guess > share/20) {
			guess = share / 20
		}
		share = min(guess, share/2)
	}
	return 0
}

// descend iterates until the squared decrement is within tolerance, and returns the step that it would take next.
func (s *solver) descend(tolerance float64, limit int) (step dense.Mat, ok bool) {
	s.objective, s.loss = s.evaluate(s.gradient, s.beta)
	first, previous, since := 0.0, math.Inf(1), 0.0
	for iteration := 0; check.IsFinite(s.objective) && s.team.Err() == nil; iteration++ {
		if s.delay--; s.delay < 0 && s.shape != s.target {
			s.shape, s.curvature = s.target, nil
		}
		if s.curvature == nil {
			s.refresh()
			since = 0
		}
		step, decrement := s.direction()
		// A new Hessian is due when progress is slow, and the passes since the last have cost as much.
		price := s.price()
		if s.shape != whole {
			price = max(4*price, 4*float64(iteration)/5)
		}
		if since > 0 && since >= price && decrement > previous/30 {
			if s.step == 1 && s.shape == whole && iteration > 3 {
				s.curvatureStep = stepFor(s.curvatureStep, 3)
			}
			s.refresh()
			step, decrement = s.direction()
			since = 0
		}
		s.report.Residual = decrement
		if goal := tolerance * min(s.unit, max(s.objective, 1e-3*s.unit)); decrement <= goal {
			return step, true
		} else if s.step == 1 {
			first = cmp.Or(first, decrement)
			s.team.Advance("solving", math.Log(first/decrement)/math.Log(first/goal))
			s.report.Iterations++
		}
		if s.report.Stop = run.IterationLimit; iteration == limit {
			break
		}
		if s.report.Stop = run.Stalled; s.advance(step, decrement) == 0 {
			break
		}
		previous, since = decrement, since+1
	}
	return step, false
}

func (s *solver) finish() (*Solution, error) {
	tolerance := 1e-8
	if s.curvatureStep > 1 || s.shape != whole { // a decrement is in standard errors, and a pass is dear
		s.report.Solver, tolerance = "quasi-Newton", 1e-6
	}
	step, ok := s.descend(tolerance, 5000)
	solution := &Solution{}
	if ok && s.Lambda == 0 {
		step, ok = s.confirm(step, solution)
	}
	// On independent columns, Newton's method fails only once the log odds have run off so far that the Hessian vanishes.
	if !ok && s.Lambda == 0 && solution.Separating == nil && check.IsFinite(s.objective) {
		if _, best := s.margins(s.beta); best > 25 {
			solution.Separating, s.report.Residual = s.separating(s.beta), 0
		}
	}
	switch {
	case s.team.Err() != nil:
		return nil, s.team.Err()
	case !check.IsFinite(s.objective) || !check.AllFinite(s.gradient) || math.IsNaN(s.report.Residual):
		return nil, cmp.Or(check.Finite(s.team, "x", s.X), check.Data("the values are so large that the fit overflows: scale them"))
	case solution.Separating != nil:
		return solution, nil
	case !ok:
		return nil, &run.ConvergenceError{Report: s.report, Remedy: "raise lambda, or standardise the columns"}
	}
	dense.Axpy(s.beta.Data, 1, step.Data)
	s.moveOrigin(s.beta, -1)
	s.report.Stop = run.Converged
	solution.Coefficients, solution.Loss, solution.Report = s.beta, s.loss, s.report
	return solution, nil
}

// confirm takes exact Newton steps until they either vanish, which gives the standard errors, or go on moving
// some rows' log odds without moving any the wrong way, which proves that there is no minimum.
func (s *solver) confirm(step dense.Mat, solution *Solution) (dense.Mat, bool) {
	s.shape, s.curvatureStep = whole, 1
	decrement, running := s.report.Residual, 0
	for range 30 {
		if s.advance(step, decrement) == 0 {
			break
		}
		s.refresh()
		step, decrement = s.direction()
		s.report.Iterations, s.report.Residual = s.report.Iterations+1, decrement
		worst, best := s.margins(step)
		if running++; !(best > 0.5 && worst > -1e-7*best) {
			running = 0
		}
		if running == 3 { // towards a minimum, however far off, steps would shrink
			solution.Separating = s.separating(step)
			return step, false
		}
		if max(best, -worst) < 1e-5 && s.curvature.exact {
			solution.Root = dense.InverseT(s.team, s.curvature.factors)
			for r := 0; r < solution.Root.Rows; r += s.beta.Cols {
				intercept := solution.Root.Row(r)
				if !s.Intercept {
					clear(intercept)
				}
				for j, center := range s.center {
					dense.Axpy(intercept, -center, solution.Root.Row(r+1+j))
				}
			}
			return step, true
		}
	}
	s.report.Stop = run.Stalled
	return step, false
}
