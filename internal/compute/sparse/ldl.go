package sparse

import (
	"slices"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// LDL factors matrices that differ only on the diagonal, and whose pivots have known signs in any order: the first
// rows are positive definite, and the others negative definite.
type LDL struct {
	order    []int32
	positive int
	upper    Matrix    // reordered, without the diagonal
	lower    Matrix    // L, likewise
	pattern  Matrix    // by row of L: its columns, rising
	runs     []int     // by column of L: the entry from which its rows are consecutive
	pivots   []float64 // inverted
	work     []float64
	filled   []int // by column of L: where its next entry goes
}

// Analyse prepares for the symmetric matrix with these entries in one triangle. It ignores those on the diagonal.
// The budget is for the factor alone.
func Analyse(t parallel.Team, n, positive int, entries []Entry) (*LDL, error) {
	f := &LDL{
		order:    minimumDegree(n, entries),
		positive: positive,
		pivots:   make([]float64, n),
		work:     make([]float64, n),
		filled:   make([]int, n),
	}
	f.upper = reorder(f.order, entries)
	parents := slices.Repeat([]int{-1}, n)
	size := f.countEntries(t, parents)
	if err := t.Err(); err != nil {
		return nil, err
	}
	const entryBytes = 8 + 4 + 4 // a value, its row, and its column in the pattern
	if err := t.Reserve(entryBytes*float64(size), "the factor of the program's matrix", ""); err != nil {
		return nil, err
	}
	f.placeEntries(t, parents, size)
	return f, t.Err()
}

// reorder returns the upper triangle of the matrix in that order, without its diagonal.
func reorder(order []int32, entries []Entry) Matrix {
	rank := make([]int, len(order))
	for at, i := range order {
		rank[i] = at
	}
	moved := make([]Entry, 0, len(entries))
	for _, e := range entries {
		i, j := rank[e.Row], rank[e.Col]
		if i != j {
			moved = append(moved, Entry{Row: min(i, j), Col: max(i, j), Value: e.Value})
		}
	}
	return New(len(order), moved)
}

// pollRows is how many rows pass between two looks at the context, each of which costs as much as a short row.
const pollRows = 64

// eachEntry visits the entries of L by rows, and completes the elimination tree, in which −1 marks a root. Row k of L
// is what the entries of column k reach in that tree.
func (f *LDL) eachEntry(t parallel.Team, parents []int, visit func(row, col int)) {
	marks := make([]int, len(parents))
	for k := range parents {
		if k%pollRows == 0 && t.Err() != nil {
			return
		}
		rows, _ := f.upper.column(k)
		marks[k] = k
		for _, start := range rows {
			for j := int(start); marks[j] != k; j = parents[j] {
				marks[j] = k
				if parents[j] < 0 {
					parents[j] = k
				}
				visit(k, j)
			}
		}
	}
}

// countEntries sets the starts of L's columns and rows, and returns the number of its entries.
func (f *LDL) countEntries(t parallel.Team, parents []int) int {
	n := len(parents)
	f.lower.Starts = make([]int, n+1)
	f.pattern.Starts = make([]int, n+1)
	f.eachEntry(t, parents, func(row, col int) {
		f.lower.Starts[col+1]++
		f.pattern.Starts[row+1]++
	})
	for j := range n {
		f.lower.Starts[j+1] += f.lower.Starts[j]
		f.pattern.Starts[j+1] += f.pattern.Starts[j]
	}
	return f.lower.Starts[n]
}

// placeEntries lists where L's entries are, by column and by row.
func (f *LDL) placeEntries(t parallel.Team, parents []int, size int) {
	n := len(parents)
	f.lower.Rows = make([]int32, size)
	f.lower.Values = make([]float64, size)
	f.pattern.Rows = make([]int32, size)
	f.runs = make([]int, n)
	copy(f.filled, f.lower.Starts)
	f.eachEntry(t, parents, func(row, col int) {
		at := f.filled[col]
		f.filled[col]++
		f.lower.Rows[at] = int32(row)
		if at == f.lower.Starts[col] || int(f.lower.Rows[at-1]) != row-1 {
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
}

// Factor factors the matrix with that diagonal, a row at a time. It replaces a pivot that has the wrong sign or is
// nearly zero, and returns how many it did.
func (f *LDL) Factor(t parallel.Team, diagonal []float64) (replaced int) {
	const (
		shortestRun = 16    // of consecutive rows that repays a call to the vector kernel
		leastPivot  = 1e-13 // a smaller one is rounding, among entries near 1
		standIn     = 2e-7  // near the root of that, where the harm of the change balances that of dividing by it
	)
	kernels := simd.For[float64]()
	y, l := f.work, f.lower
	clear(y)
	copy(f.filled, l.Starts)
	for k, original := range f.order {
		if k%pollRows == 0 && t.Err() != nil {
			break
		}
		rows, values := f.upper.column(k)
		for at, i := range rows {
			y[i] += values[at]
		}
		pivot := diagonal[original]
		for _, j := range f.pattern.Rows[f.pattern.Starts[k]:f.pattern.Starts[k+1]] {
			v := y[j]
			from, to := l.Starts[j], f.filled[j]
			scattered := to
			if run := f.runs[j]; to-run >= shortestRun {
				scattered = run
				kernels.Axpy(y[l.Rows[run]:][:to-run], -v, l.Values[run:to])
			}
			values := l.Values[from:scattered]
			for at, i := range l.Rows[from:scattered] {
				y[i] -= v * values[at]
			}
			entry := v * f.pivots[j]
			l.Values[to] = entry
			f.filled[j] = to + 1
			y[j] = 0
			pivot -= v * entry
		}
		sign := 1.0
		if int(original) >= f.positive {
			sign = -1
		}
		if !(sign*pivot > leastPivot) {
			pivot = sign * standIn
			replaced++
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
		y[j] = sum
		x[f.order[j]] = sum
	}
}
