package krr

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/solver/cg"
)

// A preconditioner is an approximate inverse of S·K·S + λI. Its apply is nil if it could not be made.
type preconditioner struct {
	name     string // of the solver that it gives
	patience float64
	apply    cg.Operator
}

// factorBytes returns the memory of a Cholesky factor of that side, whose rows are padded to whole cache lines.
func factorBytes[T simd.Float](n int) float64 {
	const padding = 128 // bytes
	return float64(n) * float64(n*dense.Size[T]()+padding)
}

// refined iterates on the Cholesky factor of S·K·S + λI. It returns nil if that has none at precision T.
func refined[T simd.Float](e *exact, name string, lambda float64, steers bool) *solution {
	e.team.Advance("factoring", 0)
	l := dense.NewAligned[T](e.count, e.count)
	defer dense.Discard(e.team.Budget, l)
	if !factorInto(e, l, lambda) {
		return nil
	}
	inverse := func(z, r dense.Mat) {
		v := dense.New[T](r.Rows, e.count)
		dense.Copy(v, r)
		dense.SolveFactored(e.team, l, v)
		dense.Copy(z, v)
	}
	return e.iterate(lambda, preconditioner{name, refinements, inverse}, steers)
}

func factorInto[T simd.Float](e *exact, l dense.Matrix[T], lambda float64) bool {
	// A squared pivot under this share of its diagonal is rounding, and would add an arbitrary part of the null space.
	const leastPivot = 1e-13
	if dense.Size[T]() == dense.Size[float32]() && e.rough != nil {
		tile.Store(l, e.rough)
	} else {
		tile.Store(l, e.gram)
	}
	if e.Weights != nil {
		roots := make([]T, e.count)
		dense.Convert(roots, e.roots)
		for i, root := range roots {
			dense.Multiply(l.Row(i)[:i+1], roots)
			dense.Scale(l.Row(i)[:i+1], root)
		}
	}
	l.AddDiagonal(T(lambda))
	diagonal := make([]float64, e.count)
	for i := range diagonal {
		diagonal[i] = float64(l.At(i, i))
	}
	if !dense.Cholesky(e.team, l) {
		return false
	}
	for i, before := range diagonal {
		if pivot := float64(l.At(i, i)); pivot*pivot < leastPivot*before {
			return false
		}
	}
	return true
}

// growFactor raises the rank of a low-rank preconditioner until more would cost more than the iterations that it saves,
// or they cannot come within the patience. It returns how many to expect, or zero if the factor is all of K.
func (e *exact) growFactor(lambda, patience float64) float64 {
	const (
		factorCopies = 2.5 // while it grows, the old one, and the parts of its moments
		// growthPrice is the cost of the next factor, of twice the rank, over the present one's n·rank².
		growthPrice = 24
		// steepening is how much faster than so far the iterations are hoped to fall with the rank.
		steepening = 1.5
	)
	if e.factor == nil {
		e.factor = e.lowRank()
	}
	n, rank := float64(e.count), len(e.factor.pivots)
	affordable := math.Sqrt(patience * e.passCost / (growthPrice / 2 * n))
	most := int(min(n/4, e.free/(8*n*factorCopies), affordable))
	iterations := e.expectedIterations(lambda)
	for rank < most && e.team.Err() == nil && growthPrice*n*float64(rank*rank) < iterations*e.passCost {
		e.team.Advance("preconditioning", float64(rank)/float64(most))
		before, next := iterations, min(most, max(2*rank, 2*simd.Block))
		if e.factor.grow(next) {
			return 0
		}
		iterations = e.expectedIterations(lambda)
		// The fall is usually a power of the rank.
		doublings := math.Log2(float64(most) / float64(next))
		atMost := iterations * math.Pow(iterations/before, steepening*doublings)
		if rank > 0 && atMost > patience {
			break
		}
		rank = next
	}
	return iterations
}

// expectedIterations is the usual root of a condition number. The newest columns of F show the top of what it
// misses, and the missing diagonal the bottom.
func (e *exact) expectedIterations(lambda float64) float64 {
	// These are fitted to a range of kernels and data.
	const newestColumns, iterationsPerRoot, bottomShare = 16, 12, 0.05
	f := e.factor.f
	missing := 0.0
	for i := range f.Rows {
		missing += e.Weight(i) * e.factor.missing[i]
	}
	top, bottom := missing, 0.0
	if f.Cols > 0 {
		newest := f.ColRange(f.Cols-min(f.Cols, newestColumns), f.Cols)
		top, bottom = 0, missing/float64(f.Rows)
		for i := range f.Rows {
			top += e.Weight(i) * dense.Dot(newest.Row(i), newest.Row(i)) / float64(newest.Cols)
		}
	}
	return iterationsPerRoot * math.Sqrt(1+top/(lambda+bottomShare*bottom))
}

// woodbury returns the inverse of G·Gᵀ + D, where G = S·F and the diagonal D is λ and what F misses of S·K·S.
func (e *exact) woodbury(lambda, patience float64) preconditioner {
	f := e.factor.f
	inverses := make([]float64, f.Rows)       // D⁻¹
	rootInverses := make([]float64, f.Rows)   // S·D⁻¹
	weightInverses := make([]float64, f.Rows) // W·D⁻¹
	for i, root := range e.roots {
		inverses[i] = 1 / (lambda + e.Weight(i)*e.factor.missing[i])
		rootInverses[i] = root * inverses[i]
		weightInverses[i] = e.Weight(i) * inverses[i]
	}
	capacitance := moments.Of(e.team, weightInverses, f) // I + Gᵀ·D⁻¹·G
	capacitance.Uncentre()
	capacitance.Scatter.AddDiagonal(1)
	if !dense.Cholesky(e.team, capacitance.Scatter) {
		return preconditioner{}
	}
	return preconditioner{"conjugate gradients", patience, func(z, r dense.Mat) {
		v := r.Clone()
		scaleColumns(v, rootInverses)
		small := dense.New[float64](r.Rows, f.Cols)
		dense.MulVectorsT(e.team, small, f, v)
		dense.SolveFactored(e.team, capacitance.Scatter, small)
		dense.MulVectors(e.team, v, f, small)
		scaleColumns(v, e.roots)
		dense.Copy(z, r)
		for side := range z.Rows {
			dense.Axpy(z.Row(side), -1, v.Row(side))
		}
		scaleColumns(z, inverses)
	}}
}

func scaleColumns(m dense.Mat, by []float64) {
	for i := range m.Rows {
		dense.Multiply(m.Row(i), by)
	}
}
