package convex

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// An iterate is a point of the embedding, or a step.
type iterate struct {
	xz, s      []float64 // x is followed by z
	tau, kappa float64
}

func (v *iterate) copyFrom(other iterate) {
	v.xz = append(v.xz[:0], other.xz...)
	v.s = append(v.s[:0], other.s...)
	v.tau, v.kappa = other.tau, other.kappa
}

// An embedding is the homogeneous embedding of a cone, at an iterate. Its KKT matrix is [P Aᵀ; A −s/z].
type embedding struct {
	*cone
	iterate
	team           parallel.Team
	regularization float64 // the least that is put on the KKT matrix's diagonal
	delta          iterate

	px       []float64 // P·x
	products []float64 // Aᵀz and then A·x
	residual []float64 // of the first two equations
	gap      float64   // and of the third

	ratios          []float64 // s/z
	complementarity []float64 // what the step is to remove from s∘z
	diagonal        []float64 // of the matrix that was factored
	perTau          []float64 // the change in x and z for each unit of τ
	right           []float64 // a right-hand side
	scratch         dense.Mat
}

func newEmbedding(team parallel.Team, c *cone, regularization float64) *embedding {
	n, m := c.n, len(c.b)
	e := &embedding{
		cone:            c,
		iterate:         iterate{xz: make([]float64, n+m), s: make([]float64, m), tau: 1, kappa: 1},
		team:            team,
		regularization:  regularization,
		delta:           iterate{xz: make([]float64, n+m), s: make([]float64, m)},
		px:              make([]float64, n),
		products:        make([]float64, n+m),
		residual:        make([]float64, n+m),
		ratios:          make([]float64, m),
		complementarity: make([]float64, m),
		diagonal:        make([]float64, n+m),
		perTau:          make([]float64, n+m),
		right:           make([]float64, n+m),
		scratch:         dense.New[float64](3, n+m),
	}
	// The start is the least-squares solution, moved inside the cone.
	for i := c.equalities; i < m; i++ {
		e.ratios[i] = 1
	}
	e.refactor()
	copy(e.xz, e.perTau)
	z, s := e.xz[n+c.equalities:], e.s[c.equalities:]
	floats.ScaleTo(s, -1, z)
	moveInside(z)
	moveInside(s)
	return e
}

// moveInside shifts v until it is well above zero.
func moveInside(v []float64) {
	const margin = 0.1 // of the mean, so that no element starts far nearer the boundary than the rest
	if len(v) == 0 {
		return
	}
	floats.AddConst(max(0, -floats.Min(v)), v)
	floats.AddConst(max(1, margin*floats.Sum(v)/float64(len(v))), v)
}

// refactor factors the KKT matrix, regularised until rounding spares the pivots' signs, and solves it for (−q, b).
func (e *embedding) refactor() {
	const (
		growth = 10
		most   = 1e-6 // refinement could not undo much more
	)
	for shift := e.regularization; ; shift *= growth {
		for j, v := range e.curvature {
			e.diagonal[j] = v + shift
		}
		for i, v := range e.ratios {
			e.diagonal[e.n+i] = -v - shift
		}
		if e.factor.Factor(e.team, e.diagonal) == 0 || shift > most {
			break
		}
	}
	floats.ScaleTo(e.right[:e.n], -1, e.q)
	copy(e.right[e.n:], e.b)
	e.solve(e.perTau, e.right)
}

// solve refines the factor's solution against the matrix without its regularisation, while that halves the residual.
func (e *embedding) solve(out, right []float64) {
	const (
		mostRounds = 10    // a factor that is of any use needs far fewer
		accuracy   = 1e-12 // relative, and well under the default tolerance
	)
	n := e.n
	residual := e.scratch.Row(0)
	trial := e.scratch.Row(1)
	px := e.scratch.Row(2)
	e.factor.Solve(trial, right)
	last := math.Inf(1)
	goal := accuracy * largest(right)
	for round := range mostRounds {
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
	const leastObjective = 1e-3 // a smaller one is taken for zero, against which no gap could be small
	x, z := e.xz[:e.n], e.xz[e.n:]
	e.p.MulTransposed(e.px, x)
	e.a.MulTransposed(e.products, z)
	e.aT.MulTransposed(e.products[e.n:], x)
	quadratic := dense.Dot(x, e.px) / e.tau
	linear := dense.Dot(e.q, x)
	gap := linear + dense.Dot(e.b, z) + quadratic
	e.gap = gap + e.kappa
	objective := max(math.Abs(quadratic/2+linear), leastObjective*e.tau*min(math.Abs(e.cost), 1))
	return max(e.dualResidual(), e.primalResidual(), math.Abs(gap)/objective)
}

// dualResidual computes the residual of the first equation, and returns its relative size.
func (e *embedding) dualResidual() float64 {
	// Large costs must not hide a small one, so each variable's residual is also set against its own terms.
	const (
		ownSlack  = 1e4   // times the tolerance is enough there
		leastCost = 1e-12 // of the largest, under which a cost is rounding
	)
	z := e.xz[e.n:]
	floor := leastCost * largest(e.q)
	size := e.tau * min(math.Abs(e.cost), 1)
	var worst, worstOwn float64
	for j, scale := range e.scales[:e.n] {
		e.residual[j] = e.px[j] + e.products[j] + e.q[j]*e.tau
		worst = max(worst, math.Abs(e.residual[j])/scale)
		size = max(size, (math.Abs(e.px[j])+math.Abs(e.products[j]))/scale)
		if e.q[j] != 0 {
			terms := (math.Abs(e.q[j])+floor)*e.tau + math.Abs(e.px[j]) + e.a.Magnitude(j, z)
			worstOwn = max(worstOwn, math.Abs(e.residual[j])/terms)
		}
	}
	return max(worst/size, worstOwn/ownSlack)
}

// primalResidual computes the residual of the second equation, and returns its relative size.
func (e *embedding) primalResidual() float64 {
	n := e.n
	worst := 0.0
	for i, scale := range e.scales[n:] {
		e.residual[n+i] = e.products[n+i] + e.s[i] - e.b[i]*e.tau
		// A far bound must not excuse the other rows.
		worst = max(worst, math.Abs(e.residual[n+i])/(scale+math.Abs(e.b[i])))
	}
	return worst / (e.tau + min(largest(e.xz[:n]), mostPrimalSize*e.tau))
}

// step moves along the central path by a predictor and a corrector, and reports whether it could.
func (e *embedding) step() bool {
	const shortest = 1e-9 // a step that changes nothing within the tolerance
	z := e.xz[e.n:]
	d := &e.delta
	for i := e.equalities; i < len(z); i++ {
		e.ratios[i] = e.s[i] / z[i]
		e.complementarity[i] = e.s[i] * z[i]
	}
	mu := (floats.Sum(e.complementarity) + e.tau*e.kappa) / float64(len(z)-e.equalities+1)
	e.refactor()
	shortfall := 1 - e.direction(1, e.tau*e.kappa)
	centring := shortfall * shortfall * shortfall // Mehrotra's rule
	for i := e.equalities; i < len(z); i++ {
		e.complementarity[i] += d.s[i]*d.xz[e.n+i] - centring*mu
	}
	length := stepShare * e.direction(1-centring, e.tau*e.kappa+d.tau*d.kappa-centring*mu)
	dense.Axpy(e.xz, length, d.xz)
	dense.Axpy(e.s, length, d.s)
	e.tau += length * d.tau
	e.kappa += length * d.kappa
	return length > shortest
}

// direction sets delta to the Newton step that removes that share of the residuals, complementarity from s∘z, and
// tauKappa from τκ. It returns how much of the step stays in the cone.
func (e *embedding) direction(share, tauKappa float64) (length float64) {
	n, first := e.n, e.equalities
	z := e.xz[n:]
	d := &e.delta
	floats.ScaleTo(e.right, -share, e.residual)
	for i := first; i < len(z); i++ {
		e.right[n+i] += e.complementarity[i] / z[i]
	}
	e.solve(d.xz, e.right)
	gapSlope := func(v []float64) float64 {
		return dense.Dot(e.q, v) + 2*dense.Dot(e.px, v)/e.tau + dense.Dot(e.b, v[n:])
	}
	pivot := e.kappa/e.tau - gapSlope(e.perTau) + dense.Dot(e.px, e.xz)/(e.tau*e.tau)
	d.tau = (share*e.gap - tauKappa/e.tau + gapSlope(d.xz)) / pivot
	d.kappa = -(tauKappa + e.kappa*d.tau) / e.tau
	dense.Axpy(d.xz, d.tau, e.perTau)
	for i := first; i < len(z); i++ {
		d.s[i] = -e.complementarity[i]/z[i] - e.ratios[i]*d.xz[n+i]
	}
	return min(
		dense.Reach(e.s[first:], d.s[first:]),
		dense.Reach(z[first:], d.xz[n+first:]),
		dense.Reach([]float64{e.tau, e.kappa}, []float64{d.tau, d.kappa}),
	)
}
