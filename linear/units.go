package linear

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A share is a multiple of one product of the raw columns, with 0 for the constant and t+1 for term t.
type share struct {
	place  int
	weight doubled
}

// rawShares multiplies out the constant and each of the given terms into products of the raw columns.
func (d *design) rawShares(terms []int) [][]share {
	places := map[string]int{fmt.Sprint(Term{}): 0}
	for t, term := range d.Terms {
		if len(term) > 1 {
			places[fmt.Sprint(term)] = t + 1
		}
	}
	placeOf := func(term Term) int {
		if len(term) == 1 {
			return term[0] + 1
		}
		return places[fmt.Sprint(term)]
	}
	out := [][]share{{{0, doubled{hi: 1}}}}
	for _, t := range terms {
		sums := map[int]doubled{0: {hi: 1}} // the product so far
		for _, j := range d.Terms[t] {
			next, inverse := map[int]doubled{}, doubled{hi: 1 / d.Scale[j]}
			for _, place := range slices.Sorted(maps.Keys(sums)) {
				raised, weight := Term{j}, sums[place].times(inverse)
				if place > 0 {
					raised = append(slices.Clone(d.Terms[place-1]), j)
				}
				next[placeOf(raised)] = next[placeOf(raised)].plus(weight)
				next[place] = next[place].plus(weight.times(doubled{hi: -d.Center[j]}))
			}
			sums = next
		}
		out = append(out, nil)
		for _, place := range slices.Sorted(maps.Keys(sums)) {
			out[len(out)-1] = append(out[len(out)-1], share{place, sums[place]})
		}
	}
	return out
}

// toRaw converts the coefficients of the constant and the given terms to those of the constant and every term of
// the raw columns. Root, if it has rows, is a root of their covariance, and gives the standard errors.
func (d *design) toRaw(terms []int, coefficients []doubled, root dense.Mat) (estimates, errors []float64) {
	size := len(d.Terms) + 1
	sums, rawRoot := make([]doubled, size), dense.New[float64](size, root.Cols)
	for from, shares := range d.rawShares(terms) {
		for _, s := range shares {
			sums[s.place] = sums[s.place].plus(s.weight.times(coefficients[from]))
			if root.Rows > 0 {
				dense.Axpy(rawRoot.Row(s.place), s.weight.rounded(), root.Row(from))
			}
		}
	}
	estimates, errors = make([]float64, size), slices.Repeat([]float64{math.NaN()}, size)
	for place, sum := range sums {
		estimates[place] = sum.rounded()
	}
	for i := 0; i < root.Rows; i++ {
		place := 0
		if i > 0 {
			place = terms[i-1] + 1
		}
		errors[place] = dense.SafeNorm(rawRoot.Row(place))
	}
	return estimates, errors
}

func widened(values ...float64) []doubled {
	out := make([]doubled, len(values))
	for i, v := range values {
		out[i].hi = v
	}
	return out
}
