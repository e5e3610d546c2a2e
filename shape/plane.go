package shape

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// ridge weighs the squared slopes. At the edge of the data nothing else holds them down.
const ridge = 1e-10

// A plane is one point's part of a hull: its slopes, and its constraints θⱼ − θᵢ − g·(xⱼ − xᵢ) ≥ 0. The first
// constraint is the limit, (1 − ‖metric∘g‖²)/2 ≥ 0. Its other point is the plane's own.
type plane struct {
	*hull
	g, gStep []float64
	others   []int // the point j of each constraint

	slacks, duals, slackSteps, dualSteps []float64
	residuals                            []float64 // each constraint less its slack
	baseDuals                            []float64 // the multipliers that a step of 0 would call for

	cholesky dense.Mat // the factor of the Hessian in g
	normals  dense.Mat // of the constraints, as xⱼ − xᵢ, through the inverse of the factor
	gradient []float64 // likewise
}

// newPlane starts point i with constraints from near points and from scattered ones in turn, two for each corner of
// a simplex.
func newPlane(h *hull, i int) plane {
	const (
		flatSlack               = 0.5          // of the limit, at g = 0
		pointPrime, choicePrime = 7919, 104729 // scatter the choices without a random stream
	)
	n, d := h.x.Rows, h.x.Cols
	p := plane{
		hull:     h,
		g:        make([]float64, d),
		gStep:    make([]float64, d),
		gradient: make([]float64, d),
		cholesky: dense.New[float64](d, d),
	}
	p.add(i, flatSlack, 1)
	distances := make([]float64, n)
	for j := range distances {
		for c, v := range h.x.Row(j) {
			distances[j] += (v - h.x.At(i, c)) * (v - h.x.At(i, c))
		}
	}
	taken := math.Inf(1)
	distances[i] = taken
	for choice := range min(2*(d+1), n-1) {
		j := (i*pointPrime + choice*choicePrime) % n
		if choice%2 == 0 || distances[j] == taken {
			j = floats.MinIdx(distances)
		}
		p.add(j, 1, 1)
		distances[j] = taken
	}
	return p
}

// add takes in the constraint of point j, on the central path at mu.
func (p *plane) add(j int, slack, mu float64) {
	p.others = append(p.others, j)
	p.slacks = append(p.slacks, slack)
	p.duals = append(p.duals, mu/slack)
	p.slackSteps = append(p.slackSteps, 0)
	p.dualSteps = append(p.dualSteps, 0)
	p.residuals = append(p.residuals, 0)
	p.baseDuals = append(p.baseDuals, 0)
}

// scaling returns a constraint's weight in the Hessian.
func (p *plane) scaling(c int) float64 { return p.duals[c] / p.slacks[c] }

// resized returns a matrix of that shape, in the storage of m if there is room. Its elements are arbitrary.
func resized(m dense.Mat, rows, cols int) dense.Mat {
	return dense.Shape(slices.Grow(m.Data[:0], rows*cols)[:rows*cols], rows, cols)
}

// factor sets the residuals, the factor and the normals at the present iterate.
func (p *plane) factor() {
	const leastPivot = 1e-14 // of the diagonal: a smaller one is rounding, and the factorisation must not fail
	own := p.others[0]
	p.normals = resized(p.normals, len(p.others), len(p.g))
	p.cholesky.Clear()
	for a, m := range p.metric {
		p.cholesky.Set(a, a, ridge+p.duals[0]*m*m)
	}
	for c, j := range p.others {
		normal := floats.SubTo(p.normals.Row(c), p.x.Row(j), p.x.Row(own))
		value := p.theta[j] - p.theta[own] - floats.Dot(p.g, normal)
		if c == 0 {
			floats.MulTo(normal, p.metric, p.g)
			floats.Mul(normal, p.metric)
			value = (1 - floats.Dot(p.g, normal)) / 2
		}
		p.residuals[c] = value - p.slacks[c]
		for a, v := range normal {
			floats.AddScaled(p.cholesky.Row(a)[:a+1], p.scaling(c)*v, normal[:a+1])
		}
	}
	for a := range p.g {
		row := p.cholesky.Row(a)
		p.forwardSubstitute(row[:a])
		row[a] = math.Sqrt(max(row[a]-floats.Dot(row[:a], row[:a]), leastPivot*row[a]))
	}
	for c := range p.others {
		p.forwardSubstitute(p.normals.Row(c))
	}
}

func (p *plane) forwardSubstitute(v []float64) {
	for a := range v {
		v[a] = (v[a] - floats.Dot(p.cholesky.Row(a)[:a], v[:a])) / p.cholesky.At(a, a)
	}
}

func (p *plane) backSubstitute(v []float64) {
	for a := len(v) - 1; a >= 0; a-- {
		v[a] /= p.cholesky.At(a, a)
		floats.AddScaled(v[:a], -v[a], p.cholesky.Row(a)[:a])
	}
}

// schurComplement sets the block to the plane's curvature in the values of its points, once its slopes have adjusted.
func (p *plane) schurComplement(block *dense.Mat) {
	k := simd.For[float64]()
	count := len(p.others)
	*block = resized(*block, count, count)
	block.Clear()
	columns := p.normals.Transposed()
	for c := range count {
		for a := range p.g {
			columns.Row(a)[c] *= p.scaling(c)
		}
	}
	scaled := make([]float64, len(p.g))
	for c := 1; c < count; c++ {
		row := block.Row(c)
		floats.ScaleTo(scaled, -p.scaling(c), p.normals.Row(c))
		k.Combine(row, columns.Data, columns.Stride, scaled)
		row[c] += p.scaling(c)
		row[0] = -floats.Sum(row[1:])
		block.Data[0] -= row[0]
	}
}

// addToSystem adds the plane's Schur complement to the lower triangle of the system in θ.
func (p *plane) addToSystem(block dense.Mat) {
	for c, i := range p.others {
		for e, v := range block.Row(c)[:c+1] {
			p.system.Row(max(i, p.others[e]))[min(i, p.others[e])] += v
		}
	}
}

// addToRightSide adds the plane's part to the right-hand side in θ.
func (p *plane) addToRightSide(target float64, corrector bool) {
	floats.ScaleTo(p.gradient, -ridge, p.g)
	p.forwardSubstitute(p.gradient)
	for c, slack := range p.slacks {
		p.baseDuals[c] = target/slack - p.scaling(c)*p.residuals[c]
		if corrector {
			p.baseDuals[c] -= p.slackSteps[c] * p.dualSteps[c] / slack
		}
		floats.AddScaled(p.gradient, -p.baseDuals[c], p.normals.Row(c))
	}
	for c := 1; c < len(p.others); c++ {
		dual := p.baseDuals[c] + p.scaling(c)*floats.Dot(p.normals.Row(c), p.gradient)
		p.step[p.others[c]] += dual
		p.step[p.others[0]] -= dual
	}
}

// completeStep finds the steps in the slopes, slacks and multipliers, given that in θ.
func (p *plane) completeStep() {
	own := p.step[p.others[0]]
	copy(p.gStep, p.gradient)
	for c, j := range p.others {
		floats.AddScaled(p.gStep, p.scaling(c)*(p.step[j]-own), p.normals.Row(c))
	}
	for c, j := range p.others {
		rise := p.step[j] - own - floats.Dot(p.normals.Row(c), p.gStep)
		p.slackSteps[c] = p.residuals[c] + rise
		p.dualSteps[c] = p.baseDuals[c] - p.duals[c] - p.scaling(c)*rise
	}
	p.backSubstitute(p.gStep)
}

func (p *plane) move(length float64) {
	floats.AddScaled(p.g, length, p.gStep)
	floats.AddScaled(p.slacks, length, p.slackSteps)
	floats.AddScaled(p.duals, length, p.dualSteps)
}
