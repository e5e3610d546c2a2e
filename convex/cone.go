package convex

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/sparse"
)

// A cone is a program as: minimise ½xᵀPx + qᵀx where A·x + s = b, s is 0 in the first rows and at least 0 in the rest.
// It is scaled so that its entries are near 1.
type cone struct {
	n, equal int // variables, and rows with s = 0
	q, b     []float64
	sources  []source
	scales   []float64 // of the variables and then the rows
	cost     float64   // multiplies the objective

	p, a, aT  sparse.Matrix
	curvature []float64 // the diagonal of P
	factor    *sparse.LDL
}

// A source says which row of a program, or which bound after the rows, a row of its cone is, and with which sign.
type source struct {
	index int
	sign  float64
}

func newCone(t parallel.Team, p *Program) (c *cone, err error) {
	n := len(p.Linear)
	c = &cone{n: n, q: slices.Clone(p.Linear), cost: p.sense()}
	intervals := slices.Concat(p.Rows, p.Bounds)
	rowsOf := make([][]int, len(intervals))
	add := func(index int, sign, end float64) {
		if !math.IsInf(end, 0) {
			rowsOf[index], c.sources, c.b = append(rowsOf[index], len(c.b)), append(c.sources, source{index, sign}), append(c.b, sign*end)
		}
	}
	for i, in := range intervals {
		if in.Lower == in.Upper {
			add(i, 1, in.Upper)
		}
	}
	c.equal = len(c.b)
	for i, in := range intervals {
		if in.Lower != in.Upper {
			add(i, 1, in.Upper)
			add(i, -1, in.Lower)
		}
	}
	// The lower triangle of [P Aᵀ; A 0].
	entries := make([]sparse.Entry, 0, len(p.P)+len(p.A)+len(c.b))
	for _, e := range p.P {
		entries = append(entries, sparse.Entry(e))
	}
	enter := func(e Entry) {
		for _, row := range rowsOf[e.Row] {
			entries = append(entries, sparse.Entry{Row: n + row, Col: e.Col, Value: c.sources[row].sign * e.Value})
		}
	}
	for _, e := range p.A {
		enter(e)
	}
	for j := range p.Bounds {
		enter(Entry{len(p.Rows) + j, j, 1})
	}
	c.equilibrate(entries, len(p.P))
	c.assemble(entries, len(p.P))
	c.factor, err = sparse.Analyse(t, n+len(c.b), n, entries)
	return c, err
}

// equilibrate is Ruiz's method: it divides each row and column by the root of its largest entry, again and again.
func (c *cone) equilibrate(entries []sparse.Entry, quadratic int) {
	c.scales = slices.Repeat([]float64{1}, c.n+len(c.b))
	sizes := make([]float64, len(c.scales))
	scaleCost := func(by float64) {
		for i := range entries[:quadratic] {
			entries[i].Value *= by
		}
		dense.Scale(c.q, by)
	}
	scaleCost(c.cost)
	for range 10 {
		clear(sizes)
		for _, e := range entries {
			if size := math.Abs(e.Value); size > sizes[e.Row] || size > sizes[e.Col] {
				sizes[e.Row], sizes[e.Col] = max(sizes[e.Row], size), max(sizes[e.Col], size)
			}
		}
		for i, size := range sizes {
			if sizes[i] = 1; size > 0 {
				sizes[i] = 1 / math.Sqrt(size)
			}
		}
		curvature := 0.0
		for i, e := range entries {
			if entries[i].Value *= sizes[e.Row] * sizes[e.Col]; e.Row == e.Col {
				curvature += entries[i].Value / float64(c.n)
			}
		}
		dense.Multiply(c.scales, sizes)
		dense.Multiply(c.q, sizes)
		if size := max(curvature, largest(c.q)); size > 0 {
			scaleCost(1 / size)
			c.cost /= size
		}
	}
	// A far bound, as files often put for none, would drag the first iterate towards it.
	for i := range sizes {
		if sizes[i] = 1; i >= c.n+c.equal {
			sizes[i] = 1 / max(c.b[i-c.n]*c.scales[i]/1e6, 1)
		}
	}
	for i, e := range entries {
		entries[i].Value *= sizes[e.Row]
	}
	dense.Multiply(c.scales, sizes)
	dense.Multiply(c.b, c.scales[c.n:])
}

func (c *cone) assemble(entries []sparse.Entry, quadratic int) {
	p, a, aT := slices.Clone(entries[:quadratic]), slices.Clone(entries[quadratic:]), slices.Clone(entries[quadratic:])
	c.curvature = make([]float64, c.n)
	for _, e := range entries[:quadratic] {
		if e.Row == e.Col {
			c.curvature[e.Row] += e.Value
		} else {
			p = append(p, sparse.Entry{Row: e.Col, Col: e.Row, Value: e.Value})
		}
	}
	for i, e := range a {
		a[i].Row, aT[i].Row, aT[i].Col = e.Row-c.n, e.Col, e.Row-c.n
	}
	c.p, c.a, c.aT = sparse.New(c.n, p), sparse.New(c.n, a), sparse.New(len(c.b), aT)
}

// primal returns x in the program's units, times by.
func (c *cone) primal(x []float64, by float64) []float64 {
	x = slices.Clone(x)
	dense.Multiply(x, c.scales)
	dense.Scale(x, by)
	return x
}

// duals returns z as the multipliers of the program's rows and bounds, times by.
func (c *cone) duals(p *Program, z []float64, by float64) (rows, bounds []float64) {
	all := make([]float64, len(p.Rows)+c.n)
	for i, from := range c.sources {
		all[from.index] -= from.sign * z[i] * c.scales[c.n+i] * by
	}
	return all[:len(p.Rows):len(p.Rows)], all[len(p.Rows):]
}
