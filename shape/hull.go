package shape

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// A hull is a convex fit to several columns in progress: a value θ and slopes g at each point, such that
// θⱼ ≥ θᵢ + gᵢ·(xⱼ − xᵢ). It is an interior-point method that takes those constraints in as they are violated, and
// eliminates each point's slopes to leave one dense system in θ.
type hull struct {
	points
	metric      []float64 // the limit is ‖metric∘g‖ ≤ 1
	theta, step []float64
	planes      []plane
	system      dense.Mat
}

// planesPerTask makes a task long enough to hand to a thread.
const planesPerTask = 32

// hullBytes returns the memory of a hull: its system, and each plane's factor and constraints.
func hullBytes(rows, cols int) float64 {
	const (
		gathered = 80 // constraints that a plane is allowed for beyond its first ones, with the slack of its slices
		vectors  = 7  // in which a constraint has an element, beside its normal
	)
	n, d := float64(rows), float64(cols)
	constraints := min(2*(d+1)+gathered, n)
	return 8 * n * (n + d*d + constraints*(d+vectors))
}

// planes scales the problem to unit size, and its answer back.
func (p points) planes(limit float64) (*Model, error) {
	n, d := p.x.Rows, p.x.Cols
	h := &hull{
		points: p,
		metric: make([]float64, d),
		theta:  make([]float64, n),
		step:   make([]float64, n),
		planes: make([]plane, n),
		system: dense.NewAligned[float64](n, n),
	}
	defer dense.Discard(p.team.Budget, h.system)
	height := dense.SafeNorm(p.y) / math.Sqrt(float64(n))
	columns := p.x.Transposed()
	units := make([]float64, d)
	for j := range d {
		mean, deviation := stat.PopMeanStdDev(columns.Row(j), nil)
		units[j] = cmp.Or(max(deviation, height/limit), 1)
		h.metric[j] = height / limit / units[j]
		floats.AddConst(-mean, columns.Row(j))
		dense.Scale(columns.Row(j), 1/units[j])
	}
	h.x = columns.Transposed()
	h.y = floats.ScaleTo(make([]float64, n), 1/height, p.y)
	report := h.solve()
	if report.Stop != run.Converged {
		return nil, &run.ConvergenceError{Report: report, Remedy: "set lipschitz, or a smaller one"}
	}
	slopes := dense.New[float64](n, d)
	for i := range h.planes {
		g := floats.DivTo(slopes.Row(i), h.planes[i].g, units)
		dense.Scale(g, min(height, limit/dense.SafeNorm(g)))
	}
	dense.Scale(h.theta, height)
	m := p.model(planes, h.theta, report.Solver)
	m.saved.Solver = report
	return m.with(p.x, h.theta, slopes), nil
}

// solve is Mehrotra's predictor-corrector method.
func (h *hull) solve() run.Report {
	const (
		goal           = 1e-9 // for the residual
		acceptable     = 1e-6 // where rounding stops it short of that
		mostIterations = 400  // far more than a problem that converges takes
		planeCost      = 1e4  // of one plane's part in an iteration, in floating-point operations
		// violationUnit is how much looser than the gap the constraints are held, since they are in the units of y and
		// the gap is in those of its square.
		violationUnit = 100
		// roomShare, of the squared violation, holds the target up: many constraints are still to come while the
		// violations are large, and they need room.
		roomShare   = 1e-4
		leastTarget = 1e-10 // a tenth of the goal: lower would only worsen the system's condition
		toBoundary  = 0.99  // the share of the longest step that keeps the iterate strictly inside
	)
	for i := range h.planes {
		h.planes[i] = newPlane(h, i)
	}
	n := float64(len(h.y))
	h.team = h.team.Worth(n*n*n + planeCost*n)
	report := run.Report{Solver: "interior point", Stop: run.IterationLimit}
	totalWeight := floats.Sum(h.weights)
	mu := 1.0
	infeasibility := 1.0 // the share of the first residuals that is left
	for ; report.Iterations < mostIterations && h.team.Err() == nil; report.Iterations++ {
		violation := h.addViolated(mu)
		gap, count := h.complementarity(0)
		mu = gap / count
		report.Residual = max(gap/totalWeight, infeasibility, violation/violationUnit)
		h.team.Advance("fitting", math.Log(report.Residual)/math.Log(goal))
		if report.Residual < goal {
			break
		}
		if !h.factor() {
			report.Stop = run.Stalled
			break
		}
		predicted, _ := h.complementarity(h.direction(0, false))
		centred := mu * predicted * predicted / (gap * gap)
		room := min(mu, roomShare*violation*violation)
		target := max(centred, room, leastTarget*totalWeight/count)
		length := toBoundary * h.direction(target, true)
		dense.Axpy(h.theta, length, h.step)
		for i := range h.planes {
			h.planes[i].move(length)
		}
		infeasibility *= 1 - length
	}
	if report.Residual < acceptable {
		report.Stop = run.Converged
	}
	return report
}

// addViolated gives each plane the few points that it passes furthest above, and returns the largest such excess.
func (h *hull) addViolated(mu float64) float64 {
	const lanes = 16 // a vector for Least is a multiple of this
	n := len(h.y)
	columns := h.x.Transposed()
	scratch := dense.New[float64](h.team.Threads, n+lanes-n%lanes)
	worst := make([]float64, n)
	h.team.Ranges(n, planesPerTask, func(worker, from, to int) {
		intercepts := scratch.Row(worker)
		for j := n; j < len(intercepts); j++ {
			intercepts[j] = math.MaxFloat64
		}
		negated := make([]float64, h.x.Cols)
		for i := from; i < to; i++ {
			floats.ScaleTo(negated, -1, h.planes[i].g)
			copy(intercepts, h.theta)
			simd.For[float64]().Combine(intercepts[:n], columns.Data, columns.Stride, negated)
			worst[i] = h.planes[i].addViolated(intercepts, mu)
		}
	})
	return slices.Max(worst)
}

// addViolated does that for one plane, given θⱼ − g·xⱼ for every point, which it overwrites.
func (p *plane) addViolated(intercepts []float64, mu float64) (worst float64) {
	const (
		mostAdded   = 3    // in one iteration: the next step satisfies many of the others
		leastExcess = 1e-8 // which is under what the goal asks for
	)
	own := intercepts[p.others[0]]
	for _, j := range p.others {
		worst = max(worst, own-intercepts[j])
		intercepts[j] = math.MaxFloat64
	}
	for range mostAdded {
		lowest, j := simd.For[float64]().Least(intercepts)
		excess := own - lowest
		if excess < leastExcess {
			break
		}
		worst = max(worst, excess)
		intercepts[j] = math.MaxFloat64
		p.add(j, max(excess, math.Sqrt(mu)), mu)
	}
	return worst
}

// complementarity returns the sum of the products of slacks and multipliers, that far along the step, and their number.
func (h *hull) complementarity(length float64) (sum, count float64) {
	for i := range h.planes {
		p := &h.planes[i]
		for c, slack := range p.slacks {
			sum += (slack + length*p.slackSteps[c]) * (p.duals[c] + length*p.dualSteps[c])
		}
		count += float64(len(p.slacks))
	}
	return sum, count
}

func (h *hull) each(visit func(p *plane)) {
	h.team.Ranges(len(h.planes), planesPerTask, func(_, from, to int) {
		for i := from; i < to; i++ {
			visit(&h.planes[i])
		}
	})
}

// factor builds and factors the system in θ, and reports whether it could.
func (h *hull) factor() bool {
	// The share added to the diagonal starts at its rounding, and stops before it would spoil the step.
	const firstJitter, mostJitter, jitterGrowth = 1e-15, 1e-8, 100
	h.each((*plane).factor)
	create := func() *dense.Mat { return &dense.Mat{} }
	compute := func(_, i int, block *dense.Mat) { h.planes[i].schurComplement(block) }
	merge := func(i int, block *dense.Mat) { h.planes[i].addToSystem(*block) }
	for jitter := firstJitter; jitter < mostJitter; jitter *= jitterGrowth {
		h.system.Clear()
		parallel.Fold(h.team, len(h.planes), create, compute, merge)
		for i, w := range h.weights {
			h.system.Row(i)[i] += w + jitter*h.system.At(i, i)
		}
		if dense.Cholesky(h.team, h.system) {
			return true
		}
	}
	return false
}

// direction finds the Newton step towards products of target, and returns how much of it keeps all positive.
// A corrector allows for the products of the last step.
func (h *hull) direction(target float64, corrector bool) (length float64) {
	for i, w := range h.weights {
		h.step[i] = w * (h.y[i] - h.theta[i])
	}
	for i := range h.planes {
		h.planes[i].addToRightSide(target, corrector)
	}
	dense.SolveFactored(h.team, h.system, dense.Shape(h.step, 1, len(h.step)))
	h.each((*plane).completeStep)
	length = 1
	for i := range h.planes {
		p := &h.planes[i]
		length = min(length, dense.Reach(p.slacks, p.slackSteps), dense.Reach(p.duals, p.dualSteps))
	}
	return length
}
