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
	return point{x: sum(v.x, step.x), duals: sum(v.duals, step.duals), slacks: sum(v.slacks, step.slacks)}
}

// merit is the barrier function of the slacks, plus a penalty on what is not feasible.
func (v point) merit(l local, mu, penalty float64) (merit float64) {
	for i, value := range l.values {
		if i < len(v.slacks) {
			value += v.slacks[i]
			merit -= mu * math.Log(v.slacks[i])
		}
		merit += penalty * math.Abs(value)
	}
	return l.objective + merit
}

// start returns the first point, whose slacks are yet to be set.
func (p *Smooth) start(equalities int) point {
	m := len(p.Inequalities)
	duals := append(slices.Repeat([]float64{1}, m), make([]float64, equalities)...)
	return point{x: slices.Clone(p.Start), duals: duals, slacks: make([]float64, m)}
}

// newton takes primal-dual Newton steps on the KKT conditions, with each product of a slack and its multiplier held
// at μ.
func (s Solver) newton(ctx context.Context, p *Smooth, a dense.Mat) (*Solution, error) {
	const (
		unboundedFall = 1e15  // times the first objective, which is then lost in rounding
		feasible      = 1e-12 // a violation, against the size of x, that rounding explains
	)
	v := p.start(a.Rows)
	report := run.Report{Solver: solverName, Stop: run.IterationLimit, Residual: math.Inf(1)}
	var best *Solution
	var floor, mu, penalty float64
	for ; report.Iterations < s.Iterations && report.Residual > s.Tolerance && ctx.Err() == nil; report.Iterations++ {
		curvature := mat.NewSymDense(len(v.x), nil)
		l, err := p.at(a, v.x, v.duals, curvature)
		if err != nil {
			return nil, err
		}
		if report.Iterations == 0 {
			floor = -unboundedFall * (1 + math.Abs(l.objective) + largest(l.gradient))
			mu = 1 + largest(l.gradient)
			for i := range v.slacks {
				v.slacks[i] = max(math.Abs(l.values[i]), 1)
			}
		}
		k := l.kkt(v.x, v.duals, len(v.slacks))
		if k.Relative < report.Residual {
			report.Residual = k.Relative
			best = &Solution{Status: Optimal, Objective: run.Number(k.Objective), X: v.x, Duals: v.duals, KKT: k}
		}
		if l.objective < floor && k.Primal <= feasible*largest(v.x) {
			return p.unbounded(v.x, report.Iterations), nil
		}
		mu = v.lowerBarrier(l, mu, s.Tolerance)
		step := v.step(l, curvature, mu)
		// The penalty is exact once it exceeds every multiplier.
		penalty = max(penalty/2, 2*largest(v.plus(1, step).duals))
		next, moved := v.search(p, a, l, step, mu, penalty)
		if !moved {
			report.Stop = run.Stalled
			break
		}
		v = next
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !(report.Residual <= stalledSlack*s.Tolerance) {
		return nil, &run.ConvergenceError{Report: report, Remedy: "check the derivatives, or start nearer the optimum"}
	}
	report.Stop = run.Converged
	best.Report = report
	return best, nil
}

// unbounded returns the solution whose ray leads from the start to x.
func (p *Smooth) unbounded(x []float64, iterations int) *Solution {
	solution := withoutOptimum(Unbounded, iterations)
	solution.X = x
	solution.Ray = floats.SubTo(make([]float64, len(x)), x, p.Start)
	dense.Scale(solution.Ray, 1/dense.SafeNorm(solution.Ray))
	return solution
}

// lowerBarrier lowers μ for as long as the point is near the central one for it.
func (v point) lowerBarrier(l local, mu, tolerance float64) float64 {
	const (
		fall     = 10   // from one μ to the next; a point within that many times μ is near
		gapShare = 1e-3 // of the tolerance, under which the gap that μ leaves no longer matters
	)
	for mu > gapShare*tolerance/float64(len(v.slacks)+1) && v.offPath(l, mu) <= fall*mu {
		mu /= fall
	}
	return mu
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
	const (
		shortest = 1e-14 // a step that changes x only by rounding
		rounding = 1e-13 // a relative rise in the merit that is no reason to refuse a step
	)
	before := v.merit(l, mu, penalty)
	dualLength := stepShare * dense.Reach(v.duals[:len(v.slacks)], step.duals)
	duals := v.plus(dualLength, step).duals
	for length := stepShare * dense.Reach(v.slacks, step.slacks); length > shortest; length /= 2 {
		next = v.plus(length, step)
		next.duals = duals
		there, outside := p.at(a, next.x, duals, nil)
		for i, slack := range next.slacks {
			// A constraint that holds sets its own slack, wherever that lowers the merit.
			if own := -there.values[i]; own > 0 && -mu*math.Log(own/slack) < penalty*math.Abs(own-slack) {
				next.slacks[i] = own
			}
		}
		if outside == nil && next.merit(there, mu, penalty) <= before+rounding*math.Abs(before) {
			return next, true
		}
	}
	return v, false
}

// step eliminates the inequalities, and solves for x and the multipliers of the equalities. It spoils the curvature.
func (v point) step(l local, curvature *mat.SymDense, mu float64) point {
	n, m := len(v.x), len(v.slacks)
	size := n + len(v.duals) - m
	right := make([]float64, size)
	floats.ScaleTo(right[:n], -1, l.stationary)
	floats.ScaleTo(right[n:], -1, l.values[m:])
	dualSteps := make([]float64, m) // as they would be if x stayed
	for i, slack := range v.slacks {
		dualSteps[i] = (mu + v.duals[i]*l.values[i]) / slack
		curvature.SymRankOne(curvature, v.duals[i]/slack, mat.NewVecDense(n, l.normals.Row(i)))
		dense.Axpy(right[:n], -dualSteps[i], l.normals.Row(i))
	}
	system := v.kktMatrix(l, curvature)
	solution := mat.NewVecDense(size, right)
	_ = solution.SolveVec(system, solution) // it is ill conditioned by design, and the line search judges the step
	step := point{x: right[:n], duals: append(dualSteps, right[n:]...), slacks: make([]float64, m)}
	for i, slack := range v.slacks {
		rise := dense.Dot(l.normals.Row(i), step.x)
		step.slacks[i] = -l.values[i] - slack - rise
		step.duals[i] += v.duals[i] / slack * rise
	}
	return step
}

// kktMatrix returns the curvature bordered by the normals of the equalities, and regularised.
func (v point) kktMatrix(l local, curvature *mat.SymDense) *mat.Dense {
	const (
		relativeShift = 1e-14 // outweighs the rounding of a large diagonal
		flatShift     = 1e-10 // allows directions in which nothing curves, and fades as x runs off along one
		equalityShift = 1e-12 // allows surplus equalities
	)
	n, m := len(v.x), len(v.slacks)
	size := n + len(v.duals) - m
	system := mat.NewDense(size, size, nil)
	system.Copy(curvature)
	shift := flatShift / (1 + largest(v.x))
	for j := range n {
		system.Set(j, j, system.At(j, j)*(1+relativeShift)+shift)
	}
	for j := n; j < size; j++ {
		system.Set(j, j, -equalityShift)
		for col, value := range l.normals.Row(m + j - n) {
			system.Set(j, col, value)
			system.Set(col, j, value)
		}
	}
	return system
}
