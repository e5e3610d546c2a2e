package convex

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
)

// A point of a smooth program has a slack for each inequality, so that x need not be feasible.
type point struct{ x, duals, slacks []float64 }

func (v point) plus(length float64, step point) point {
	sum := func(a, b []float64) []float64 { return floats.AddScaledTo(make([]float64, len(a)), a, length, b) }
	return point{sum(v.x, step.x), sum(v.duals, step.duals), sum(v.slacks, step.slacks)}
}

// merit is the barrier function of the slacks, plus a penalty on what is not feasible.
func (v point) merit(l local, mu, penalty float64) (merit float64) {
	for i, value := range l.values {
		if i < len(v.slacks) {
			value, merit = value+v.slacks[i], merit-mu*math.Log(v.slacks[i])
		}
		merit += penalty * math.Abs(value)
	}
	return l.objective + merit
}

// newton takes primal-dual Newton steps on the KKT conditions, with each product of a slack and its multiplier held at μ.
func (s Solver) newton(ctx context.Context, p *Smooth, a dense.Mat) (*Solution, error) {
	n, m := len(p.Start), len(p.Inequalities)
	v := point{slices.Clone(p.Start), append(slices.Repeat([]float64{1}, m), make([]float64, a.Rows)...), make([]float64, m)}
	report := run.Report{Solver: "interior point", Stop: run.IterationLimit, Residual: math.Inf(1)}
	var best *Solution
	var floor, mu, penalty float64
	for ; report.Iterations < s.Iterations && report.Residual > s.Tolerance && ctx.Err() == nil; report.Iterations++ {
		curvature := mat.NewSymDense(n, nil)
		l, err := p.at(a, v.x, v.duals, curvature)
		if err != nil {
			return nil, err
		}
		if report.Iterations == 0 {
			floor, mu = -1e15*(1+math.Abs(l.objective)+largest(l.gradient)), 1+largest(l.gradient)
			for i := range v.slacks {
				v.slacks[i] = max(math.Abs(l.values[i]), 1)
			}
		}
		k := l.kkt(v.x, v.duals, m)
		if k.Relative < report.Residual {
			report.Residual, best = k.Relative, &Solution{Status: Optimal, Objective: run.Number(k.Objective), X: v.x, Duals: v.duals, KKT: k}
		}
		if l.objective < floor && k.Primal <= 1e-12*largest(v.x) {
			ray := floats.SubTo(make([]float64, n), v.x, p.Start)
			dense.Scale(ray, 1/dense.SafeNorm(ray))
			report.Stop, report.Residual = run.Converged, 0
			return &Solution{Status: Unbounded, Objective: run.Number(math.NaN()), X: v.x, Ray: ray, Report: report}, nil
		}
		for mu > 1e-3*s.Tolerance/float64(m+1) && v.offPath(l, mu) <= 10*mu {
			mu /= 10
		}
		step := v.step(l, curvature, mu)
		penalty = max(penalty/2, 2*largest(v.plus(1, step).duals))
		next, moved := v.search(p, a, l, step, mu, penalty)
		if v = next; !moved {
			report.Stop = run.Stalled
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !(report.Residual <= 1000*s.Tolerance) {
		return nil, &run.ConvergenceError{Report: report, Remedy: "check the derivatives, or start nearer the optimum"}
	}
	report.Stop = run.Converged
	best.Report = report
	return best, nil
}

// offPath returns how far the point is from the central one for μ.
func (v point) offPath(l local, mu float64) float64 {
	distance := largest(l.stationary, l.values[len(v.slacks):])
	for i, slack := range v.slacks {
		distance = max(distance, math.Abs(l.values[i]+slack)*max(1, v.duals[i]), math.Abs(slack*v.duals[i]-mu))
	}
	return distance
}

// search halves the step until the merit falls. The multipliers take as much of their own as keeps them positive.
func (v point) search(p *Smooth, a dense.Mat, l local, step point, mu, penalty float64) (next point, moved bool) {
	before, duals := v.merit(l, mu, penalty), v.plus(0.99*dense.Reach(v.duals[:len(v.slacks)], step.duals), step).duals
	for length := 0.99 * dense.Reach(v.slacks, step.slacks); length > 1e-14; length /= 2 {
		next = v.plus(length, step)
		there, outside := p.at(a, next.x, duals, nil)
		for i, slack := range next.slacks {
			// A constraint that holds sets its own slack, wherever that lowers the merit.
			if own := -there.values[i]; own > 0 && -mu*math.Log(own/slack) < penalty*math.Abs(own-slack) {
				next.slacks[i] = own
			}
		}
		if next.duals = duals; outside == nil && next.merit(there, mu, penalty) <= before+1e-13*math.Abs(before) {
			return next, true
		}
	}
	return v, false
}

// step eliminates the inequalities, and solves for x and the multipliers of the equalities.
func (v point) step(l local, curvature *mat.SymDense, mu float64) point {
	n, m := len(v.x), len(v.slacks)
	size, pull := n+len(v.duals)-m, make([]float64, m)
	system, right := mat.NewDense(size, size, nil), make([]float64, size)
	floats.ScaleTo(right[:n], -1, l.stationary)
	for i, slack := range v.slacks {
		pull[i] = (mu + v.duals[i]*l.values[i]) / slack
		curvature.SymRankOne(curvature, v.duals[i]/slack, mat.NewVecDense(n, l.normals.Row(i)))
		dense.Axpy(right[:n], -pull[i], l.normals.Row(i))
	}
	system.Copy(curvature)
	for j := range size { // the nudges allow surplus equalities, and directions in which nothing curves
		if j < n {
			system.Set(j, j, system.At(j, j)*(1+1e-14)+1e-10/(1+largest(v.x)))
			continue
		}
		system.Set(j, j, -1e-12)
		right[j] = -l.values[m+j-n]
		for col, value := range l.normals.Row(m + j - n) {
			system.Set(j, col, value)
			system.Set(col, j, value)
		}
	}
	solution := mat.NewVecDense(size, right)
	_ = solution.SolveVec(system, solution) // it is ill conditioned by design, and the line search judges the step
	step := point{right[:n], append(make([]float64, m), right[n:]...), make([]float64, m)}
	for i, slack := range v.slacks {
		rise := dense.Dot(l.normals.Row(i), step.x)
		step.slacks[i], step.duals[i] = -l.values[i]-slack-rise, pull[i]+v.duals[i]/slack*rise
	}
	return step
}
