package compare

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A term is a feature of one column, which gives each of its sets a number. Over the rows that it was made from, it
// has mean 0 and variance 1.
type term struct {
	name   string
	column int
	codes  []uint8
	values []float64 // by set
	spread bool      // it measures the distance from the middle
}

func (t *term) at(row int) float64 { return t.values[t.codes[row]] }

// termLevels is how many of a category's commonest levels have a term.
const termLevels = 8

// termsOf returns those of the columns, in order. Count gives the number of rows in each set of a column. A number has
// the normal score of its rank, which no outlier can sway, and the size of that score.
func termsOf(columns []coded, count func(*coded) []float64) (terms []term) {
	for j := range columns {
		c := &columns[j]
		counts := count(c)
		add := func(name string, values []float64, spread bool) {
			if standardise(values, counts) {
				terms = append(terms, term{name: name, column: j, codes: c.codes, values: values, spread: spread})
			}
		}
		indicator := func(set int) []float64 {
			values := make([]float64, c.sets())
			values[set] = 1
			return values
		}
		if c.ordered {
			scores, sizes := normalScores(counts)
			add(c.name, scores, false)
			if len(c.cuts) > 1 {
				add("spread of "+c.name, sizes, true)
			}
		}
		levels := min(len(c.common), termLevels)
		if c.levels == 2 { // the other level says the same
			levels = 1
		}
		for set := range levels {
			add(c.name+"="+c.common[set], indicator(set), false)
		}
		add(c.name+" missing", indicator(c.missing), false)
	}
	return terms
}

// normalScores returns that of the middle rank of each set, and its size. The last set, of the missing cells, gets
// the mean of the others.
func normalScores(counts []float64) (scores, sizes []float64) {
	missing := len(counts) - 1
	present := counts[:missing]
	scores = make([]float64, len(counts))
	sizes = make([]float64, len(counts))
	total := floats.Sum(present)
	if total == 0 {
		return scores, sizes
	}
	below := 0.0
	for set, count := range present {
		scores[set] = distuv.UnitNormal.Quantile((below + (count+1)/2) / (total + 1))
		sizes[set] = math.Abs(scores[set])
		below += count
	}
	scores[missing] = stat.Mean(scores[:missing], present)
	sizes[missing] = stat.Mean(sizes[:missing], present)
	return scores, sizes
}

// leastVariance is far above the rounding of a variance that is 0, among values near 1.
const leastVariance = 1e-10

// standardise gives the values mean 0 and variance 1 under the weights, and reports whether they vary at all.
func standardise(values, weights []float64) bool {
	mean, variance := stat.PopMeanVariance(values, weights)
	if !(variance > leastVariance) {
		return false
	}
	floats.AddConst(-mean, values)
	floats.Scale(1/math.Sqrt(variance), values)
	return true
}

// termMatrix returns the terms of some rows.
func termMatrix(terms []term, rows []int) dense.Mat {
	x := dense.New[float64](len(rows), len(terms))
	for i, row := range rows {
		out := x.Row(i)
		for k := range terms {
			out[k] = terms[k].at(row)
		}
	}
	return x
}
