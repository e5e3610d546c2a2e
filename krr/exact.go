package krr

import (
	"cmp"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// exact solves (K + λW⁻¹)a + b·1 = y with Σa = 0. With S = √W and a = S·c that is the symmetric system
// (S·K·S + λI)c = S·y − b·s on the plane s·c = 0, where s = S·1. Every method below is conjugate gradients on that
// plane; they differ in the preconditioner, and a good enough one leaves a step or two.
type exact struct {
	*problem
	targetScaling
	y        dense.Mat
	roots    []float64 // s
	gram     *tile.Matrix[float64]
	rough    *tile.Matrix[float32] // nil if K is held
	free     float64               // bytes of the budget not yet spoken for
	passCost float64               // of one product with K, in floating-point operations
	factor   *lowRank
	singular solver
}

func (p *problem) exactSolver() (solver, error) {
	const job = "exact kernel ridge"
	if !p.held {
		rows, team, err := pass.Hold(p.team, p.source, job, p.centersThatFit())
		if err != nil {
			return nil, err
		}
		if p, err = p.on(rows); err != nil {
			return nil, err
		}
		p.team = team
	}
	n, d, sides := float64(p.count), float64(p.features), float64(p.sides)
	team, scratch := p.team.Sharing(16 * n * sides)
	p.team = team
	// The packed points in both precisions and the model's copy, and the vectors of the iterations.
	need := 8*n*(3*(d+2)+12*sides+8) + scratch
	if err := team.Reserve(need, job, p.centersThatFit()); err != nil {
		return nil, err
	}
	e := &exact{problem: p, targetScaling: p.scaling(), free: float64(team.Bytes()) - need}
	e.y = e.targets(p.Rows)
	for i := range p.count {
		e.roots = append(e.roots, math.Sqrt(p.Weight(i)))
	}
	e.prepareProducts()
	return e, nil
}

// prepareProducts chooses between holding K and recomputing it in float32.
func (e *exact) prepareProducts() {
	n := float64(e.count)
	entryCost := e.formula.Cost(e.features)
	reduction := reductionCost * float64(e.sides)
	e.gram = tile.Gram[float64](e.team, e.formula, e.X)
	if bytes := 4 * n * (n + 2*tile.BlockRows); worthHolding(entryCost, bytes) && bytes <= e.free/2 {
		e.gram.Hold()
		e.free -= bytes
		e.passCost = n * n / 2 * (heldCost + reduction)
		return
	}
	e.rough = tile.Gram[float32](e.team, e.formula, e.X)
	e.passCost = n * n / 4 * (entryCost + reduction)
}

func (e *exact) discard() {
	if e.factor != nil {
		e.factor.discard()
		e.factor = nil
	}
}

// The perturbation is how far rounding K to float32 moves its eigenvalues, as a share of λ. Each of these is the most
// that something can bear.
const (
	steeringPerturbation  = 0.05 // float32 products as the operator
	factoringPerturbation = 0.3  // a float32 Cholesky factor as the preconditioner
	iteratingPerturbation = 1e5  // conjugate gradients on a low-rank preconditioner, even in float64
)

const (
	// refinements is the patience with a Cholesky factor, which should need only a few steps. Where one costs fewer
	// products with K than this, nothing else is tried.
	refinements = 30
	// lastResort is the patience when no factor fits in memory.
	lastResort = 2000
	// fewRows is the size up to which a float64 factor costs less than refining a float32 one.
	fewRows = 300
)

// solve tries the cheapest method that fits in memory, and moves on to the next while they do not converge.
func (e *exact) solve(lambda float64) (*solution, error) {
	n := float64(e.count)
	perturbation := singleRounding * e.peak * e.TotalWeight() / math.Sqrt(n) / lambda
	steers := perturbation < steeringPerturbation
	useSingle := factorBytes[float32](e.count) <= e.free
	useDouble := factorBytes[float64](e.count) <= e.free
	patience := n * n * n / 6 / e.passCost // the products that cost as much as a float32 factor
	if perturbation > factoringPerturbation {
		useSingle = false
		patience *= 2
	}
	canFactor := useSingle || useDouble
	if !canFactor {
		patience = lastResort
	}

	var last *solution
	if patience > refinements && perturbation < iteratingPerturbation {
		expected := e.growFactor(lambda, patience)
		if expected == 0 && e.formula.Curve == tile.Polynomial {
			return e.solveSingular(lambda)
		}
		if expected <= patience || !canFactor {
			last = e.iterate(lambda, e.woodbury(lambda, patience), steers)
		}
		if e.done(last) {
			return last, e.team.Err()
		}
		e.discard()
	}
	if useSingle && e.count > fewRows {
		last = cmp.Or(refined[float32](e, "float32 Cholesky, refined", lambda, steers), last)
	}
	if useDouble && !e.done(last) {
		last = refined[float64](e, "Cholesky", lambda, false)
	}
	if e.done(last) {
		return last, e.team.Err()
	}
	if last != nil && !useDouble && last.report.Stop == run.IterationLimit {
		remedy := "raise lambda or the memory budget, or " + e.centersThatFit()
		return nil, &run.ConvergenceError{Report: last.report, Remedy: remedy}
	}
	return e.solveSingular(lambda)
}

// done reports whether there is nothing more to try, after an attempt that may have given no solution.
func (e *exact) done(s *solution) bool {
	return e.team.Err() != nil || s != nil && s.report.Stop == run.Converged
}

func (e *exact) solveSingular(lambda float64) (s *solution, err error) {
	if e.singular == nil {
		e.discard()
		if e.singular, err = e.pivotedSolver(e.free); err != nil {
			return nil, err
		}
	}
	return e.singular.solve(lambda)
}
