package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A layout puts every row in a unit, for one test.
type layout struct {
	Deal deal
	// For groups: the unit of each, and how many of its rows the test uses. Those are drawn at random, and the others
	// are idle.
	Units [2][]uint16
	Used  [2][]int32
	Seed  uint64

	leftOut []bool  // for a pool with copies, the rows that are idle
	share   float64 // of α, that its test may spend
}

// unit returns that of a row of a group.
func (l *layout) unit(groups *groupIndex, side int, m member) uint16 {
	used := l.Used[side][m.Group]
	if used == groups.Sizes[side][m.Group] || used > 0 && groups.place(side, m, l.Seed) < int(used) {
		return l.Units[side][m.Group]
	}
	return uint16(l.Deal.idle(side))
}

// mostPairedShare of α goes to the pairs, however few the other groups are.
const mostPairedShare = 0.9

// layouts returns one for each test that the pool needs.
func (c *comparison) layouts() []*layout {
	switch p := c.pool; {
	case p.groups != nil:
		return c.groupLayouts(p.groups)
	case p.weights != nil:
		return c.copyLayouts()
	}
	return []*layout{{Deal: newDeal(c.pool.wholeSizes(), c.Seed), share: 1}}
}

// groupLayouts returns two if only some groups are in both samples, and those share α. In one statistic the
// differences between the lone groups would drown those within the pairs.
func (t Test) groupLayouts(g *grouping) []*layout {
	between := g.between(t.Seed)
	if !g.paired() {
		return []*layout{between}
	}
	within := g.within(t.Seed)
	groups := len(g.index.Keys[0]) + len(g.index.Keys[1]) - len(g.pairs)
	share := min(max(float64(len(g.pairs))/float64(groups), 0.5), mostPairedShare)
	leastWithin := t.leastP(within.Deal)
	leastBetween := t.leastP(between.Deal)
	switch {
	case leastWithin <= share*t.alpha() && leastBetween <= (1-share)*t.alpha():
		within.share, between.share = share, 1-share
		return []*layout{within, between}
	case leastWithin <= max(leastBetween, t.alpha()*share):
		return []*layout{within}
	}
	return []*layout{between}
}

// leastP returns the smallest p-value that a deal allows. A split into equal halves ties with its mirror image.
func (t Test) leastP(d deal) float64 {
	splits := d.allSplits()
	if d.Moving[0] == d.Moving[1] {
		splits /= 2
	}
	return 1 / min(splits, float64(t.Permutations)+1)
}

func (g *grouping) newLayout(d deal, seed uint64) *layout {
	l := &layout{Deal: d, Seed: placeSeed(seed), share: 1}
	for side, keys := range g.index.Keys {
		l.Units[side] = make([]uint16, len(keys))
		l.Used[side] = make([]int32, len(keys))
	}
	return l
}

func placeSeed(seed uint64) uint64 { return rand.NewPCG(seed, placeStream).Uint64() }

// within swaps the two parts of each group that both samples have. Only parts of one size are exchangeable, so the
// larger is thinned.
func (g *grouping) within(seed uint64) *layout {
	l := g.newLayout(pairedDeal(len(g.pairs), seed), seed)
	for number, pair := range g.pairs {
		used := min(g.index.Sizes[0][pair[0]], g.index.Sizes[1][pair[1]])
		for side, group := range pair {
			l.Units[side][group] = l.Deal.unit(side, number)
			l.Used[side][group] = used
		}
	}
	return l
}

// between permutes whole groups. One that both samples have takes part once, in the sample with fewer groups.
func (g *grouping) between(seed uint64) *layout {
	sizes := [2][]int32{slices.Clone(g.index.Sizes[0]), slices.Clone(g.index.Sizes[1])}
	fuller := 1
	if len(sizes[0]) > len(sizes[1]) {
		fuller = 0
	}
	for _, pair := range g.pairs {
		sizes[fuller][pair[fuller]] = 0
	}
	var groups [2][]int
	var used [2][]int32
	for side := range sizes {
		for group, size := range sizes[side] {
			if size > 0 {
				groups[side] = append(groups[side], group)
				used[side] = append(used[side], size)
			}
		}
	}
	if unlikeSizes(used) {
		used = matchedSizes(used, seed)
	}
	l := g.newLayout(newDeal([2]int{len(groups[0]), len(groups[1])}, seed), seed)
	for side := range groups {
		for number, group := range groups[side] {
			l.Units[side][group] = l.Deal.unit(side, number)
			l.Used[side][group] = used[side][number]
		}
	}
	return l
}

// unlikeSizes reports whether the groups of one sample are larger, or more uneven, than chance would make them. They
// are then not exchangeable, even if their rows have one distribution.
func unlikeSizes(sizes [2][]int32) bool {
	const standardErrors = 2
	m, n := len(sizes[0]), len(sizes[1])
	if m == 0 || n == 0 {
		return false
	}
	var values []float64
	for _, size := range slices.Concat(sizes[0], sizes[1]) {
		values = append(values, float64(size))
	}
	for range 2 { // the sizes, and then their distances from the mean
		mean, variance := stat.MeanVariance(values, nil)
		gap := stat.Mean(values[:m], nil) - stat.Mean(values[m:], nil)
		if math.Abs(gap) > standardErrors*math.Sqrt(variance*(1/float64(m)+1/float64(n))) {
			return true
		}
		for i, v := range values {
			values[i] = math.Abs(v - mean)
		}
	}
	return false
}

// matchedSizes cuts each size down to that of the same rank in the other sample.
func matchedSizes(sizes [2][]int32, seed uint64) (matched [2][]int32) {
	for side, own := range sizes {
		other := slices.Sorted(slices.Values(sizes[1-side]))
		order := dense.Indexes(len(own))
		slices.SortFunc(order, func(i, j int) int { // a file may be sorted, so ties fall at random
			if own[i] != own[j] {
				return cmp.Compare(own[i], own[j])
			}
			return cmp.Compare(mix(seed, uint64(i)), mix(seed, uint64(j)))
		})
		matched[side] = make([]int32, len(own))
		for rank, i := range order {
			matched[side][i] = min(own[i], other[(2*rank+1)*len(other)/(2*len(own))])
		}
	}
	return matched
}
