package conformal

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// Intervals gives those of one confidence. It is safe for concurrent use.
//
// Each end has its own scores, so an interval follows skewed errors. The scores are ranked within up to ten bins of the
// prediction, so the level holds in each of them.
type Intervals struct {
	starts []float64 // of each bin but the first
	bins   []bin
}

type bin struct{ below, above tail }

const (
	mostBins = 10
	// binMisses is how many of a bin's independent rows should lie outside the interval. At 95% that takes 200 rows,
	// whose level then has a standard deviation of a point and a half.
	binMisses = 10
)

// Intervals returns those of a regression. They are infinite if there are under [RowsFor] rows.
func (c *Calibration) Intervals(confidence float64) *Intervals {
	n := c.Rows()
	count := int(min(float64(n)/c.DesignEffects[0]*(1-confidence)/binMisses+rounding, mostBins))
	least := n / max(count, 1)
	v := &Intervals{}
	from := 0
	for i := 1; i < count && !c.Marginal; i++ {
		// Equal predictions share a bin.
		to := sort.SearchFloat64s(c.At, c.At[i*n/count])
		if 2*(to-from) >= least {
			v.starts = append(v.starts, (c.At[to-1]+c.At[to])/2)
			v.bins = append(v.bins, c.bin(c.scores(from, to), confidence))
			from = to
		}
	}
	v.bins = append(v.bins, c.bin(c.scores(from, n), confidence))
	return v
}

func (c *Calibration) bin(scores []Score, confidence float64) bin {
	// With fewer rows than this beyond each end, the two ends would be noisier than any skew is worth.
	const leastBeyond = 2
	n, effect, alpha := len(scores), c.DesignEffects[0], 1-confidence
	if rank := beyond(n, effect, alpha/2); rank >= leastBeyond && !c.Marginal {
		return bin{
			below: newTail(scores, c.Folds, rank, func(s Score) float64 { return -s.Value }),
			above: newTail(scores, c.Folds, rank, func(s Score) float64 { return s.Value }),
		}
	}
	rank, widening := beyond(n, effect, alpha), 1.0
	if rank < 1 && effect > 1 {
		// There are too few groups to rank, so their spread is as uncertain as that of so many normal numbers.
		const leastFreedom = 2
		student := distuv.StudentsT{Sigma: 1, Nu: max(float64(n)/effect, leastFreedom)}
		rank = beyond(n, 1, alpha)
		widening = student.Quantile(1-alpha/2) / distuv.UnitNormal.Quantile(1-alpha/2)
	}
	both := newTail(scores, c.Folds, rank, func(s Score) float64 { return widening * math.Abs(s.Value) })
	return bin{below: both, above: both}
}

// Bins returns in how many ranges of the prediction the level holds.
func (v *Intervals) Bins() int { return len(v.bins) }

// Ends returns those of a new row's interval, from each fold's prediction and spread for it. Their mean is the
// prediction. It allocates nothing.
func (v *Intervals) Ends(prediction float64, centres, spreads []float64) (lower, upper float64) {
	at, _ := slices.BinarySearch(v.starts, prediction)
	b := &v.bins[at]
	return -b.below.limit(-1, centres, spreads), b.above.limit(1, centres, spreads)
}
