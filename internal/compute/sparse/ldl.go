package sparse

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// LDL factors matrices that differ only on the diagonal, and whose pivots have known signs in any order: the first
// rows are positive definite, and the others negative definite.
type LDL struct {
	order    []int32
	positive int
	upper    Matrix // reordered, without the diagonal
	lower    Matrix // L, likewise
	pattern  Matrix // by row of L: its columns, rising
	runs     []int  // by column of L: the entry from which its rows are consecutive
	pivots   []float64
	work     []float64
	filled   []int
}

// Analyse prepares for the symmetric matrix with these entries in one triangle. It ignores those on the diagonal.
func Analyse(t parallel.Team, n, positive int, entries []Entry) (*LDL, error) {
	f := &LDL{order: minimumDegree(n, entries), positive: positive, pivots: make([]float64, n), work: make([]float64, n), filled: make([]int, n)}
	rank, moved := make([]int, n), make([]Entry, 0, len(entries))
	for at, i := range f.order {
		rank[i] = at
	}
	for _, e := range entries {
		if i, j := rank[e.Row], rank[e.Col]; i != j {
			moved = append(moved, Entry{min(i, j), max(i, j), e.Value})
		}
	}
	f.upper = New(n, moved)

	// Row k of L is what the entries of column k reach in the elimination tree.
	parents, marks := slices.Repeat([]int{-1}, n), make([]int, n)
	eachEntry := func(visit func(row, col int)) {
		for k := 0; k < n && (k%1024 > 0 || t.Err() == nil); k++ {
			rows, _ := f.upper.column(k)
			marks[k] = k
			for _, start := range rows {
				for j := int(start); marks[j] != k; j = parents[j] {
					if marks[j] = k; parents[j] < 0 {
						parents[j] = k
					}
					visit(k, j)
				}
			}
		}
	}
	f.lower.Starts, f.pattern.Starts = make([]int, n+1), make([]int, n+1)
	eachEntry(func(row, col int) {
		f.lower.Starts[col+1]++
		f.pattern.Starts[row+1]++
	})
	for j := range n {
		f.lower.Starts[j+1] += f.lower.Starts[j]
		f.pattern.Starts[j+1] += f.pattern.Starts[j]
	}
	size := f.lower.Starts[n]
	if err := t.Reserve(16*float64(size), "the factor of the program's matrix", "raise the memory"); err != nil || t.Err() != nil {
		return nil, cmp.Or(t.Err(), err)
	}
	f.lower.Rows, f.lower.Values, f.pattern.Rows, f.runs = make([]int32, size), make([]float64, size), make([]int32, size), make([]int, n)
	copy(f.filled, f.lower.Starts)
	eachEntry(func(row, col int) {
		at := f.filled[col]
		if f.lower.Rows[at], f.filled[col] = int32(row), at+1; at == f.lower.Starts[col] || int(f.lower.Rows[at-1]) != row-1 {
			f.runs[col] = at
		}
	})
	copy(f.filled, f.pattern.Starts)
	for j := 0; j < n && t.Err() == nil; j++ {
		for _, row := range f.lower.Rows[f.lower.Starts[j]:f.lower.Starts[j+1]] {
			f.pattern.Rows[f.filled[row]] = int32(j)
			f.filled[row]++
		}
	}
	return f, t.Err()
}

// Factor factors the matrix with that diagonal. It replaces a pivot that has the wrong sign or is nearly zero, and
// returns how many it did.
func (f *LDL) Factor(t parallel.Team, diagonal []float64) (replaced int) {
	kernels, y, l := simd.For[float64](), f.work, f.lower
	clear(y)
	copy(f.filled, l.Starts)
	for k, original := range f.order {
		if k%64 == 0 && t.Err() != nil {
			break
		}
		rows, values := f.upper.column(k)
		for at, i := range rows {
			y[i] += values[at]
		}
		pivot := diagonal[original]
		for _, j := range f.pattern.Rows[f.pattern.Starts[k]:f.pattern.Starts[k+1]] {
			v, from, to := y[j], l.Starts[j], f.filled[j]
			scattered := to
			if run := f.runs[j]; to-run >= 16 {
				scattered = run
				kernels.Axpy(y[l.Rows[run]:][:to-run], -v, l.Values[run:to])
			}
			values := l.Values[from:scattered]
			for at, i := range l.Rows[from:scattered] {
				y[i] -= v * values[at]
			}
			l.Values[to], y[j], f.filled[j] = v*f.pivots[j], 0, to+1
			pivot -= v * l.Values[to]
		}
		if sign := math.Copysign(1, float64(f.positive)-float64(original)-0.5); !(sign*pivot > 1e-13) {
			pivot, replaced = sign*2e-7, replaced+1
		}
		f.pivots[k] = 1 / pivot
	}
	return replaced
}

// Solve sets x to the factored matrix's inverse times b. The two may be the same.
func (f *LDL) Solve(x, b []float64) {
	y := f.work
	for k, i := range f.order {
		y[k] = b[i]
	}
	for j, v := range y {
		rows, values := f.lower.column(j)
		for at, i := range rows {
			y[i] -= v * values[at]
		}
	}
	for j := len(y) - 1; j >= 0; j-- {
		rows, values := f.lower.column(j)
		sum := y[j] * f.pivots[j]
		for at, i := range rows {
			sum -= values[at] * y[i]
		}
		y[j], x[f.order[j]] = sum, sum
	}
}
