package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// One group with a fifth of the rows makes a sample worth 25 rows at most, however many other groups it has. Those can
// then show more by themselves, even if the worst is assumed of the giant.

// withoutGiants returns the rows of all but the largest groups, if those are worth far more than all the rows. It
// looks at nothing but the sizes.
func (p pool) withoutGiants(all rowSet) (rest rowSet, found bool) {
	const leastGain = 4 // halves the margin
	if p.groups == nil || all.empty() {
		return rest, false
	}
	var kept [2][]int
	omitted := 0.0
	for side, rows := range all.rows {
		sizes := p.groupSizes(side, rows)
		most := largestUseful(sizes)
		inGiant := func(row int) bool { return sizes[p.groups.held[row].Group] > most }
		kept[side] = slices.DeleteFunc(slices.Clone(rows), inGiant)
		omitted = max(omitted, 1-float64(len(kept[side]))/float64(len(rows)))
	}
	rest = p.rowSet(kept)
	rest.omitted = omitted
	return rest, min(rest.sizes[0], rest.sizes[1]) >= leastGain*min(all.sizes[0], all.sizes[1])
}

// largestUseful returns the size past which groups add more to the margin of a bound than it costs to omit them.
func largestUseful(sizes []float64) (most float64) {
	// A margin is about 2.3/√units, and an omitted share costs a small total variation little more than itself.
	const marginCost, omissionCost = 2.3, 1.3
	sorted := slices.Sorted(slices.Values(sizes))
	total := floats.Sum(sorted)
	least := math.Inf(1)
	rows, squares := 0.0, 0.0
	for i, size := range sorted {
		rows += size
		squares += size * size
		if i+1 < len(sorted) && sorted[i+1] == size {
			continue
		}
		if loss := (marginCost*math.Sqrt(squares) + omissionCost*(total-rows)) / total; loss < least && rows > 0 {
			least, most = loss, size
		}
	}
	return most
}

// raise lifts an effect to what a bound for the set proves of the whole. The omitted rows may have moved the other way.
func (s rowSet) raise(effect *float64, bound float64) {
	*effect = max(*effect, (1-s.omitted)*bound-s.omitted)
}
