package convex

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	s, err := s.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	team := parallel.New(ctx, s.Budget)
	peak, lasting := p.memory()
	if err := team.Reserve(peak, "the program", ""); err != nil {
		return nil, err
	}
	team = team.Beside(lasting)
	if err := p.checkConvex(team); err != nil {
		return nil, err
	}
	if conflict := p.conflict(); conflict != "" {
		solution := withoutOptimum(Infeasible, 0)
		solution.Conflict = conflict
		return solution, nil
	}
	solution, err := s.attempt(team, p)
	if err != nil || solution.Status != Unbounded {
		return solution, err
	}
	// A ray proves nothing until there is a feasible point to start from.
	constraints := &Program{Linear: make([]float64, len(p.Linear)), A: p.A, Rows: p.Rows, Bounds: p.Bounds}
	feasible, err := s.attempt(team, constraints)
	if err != nil || feasible.Status == Infeasible {
		return feasible, err
	}
	solution.X = feasible.X
	return solution, nil
}

// memory returns about how many bytes the program and its solver take without the factor: at their peak, which comes
// before the factor is made, and beside it.
func (p *Program) memory() (peak, lasting float64) {
	const (
		givenEntryBytes    = 24
		givenIntervalBytes = 64                // with its name and its cost
		rowBytes           = 8 * 32            // the vectors of the cone, the factor, the embedding and the solution
		entryBytes         = 3*12 + 24         // in A, Aᵀ and the reordered matrix, and in the list that they were made from
		orderingBytes      = 2 * (24 + 12 + 8) // an edge of the graph from both ends: listed, by column, and in cliques
	)
	order, entries := p.coneSize()
	given := givenEntryBytes*(cap(p.A)+cap(p.P)) + givenIntervalBytes*(len(p.Rows)+len(p.Linear))
	lasting = float64(given) + rowBytes*float64(order) + entryBytes*float64(entries)
	return lasting + orderingBytes*float64(entries), lasting
}

// attempt tries several regularisations, since a small one loses digits to rounding and a large one to its own bias.
func (s Solver) attempt(team parallel.Team, p *Program) (*Solution, error) {
	const (
		usual, small, large = 1e-9, 1e-12, 1e-7
		nearEnough          = 30 // times the tolerance is not worth another whole solve
	)
	c, err := newCone(team, p)
	if err != nil {
		return nil, err
	}
	var best *Solution
	for _, regularization := range []float64{usual, small, large} {
		var solution *Solution
		solution, err = s.follow(newEmbedding(team, c, regularization), p)
		if err == nil && (best == nil || solution.Report.Residual < best.Report.Residual) {
			best = solution
		}
		if best != nil && best.Report.Residual <= nearEnough*s.Tolerance {
			break
		}
	}
	if best == nil || team.Err() != nil {
		return nil, cmp.Or(team.Err(), err)
	}
	return best, nil
}

// follow steps along the central path, and returns the best iterate or a certificate.
func (s Solver) follow(e *embedding, p *Program) (*Solution, error) {
	const patience = 5 // steps without progress, from an acceptable iterate, after which rounding has won
	acceptable := stalledSlack * s.Tolerance
	report := run.Report{Solver: solverName, Stop: run.IterationLimit, Residual: math.Inf(1)}
	var best iterate
	sinceBest := 0
	for ; report.Iterations < s.Iterations && e.team.Err() == nil; report.Iterations++ {
		residual := e.measure()
		sinceBest++
		if residual < report.Residual {
			report.Residual = residual
			best.copyFrom(e.iterate)
			sinceBest = 0
		}
		if proof := e.certificate(p, s.Tolerance, report.Iterations); proof != nil {
			return proof, e.team.Err()
		}
		finished := !(residual > s.Tolerance) || sinceBest > patience && report.Residual <= acceptable
		if finished || !e.step() {
			report.Stop = run.Stalled
			break
		}
	}
	if err := e.team.Err(); err != nil {
		return nil, err
	}
	if !(report.Residual <= acceptable) {
		const remedy = "scale the variables and constraints to like sizes, or raise the tolerance"
		return nil, &run.ConvergenceError{Report: report, Remedy: remedy}
	}
	report.Stop = run.Converged
	out := &Solution{Status: Optimal, X: e.primal(best.xz[:e.n], 1/best.tau), Report: report}
	out.Duals, out.BoundDuals = e.duals(p, best.xz[e.n:], 1/(best.tau*e.cost))
	out.KKT = p.check(out.X, out.Duals, out.BoundDuals)
	out.Objective = run.Number(out.KKT.Objective)
	return out, nil
}

// certificate returns the proof that there is no optimum, if the iterate has become one.
func (e *embedding) certificate(p *Program, tolerance float64, iterations int) *Solution {
	const (
		decisive   = 1e6  // κ over τ, short of which the optimum may only be far away
		slack      = 10   // times the tolerance, on a certificate's residuals against its objective
		negligible = 1e-6 // the same residuals against its own length
		flat       = 1e-8 // the curvature along a ray against the largest
	)
	if e.kappa < decisive*e.tau {
		return nil
	}
	n := e.n
	x, z := e.xz[:n], e.xz[n:]
	bz := dense.Dot(e.b, z)
	if bz < 0 && largest(e.products[:n]) <= min(-bz*tolerance*slack, negligible*largest(z)) {
		out := withoutOptimum(Infeasible, iterations)
		out.Duals, out.BoundDuals = e.duals(p, z, -1/bz)
		return out
	}
	violations := slices.Clone(e.products[n:])
	dense.Axpy(violations, 1, e.s)
	qx := dense.Dot(e.q, x)
	allowed := -qx * tolerance * slack
	staysFeasible := largest(violations) <= min(allowed, negligible*largest(x))
	staysFlat := largest(e.px) <= min(allowed, flat*largest(e.curvature)*largest(x))
	if qx < 0 && staysFeasible && staysFlat {
		out := withoutOptimum(Unbounded, iterations)
		out.Ray = e.primal(x, -math.Abs(e.cost)/qx)
		return out
	}
	return nil
}
