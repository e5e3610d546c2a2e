package copies

import (
	"cmp"
	"math"
	"slices"
)

const (
	// leastShare is that of copied rows under which they move no score or level by a noticeable amount.
	leastShare = 0.005
	// mostRepeats is the most of one row that count as evidence, so that one common row cannot decide for all.
	mostRepeats = 10
	// explained is the share of the repeats that chance must account for. Columns that depend on each other make the
	// estimate of chance too low.
	explained = 0.5
	// A table with no more different rows than this is one of a few kinds of row, if each is common and
	// its inputs are categories or whole numbers.
	fewKinds = 30
)

// Finding returns nil unless the table has enough repeated rows to matter, and far more than chance would give.
//
// Chance is judged by near misses. Where rows are equal by chance, others are equal in all but one column, and their
// number tells how many equal ones to expect. Copies have no such neighbours.
func (s *Sample) Finding() *Finding {
	total := 0.0
	for _, r := range s.rows {
		total += float64(r.Count)
	}
	kinds := float64(len(s.rows))
	if total-kinds <= leastShare*total || !s.fractional && kinds <= fewKinds && total >= mostRepeats*kinds {
		return nil
	}
	c := newChance(s.sorted(), math.Ldexp(1, s.halvings))
	f := &Finding{ByChance: c.explainedShare(s.numeric)}
	if f.ByChance < explained {
		f.Natural = c.defaults()
	} else {
		f.Oversampled = c.oversampled()
		if f.Oversampled == nil {
			return nil
		}
	}
	for _, r := range c.rows {
		count := float64(r.Count)
		if f.isNatural(r.Hash, r.Target) {
			f.DesignEffect += count / total
		} else {
			f.Share += (count - 1) / total
			f.DesignEffect += count * count / total
		}
	}
	if f.Share <= leastShare {
		return nil
	}
	return f
}

// The parts of a row are those of its inputs, and then its target.
const (
	targetPart = inputParts
	allParts   = inputParts + 1
)

func (r *distinctRow) part(i int) uint64 {
	if i == targetPart {
		return r.Target
	}
	return uint64(r.Parts[i])
}

// without returns a hash of a row's first so many parts, but for one.
func (r *distinctRow) without(skipped, parts int) (hash uint64) {
	for i := range parts {
		if i != skipped {
			hash = Mix(hash, r.part(i))
		}
	}
	return hash
}

// A chance estimates how many repeats independent rows would have.
type chance struct {
	rows    []distinctRow
	total   float64
	thinned float64                      // how many different rows each one of the sample stands for
	counts  [allParts]map[uint64]float64 // of the rows with each value of a part
}

func newChance(rows []distinctRow, thinned float64) *chance {
	c := &chance{rows: rows, thinned: thinned}
	for _, r := range rows {
		c.total += float64(r.Count)
	}
	for i := range c.counts {
		c.counts[i] = c.countBy(func(r *distinctRow) uint64 { return r.part(i) })
	}
	return c
}

func (c *chance) countBy(key func(*distinctRow) uint64) map[uint64]float64 {
	counts := map[uint64]float64{}
	for i := range c.rows {
		counts[key(&c.rows[i])] += float64(c.rows[i].Count)
	}
	return counts
}

// explainedShare returns how many repeats chance would give, over how many there are.
func (c *chance) explainedShare(numeric bool) float64 {
	repeats := 0.0
	for _, r := range c.rows {
		repeats += min(float64(r.Count-1), mostRepeats)
	}
	return c.expectedRepeats(numeric) / repeats
}

// expectedRepeats returns the largest of the estimates, since each is too low if its part depends on the others.
func (c *chance) expectedRepeats(numeric bool) (most float64) {
	const mostMixed = 1.01 // different rows for each set of inputs, if the inputs determine the target
	parts := allParts
	cells := c.countBy(func(r *distinctRow) uint64 { return r.without(targetPart, allParts) })
	if float64(len(c.rows)-len(cells))*c.thinned <= (mostMixed-1)*float64(len(cells)) {
		parts = inputParts
	}
	for i := range parts {
		most = max(most, c.byPart(i, parts))
	}
	if numeric {
		most = max(most, c.byNextTargets())
	}
	return most
}

// byPart estimates each row's repeats as the rows that differ from it in one part, times the odds of its value there.
func (c *chance) byPart(part, parts int) (expected float64) {
	// The inputs predict the target, so among rows with the same ones a common target is as likely as its rivals.
	const commonOdds = 0.05
	alike := c.countBy(func(r *distinctRow) uint64 { return r.without(part, parts) })
	for i := range c.rows {
		r := &c.rows[i]
		nearMisses := alike[r.without(part, parts)] - float64(r.Count)
		sameValue := c.counts[part][r.part(part)]
		if sameValue < c.total {
			odds := (sameValue - float64(r.Count)) / (c.total - sameValue)
			if part == targetPart && odds > commonOdds {
				odds = max(odds, 1)
			}
			expected += c.thinned * min(nearMisses*odds, mostRepeats)
		}
	}
	return expected
}

// byNextTargets estimates each row's repeats as the mean count of the two that have its inputs, and a target that is
// one step of its rounding away.
func (c *chance) byNextTargets() (expected float64) {
	type point struct {
		inputs        uint64
		target, count float64
	}
	points := make([]point, len(c.rows))
	for i, r := range c.rows {
		points[i] = point{r.without(targetPart, allParts), math.Float64frombits(r.Target), float64(r.Count)}
	}
	slices.SortFunc(points, func(a, b point) int {
		return cmp.Or(cmp.Compare(a.inputs, b.inputs), cmp.Compare(a.target, b.target))
	})
	reach := 1.5 * c.targetStep() // more than one step, and less than two
	for i, p := range points[1:] {
		if before := points[i]; before.inputs == p.inputs && p.target-before.target <= reach {
			expected += c.thinned * (min(before.count, mostRepeats) + min(p.count, mostRepeats)) / 2
		}
	}
	return expected
}

// targetStep returns the step that a numeric target was rounded to. It is a low quantile of the gaps between its
// values, which a few finer ones do not move.
func (c *chance) targetStep() float64 {
	const quantile = 0.05
	var values []float64
	for bits := range c.counts[targetPart] {
		values = append(values, math.Float64frombits(bits))
	}
	slices.Sort(values)
	gaps := make([]float64, len(values)-1)
	for i := range gaps {
		gaps[i] = values[i+1] - values[i]
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[int(quantile*float64(len(gaps)))]
}
