package compare

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// copyingShare of α goes to the test of whether only one sample has copies.
const copyingShare = 0.02

// copyLayouts returns one in which each set of equal rows counts once. If rows were copied by their values, as when a
// class is oversampled, the copies are part of the distribution. A second layout then keeps each row with a chance in
// proportion to its weight, which gives independent rows from that distribution.
func (c *comparison) copyLayouts() []*layout {
	const weightedShare = 0.25 // of α
	weights := c.pool.weights
	once := c.keeping(func(row int) bool { return weights[row] > 0 })
	once.share = 1 - copyingShare
	rows := c.pool.rowsBySample(once.leftOut)
	if !c.copiedByValue(rows[0]) && !c.copiedByValue(rows[1]) {
		return []*layout{once}
	}
	rng := rand.New(rand.NewPCG(c.Seed, weightStream))
	full := max(c.heavyWeight(rows[0]), c.heavyWeight(rows[1]))
	weighted := c.keeping(func(row int) bool { return full*rng.Float64() < float64(weights[row]) })
	if min(weighted.Deal.Counts[0], weighted.Deal.Counts[1]) < 2 {
		return []*layout{once}
	}
	once.share -= weightedShare
	weighted.share = weightedShare
	return []*layout{once, weighted}
}

// keeping returns the layout of the rows that a function keeps.
func (c *comparison) keeping(keeps func(row int) bool) *layout {
	l := &layout{leftOut: make([]bool, c.pool.rows()), share: 1}
	var counts [2]int
	for row := range l.leftOut {
		l.leftOut[row] = !keeps(row)
		if !l.leftOut[row] {
			side, _ := locate(c.pool.sizes, row)
			counts[side]++
		}
	}
	l.Deal = newDeal(counts, c.Seed)
	return l
}

func (c *comparison) weightsOf(rows []int) []float64 {
	weights := make([]float64, len(rows))
	for i, row := range rows {
		weights[i] = float64(c.pool.weights[row])
	}
	return weights
}

// heavyWeight returns one that few of the rows and their copies exceed. The largest would leave too few rows.
func (c *comparison) heavyWeight(rows []int) float64 {
	const quantile = 0.9
	weights := c.weightsOf(rows)
	slices.Sort(weights)
	return stat.Quantile(quantile, stat.Empirical, weights, weights)
}

// copiedByValue reports whether the weights of some rows are correlated with any term, beyond chance.
func (c *comparison) copiedByValue(rows []int) bool {
	const chance = 0.01
	weights := c.weightsOf(rows)
	if !standardise(weights, nil) {
		return false
	}
	terms := termsOf(c.coded, func(column *coded) []float64 {
		counts := make([]float64, column.sets())
		for _, row := range rows {
			counts[column.codes[row]]++
		}
		return counts
	})
	return slices.ContainsFunc(terms, func(t term) bool {
		sum := 0.0
		for i, row := range rows {
			sum += weights[i] * t.at(row)
		}
		score := math.Abs(sum) / math.Sqrt(float64(len(rows)))
		return 2*distuv.UnitNormal.Survival(score) < chance/float64(len(terms))
	})
}
