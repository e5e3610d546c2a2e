package compare

import (
	"cmp"
	"math"
	"slices"
)

// spending returns the result with the p-values of a test that may spend only that share of α.
func (r *Result) spending(share float64) *Result {
	correct := func(p *float64) { *p = min(*p/share, 1) }
	correct(&r.PValue)
	for i := range r.Kernels {
		correct(&r.Kernels[i].PValue)
	}
	for j := range r.Columns {
		correct(&r.Columns[j].PValue)
	}
	for i := range r.Pairs {
		correct(&r.Pairs[i].PValue)
	}
	return r
}

// join returns the result of two tests that share α, by Bonferroni's inequality. The first may be nil.
func join(r, other *Result) *Result {
	if r == nil {
		return other
	}
	if other.PValue < r.PValue {
		r, other = other, r
	}
	for i, k := range other.Kernels {
		r.Kernels[i].PValue = min(r.Kernels[i].PValue, k.PValue)
	}
	for j, c := range other.Columns {
		r.Columns[j].PValue = min(r.Columns[j].PValue, c.PValue)
	}
	r.Pairs = append(r.Pairs, other.Pairs...)
	return r
}

// mostPairs is how many a result names. A column that comes loose from many others makes a pair with each.
const mostPairs = 10

// conclude turns the p-values into verdicts. A part differs only if the whole does, so its p-value is no lower.
func (r *Result) conclude() {
	r.Reject = r.PValue <= r.Alpha
	for j := range r.Columns {
		c := &r.Columns[j]
		c.PValue = max(c.PValue, r.PValue)
		if len(r.Columns) == 1 { // it is the whole
			c.PValue = r.PValue
		}
		c.Reject = c.PValue <= r.Alpha
	}
	slices.SortStableFunc(r.Pairs, func(a, b Pair) int { return cmp.Compare(a.PValue, b.PValue) })
	pairs := []Pair{}
	for _, p := range r.Pairs {
		p.PValue = max(p.PValue, r.PValue)
		listed := slices.ContainsFunc(pairs, func(q Pair) bool { return q.columns == p.columns })
		if p.PValue <= r.Alpha && !listed && len(pairs) < mostPairs {
			pairs = append(pairs, p)
		}
	}
	r.Pairs = pairs
}

// namePairs keeps the pairs that say more than their columns do, and sets the extent of the change. A column that moves
// changes its correlations too.
func (r *Result) namePairs() {
	r.Pairs = slices.DeleteFunc(r.Pairs, func(p Pair) bool {
		a, b := &r.Columns[p.columns[0]], &r.Columns[p.columns[1]]
		return a.explains(p.Effect) || b.explains(p.Effect)
	})
	switch {
	case !r.Reject || len(r.Columns) == 0:
	case slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Reject }):
		r.Changed = InColumns
	case len(r.Pairs) > 0:
		r.Changed = InPairs
	default:
		r.Changed = Jointly
	}
}

// addCopying joins the test of the copies to that of the values, which has left it a share of α.
func (r *Result) addCopying(c copying) {
	if !c.found {
		return
	}
	r.PValue = min(r.PValue, c.pValue/copyingShare)
	if !r.Reject && r.PValue <= r.Alpha {
		r.Reject, r.Changed = true, InCopies
	}
}

// explains reports whether the column moved by about as much as an effect, or more.
func (c *Column) explains(effect float64) bool {
	moved := max(c.Effect, float64(c.TotalVariation))
	if c.Distances != nil {
		moved = max(moved, c.KolmogorovSmirnov)
	}
	return c.Reject && moved >= effect
}

// boundByThreshold gives an effect to a test that learned none, if it has a distribution-free interval for its MMD. No
// two points are further apart than √2 in that kernel's space, so the MMD is at most √2 times the total variation.
func (r *Result) boundByThreshold() {
	if d := r.DistributionFree; d != nil && r.Reject && !r.bounded {
		r.Effect = max(d.MMD-d.Threshold, 0) / math.Sqrt2
	}
}
