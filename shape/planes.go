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

// planes scales the problem to unit size, and its answer back.
func (p points) planes(limit float64) (*Model, error) {
	n, d := p.x.Rows, p.x.Cols
	if err := p.team.Reserve(8*float64(n)*float64(n+d*d+60*d), "a convex fit", "use fewer rows"); err != nil {
		return nil, err
	}
	h := &hull{points: p, theta: make([]float64, n), step: make([]float64, n), planes: make([]plane, n), system: dense.NewAligned[float64](n, n)}
	columns, units := p.x.Transposed(), make([]float64, d)
	for j := range d {
		var mean float64
		mean, units[j] = stat.PopMeanStdDev(columns.Row(j), nil)
		floats.AddConst(-mean, columns.Row(j))
	}
	height := dense.SafeNorm(p.y) / math.Sqrt(float64(n))
	for j := range d {
		units[j] = cmp.Or(max(units[j], height/limit), 1)
		h.metric = append(h.metric, height/limit/units[j])
		dense.Scale(columns.Row(j), 1/units[j])
	}
	h.x, h.y = columns.Transposed(), floats.ScaleTo(make([]float64, n), 1/height, p.y)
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
	m := p.model(planes, h.theta, "")
	m.saved.Solver = report
	return m.with(p.x, h.theta, slopes), nil
}

func (h *hull) solve() run.Report {
	report, mu := run.Report{Solver: "interior point", Stop: run.IterationLimit}, 1.0
	for i := range h.planes {
		h.planes[i] = newPlane(h, i)
	}
	h.team = h.team.Worth(math.Pow(float64(len(h.y)), 3) + 1e4*float64(len(h.y)))
	scale, infeasible := floats.Sum(h.weights), 1.0
	for ; report.Iterations < 400 && h.team.Err() == nil; report.Iterations++ {
		violation := h.addViolated(mu)
		gap, count := h.complementarity(0)
		mu, report.Residual = gap/count, max(gap/scale, infeasible, violation/100)
		if h.team.Advance("fitting", min(max(-math.Log10(report.Residual)/9, 0), 1)); report.Residual < 1e-9 {
			break
		}
		if !h.factor() {
			report.Stop = run.Stalled
			break
		}
		reached, _ := h.complementarity(h.direction(0, false))
		// Many constraints are still to come while the violations are large, and they need room.
		target := max(mu*reached*reached/(gap*gap), min(mu, 1e-4*violation*violation), 1e-10*scale/count)
		length := 0.99 * h.direction(target, true)
		dense.Axpy(h.theta, length, h.step)
		for i := range h.planes {
			h.planes[i].move(length)
		}
		infeasible *= 1 - length
	}
	if report.Residual < 1e-6 {
		report.Stop = run.Converged
	}
	return report
}

// addViolated gives each plane the few points that it passes furthest above, and returns the largest such excess.
func (h *hull) addViolated(mu float64) float64 {
	n, k, columns := len(h.y), simd.For[float64](), h.x.Transposed()
	rooms, worst := dense.New[float64](h.team.Threads, n+16-n%16), make([]float64, n)
	h.team.Ranges(n, 32, func(worker, from, to int) {
		room, down := rooms.Row(worker), make([]float64, h.x.Cols)
		for i := from; i < to; i++ {
			p := &h.planes[i]
			for j := copy(room, h.theta); j < len(room); j++ {
				room[j] = math.MaxFloat64
			}
			k.Combine(room[:n], columns.Data, columns.Stride, floats.ScaleTo(down, -1, p.g))
			own := room[i]
			for _, j := range p.others {
				worst[i], room[j] = max(worst[i], own-room[j]), math.MaxFloat64
			}
			for range 3 {
				lowest, j := k.Least(room)
				if own-lowest < 1e-8 {
					break
				}
				worst[i], room[j] = max(worst[i], own-lowest), math.MaxFloat64
				p.add(j, max(own-lowest, math.Sqrt(mu)), mu)
			}
		}
	})
	return slices.Max(worst)
}

// complementarity returns the sum of the products of slacks and multipliers, that far along the step, and their number.
func (h *hull) complementarity(length float64) (sum, count float64) {
	for i := range h.planes {
		p := &h.planes[i]
		for c, slack := range p.slacks {
			sum, count = sum+(slack+length*p.slackSteps[c])*(p.duals[c]+length*p.dualSteps[c]), count+1
		}
	}
	return sum, count
}

func (h *hull) each(visit func(p *plane)) {
	h.team.Ranges(len(h.planes), 32, func(_, from, to int) {
		for i := from; i < to; i++ {
			visit(&h.planes[i])
		}
	})
}

func (h *hull) factor() bool {
	h.each((*plane).factor)
	for jitter := 1e-15; jitter < 1e-8; jitter *= 100 {
		h.system.Clear()
		parallel.Fold(h.team, len(h.planes), func() *dense.Mat { return &dense.Mat{} },
			func(_, i int, block *dense.Mat) { h.planes[i].reduce(block) },
			func(i int, block *dense.Mat) { h.planes[i].scatter(*block) })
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
		h.planes[i].pull(target, corrector)
	}
	dense.SolveFactored(h.team, h.system, dense.Shape(h.step, 1, len(h.step)))
	h.each((*plane).follow)
	length = 1
	for i := range h.planes {
		p := &h.planes[i]
		length = min(length, dense.Reach(p.slacks, p.slackSteps), dense.Reach(p.duals, p.dualSteps))
	}
	return length
}
