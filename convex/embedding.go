package convex

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// Solve solves a linear or quadratic program. One that is not convex is an error.
//
// It follows the central path of the homogeneous embedding of Goulart and Chen, by Mehrotra's steps:
//
//	P·x + Aᵀz + qτ = 0,  A·x + s = bτ,  qᵀx + bᵀz + xᵀPx/τ + κ = 0,  s∘z = 0,  τκ = 0.
//
// If τ stays positive, x/τ is optimal. If κ does, z proves infeasibility or x is a ray.
func (s Solver) Solve(ctx context.Context, p *Program) (*Solution, error) {
	s, err := s.complete()
	if err := cmp.Or(err, p.validate()); err != nil {
		return nil, err
	}
	team := parallel.New(ctx, s.Budget)
	if err := p.checkConvex(team); err != nil {
		return nil, err
	}
	if conflict := p.conflict(); conflict != "" {
		return &Solution{Status: Infeasible, Objective: run.Number(math.NaN()), Conflict: conflict, Report: run.Report{Solver: "interior point", Stop: run.Converged}}, nil
	}
	solution, err := s.attempt(team, p)
	if err != nil || solution.Status != Unbounded {
		return solution, err
	}
	// A ray proves nothing until there is a feasible point to start from.
	feasible, err := s.attempt(team, &Program{Linear: make([]float64, len(p.Linear)), A: p.A, Rows: p.Rows, Bounds: p.Bounds})
	if err != nil || feasible.Status == Infeasible {
		return feasible, err
	}
	solution.X = feasible.X
	return solution, nil
}

// attempt tries several nudges, since a small one loses digits to rounding and a large one to its own bias.
func (s Solver) attempt(team parallel.Team, p *Program) (best *Solution, err error) {
	c, err := newCone(team, p)
	if err != nil {
		return nil, err
	}
	for _, nudge := range []float64{1e-9, 1e-12, 1e-7} {
		solution, failure := s.follow(newEmbedding(team, c, nudge), p)
		if err = failure; failure == nil && (best == nil || solution.Report.Residual < best.Report.Residual) {
			best = solution
		}
		if best != nil && best.Report.Residual <= 30*s.Tolerance {
			break
		}
	}
	if best == nil || team.Err() != nil {
		return nil, cmp.Or(team.Err(), err)
	}
	return best, nil
}

func (s Solver) follow(e *embedding, p *Program) (*Solution, error) {
	team, c, report := e.team, e.cone, run.Report{Solver: "interior point", Stop: run.IterationLimit, Residual: math.Inf(1)}
	var best iterate
	for since := 0; report.Iterations < s.Iterations && team.Err() == nil; report.Iterations++ {
		distance := e.measure()
		if since++; distance < report.Residual {
			report.Residual, best, since = distance, e.clone(), 0
		}
		if proof := e.proof(p, s.Tolerance); proof != nil {
			proof.Objective, proof.Report = run.Number(math.NaN()), run.Report{Solver: report.Solver, Stop: run.Converged, Iterations: report.Iterations}
			return proof, team.Err()
		}
		if !(distance > s.Tolerance) || since > 5 && report.Residual <= 1000*s.Tolerance || !e.step() {
			report.Stop = run.Stalled
			break
		}
	}
	if err := team.Err(); err != nil {
		return nil, err
	}
	if !(report.Residual <= 1000*s.Tolerance) {
		return nil, &run.ConvergenceError{Report: report, Remedy: "scale the variables and constraints to like sizes, or raise the tolerance"}
	}
	report.Stop = run.Converged
	out := &Solution{Status: Optimal, X: c.primal(best.xz[:c.n], 1/best.tau), Report: report}
	out.Duals, out.BoundDuals = c.duals(p, best.xz[c.n:], 1/(best.tau*c.cost))
	out.KKT = p.check(out.X, out.Duals, out.BoundDuals)
	out.Objective = run.Number(out.KKT.Objective)
	return out, nil
}

// An iterate is a point of the embedding, or a step.
type iterate struct {
	xz, s      []float64
	tau, kappa float64
}

func (v iterate) clone() iterate {
	return iterate{slices.Clone(v.xz), slices.Clone(v.s), v.tau, v.kappa}
}

type embedding struct {
	*cone
	iterate
	team  parallel.Team
	nudge float64
	delta iterate

	px, products []float64 // P·x; Aᵀz and then A·x
	residual     []float64 // of the first two equations
	gap          float64   // and of the third

	ratios, diagonal     []float64 // s/z; the diagonal of the matrix that was factored
	fixed, right, slacks []float64
	scratch              dense.Mat
}

func newEmbedding(team parallel.Team, c *cone, nudge float64) *embedding {
	n, m := c.n, len(c.b)
	long, short := func() []float64 { return make([]float64, n+m) }, func() []float64 { return make([]float64, m) }
	e := &embedding{
		cone: c, team: team, nudge: nudge, iterate: iterate{long(), short(), 1, 1}, delta: iterate{xz: long(), s: short()}, px: make([]float64, n),
		products: long(), residual: long(), ratios: short(), diagonal: long(), fixed: long(), right: long(), slacks: short(), scratch: dense.New[float64](3, n+m),
	}
	for i := c.equal; i < m; i++ {
		e.ratios[i] = 1
	}
	e.refactor()
	z := e.xz[n+c.equal:]
	copy(e.xz, e.fixed)
	floats.ScaleTo(e.s[c.equal:], -1, z)
	for _, v := range [][]float64{z, e.s[c.equal:]} {
		if len(v) > 0 {
			floats.AddConst(max(0, -floats.Min(v)), v)
			floats.AddConst(max(1, 0.1*floats.Sum(v)/float64(len(v))), v)
		}
	}
	return e
}

// refactor factors [P Aᵀ; A −s/z], nudged from singularity until rounding spares the pivots' signs, and solves it for (−q, b).
func (e *embedding) refactor() {
	for nudge := e.nudge; ; nudge *= 10 {
		for j, v := range e.curvature {
			e.diagonal[j], e.right[j] = v+nudge, -e.q[j]
		}
		for i, v := range e.ratios {
			e.diagonal[e.n+i], e.right[e.n+i] = -v-nudge, e.b[i]
		}
		if e.factor.Factor(e.team, e.diagonal) == 0 || nudge > 1e-6 {
			break
		}
	}
	e.solve(e.fixed, e.right)
}

// solve refines the factor's solution against the matrix without its nudge.
func (e *embedding) solve(out, right []float64) {
	n, residual, trial, px := e.n, e.scratch.Row(0), e.scratch.Row(1), e.scratch.Row(2)
	e.factor.Solve(trial, right)
	last, goal := math.Inf(1), 1e-12*largest(right)
	for round := range 10 {
		e.p.MulTransposed(px, trial)
		e.a.MulTransposed(residual, trial[n:])
		e.aT.MulTransposed(residual[n:], trial)
		for j := range n {
			residual[j] = right[j] - residual[j] - px[j]
		}
		for i, ratio := range e.ratios {
			residual[n+i] = right[n+i] - residual[n+i] + ratio*trial[n+i]
		}
		size := largest(residual)
		if size < last || round == 0 {
			copy(out, trial)
		}
		if !(size > goal && size < last/2) {
			return
		}
		last = size
		e.factor.Solve(residual, residual)
		dense.Axpy(trial, 1, residual)
	}
}

// measure computes the residuals, and returns the largest relative one, in the program's own units.
func (e *embedding) measure() float64 {
	n, x, z := e.n, e.xz[:e.n], e.xz[e.n:]
	e.p.MulTransposed(e.px, x)
	e.a.MulTransposed(e.products, z)
	e.aT.MulTransposed(e.products[n:], x)
	cost := math.Abs(e.cost)
	var dual, primal, unmet float64
	floor := 1e-12 * largest(e.q)
	dualSize, primalSize := e.tau*min(cost, 1), e.tau
	for j, scale := range e.scales[:n] {
		e.residual[j] = e.px[j] + e.products[j] + e.q[j]*e.tau
		dual = max(dual, math.Abs(e.residual[j])/scale)
		dualSize = max(dualSize, (math.Abs(e.px[j])+math.Abs(e.products[j]))/scale)
		if e.q[j] != 0 { // large costs must not hide a small one
			unmet = max(unmet, math.Abs(e.residual[j])/((math.Abs(e.q[j])+floor)*e.tau+math.Abs(e.px[j])+e.a.Magnitude(j, z)))
		}
	}
	for i, scale := range e.scales[n:] {
		e.residual[n+i] = e.products[n+i] + e.s[i] - e.b[i]*e.tau
		// A far bound must not excuse the other rows.
		primal = max(primal, math.Abs(e.residual[n+i])/(scale+math.Abs(e.b[i])))
	}
	primalSize += min(largest(x), 100*e.tau)
	quadratic, linear, bz := dense.Dot(x, e.px)/e.tau, dense.Dot(e.q, x), dense.Dot(e.b, z)
	e.gap = linear + bz + quadratic + e.kappa
	objective := max(math.Abs(quadratic/2+linear), 1e-3*e.tau*min(cost, 1))
	return max(dual/dualSize, unmet/1e4, primal/primalSize, math.Abs(linear+bz+quadratic)/objective)
}

// proof returns the certificate that the iterate has become, if any.
func (e *embedding) proof(p *Program, tolerance float64) *Solution {
	n, x, z := e.n, e.xz[:e.n], e.xz[e.n:]
	if e.kappa < 1e6*e.tau {
		return nil
	}
	if bz := dense.Dot(e.b, z); bz < 0 && largest(e.products[:n]) <= -bz*tolerance*10 && largest(e.products[:n]) <= 1e-6*largest(z) {
		out := &Solution{Status: Infeasible}
		out.Duals, out.BoundDuals = e.duals(p, z, -1/bz)
		return out
	}
	escape := slices.Clone(e.products[n:])
	dense.Axpy(escape, 1, e.s)
	if qx := dense.Dot(e.q, x); qx < 0 && largest(escape) <= min(-qx*tolerance*10, 1e-6*largest(x)) && largest(e.px) <= min(-qx*tolerance*10, 1e-8*largest(e.curvature)*largest(x)) {
		return &Solution{Status: Unbounded, Ray: e.primal(x, -math.Abs(e.cost)/qx)}
	}
	return nil
}

// step moves along the central path, and reports whether it could.
func (e *embedding) step() bool {
	z, d := e.xz[e.n:], &e.delta
	for i := e.equal; i < len(z); i++ {
		e.ratios[i], e.slacks[i] = e.s[i]/z[i], e.s[i]*z[i]
	}
	mu := (floats.Sum(e.slacks) + e.tau*e.kappa) / float64(len(z)-e.equal+1)
	e.refactor()
	centring := math.Pow(1-e.direction(1, e.tau*e.kappa), 3)
	for i := e.equal; i < len(z); i++ {
		e.slacks[i] += d.s[i]*d.xz[e.n+i] - centring*mu
	}
	length := 0.99 * e.direction(1-centring, e.tau*e.kappa+d.tau*d.kappa-centring*mu)
	dense.Axpy(e.xz, length, d.xz)
	dense.Axpy(e.s, length, d.s)
	e.tau, e.kappa = e.tau+length*d.tau, e.kappa+length*d.kappa
	return length > 1e-9
}

// direction sets delta to the Newton step that removes that share of the residuals, and slacks and last from the
// products s∘z and τκ. It returns how much of it stays in the cone.
func (e *embedding) direction(share, last float64) (length float64) {
	n, z, d := e.n, e.xz[e.n:], &e.delta
	floats.ScaleTo(e.right, -share, e.residual)
	for i := e.equal; i < len(z); i++ {
		e.right[n+i] += e.slacks[i] / z[i]
	}
	e.solve(d.xz, e.right)
	slope := func(v []float64) float64 {
		return dense.Dot(e.q, v) + 2*dense.Dot(e.px, v)/e.tau + dense.Dot(e.b, v[n:])
	}
	d.tau = (share*e.gap - last/e.tau + slope(d.xz)) / (e.kappa/e.tau - slope(e.fixed) + dense.Dot(e.px, e.xz)/(e.tau*e.tau))
	d.kappa = -(last + e.kappa*d.tau) / e.tau
	dense.Axpy(d.xz, d.tau, e.fixed)
	for i := e.equal; i < len(z); i++ {
		d.s[i] = -e.slacks[i]/z[i] - e.ratios[i]*d.xz[n+i]
	}
	return min(dense.Reach(e.s[e.equal:], d.s[e.equal:]), dense.Reach(z[e.equal:], d.xz[n+e.equal:]), dense.Reach([]float64{e.tau, e.kappa}, []float64{d.tau, d.kappa}))
}
