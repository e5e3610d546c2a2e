// Package sparse is the linear algebra of the interior-point solver: products, an ordering, and LDLᵀ.
package sparse

import "math"

// An Entry is one element of a matrix.
type Entry struct {
	Row, Col int
	Value    float64
}

// Matrix holds its entries by column. One place may have several, which add up.
type Matrix struct {
	Starts []int // of each column's entries, and then their number
	Rows   []int32
	Values []float64
}

// New returns the matrix of that many columns.
func New(cols int, entries []Entry) Matrix {
	// A counting sort. The starts are one place late until the entries go in, which moves each to where it belongs.
	m := Matrix{Starts: make([]int, cols+2), Rows: make([]int32, len(entries)), Values: make([]float64, len(entries))}
	for _, e := range entries {
		m.Starts[e.Col+2]++
	}
	for j := range cols {
		m.Starts[j+2] += m.Starts[j+1]
	}
	for _, e := range entries {
		at := m.Starts[e.Col+1]
		m.Rows[at], m.Values[at] = int32(e.Row), e.Value
		m.Starts[e.Col+1]++
	}
	m.Starts = m.Starts[:cols+1]
	return m
}

func (m Matrix) column(j int) ([]int32, []float64) {
	return m.Rows[m.Starts[j]:m.Starts[j+1]], m.Values[m.Starts[j]:m.Starts[j+1]]
}

// MulTransposed sets y to Mᵀ·x.
func (m Matrix) MulTransposed(y, x []float64) {
	for j := range len(m.Starts) - 1 {
		rows, values := m.column(j)
		sum := 0.0
		for at, i := range rows {
			sum += values[at] * x[i]
		}
		y[j] = sum
	}
}

// Magnitude returns the sum of the sizes of the terms in element j of Mᵀ·x.
func (m Matrix) Magnitude(j int, x []float64) (sum float64) {
	rows, values := m.column(j)
	for at, i := range rows {
		sum += math.Abs(values[at] * x[i])
	}
	return sum
}
