package complexity

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/lipschitz"
)

// Lipschitz is the class of L-Lipschitz functions on the rows of X, or of those that are also convex, or also concave.
type Lipschitz struct {
	X      mat.Matrix
	L      float64
	Convex bool
}

// Each excess here is ‖f‖² + 2·h(v − f) for some f, h being the support function of D. That is an upper bound for
// every f, and exact for the projection of v.
func (l Lipschitz) geometry(t parallel.Team) (geometry, error) {
	x, err := check.Matrix(t, "x", l.X)
	if err := cmp.Or(check.NonNegative("lipschitz", l.L), err); err != nil {
		return geometry{}, err
	}
	n := float64(x.Rows)
	g := geometry{rows: x.Rows, assumes: fmt.Sprintf("the true function has the fit's shape, with slope at most %.6g%s", l.L, orNearest)}
	if x.Cols > 1 { // differences of convex functions are among these too
		distances, err := lipschitz.Distances(t, x)
		g.cost, g.excess = 2000*n*n, func() func([]float64) float64 {
			return func(v []float64) float64 {
				f, support := lipschitz.Fit(t.Alone(), distances, v, nil, 2*l.L)
				return dense.Dot(f, f) + 2*support
			}
		}
		return g, err
	}
	sorted := x.Clone().Data
	slices.Sort(sorted)
	if g.cost = 10000 * n; l.Convex && l.L > 0 && sorted[0] < sorted[len(sorted)-1] {
		h := newHinges(t, sorted, l.L)
		g.cost, g.excess = 2000*n+5e7, func() func([]float64) float64 { return h.excess }
		return g, nil
	}
	g.excess = func() func([]float64) float64 {
		chain, f := new(lipschitz.Chain), make([]float64, len(sorted))
		return func(v []float64) float64 {
			chain.Fit(f, sorted, v, nil, 2*l.L)
			floats.AddConst(stat.Mean(v, nil)-stat.Mean(f, nil), f) // h is finite only if v − f sums to 0
			support, sum := 0.0, 0.0
			for i := range len(v) - 1 {
				sum += v[i] - f[i]
				support += 2 * l.L * (sorted[i+1] - sorted[i]) * math.Abs(sum)
			}
			return dense.Dot(f, f) + 2*support
		}
	}
	return g, nil
}

// hinges describes the differences of convex functions on a line: a constant plus Σ aₖ·(x − xₖ)₊, where the positive aₖ
// sum to at most 2L and the negative to as much.
type hinges struct {
	x     []float64 // from 0 to 1
	mass  float64   // 2L, in those units
	knots []int     // at which the projection may bend
	gram  dense.Mat // of their centred hinges
}

func newHinges(t parallel.Team, sorted []float64, limit float64) *hinges {
	n, span := len(sorted), sorted[len(sorted)-1]-sorted[0]
	h := &hinges{x: make([]float64, n), mass: 2 * limit * span}
	for i, v := range sorted { // even steps in rank and in x
		if h.x[i] = (v - sorted[0]) / span; i == 0 || h.x[i] > h.x[i-1] && (h.x[i] == 1 || h.x[i]-h.x[h.knots[len(h.knots)-1]]+float64(i-h.knots[len(h.knots)-1])/float64(n) > 1./64) {
			h.knots = append(h.knots, i)
		}
	}
	h.gram = dense.New[float64](len(h.knots), len(h.knots))
	t.Worth(50*float64(n*len(h.knots))).For(len(h.knots), func(_, k int) {
		bends := make([]float64, len(h.knots))
		bends[k] = 1
		copy(h.gram.Row(k), h.atKnots(h.products(h.spline(bends))))
	})
	return h
}

// spline returns the centred function with those bends.
func (h *hinges) spline(bends []float64) []float64 {
	f, slope := make([]float64, len(h.x)), 0.0
	for i, k := 0, 0; i+1 < len(f); i++ {
		if k < len(bends) && h.knots[k] == i {
			slope, k = slope+bends[k], k+1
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
		sum, z[i] = sum+z[i], product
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
	f := h.spline(h.project(h.atKnots(h.products(slices.Clone(v)))))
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
	active, bends := []bend{{0, 1, h.mass}, {0, -1, h.mass}}, make([]float64, len(products))
	for range 200 {
		rest := slices.Clone(products)
		clear(bends)
		for _, b := range active {
			bends[b.knot] += b.sign * b.weight
			dense.Axpy(rest, -b.sign*b.weight, h.gram.Row(b.knot))
		}
		high, low := floats.MaxIdx(rest), floats.MinIdx(rest)
		if h.mass*(rest[high]-rest[low])-dense.Dot(bends, rest) <= 1e-3*dense.Dot(bends, products) {
			break
		}
		for _, b := range []bend{{high, 1, 0}, {low, -1, 0}} {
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

// advance moves the weights towards their best values, and drops the first that reaches zero on the way.
func (h *hinges) advance(active []bend, products []float64) (remaining []bend, blocked bool) {
	m, unit := len(active), h.gram.At(0, 0)
	system, best := mat.NewDense(m+2, m+2, nil), mat.NewVecDense(m+2, nil)
	for i, a := range active {
		for j, b := range active {
			system.Set(i, j, a.sign*b.sign*h.gram.At(a.knot, b.knot)/unit)
		}
		side := m + count(a.sign < 0)
		system.Set(i, i, system.At(i, i)+1e-13)
		system.Set(i, side, 1)
		system.Set(side, i, 1)
		best.SetVec(i, a.sign*products[a.knot]/unit)
		best.SetVec(side, h.mass)
	}
	_ = best.SolveVec(system, best) // a poor solution only loosens the bound
	length, first := 1.0, -1
	for i, a := range active {
		if a.weight+length*(best.AtVec(i)-a.weight) < 0 {
			length, first = a.weight/(a.weight-best.AtVec(i)), i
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
