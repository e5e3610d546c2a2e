package linear

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Basis expands the columns into the terms of a model. The zero value leaves them as they are.
type Basis struct {
	// Degree adds the powers of each column up to that one, but for columns of only 0 and 1.
	Degree int
	// Interactions adds the product of each pair of columns, but for pairs that are never both nonzero.
	Interactions bool
}

const maxDegree = 30

// A Term is a product of columns, given by their indexes in order: {0} is the first column, {0, 0} its square.
type Term []int

// Name spells the term with the names of the columns, as in "x^2" or "x*z".
func (t Term) Name(columns []string) string {
	var factors []string
	for len(t) > 0 {
		power := 1
		for power < len(t) && t[power] == t[0] {
			power++
		}
		factor := columns[t[0]]
		if power > 1 {
			factor += fmt.Sprint("^", power)
		}
		factors, t = append(factors, factor), t[power:]
	}
	return strings.Join(factors, "*")
}

// A design maps a row to its terms, each a product of the variables (x − Center)/Scale. The first terms are the
// variables themselves, unless a selection has been made.
type design struct {
	Terms  []Term    `json:"terms"`
	Center []float64 `json:"center"`
	Scale  []float64 `json:"scale"`
}

func (b Basis) design(team parallel.Team, x dense.Mat) (*design, error) {
	if b.Degree < 0 || b.Degree > maxDegree {
		return nil, check.Refuse("degree", fmt.Sprint("from 1 to ", maxDegree), b.Degree)
	}
	cols := float64(x.Cols)
	if b.Interactions {
		if err := team.Reserve(8*cols*cols/2*(cols*cols/2+float64(x.Rows)), "a term for every pair of columns", "use fewer columns"); err != nil {
			return nil, err
		}
	}
	anyRow := func(test func(row []float64) bool) bool {
		for i := range x.Rows {
			if test(x.Row(i)) {
				return true
			}
		}
		return false
	}
	d := &design{Center: make([]float64, x.Cols), Scale: slices.Repeat([]float64{1}, x.Cols)}
	for j := range x.Cols {
		d.Terms = append(d.Terms, Term{j})
	}
	for j := range x.Cols {
		if b.Degree > 1 && anyRow(func(row []float64) bool { return row[j] != 0 && row[j] != 1 }) {
			for power := 2; power <= b.Degree; power++ {
				d.Terms = append(d.Terms, slices.Repeat(Term{j}, power))
			}
		}
	}
	for j := 0; b.Interactions && j < x.Cols && team.Err() == nil; j++ {
		for k := j + 1; k < x.Cols; k++ {
			if anyRow(func(row []float64) bool { return row[j] != 0 && row[k] != 0 }) {
				d.Terms = append(d.Terms, Term{j, k})
			}
		}
	}
	return d, team.Err()
}

// plain reports whether the terms are the columns, apart from their centres.
func (d *design) plain() bool {
	for j, term := range d.Terms {
		if len(term) != 1 || term[0] != j || d.Scale[j] != 1 {
			return false
		}
	}
	return len(d.Terms) == len(d.Scale)
}

// filler returns a function that writes the terms of each row of x to dst. It is for one goroutine.
func (d *design) filler() func(dst, x dense.Mat) {
	k := simd.For[float64]()
	if d.plain() {
		return func(dst, x dense.Mat) { k.Shift(dst.Data, dst.Stride, x.Data, x.Stride, x.Rows, d.Center) }
	}
	variables := make([]float64, len(d.Center))
	return func(dst, x dense.Mat) {
		for i := range x.Rows {
			for j, v := range x.Row(i) {
				variables[j] = (v - d.Center[j]) / d.Scale[j]
			}
			row := dst.Row(i)
			for t, term := range d.Terms {
				row[t] = variables[term[0]]
				for _, j := range term[1:] {
					row[t] *= variables[j]
				}
			}
		}
	}
}

// expand returns the terms of every row, which is x itself if they are its columns.
func (d *design) expand(team parallel.Team, x dense.Mat) (dense.Mat, error) {
	if d.plain() && !slices.ContainsFunc(d.Center, func(c float64) bool { return c != 0 }) {
		return x, nil
	}
	if err := team.Reserve(8*float64(x.Rows)*float64(len(d.Terms)-x.Cols), "expanding the columns", "use fewer terms"); err != nil {
		return x, err
	}
	out := dense.New[float64](x.Rows, len(d.Terms))
	team.Worth(30*float64(len(out.Data))).Ranges(x.Rows, 1024, func(_, from, to int) {
		d.filler()(out.RowRange(from, to), x.RowRange(from, to))
	})
	if !check.AllFinite(out) {
		return out, cmp.Or(check.Finite(team, "x", x), check.Results(out))
	}
	return out, team.Err()
}

// only returns the design of the given terms.
func (d *design) only(terms []int) *design {
	out := &design{Center: d.Center, Scale: d.Scale}
	for _, t := range terms {
		out.Terms = append(out.Terms, d.Terms[t])
	}
	return out
}
