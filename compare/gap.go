package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// For any set S, the total variation is at least P(S) − Q(S). This file bounds that gap from below, for sets that were
// chosen without the labels of the rows that measure it.

// leastGap returns a lower bound on p − q, from the shares x and y of so many independent rows, which fails with
// probability at most e^−cost. It is the least p − q with m·KL(x‖p) + n·KL(y‖q) ≤ cost, as in Chernoff's bound, so it
// stays tight for rare sets and for samples that lie wholly apart.
func leastGap(x, y float64, sizes [2]float64, cost float64) float64 {
	const (
		steps = 32
		// The logarithm of the Lagrange multiplier lies between these, for any table.
		least, most = -10.0, 50.0
	)
	x, y = min(x, 1), min(y, 1) // they are sums of shares
	gap := -1.0
	low, high := least, most
	for range steps {
		middle := (low + high) / 2
		multiplier := math.Exp(middle)
		p := lowered(x, multiplier/sizes[0])
		notQ := lowered(1-y, multiplier/sizes[1])
		if sizes[0]*binaryKL(x, p)+sizes[1]*binaryKL(1-y, notQ) < cost {
			low = middle
		} else {
			high, gap = middle, p+notQ-1
		}
	}
	return gap
}

// lowered returns the p that minimises KL(x‖p) + pull·p.
func lowered(x, pull float64) float64 {
	return min(x, 2*x/(1+pull+math.Sqrt((1-pull)*(1-pull)+4*pull*(1-x))))
}

// binaryKL returns the divergence of a coin with the chance x from one with the chance p.
func binaryKL(x, p float64) (kl float64) {
	if x > 0 {
		kl += x * math.Log(x/p)
	}
	if x < 1 {
		kl += (1 - x) * math.Log((1-x)/(1-p))
	}
	return kl
}

// A rowSet is some rows of a pool.
type rowSet struct {
	rows [2][]int // of A and of B
	// sizes counts the independent rows that each is worth: (Σs)²/Σs² for groups of s rows, which holds even if all the
	// rows of a group are equal.
	sizes [2]float64
	// omitted is the share of a sample's rows that the set does not stand for, in the sample where that is larger.
	omitted float64
}

func (p pool) rowSet(rows [2][]int) rowSet {
	s := rowSet{rows: rows}
	for side, own := range rows {
		count := float64(len(own))
		s.sizes[side] = count
		if p.groups == nil || count == 0 {
			continue
		}
		sizes := p.groupSizes(side, own)
		s.sizes[side] = count * count / floats.Dot(sizes, sizes)
	}
	return s
}

// groupSizes counts some rows of one sample by group.
func (p pool) groupSizes(side int, rows []int) []float64 {
	sizes := make([]float64, len(p.groups.index.Keys[side]))
	for _, row := range rows {
		sizes[p.groups.held[row].Group]++
	}
	return sizes
}

func (s rowSet) empty() bool { return len(s.rows[0]) == 0 || len(s.rows[1]) == 0 }

// shares returns those of A's rows and of B's in each of so many sets.
func (s rowSet) shares(sets int, setOf func(row int) int) (shares [2][]float64) {
	for side, rows := range s.rows {
		shares[side] = make([]float64, sets)
		for _, row := range rows {
			shares[side][setOf(row)]++
		}
		floats.Scale(1/float64(len(rows)), shares[side])
	}
	return shares
}

func (s rowSet) sharesOf(c *coded) [2][]float64 {
	return s.shares(c.sets(), func(row int) int { return int(c.codes[row]) })
}

// A search keeps the best of the bounds from many sets.
type search struct {
	sizes [2]float64
	best  float64
}

// try takes a set with those shares, whose bound may fail with that chance.
func (s *search) try(x, y, chance float64) {
	excess := x - y - s.best
	if excess <= 0 {
		return
	}
	// One plausible pair of shares with no more than the best gap rules the set out, and most have one.
	cost := -math.Log(chance)
	p := x - excess*s.sizes[1]/(s.sizes[0]+s.sizes[1])
	if s.sizes[0]*binaryKL(x, p)+s.sizes[1]*binaryKL(y, p-s.best) < cost {
		return
	}
	s.best = max(s.best, leastGap(x, y, s.sizes, cost))
}

// tryBothWays takes a set and its complement.
func (s *search) tryBothWays(x, y, chance float64) {
	s.try(x, y, chance/2)
	s.try(1-x, 1-y, chance/2)
}

// nestedSets is how many the sets up to each of 31 cuts count as. They overlap so much, and Chernoff's bound leaves so
// much over for each, that the best of them fails no more often than this many bounds are allowed to.
const nestedSets = 4

// tryTails takes the sets up to each cut, where A outweighs B.
func (s *search) tryTails(a, b []float64, chance float64) {
	x, y := 0.0, 0.0
	for set := range a {
		x += a[set]
		y += b[set]
		s.try(x, y, chance/float64(min(len(a), nestedSets)))
	}
}

// tryIntervals takes the sets between any two cuts, which see a change of spread.
func (s *search) tryIntervals(a, b []float64, chance float64) {
	count := min(len(a)*(len(a)+1)/2, 2*nestedSets*nestedSets)
	for first := range a {
		x, y := 0.0, 0.0
		for set := first; set < len(a); set++ {
			x += a[set]
			y += b[set]
			s.tryBothWays(min(x, 1), min(y, 1), chance/float64(count))
		}
	}
}

// tryUnions takes the best of all the unions of the sets.
func (s *search) tryUnions(a, b []float64, chance float64) {
	x, y := 0.0, 0.0
	for set := range a {
		if a[set]+b[set] > 0 {
			chance /= 2
		}
		if a[set] > b[set] {
			x += a[set]
			y += b[set]
		}
	}
	s.try(x, y, chance)
}

// boundColumn returns a lower bound on a column's total variation, which fails with at most that chance.
func (s rowSet) boundColumn(c *coded, chance float64) float64 {
	// The parts of the chance for each kind of set. Most changes of a number are shifts.
	const tails, intervals, unions, missing = 0.6, 0.2, 0.1, 0.1
	shares := s.sharesOf(c)
	a, b := shares[0], shares[1]
	found := search{sizes: s.sizes}
	if !c.ordered {
		found.tryUnions(a, b, chance/2)
		for set := range a {
			found.tryBothWays(a[set], b[set], chance/2/float64(len(a)))
		}
		return found.best
	}
	found.tryUnions(a, b, unions*chance)
	found.tryBothWays(a[c.missing], b[c.missing], missing*chance)
	found.tryTails(a[:len(c.cuts)], b[:len(c.cuts)], tails*chance/2)
	found.tryIntervals(a[:c.missing], b[:c.missing], intervals*chance)
	reversed := search{sizes: [2]float64{s.sizes[1], s.sizes[0]}, best: found.best}
	reversed.tryTails(b[:len(c.cuts)], a[:len(c.cuts)], tails*chance/2)
	return reversed.best
}

// boundScores is boundColumn for scores of the rows, which other rows have taught to be high in B.
func (s rowSet) boundScores(scores [2][]float64, chance float64) float64 {
	slices.Sort(scores[0])
	slices.Sort(scores[1])
	cuts := cutsOf(appendMerged(nil, scores[0], scores[1]), quantileSets, closerInTails)
	var shares [2][]float64
	for side, sorted := range scores {
		shares[side] = histogram(sorted, cuts)[:len(cuts)]
		floats.Scale(1/float64(len(sorted)), shares[side])
	}
	found := search{sizes: s.sizes}
	found.tryTails(shares[0], shares[1], chance)
	return found.best
}
