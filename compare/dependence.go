package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

const (
	// mostProducts of two terms cost about as much to test as 16 columns.
	mostProducts = 512
	// mostScreened terms, on screenedRows rows, take a billion operations to correlate.
	mostScreened, screenedRows = 1024, 1000
	// spreadHandicap is how much stronger a pooled correlation must be for each spread in it. Those change more rarely.
	spreadHandicap = 0.1
)

// A product is two terms of different columns.
type product [2]int

// testPairs tests whether the correlation of any two terms differs between the samples. It returns the pairs of columns
// from the clearest, once for each product that stands out at all, and for each split the largest standard score.
func testPairs(team parallel.Team, columns []coded, d *design, seed uint64) (pairs []Pair, extremes []float64) {
	terms, products := chooseProducts(team, columns, d, seed)
	if len(products) == 0 {
		return nil, nil
	}
	byUnit := sumProducts(team, terms, products, d)
	observed := make([][2]float64, len(products))
	gaps := d.sumsInA(team, byUnit) // each row is overwritten with the gaps of its split
	totals := d.totals(byUnit)
	rows := floats.Sum(d.rows)
	inB := make([]float64, len(totals))
	scales := make([]float64, len(products))
	for split := range d.count {
		inA := gaps.Row(split)
		floats.SubTo(inB, totals, inA)
		m := dense.Dot(d.splits.Row(split), d.rows)
		correlate(inA, m, products)
		correlate(inB, rows-m, products)
		for k := range products {
			if split == 0 {
				observed[k] = [2]float64{inA[k], inB[k]}
			}
			inA[k] = math.Abs(inA[k] - inB[k])
			scales[k] += inA[k] * inA[k] / float64(d.count)
		}
	}
	for k, variance := range scales {
		scales[k] = 0
		if variance > leastVariance {
			scales[k] = 1 / math.Sqrt(variance)
		}
	}
	extremes = make([]float64, d.count)
	for split := range extremes {
		scores := gaps.Row(split)[:len(products)]
		floats.Mul(scores, scales)
		extremes[split] = floats.Max(scores)
	}
	return pairsOf(columns, terms, products, observed, gaps.Row(0), extremes), extremes
}

// pairsOf sets the score of each product against the largest of each split.
func pairsOf(
	columns []coded, terms []term, products []product, observed [][2]float64, scores, extremes []float64,
) []Pair {
	order := dense.Indexes(len(products))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	sorted := slices.Sorted(slices.Values(extremes))
	var pairs []Pair
	for _, k := range order {
		below := countUpTo(sorted, scores[k]-columnTies)
		if below == 0 {
			break
		}
		pair := Pair{PValue: float64(len(sorted)-below) / float64(len(sorted)), Correlations: observed[k]}
		for i, index := range products[k] {
			t := &terms[index]
			pair.columns[i], pair.Names[i], pair.Terms[i] = t.column, columns[t.column].name, t.name
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// chooseProducts returns all of them, or as many as time and memory allow, with the terms that they use.
func chooseProducts(team parallel.Team, columns []coded, d *design, seed uint64) (terms []term, products []product) {
	if len(columns) < 2 {
		return nil, nil
	}
	terms = termsOf(columns, func(c *coded) []float64 {
		counts := make([]float64, c.sets())
		for row, unit := range d.unitOf {
			if int(unit) < d.active() {
				counts[c.codes[row]]++
			}
		}
		return counts
	})
	const (
		sumsPerProduct = 5 // at most: its own, and two for each of its terms
		bytesPerPair   = 24
	)
	numbers := float64(team.Bytes()) / 8 / 2
	most := int(min(mostProducts, numbers/float64(sumsPerProduct*(d.units()+d.count))))
	width := int(min(mostScreened, math.Sqrt(8*numbers/bytesPerPair), numbers/screenedRows))
	if len(terms) > width {
		terms = slices.DeleteFunc(terms, func(t term) bool { return t.spread })
		terms = terms[:min(len(terms), width)]
	}
	for a := range terms {
		for b := a + 1; b < len(terms); b++ {
			if terms[a].column != terms[b].column {
				products = append(products, product{a, b})
			}
		}
	}
	if len(products) <= most {
		return terms, products
	}
	rows := sortedSample(screenedRows, len(d.unitOf), seed, screenStream)
	sortByStrength(team, terms, products, rows)
	return usedTerms(terms, products[:most])
}

// sortByStrength puts first the products whose pooled correlation is largest. One that appears or vanishes leaves half
// of itself there. The labels play no part, so the test stays exact.
func sortByStrength(team parallel.Team, terms []term, products []product, rows []int) {
	x := termMatrix(terms, rows)
	strengths := dense.New[float64](len(terms), len(terms))
	dense.Mul(team, simd.Set, strengths, x, x, dense.TransA)
	for _, p := range products {
		strength := math.Abs(strengths.At(p[0], p[1])) / float64(len(rows))
		for _, index := range p {
			if terms[index].spread {
				strength -= spreadHandicap
			}
		}
		strengths.Set(p[0], p[1], strength)
	}
	slices.SortFunc(products, func(p, q product) int {
		return cmp.Compare(strengths.At(q[0], q[1]), strengths.At(p[0], p[1]))
	})
}

// usedTerms returns only the terms of the products, and those renumbered.
func usedTerms(terms []term, products []product) (used []term, renumbered []product) {
	places := map[int]int{}
	for _, p := range products {
		for i, index := range p {
			if _, known := places[index]; !known {
				places[index] = len(used)
				used = append(used, terms[index])
			}
			p[i] = places[index]
		}
		renumbered = append(renumbered, p)
	}
	return used, renumbered
}

// sumProducts returns, for each unit, the sums of the products, and then of each term and its square.
func sumProducts(team parallel.Team, terms []term, products []product, d *design) dense.Mat {
	byUnit := dense.New[float64](d.units(), len(products)+2*len(terms))
	team = team.Worth(8 * float64(len(d.unitOf)) * float64(byUnit.Cols))
	team.Ranges(d.active(), parallel.Pieces(d.active(), team.Threads), func(_, from, to int) {
		values := make([]float64, len(terms))
		for row, unit := range d.unitOf {
			if int(unit) < from || int(unit) >= to {
				continue
			}
			sums := byUnit.Row(int(unit))
			moments := sums[len(products):]
			for k := range terms {
				v := terms[k].at(row)
				values[k] = v
				moments[2*k] += v
				moments[2*k+1] += v * v
			}
			for k, p := range products {
				sums[k] += values[p[0]] * values[p[1]]
			}
		}
	})
	return byUnit
}

// correlate turns the sums of the products over so many rows into correlations, in place. That of a term which does
// not vary there is 0.
func correlate(sums []float64, rows float64, products []product) {
	if rows == 0 {
		clear(sums)
		return
	}
	dense.Scale(sums, 1/rows)
	moments := sums[len(products):]
	for k := 0; k < len(moments); k += 2 { // into the mean, and the inverse of the standard deviation
		variance := moments[k+1] - moments[k]*moments[k]
		moments[k+1] = 0
		if variance > leastVariance {
			moments[k+1] = 1 / math.Sqrt(variance)
		}
	}
	for k, p := range products {
		a, b := moments[2*p[0]:], moments[2*p[1]:]
		sums[k] = (sums[k] - a[0]*b[0]) * a[1] * b[1]
	}
}
