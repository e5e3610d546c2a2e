package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/distinct"
	"github.com/mercer-go/mercer/kernel"
)

func cvmCoverage(l *lab) {
	const epsilon, delta = 0.5, 0.1
	for _, n := range []float64{1000, 3000, 9000} {
		ratios, held := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			accuracy := distinct.Settings{Epsilon: epsilon, Confidence: 1 - delta, Seed: rng.Uint64()}
			counter := must(distinct.NewCVM[int](distinct.CVMSettings{Settings: accuracy, MaxItems: 2 * int64(n)}))
			for i := range int(n) {
				counter.Add(i)
				counter.Add(rng.IntN(i + 1))
			}
			count := must(counter.Count())
			return count.Estimate / n, event(count.Lower <= n && n <= count.Upper)
		})
		l.level(fmt.Sprintf("%g distinct items", n), 1-delta, exact, held)
		l.mean(ratios, 1)
		// The guarantee has much to spare, but the variance shows whether the buffer is as large as it needs.
		buffer := 12 / square(epsilon) * math.Log(3*2*n/delta)
		kept := math.Exp2(math.Floor(math.Log2(buffer / n)))
		l.atMost(apply(ratios, func(ratio float64) float64 { return square(ratio - 1) }), (1/kept-1)/n)
	}
}

// sketchCoverage asks for levels so low that a small fault in the interval shows either way.
func sketchCoverage(l *lab) {
	const epsilon, tooOften = 0.3, 0.03 // its interval is nearly exact
	for _, level := range []float64{0.3, 0.5, 0.8} {
		held := l.sample(2*l.Trials, func(rng *rand.Rand) float64 {
			const n = 1000
			sketch := must(distinct.Settings{Epsilon: epsilon, Confidence: level, Seed: rng.Uint64()}.Sketch())
			for i := range 2 * n { // without repeats, the number of items would bound the count exactly
				sketch.AddString(strconv.Itoa(i % n))
			}
			count := sketch.Count()
			return event(count.Lower <= n && n <= count.Upper)
		})
		l.level(fmt.Sprintf("sketch, at %.0f%%", 100*level), level, exact, held)
		l.atMost(held, level+tooOften)
	}
}

func curse(l *lab) {
	const n = 200
	l.Columns = []string{"dimension", "nearest to the centre, by coordinate", "theory", "nearest over farthest, Euclidean"}
	l.LogX = true
	for _, d := range []float64{1, 2, 5, 10, 30, 100} {
		nearest, ratios := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			x := random(n, int(d), func() float64 { return 2*rng.Float64() - 1 })
			byCoordinate := valuesOf(x, func(row []float64) float64 { return floats.Norm(row, math.Inf(1)) })
			euclidean := valuesOf(x, func(row []float64) float64 { return floats.Norm(row, 2) })
			return mat.Min(byCoordinate), mat.Min(euclidean) / mat.Max(euclidean)
		})
		want := n * mathext.Beta(1+1/d, n) // its d-th power is the least of n uniform numbers
		l.row(d, l.mean(nearest, want), want, stat.Mean(ratios, nil))
	}
}

// mmdTests returns the p-value and the MMD of each of so many tests of two normal samples, the second shifted.
func (l *lab) mmdTests(count, rows int, gamma, shift float64) (pValues, mmds []float64) {
	return l.samplePairs(count, func(rng *rand.Rand) (float64, float64) {
		test := compare.Test{
			Kernel:       kernel.Gaussian{Gamma: gamma},
			Permutations: 99,
			NoExplain:    true,
			Seed:         rng.Uint64(),
			Budget:       alone,
		}
		shifted := random(rows, 2, func() float64 { return shift + rng.NormFloat64() })
		r := must(test.Run(l.ctx, random(rows, 2, rng.NormFloat64), shifted))
		return r.PValue, r.DistributionFree.MMD
	})
}

func mmdLevel(l *lab) {
	const n = 30
	under := func(values []float64, limit float64) []float64 {
		return apply(values, func(v float64) float64 { return event(v < limit) })
	}
	above := func(values []float64, limit float64) []float64 {
		return apply(values, func(v float64) float64 { return event(v > limit) })
	}
	pValues, mmds := l.mmdTests(4*l.Trials, n, 1, 0)
	for _, level := range []float64{alpha, 0.5} {
		quiet := above(pValues, level)
		l.level(fmt.Sprintf("permutation test, at %.0f%%", 100*level), 1-level, exact, quiet)
		l.atMost(quiet, 1-level)
	}
	l.level("threshold", confidence, exact, under(mmds, compare.Threshold(n, n, 1, alpha)))
	l.level("classical threshold", confidence, exact, under(mmds, compare.ClassicalThreshold(n, 1, alpha)))

	// With a kernel so narrow that each row sees only itself, the MMD is what a threshold comes to as its level nears 1.
	const narrow, nearlyOne = 1e6, 0.999
	_, mmds = l.mmdTests(l.trials(10), n, narrow, 0)
	least := min(compare.Threshold(n, n, 1, nearlyOne), compare.ClassicalThreshold(n, 1, nearlyOne))
	l.rateOf(mmds, func(mmd float64) bool { return mmd >= least }, alpha)

	const power = 0.9
	pValues, _ = l.mmdTests(l.trials(4), n, 1, 1.2)
	l.atMost(above(pValues, alpha), 1-power)
}
