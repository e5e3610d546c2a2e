package krr

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// exact solves (K + λW⁻¹)a + b·1 = y with Σa = 0. With S = √W and a = S·c that is the symmetric system
// (S·K·S + λI)c = S·y − b·s on the plane s·c = 0, where s = S·1. Every method below is conjugate gradients on that
// plane; they differ in the preconditioner, and a good enough one leaves a step or two.
type exact struct {
	*problem
	y             dense.Mat
	means, scales []float64
	roots         []float64 // s
	gram          *tile.Matrix[float64]
	rough         *tile.Matrix[float32]
	free          float64 // bytes of the budget not yet spoken for
	passCost      float64 // of one product with K, in floating-point operations
	factor        *lowRank
	singular      solver
}

func (p *problem) exactSolver() (solver, error) {
	n, d, sides := float64(p.X.Rows), float64(p.X.Cols), float64(p.Y.Cols)
	team, scratch := p.team.Sharing(16 * n * sides)
	p.team = team
	need := 8*n*(3*(d+2)+12*sides+8) + scratch
	if err := p.team.Reserve(need, "exact kernel ridge", p.centersThatFit()); err != nil {
		return nil, err
	}
	e := &exact{problem: p, free: float64(p.team.Bytes()) - need, gram: tile.Gram[float64](p.team, p.formula, p.X)}
	e.y, e.means, e.scales = p.targets()
	for i := range p.X.Rows {
		e.roots = append(e.roots, math.Sqrt(p.Weight(i)))
	}
	return e.solve, nil
}

// prepareProducts chooses between holding K and recomputing it in float32.
func (e *exact) prepareProducts() {
	n := float64(e.X.Rows)
	entry, reduction := e.formula.Cost(e.X.Cols), 5*float64(e.Y.Cols)
	if bytes := 4 * n * (n + 2*tile.BlockRows); worthHolding(entry) && bytes <= e.free/2 {
		e.gram.Hold()
		e.free, e.passCost = e.free-bytes, n*n/2*(heldCost+reduction)
	} else {
		e.rough, e.passCost = tile.Gram[float32](e.team, e.formula, e.X), n*n/4*(entry+reduction)
	}
}

// heldCost is the time to read an entry from memory, in floating-point operations.
const heldCost = 30

func worthHolding(entryCost float64) bool { return entryCost/2 > 2*heldCost }

func (e *exact) solve(lambda float64) (*solution, error) {
	if e.passCost == 0 {
		e.prepareProducts()
	}
	n := float64(e.X.Rows)
	// Rounding K to float32 moves its eigenvalues by about this share of λ.
	_, weight := e.Means(e.Y)
	blur := 0x1p-23 * e.peak * weight / math.Sqrt(n) / lambda
	factorCost, fitsSingle, fitsDouble := n*n*n/6, 4*n*(n+32) <= e.free, 8*n*(n+16) <= e.free
	if blur > 0.3 {
		factorCost, fitsSingle = 2*factorCost, false
	}

	var s *solution
	attempt := func(name string, patience float64, rough bool, precondition func(z, r dense.Mat)) bool {
		if precondition != nil {
			s = e.iterate(name, lambda, patience, rough, precondition)
		}
		return e.team.Err() != nil || s != nil && s.report.Stop == run.Converged
	}
	patience := factorCost / e.passCost
	if !fitsSingle && !fitsDouble {
		patience = 2000
	}
	if patience > 30 && blur < 1e5 {
		expected := e.growFactor(lambda, patience)
		if expected == 0 && e.formula.Curve == tile.Polynomial {
			return e.solveSingular(lambda)
		}
		if (expected <= patience || !fitsSingle && !fitsDouble) && attempt("conjugate gradients", patience, blur < 0.05, e.woodbury(lambda)) {
			return s, e.team.Err()
		}
		e.factor = nil
	}
	if fitsSingle && n > 300 && attempt("float32 Cholesky, refined", 30, blur < 0.05, factored[float32](e, lambda)) ||
		fitsDouble && attempt("Cholesky", 30, false, factored[float64](e, lambda)) {
		return s, e.team.Err()
	}
	if s != nil && !fitsDouble && s.report.Stop == run.IterationLimit {
		return nil, &run.ConvergenceError{Report: s.report, Remedy: "raise lambda or the memory budget, or " + e.centersThatFit()}
	}
	return e.solveSingular(lambda)
}

func (e *exact) solveSingular(lambda float64) (s *solution, err error) {
	if e.singular == nil {
		e.factor = nil
		if e.singular, err = e.pivotedSolver(e.free); err != nil {
			return nil, err
		}
	}
	return e.singular(lambda)
}

// factored returns the inverse of S·K·S + λI through its Cholesky factor, or nil if it has none at precision T.
func factored[T simd.Float](e *exact, lambda float64) func(z, r dense.Mat) {
	n := e.X.Rows
	e.team.Advance("factoring", 0)
	l := dense.NewAligned[T](n, n)
	if dense.Size[T]() == 4 && e.rough != nil {
		tile.Store(l, e.rough)
	} else {
		tile.Store(l, e.gram)
	}
	if e.Weights != nil {
		roots := make([]T, n)
		dense.Convert(roots, e.roots)
		for i, root := range roots {
			dense.Multiply(l.Row(i)[:i+1], roots)
			dense.Scale(l.Row(i)[:i+1], root)
		}
	}
	l.AddDiagonal(T(lambda))
	diagonal := make([]float64, n)
	for i := range diagonal {
		diagonal[i] = float64(l.At(i, i))
	}
	if !dense.Cholesky(e.team, l) {
		return nil
	}
	for i, before := range diagonal { // a pivot at the level of rounding would add an arbitrary part of the null space
		if pivot := float64(l.At(i, i)); pivot*pivot < 1e-13*before {
			return nil
		}
	}
	return func(z, r dense.Mat) {
		v := dense.New[T](r.Rows, n)
		dense.Copy(v, r)
		dense.SolveFactored(e.team, l, v)
		dense.Copy(z, v)
	}
}

// growFactor raises the preconditioner's rank until more would cost more than the iterations that it saves, or
// they cannot come within the patience. It returns how many to expect, or zero if the factor is all of K.
func (e *exact) growFactor(lambda, patience float64) float64 {
	if e.factor == nil {
		e.factor = e.lowRank()
	}
	n, rank := float64(e.X.Rows), len(e.factor.pivots)
	most := int(min(n/4, e.free/(8*n*2.5), math.Sqrt(patience*e.passCost/(12*n))))
	iterations := e.expectedIterations(lambda)
	for rank < most && e.team.Err() == nil && 2*n*float64(rank*rank) < iterations*e.passCost/12 {
		e.team.Advance("preconditioning", float64(rank)/float64(most))
		before, next := iterations, min(most, max(2*rank, 2*simd.Block))
		if e.factor.grow(next) {
			return 0
		}
		iterations = e.expectedIterations(lambda)
		// The fall is usually a power of the rank, and steepens a little.
		if doublings := math.Log2(float64(most) / float64(next)); rank > 0 && iterations*math.Pow(iterations/before, 1.5*doublings) > patience {
			break
		}
		rank = next
	}
	return iterations
}

// expectedIterations is the usual root of a condition number. The newest columns of F show the top of what it
// misses, and the missing diagonal the bottom; the constants are fitted to a range of kernels and data.
func (e *exact) expectedIterations(lambda float64) float64 {
	f := e.factor.f
	newest, top, bottom := f.ColRange(f.Cols-min(f.Cols, 16), f.Cols), 0.0, 0.0
	for i := range f.Rows {
		top += e.Weight(i) * e.factor.missing[i]
	}
	if f.Cols > 0 {
		top, bottom = 0, top/float64(f.Rows)
		for i := range f.Rows {
			top += e.Weight(i) * dense.Dot(newest.Row(i), newest.Row(i)) / float64(newest.Cols)
		}
	}
	return 12 * math.Sqrt(1+top/(lambda+bottom/20))
}

// woodbury returns the inverse of G·Gᵀ + D, where G = S·F and the diagonal D is λ and what F misses of S·K·S.
func (e *exact) woodbury(lambda float64) func(z, r dense.Mat) {
	f := e.factor.f
	inverses, weights, pulls := make([]float64, f.Rows), make([]float64, f.Rows), make([]float64, f.Rows)
	for i, root := range e.roots {
		inverses[i] = 1 / (lambda + e.Weight(i)*e.factor.missing[i])
		weights[i], pulls[i] = e.Weight(i)*inverses[i], root*inverses[i]
	}
	core := moments.Of(e.team, weights, f) // of I + Gᵀ·D⁻¹·G
	core.Uncentre()
	core.Scatter.AddDiagonal(1)
	if !dense.Cholesky(e.team, core.Scatter) {
		return nil
	}
	return func(z, r dense.Mat) {
		v, small := r.Clone(), dense.New[float64](r.Rows, f.Cols)
		scaleColumns(v, pulls)
		dense.MulVectorsT(e.team, small, f, v)
		dense.SolveFactored(e.team, core.Scatter, small)
		dense.MulVectors(e.team, v, f, small)
		scaleColumns(v, e.roots)
		dense.Copy(z, r)
		for side := range z.Rows {
			dense.Axpy(z.Row(side), -1, v.Row(side))
		}
		scaleColumns(z, inverses)
	}
}

func scaleColumns(m dense.Mat, by []float64) {
	for i := range m.Rows {
		dense.Multiply(m.Row(i), by)
	}
}

// project removes the multiple of along that makes each row of v orthogonal to s, and returns the multiples.
// Without an intercept there is no plane, and it does nothing.
func (e *exact) project(v dense.Mat, along []float64) []float64 {
	multiples := make([]float64, v.Rows)
	for side := 0; side < v.Rows && e.Intercept; side++ {
		multiples[side] = dense.Dot(v.Row(side), e.roots) / dense.Dot(along, e.roots)
		dense.Axpy(v.Row(side), -multiples[side], along)
	}
	return multiples
}

func (e *exact) iterate(name string, lambda, patience float64, rough bool, precondition func(z, r dense.Mat)) *solution {
	n, sides := e.X.Rows, e.y.Rows
	a := dense.NewAligned[float64](sides, n)
	times := func(mul func(out, v dense.Mat), out, c dense.Mat) (offsets []float64) {
		dense.Copy(a, c)
		scaleColumns(a, e.roots)
		mul(out, a)
		scaleColumns(out, e.roots)
		for side := range sides {
			dense.Axpy(out.Row(side), lambda, c.Row(side))
		}
		return e.project(out, e.roots)
	}
	inverseRoots := dense.New[float64](1, n)
	if e.Intercept {
		precondition(inverseRoots, dense.Shape(e.roots, 1, n))
	}
	// The latest true residual gives the intercepts and the norm. Its c is kept to tell whether it is the last.
	checked, product, offsets := dense.New[float64](sides, n), dense.New[float64](sides, n), make([]float64, sides)
	sys := system{
		name: name, tolerance: cmp.Or(e.settings.Tolerance, 1e-8), patience: patience,
		first: func(r, _ dense.Mat) { dense.Copy(r, e.y) },
		apply: func(out, v dense.Mat) { times(e.gram.Mul, out, v) },
		residual: func(r, c dense.Mat) {
			dense.Copy(checked, c)
			offsets = times(e.gram.Mul, product, c)
			dense.Copy(r, e.y)
			for side := range sides {
				dense.Axpy(r.Row(side), -1, product.Row(side))
			}
			e.project(r, e.roots)
		},
		precondition: func(z, r dense.Mat) {
			precondition(z, r)
			e.project(z, inverseRoots.Data)
		},
		size: func(side int, r, _ []float64) float64 { return dense.Norm(r) / max(dense.Norm(e.y.Row(side)), 1e-300) },
	}
	if rough && e.rough != nil {
		sys.rough = func(out, v dense.Mat) { times(e.rough.Mul, out, v) }
	}
	c := dense.New[float64](sides, n)
	s := &solution{centers: e.X, coefficients: c, report: sys.solve(e.team, c)}
	if s.report.Stop == run.Converged && !slices.Equal(c.Data, checked.Data) {
		offsets = times(e.gram.Mul, product, c)
	}
	for side, scale := range e.scales {
		c := c.Row(side)
		s.norm = math.Hypot(s.norm, scale*math.Sqrt(max(0, dense.Dot(c, product.Row(side))-lambda*dense.Dot(c, c))))
		s.intercepts = append(s.intercepts, e.means[side]-scale*offsets[side])
		dense.Multiply(c, e.roots)
		dense.Scale(c, scale)
	}
	return s
}
