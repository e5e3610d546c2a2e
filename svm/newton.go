package svm

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// newton minimises the augmented Lagrangian over w and b. It reports whether it brought the step in every row's
// margin well under the goal, or under what the multipliers moved.
func (s *lagrangian) newton(active []int, goal float64) (solved bool) {
	const (
		mostSteps   = 50    // after which new multipliers will do more good
		goalShare   = 10    // the step must be this many times under the goal,
		changeShare = 20    // or this many under the multipliers' change
		rounding    = 1e-11 // of Σβ, in units of σ
	)
	last := s.size - 1
	for range mostSteps {
		inside := s.refresh(active)
		descent := slices.Clone(s.combination)
		dense.Axpy(descent[:last], -1, s.w)
		if len(inside) == 0 && math.Abs(descent[last]) < rounding*s.penalty { // flat in b
			descent[last] = 0
		}
		step := slices.Clone(descent)
		dense.SolveFactored(s.team, s.factorHessian(inside), dense.Shape(step, 1, s.size))

		s.times(s.along, active, step)
		s.iterations++
		length := s.lineSearch(active, step, dense.Dot(descent, step))
		dense.Axpy(s.w, length, step)
		var largest, change float64
		for at, i := range active {
			s.gradient[i] -= length * s.along[at]
			largest = max(largest, math.Abs(s.along[at]))
			change = max(change, math.Abs(s.beta[i]-s.multipliers[i]))
		}
		solved = largest <= max(goal/goalShare, change/s.penalty/changeShare) || length == 0
		if solved || s.team.Err() != nil {
			break
		}
	}
	s.refresh(active)
	return solved
}

// refresh sets the active coefficients from the gradient, and returns the rows that are strictly inside the box.
func (s *lagrangian) refresh(active []int) (inside []int) {
	var moved []int
	var changes []float64
	for _, i := range active {
		beta := s.multipliers[i] + s.penalty*s.gradient[i]
		if beta > s.low[i] && beta < s.high[i] {
			inside = append(inside, i)
		}
		beta = min(max(beta, s.low[i]), s.high[i])
		if beta != s.beta[i] {
			moved = append(moved, i)
			changes = append(changes, beta-s.beta[i])
			s.beta[i] = beta
		}
	}
	s.blocks(moved, s.combination, func(block dense.Mat, first int, sum []float64) {
		simd.For[float64]().Combine(sum, block.Data, block.Stride, changes[first:][:block.Rows])
	})
	return inside
}

// hessianSample returns how many rows estimate the Hessian well enough for a Newton step, or else fit in the budget.
func (d *data) hessianSample() int {
	const (
		least, perColumn = 2000, 100
		share            = 4 // of the budget
	)
	size := int64(d.x.Cols + 1)
	return int(max(1, min(least+perColumn*size, d.team.Bytes()/share/(8*size))))
}

// newtonBytes returns the most that a Newton step takes for that many rows.
func (d *data) newtonBytes(rows int) float64 {
	const squares = 4 // the sample's products, their parts, and the factor
	size := d.x.Cols + 1
	return 8 * float64(size) * float64(min(rows, d.hessianSample())+squares*size)
}

// factorHessian returns the Cholesky factor of I + σ·Σ [x, 1]·[x, 1]ᵀ over the given rows, without the I for b. Many
// rows are stood in for by a sample.
func (s *lagrangian) factorHessian(inside []int) dense.Mat {
	const (
		firstJitter  = 1e-14 // of the diagonal, which is about its rounding
		jitterGrowth = 100
		// flatCurvature, in units of one row's, stands in for b's when no row gives it any.
		flatCurvature = 1e-3
	)
	step := 1 + len(inside)/s.hessianSample()
	points := dense.New[float64](parallel.Pieces(len(inside), step), s.size)
	for at := range points.Rows {
		s.copyRow(points.Row(at), s.rows[inside[at*step]])
		points.Set(at, s.size-1, 1)
	}
	products := moments.New(s.size)
	interceptRidge := flatCurvature * s.penalty
	if points.Rows > 0 {
		products = moments.Of(s.team, nil, points)
		products.Uncentre()
		interceptRidge = 0
	}
	factor := dense.NewAligned[float64](s.size, s.size)
	for jitter := firstJitter; ; jitter *= jitterGrowth {
		dense.Copy(factor, products.Scatter)
		dense.Scale(factor.Data, s.penalty*float64(step))
		for j := range s.size {
			ridge := 1.0
			if j == s.size-1 {
				ridge = interceptRidge
			}
			factor.Set(j, j, factor.At(j, j)*(1+jitter)+ridge)
		}
		if dense.Cholesky(s.team, factor) || jitter > 1 {
			return factor
		}
	}
}

// lineSearch returns the multiple of a step at which the objective, which is convex and piecewise quadratic,
// stops falling. It starts falling at that rate. The search is Newton's, within a bracket.
func (s *lagrangian) lineSearch(active []int, step []float64, rate float64) float64 {
	const (
		mostSteps = 60   // enough for bisection alone to use up float64's digits
		flatShare = 0.01 // of the first rate, which counts as having stopped
		growth    = 4    // limits how far a try may lie beyond the last length that was too short
		// interceptReach limits the move in b, in units of 1 + |b|, since the active rows alone may not hold it back.
		interceptReach = 10
	)
	if !(rate > 0) {
		return 0
	}
	last := s.size - 1
	squaredNorm := dense.Dot(step[:last], step)
	low := 0.0
	high := max(2, interceptReach*(1+math.Abs(s.w[last]))/math.Abs(step[last]))
	length := 1.0
	for range mostSteps {
		d := s.addRows(derivatives{descent: rate - length*squaredNorm, curvature: squaredNorm}, active, length)
		if math.Abs(d.descent) <= flatShare*rate {
			return length
		}
		if d.descent > 0 {
			low = length
		} else {
			high = length
		}
		farthest := growth*low + 1
		length += d.descent / d.curvature
		if !(length > low && length < min(high, farthest)) {
			length = min((low+high)/2, farthest)
		}
	}
	return low
}

// derivatives are the rate at which the objective falls along a step, and its second derivative.
type derivatives struct{ descent, curvature float64 }

// addRows adds the active rows' part to the derivatives at that multiple of the step.
func (s *lagrangian) addRows(total derivatives, active []int, length float64) derivatives {
	const (
		chunk   = 1 << 14 // rows in a task
		rowCost = 100     // in floating-point operations, with its scattered reads
	)
	create := func() *derivatives { return new(derivatives) }
	compute := func(_, piece int, part *derivatives) {
		var descent, squares float64
		for at := piece * chunk; at < min(len(active), (piece+1)*chunk); at++ {
			i, along := active[at], s.along[at]
			unclipped := s.multipliers[i] + s.penalty*(s.gradient[i]-length*along)
			beta := min(max(unclipped, s.low[i]), s.high[i])
			descent += (beta - s.beta[i]) * along
			if beta == unclipped {
				squares += along * along
			}
		}
		*part = derivatives{descent: descent, curvature: s.penalty * squares}
	}
	merge := func(_ int, part *derivatives) {
		total.descent += part.descent
		total.curvature += part.curvature
	}
	team := s.team.Worth(rowCost * float64(len(active)))
	parallel.Fold(team, parallel.Pieces(len(active), chunk), create, compute, merge)
	return total
}
