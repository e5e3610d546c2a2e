package auto

import (
	"math"
	"slices"
	"sort"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A scaler gives each feature twice: as it is, and as its rank among the training rows. Ranks tame skewed columns;
// the values keep sums and differences of columns meaningful.
type scaler struct {
	Ranked []int       `json:"ranked"` // the features with more than two values
	Knots  [][]float64 `json:"knots"`  // for each, rising values
	Levels [][]float64 `json:"levels"` // and their ranks, scaled to variance 1
}

func newScaler(x dense.Mat) *scaler {
	const intervals = 100 // between the knots
	s := &scaler{}
	for j := range x.Cols {
		values := x.ColRange(j, j+1).Clone().Data
		slices.Sort(values)
		var knots, levels []float64
		for q := range intervals + 1 {
			v := values[q*(len(values)-1)/intervals]
			if q > 0 && v == knots[len(knots)-1] {
				continue
			}
			first := sort.SearchFloat64s(values, v)
			end := sort.Search(len(values), func(i int) bool { return values[i] > v })
			midrank := float64(first+end)/float64(len(values)) - 1 // from −1 to 1, where its variance is 1/3
			knots = append(knots, v)
			levels = append(levels, midrank*math.Sqrt(3))
		}
		if len(knots) > 2 {
			s.Ranked = append(s.Ranked, j)
			s.Knots = append(s.Knots, knots)
			s.Levels = append(s.Levels, levels)
		}
	}
	return s
}

func (s *scaler) isRanked(j int) bool {
	_, found := slices.BinarySearch(s.Ranked, j)
	return found
}

// apply writes the rows of x, each followed by its ranks.
func (s *scaler) apply(dst, x dense.Mat) {
	for i := range x.Rows {
		row := dst.Row(i)
		copy(row, x.Row(i))
		for r, j := range s.Ranked {
			knots, levels := s.Knots[r], s.Levels[r]
			at, _ := slices.BinarySearch(knots, row[j])
			at = min(max(at, 1), len(knots)-1)
			share := min(max((row[j]-knots[at-1])/(knots[at]-knots[at-1]), 0), 1)
			row[x.Cols+r] = levels[at-1] + share*(levels[at]-levels[at-1])
		}
	}
}

func (s *scaler) of(x dense.Mat) dense.Mat {
	out := dense.New[float64](x.Rows, x.Cols+len(s.Ranked))
	s.apply(out, x)
	return out
}

// A metric is a linear map of the scaled features: some of them, each with a weight, and then perhaps a matrix.
type metric struct {
	Columns []int     `json:"columns"`
	Weights []float64 `json:"weights"`
	mixing  dense.Mat // a row for each output, or empty
}

// evenMetric returns the metric that gives a weight of 1 to each of so many columns that passes the test.
func evenMetric(columns int, keep func(j int) bool) *metric {
	m := &metric{}
	for j := range columns {
		if keep(j) {
			m.Columns = append(m.Columns, j)
			m.Weights = append(m.Weights, 1)
		}
	}
	return m
}

func (m *metric) width() int {
	if m.mixing.Rows > 0 {
		return m.mixing.Rows
	}
	return len(m.Columns)
}

// apply writes the map of each row of z to dst. Scratch has room for the columns.
func (m *metric) apply(dst, z dense.Mat, scratch []float64) {
	for i := range z.Rows {
		row := z.Row(i)
		for at, j := range m.Columns {
			scratch[at] = m.Weights[at] * row[j]
		}
		if m.mixing.Rows == 0 {
			copy(dst.Row(i), scratch)
			continue
		}
		clear(dst.Row(i))
		simd.For[float64]().Dots(dst.Row(i), m.mixing.Data, m.mixing.Stride, scratch[:len(m.Columns)])
	}
}

func (m *metric) of(z dense.Mat) dense.Mat {
	out := dense.New[float64](z.Rows, m.width())
	m.apply(out, z, make([]float64, len(m.Columns)))
	return out
}
