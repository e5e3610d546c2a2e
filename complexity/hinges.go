package complexity

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// hinges describes the differences of convex functions on a line: a constant plus Σ aₖ·(x − xₖ)₊, where the positive
// aₖ sum to at most 2L and the negative to as much.
type hinges struct {
	x     []float64 // from 0 to 1
	mass  float64   // 2L, in those units
	knots []int     // at which the projection may bend
	gram  dense.Mat // of their centred hinges
}

func newHinges(t parallel.Team, sorted []float64, limit float64) *hinges {
	n, span := len(sorted), sorted[len(sorted)-1]-sorted[0]
	h := &hinges{x: make([]float64, n), mass: 2 * limit * span}
	for i, v := range sorted {
		h.x[i] = (v - sorted[0]) / span
	}
	h.knots = chooseKnots(h.x)
	h.gram = dense.New[float64](len(h.knots), len(h.knots))
	const rowCost = 50 // of a spline and its products, in floating-point operations
	team, _ := t.Worth(rowCost * float64(n*len(h.knots))).Sharing(2 * 8 * float64(n))
	team.For(len(h.knots), func(_, k int) {
		bends := make([]float64, len(h.knots))
		bends[k] = 1
		copy(h.gram.Row(k), h.atKnots(h.products(h.spline(bends))))
	})
	return h
}

// chooseKnots returns both ends of the rising x, and distinct points between them at even steps in rank plus x.
func chooseKnots(x []float64) []int {
	const step = 1.0 / 64 // leaves about 128 knots at most, which keeps the projection cheap
	knots := []int{0}
	for i := 1; i < len(x); i++ {
		last := knots[len(knots)-1]
		distance := x[i] - x[last] + float64(i-last)/float64(len(x))
		if x[i] > x[i-1] && (x[i] == 1 || distance > step) {
			knots = append(knots, i)
		}
	}
	return knots
}

// spline returns the centred function with those bends.
func (h *hinges) spline(bends []float64) []float64 {
	f := make([]float64, len(h.x))
	slope := 0.0
	for i, k := 0, 0; i+1 < len(f); i++ {
		if k < len(bends) && h.knots[k] == i {
			slope += bends[k]
			k++
		}
		f[i+1] = f[i] + slope*(h.x[i+1]-h.x[i])
	}
	floats.AddConst(-stat.Mean(f, nil), f)
	return f
}

// products replaces z by its product with the hinge at each point.
func (h *hinges) products(z []float64) []float64 {
	sum, product := 0.0, 0.0
	for i := len(z) - 1; i > 0; i-- {
		sum += z[i]
		z[i] = product
		product += sum * (h.x[i] - h.x[i-1])
	}
	z[0] = product
	return z
}

func (h *hinges) atKnots(values []float64) (picked []float64) {
	for _, i := range h.knots {
		picked = append(picked, values[i])
	}
	return picked
}

func (h *hinges) excess(v []float64) float64 {
	mean := stat.Mean(v, nil)
	floats.AddConst(-mean, v)
	products := h.atKnots(h.products(slices.Clone(v)))
	f := h.spline(h.project(products))
	dense.Axpy(v, -1, f)
	c := h.products(v)
	return float64(len(v))*mean*mean + dense.Dot(f, f) + 2*h.mass*(floats.Max(c)-floats.Min(c))
}

// A bend is a knot's weight among the positive ones or among the negative.
type bend struct {
	knot         int
	sign, weight float64
}

// project returns the bends nearest to a vector with those products, by the active sets of Lawson and Hanson.
func (h *hinges) project(products []float64) []float64 {
	const (
		mostRounds = 200  // each adds up to two knots; stopping early only loosens the bound
		tolerance  = 1e-3 // on the relative duality gap, which is how much looser the bound is than it need be
	)
	active := []bend{{knot: 0, sign: 1, weight: h.mass}, {knot: 0, sign: -1, weight: h.mass}}
	bends := make([]float64, len(products))
	for range mostRounds {
		rest := slices.Clone(products)
		clear(bends)
		for _, b := range active {
			bends[b.knot] += b.sign * b.weight
			dense.Axpy(rest, -b.sign*b.weight, h.gram.Row(b.knot))
		}
		high := floats.MaxIdx(rest)
		low := floats.MinIdx(rest)
		gap := h.mass*(rest[high]-rest[low]) - dense.Dot(bends, rest)
		if gap <= tolerance*dense.Dot(bends, products) {
			break
		}
		for _, b := range []bend{{knot: high, sign: 1}, {knot: low, sign: -1}} {
			if !slices.ContainsFunc(active, func(a bend) bool { return a.knot == b.knot && a.sign == b.sign }) {
				active = append(active, b)
			}
		}
		for blocked := true; blocked; {
			active, blocked = h.advance(active, products)
		}
	}
	return bends
}

// bestWeights solves for the weights of the active bends, with those of each sign summing to the mass.
func (h *hinges) bestWeights(active []bend, products []float64) *mat.VecDense {
	const ridge = 1e-13 // allows a knot to be active with both signs
	m := len(active)
	unit := h.gram.At(0, 0)
	system := mat.NewDense(m+2, m+2, nil)
	best := mat.NewVecDense(m+2, nil)
	for i, a := range active {
		for j, b := range active {
			system.Set(i, j, a.sign*b.sign*h.gram.At(a.knot, b.knot)/unit)
		}
		side := m
		if a.sign < 0 {
			side++
		}
		system.Set(i, i, system.At(i, i)+ridge)
		system.Set(i, side, 1)
		system.Set(side, i, 1)
		best.SetVec(i, a.sign*products[a.knot]/unit)
		best.SetVec(side, h.mass)
	}
	_ = best.SolveVec(system, best) // a poor solution only loosens the bound
	return best
}

// advance moves the weights towards their best values, and drops the first that reaches zero on the way.
func (h *hinges) advance(active []bend, products []float64) (remaining []bend, blocked bool) {
	best := h.bestWeights(active, products)
	length, first := 1.0, -1
	for i, a := range active {
		if a.weight+length*(best.AtVec(i)-a.weight) < 0 {
			length = a.weight / (a.weight - best.AtVec(i))
			first = i
		}
	}
	for i, a := range active {
		active[i].weight += length * (best.AtVec(i) - a.weight)
	}
	if first < 0 {
		return active, false
	}
	return slices.Delete(active, first, first+1), true
}
