package copies

import (
	"maps"
	"slices"
)

// oversampled returns the classes that were copied in a table whose other repeats are natural. Such a class has few of
// the different inputs, and mostly beside other classes. Next to none of its rows are single, and they repeat far more
// often than the others'.
func (c *chance) oversampled() (targets []uint64) {
	const (
		mostClasses, fewestKinds = 20, 8
		mostSingles, leastMixed  = 0.1, 0.5 // shares of its different rows
		timesAsOften             = 3
	)
	if len(c.counts[targetPart]) > mostClasses {
		return nil
	}
	cells := c.countBy(func(r *distinctRow) uint64 { return r.without(targetPart, allParts) })
	for _, target := range slices.Sorted(maps.Keys(c.counts[targetPart])) {
		own := slices.DeleteFunc(slices.Clone(c.rows), func(r distinctRow) bool { return r.Target != target })
		var singles, mixed float64
		for _, r := range own {
			if r.Count == 1 {
				singles += 1 / float64(len(own))
			}
			if cells[r.without(targetPart, allParts)] > float64(r.Count) {
				mixed += 1 / float64(len(own))
			}
		}
		rows := c.counts[targetPart][target]
		isFew := len(own) >= fewestKinds && 2*len(own) <= len(cells)
		isRepeated := rows/float64(len(own)) >= timesAsOften*(c.total-rows)/float64(len(c.rows)-len(own))
		looksSo := isFew && isRepeated && singles <= mostSingles && mixed*c.thinned >= leastMixed
		if looksSo && newChance(own, c.thinned).explainedShare(false) < explained {
			targets = append(targets, target)
		}
	}
	return targets
}

// defaults returns the hashes of the very common rows that are no copies. Many such rows, each with a value of its own,
// are an oversampled class.
func (c *chance) defaults() (hashes []uint64) {
	const commonShare, few = 0.01, 3
	common := slices.DeleteFunc(slices.Clone(c.rows), func(r distinctRow) bool {
		return float64(r.Count) < max(mostRepeats, commonShare*c.total)
	})
	for _, r := range common {
		if len(common) <= few || !c.hasOwnValue(r) {
			hashes = append(hashes, r.Hash)
		}
	}
	return hashes
}

func (c *chance) hasOwnValue(r distinctRow) bool {
	for i := range allParts {
		if c.counts[i][r.part(i)] == float64(r.Count) {
			return true
		}
	}
	return false
}
