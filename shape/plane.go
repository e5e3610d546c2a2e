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
	others   []int

	slacks, duals, slackSteps, dualSteps []float64
	residuals, forces                    []float64 // each constraint less its slack; its multiplier after a step of 0

	root     dense.Mat // of the Hessian in g
	normals  dense.Mat // of the constraints, as xⱼ − xᵢ, through the inverse of the root
	gradient []float64 // likewise
}

func newPlane(h *hull, i int) plane {
	d := h.x.Cols
	p := plane{hull: h, g: make([]float64, d), gStep: make([]float64, d), gradient: make([]float64, d), root: dense.New[float64](d, d)}
	p.add(i, 0.5, 1)
	distances := make([]float64, h.x.Rows)
	for j := range distances {
		for c, v := range h.x.Row(j) {
			distances[j] += (v - h.x.At(i, c)) * (v - h.x.At(i, c))
		}
	}
	distances[i] = math.Inf(1)
	for c := range min(2*d+2, h.x.Rows-1) { // near points, and scattered ones
		j := floats.MinIdx(distances)
		if far := (i*7919 + c*104729) % h.x.Rows; c%2 == 1 && !math.IsInf(distances[far], 1) {
			j = far
		}
		p.add(j, 1, 1)
		distances[j] = math.Inf(1)
	}
	return p
}

func (p *plane) add(j int, slack, mu float64) {
	p.others, p.slacks, p.duals = append(p.others, j), append(p.slacks, slack), append(p.duals, mu/slack)
	p.slackSteps, p.dualSteps, p.residuals, p.forces = append(p.slackSteps, 0), append(p.dualSteps, 0), append(p.residuals, 0), append(p.forces, 0)
}

func (p *plane) stiffness(c int) float64 { return p.duals[c] / p.slacks[c] }

func (p *plane) factor() {
	own, d, m := p.others[0], len(p.g), len(p.others)
	p.normals = dense.Shape(slices.Grow(p.normals.Data[:0], m*d)[:m*d], m, d)
	p.root.Clear()
	for a, m := range p.metric {
		p.root.Set(a, a, ridge+p.duals[0]*m*m)
	}
	for c, j := range p.others {
		normal := floats.SubTo(p.normals.Row(c), p.x.Row(j), p.x.Row(own))
		value := p.theta[j] - p.theta[own] - floats.Dot(p.g, normal)
		if c == 0 {
			floats.Mul(floats.MulTo(normal, p.metric, p.g), p.metric)
			value = (1 - floats.Dot(p.g, normal)) / 2
		}
		p.residuals[c] = value - p.slacks[c]
		for a, v := range normal {
			floats.AddScaled(p.root.Row(a)[:a+1], p.stiffness(c)*v, normal[:a+1])
		}
	}
	for a := range d { // Cholesky's method, which here must not fail
		row := p.root.Row(a)
		p.forward(row[:a])
		row[a] = math.Sqrt(max(row[a]-floats.Dot(row[:a], row[:a]), 1e-14*row[a]))
	}
	for c := range m {
		p.forward(p.normals.Row(c))
	}
}

func (p *plane) forward(v []float64) {
	for a := range v {
		v[a] = (v[a] - floats.Dot(p.root.Row(a)[:a], v[:a])) / p.root.At(a, a)
	}
}

// reduce sets the block to the plane's curvature in the values of its points, once its slopes have adjusted.
func (p *plane) reduce(block *dense.Mat) {
	m, k := len(p.others), simd.For[float64]()
	*block = dense.Shape(slices.Grow(block.Data[:0], m*m)[:m*m], m, m)
	block.Clear()
	columns, down := p.normals.Transposed(), make([]float64, len(p.g))
	for c := range m {
		for a := range down {
			columns.Row(a)[c] *= p.stiffness(c)
		}
	}
	for c := 1; c < m; c++ {
		row := block.Row(c)
		k.Combine(row, columns.Data, columns.Stride, floats.ScaleTo(down, -p.stiffness(c), p.normals.Row(c)))
		row[c] += p.stiffness(c)
		row[0] = -floats.Sum(row[1:])
		block.Data[0] -= row[0]
	}
}

func (p *plane) scatter(block dense.Mat) {
	for c, i := range p.others {
		for e, v := range block.Row(c)[:c+1] {
			p.system.Row(max(i, p.others[e]))[min(i, p.others[e])] += v
		}
	}
}

// pull adds the plane's part to the right-hand side in θ.
func (p *plane) pull(target float64, corrector bool) {
	p.forward(floats.ScaleTo(p.gradient, -ridge, p.g))
	for c, slack := range p.slacks {
		if p.forces[c] = target/slack - p.stiffness(c)*p.residuals[c]; corrector {
			p.forces[c] -= p.slackSteps[c] * p.dualSteps[c] / slack
		}
		floats.AddScaled(p.gradient, -p.forces[c], p.normals.Row(c))
	}
	for c := 1; c < len(p.others); c++ {
		force := p.forces[c] + p.stiffness(c)*floats.Dot(p.normals.Row(c), p.gradient)
		p.step[p.others[c]] += force
		p.step[p.others[0]] -= force
	}
}

// follow completes the step, given that in θ.
func (p *plane) follow() {
	own := p.step[p.others[0]]
	copy(p.gStep, p.gradient)
	for c, j := range p.others {
		floats.AddScaled(p.gStep, p.stiffness(c)*(p.step[j]-own), p.normals.Row(c))
	}
	for c, j := range p.others {
		rise := p.step[j] - own - floats.Dot(p.normals.Row(c), p.gStep)
		p.slackSteps[c], p.dualSteps[c] = p.residuals[c]+rise, p.forces[c]-p.duals[c]-p.stiffness(c)*rise
	}
	for a := len(p.g) - 1; a >= 0; a-- {
		p.gStep[a] /= p.root.At(a, a)
		floats.AddScaled(p.gStep[:a], -p.gStep[a], p.root.Row(a)[:a])
	}
}

func (p *plane) move(length float64) {
	floats.AddScaled(p.g, length, p.gStep)
	floats.AddScaled(p.slacks, length, p.slackSteps)
	floats.AddScaled(p.duals, length, p.dualSteps)
}
