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
	n          int // variables
	equalities int // rows with s = 0
	q, b       []float64
	sources    []source
	scales     []float64 // of the variables and then the rows
	cost       float64   // multiplies the objective

	p, a, aT  sparse.Matrix
	curvature []float64 // the diagonal of P
	factor    *sparse.LDL
}

// A source says which row of a program, or which bound after the rows, a row of its cone is, and with which sign.
type source struct {
	index int
	sign  float64
}

func newCone(t parallel.Team, p *Program) (*cone, error) {
	n := len(p.Linear)
	c := &cone{n: n, q: slices.Clone(p.Linear), cost: p.sense()}
	rowsOf := c.addRows(p.intervals())
	entries := c.lowerTriangle(p, rowsOf)
	c.equilibrate(entries, len(p.P))
	c.shrinkFarBounds(entries)
	dense.Multiply(c.b, c.scales[n:])
	c.assemble(entries[:len(p.P)], entries[len(p.P):])
	var err error
	c.factor, err = sparse.Analyse(t, n+len(c.b), n, entries)
	return c, err
}

// addRows adds a row for each equality, and then for each finite end of the other intervals. It returns the rows
// that each interval became.
func (c *cone) addRows(intervals []Interval) (rowsOf [][]int) {
	rowsOf = make([][]int, len(intervals))
	add := func(index int, sign, end float64) {
		if math.IsInf(end, 0) {
			return
		}
		rowsOf[index] = append(rowsOf[index], len(c.b))
		c.sources = append(c.sources, source{index: index, sign: sign})
		c.b = append(c.b, sign*end)
	}
	for i, in := range intervals {
		if in.Lower == in.Upper {
			add(i, 1, in.Upper)
		}
	}
	c.equalities = len(c.b)
	for i, in := range intervals {
		if in.Lower != in.Upper {
			add(i, 1, in.Upper)
			add(i, -1, in.Lower)
		}
	}
	return rowsOf
}

// lowerTriangle returns the entries of [P Aᵀ; A 0], with those of P first.
func (c *cone) lowerTriangle(p *Program, rowsOf [][]int) []sparse.Entry {
	_, count := p.coneSize()
	entries := make([]sparse.Entry, 0, count)
	for _, e := range p.P {
		entries = append(entries, sparse.Entry(e))
	}
	enter := func(e Entry) {
		for _, row := range rowsOf[e.Row] {
			entries = append(entries, sparse.Entry{Row: c.n + row, Col: e.Col, Value: c.sources[row].sign * e.Value})
		}
	}
	for _, e := range p.A {
		enter(e)
	}
	for j := range p.Bounds {
		enter(Entry{Row: len(p.Rows) + j, Col: j, Value: 1})
	}
	return entries
}

// coneRows returns how many rows of a cone the interval becomes.
func (in Interval) coneRows() (count int) {
	if !math.IsInf(in.Upper, 0) {
		count++
	}
	if !math.IsInf(in.Lower, 0) && in.Lower != in.Upper {
		count++
	}
	return count
}

// coneSize returns the order of the cone's matrix [P Aᵀ; A 0], and the number of entries in its lower triangle.
func (p *Program) coneSize() (order, entries int) {
	order, entries = len(p.Linear), len(p.P)
	for _, in := range p.Rows {
		order += in.coneRows()
	}
	for _, e := range p.A {
		entries += p.Rows[e.Row].coneRows()
	}
	for _, in := range p.Bounds {
		order += in.coneRows()
		entries += in.coneRows()
	}
	return order, entries
}

// equilibrate is Ruiz's method: it divides each row and column by the root of its largest entry, again and again.
// That many entries are those of P.
func (c *cone) equilibrate(entries []sparse.Entry, quadratic int) {
	const rounds = 10 // each halves the logarithm of the imbalance
	c.scales = slices.Repeat([]float64{1}, c.n+len(c.b))
	factors := make([]float64, len(c.scales))
	scaleCost := func(by float64) {
		for i := range entries[:quadratic] {
			entries[i].Value *= by
		}
		dense.Scale(c.q, by)
	}
	scaleCost(c.cost)
	for range rounds {
		ruizFactors(factors, entries)
		meanCurvature := 0.0
		for i, e := range entries {
			entries[i].Value *= factors[e.Row] * factors[e.Col]
			if e.Row == e.Col {
				meanCurvature += entries[i].Value / float64(c.n)
			}
		}
		dense.Multiply(c.scales, factors)
		dense.Multiply(c.q, factors)
		if size := max(meanCurvature, largest(c.q)); size > 0 {
			scaleCost(1 / size)
			c.cost /= size
		}
	}
}

// ruizFactors sets dst to the inverse root of the largest entry in each row of a symmetric matrix, or to 1 without any.
func ruizFactors(dst []float64, entries []sparse.Entry) {
	clear(dst)
	for _, e := range entries {
		if size := math.Abs(e.Value); size > dst[e.Row] || size > dst[e.Col] {
			dst[e.Row] = max(dst[e.Row], size)
			dst[e.Col] = max(dst[e.Col], size)
		}
	}
	for i, size := range dst {
		dst[i] = 1
		if size > 0 {
			dst[i] = 1 / math.Sqrt(size)
		}
	}
}

// shrinkFarBounds scales down the inequalities whose ends are far away, as files often put for none. Those would drag
// the first iterate towards them.
func (c *cone) shrinkFarBounds(entries []sparse.Entry) {
	const farthest = 1e6 // beside entries near 1
	factors := slices.Repeat([]float64{1}, len(c.scales))
	for i := c.n + c.equalities; i < len(factors); i++ {
		factors[i] = 1 / max(c.b[i-c.n]*c.scales[i]/farthest, 1)
	}
	for i, e := range entries {
		entries[i].Value *= factors[e.Row]
	}
	dense.Multiply(c.scales, factors)
}

// assemble makes the matrices, from the two parts of the lower triangle.
func (c *cone) assemble(quadratic, constraints []sparse.Entry) {
	p := slices.Clone(quadratic)
	c.curvature = make([]float64, c.n)
	for _, e := range quadratic {
		if e.Row == e.Col {
			c.curvature[e.Row] += e.Value
		} else {
			p = append(p, sparse.Entry{Row: e.Col, Col: e.Row, Value: e.Value})
		}
	}
	c.p = sparse.New(c.n, p)

	a := slices.Clone(constraints)
	for i := range a {
		a[i].Row -= c.n
	}
	c.a = sparse.New(c.n, a)
	for i, e := range a {
		a[i].Row, a[i].Col = e.Col, e.Row
	}
	c.aT = sparse.New(len(c.b), a)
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
