package compare

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// A Divergence is Σ q·F(p/q), for a convex F with F(1) = 0. Mass where q is 0 adds Slope times its p.
type Divergence struct {
	F     func(ratio float64) float64 // it is called at 0 too
	Slope float64                     // the limit of F(t)/t, which may be +Inf
}

// TotalVariation is ½Σ|p − q|, from 0 to 1.
func TotalVariation() Divergence {
	return Divergence{F: func(t float64) float64 { return math.Abs(t-1) / 2 }, Slope: 0.5}
}

// KL is the Kullback-Leibler divergence Σ p·log(p/q), in nats.
func KL() Divergence {
	return Divergence{F: func(t float64) float64 { return t * math.Log(cmp.Or(t, 1)) }, Slope: math.Inf(1)}
}

// SquaredHellinger is ½Σ(√p − √q)², from 0 to 1. Its root is the Hellinger distance.
func SquaredHellinger() Divergence {
	return Divergence{F: func(t float64) float64 { return (math.Sqrt(t) - 1) * (math.Sqrt(t) - 1) / 2 }, Slope: 0.5}
}

// ChiSquared is Σ(p − q)²/q.
func ChiSquared() Divergence {
	return Divergence{F: func(t float64) float64 { return (t - 1) * (t - 1) }, Slope: math.Inf(1)}
}

// nearZero allows for rounding in a function that is 0 at 1.
const nearZero = 1e-12

// Discrete returns the divergence of p from q, which are weights in proportion to probabilities, such as counts.
func (d Divergence) Discrete(p, q []float64) (sum float64, err error) {
	if d.F == nil || !(math.Abs(d.F(1)) <= nearZero) {
		return 0, check.Refuse("f", "a function that is 0 at 1", "another")
	}
	if p, q, err = normalised(p, q); err != nil {
		return 0, err
	}
	for i := range p {
		if q[i] > 0 {
			sum += q[i] * d.F(p[i]/q[i])
		} else if p[i] > 0 {
			sum += p[i] * d.Slope
		}
	}
	if math.IsNaN(sum) {
		return 0, check.Data("the divergence is NaN: its function must be defined from 0 up")
	}
	return max(sum, 0), nil
}

// Samples returns the divergence of a from b on that many bins, which are cut at quantiles of the pooled values.
// If there are no more different values than bins, each has its own.
func (d Divergence) Samples(a, b []float64, bins int) (float64, error) {
	if err := check.Positive("bins", float64(bins)); err != nil {
		return 0, err
	}
	a, b, err := sortedSamples(a, b)
	if err != nil {
		return 0, err
	}
	pooled := appendMerged(make([]float64, 0, len(a)+len(b)), a, b)
	cuts := cutsOf(pooled, bins, evenly)
	return d.Discrete(histogram(a, cuts), histogram(b, cuts))
}

// appendMerged appends the values of two sorted slices, in order.
func appendMerged(dst, a, b []float64) []float64 {
	for len(a) > 0 && len(b) > 0 {
		if b[0] < a[0] {
			a, b = b, a
		}
		dst = append(dst, a[0])
		a = a[1:]
	}
	dst = append(dst, a...)
	return append(dst, b...)
}

func evenly(share float64) float64 { return share }

func closerInTails(share float64) float64 { return (1 - math.Cos(math.Pi*share)) / 2 }

// cutsOf returns the upper ends of all but the last bin of some sorted values. Spacing maps even shares to quantiles.
func cutsOf(sorted []float64, bins int, spacing func(share float64) float64) (cuts []float64) {
	if values := firstDistinct(sorted, bins+1); len(values) <= bins {
		return values[:max(len(values)-1, 0)]
	}
	for i := 1; i < bins; i++ {
		quantile := spacing(float64(i) / float64(bins))
		cuts = append(cuts, sorted[int(quantile*float64(len(sorted)-1))])
	}
	return slices.Compact(cuts)
}

// firstDistinct returns the least different values, up to that many.
func firstDistinct(sorted []float64, most int) (values []float64) {
	for len(sorted) > 0 && len(values) < most {
		values = append(values, sorted[0])
		sorted = sorted[countUpTo(sorted, sorted[0]):]
	}
	return values
}

func countUpTo(sorted []float64, limit float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > limit })
}

func histogram(sorted, cuts []float64) (counts []float64) {
	for _, cut := range cuts {
		count := countUpTo(sorted, cut)
		counts = append(counts, float64(count))
		sorted = sorted[count:]
	}
	return append(counts, float64(len(sorted)))
}
