package simulate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/distinct"
	"github.com/mercer-go/mercer/kernel"
)

func tails(l *lab) {
	const coins, chance = 100, 0.2
	all := must(bound.Terms{Range: &bound.Range{Upper: 1}, Mean: new(chance)}.Inequalities())
	l.Columns = []string{"ε", "observed above"}
	l.LogY = true
	for _, q := range all {
		l.Columns = append(l.Columns, q.Name)
	}
	for _, heads := range []float64{22, 24, 26, 28, 30, 32} {
		epsilon := heads/coins - chance
		events := l.sample(cheapTrials*l.Trials, func(rng *rand.Rand) float64 {
			return event(distuv.Binomial{N: coins, P: chance, Src: rng}.Rand() >= heads)
		})
		row := []float64{epsilon, stat.Mean(events, nil)}
		for _, q := range all {
			tail := must(q.Tail(bound.Above, coins, epsilon))
			l.rate(events, tail)
			row = append(row, tail)
		}
		l.row(row...)
	}
}

func meanCoverage(l *lab) {
	const n, truth = 1000, 0.02
	l.Columns = []string{"missed", "width"}
	l.Labels = []string{"betting", "empirical-bernstein", "hoeffding", "clopper-pearson", "sequence"}
	misses := func(in bound.Interval) bool { return truth < in.Lower || truth > in.Upper }
	meanWidths := map[string]float64{}
	for _, method := range l.Labels {
		settings := bound.Mean{Range: bound.Range{Upper: 1}, Method: bound.Method(method)}
		missed, widths := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			values := make([]float64, n)
			for i := range values {
				values[i] = event(rng.Float64() < truth)
			}
			if method != "sequence" {
				in := must(settings.Of(l.ctx, values))
				return event(misses(in)), in.Upper - in.Lower
			}
			sequence := must(settings.Sequence())
			var in bound.Interval
			everMissed := false
			for _, v := range values {
				stopOn(sequence.Add(v))
				in = sequence.Interval()
				everMissed = everMissed || misses(in)
			}
			return event(everMissed), in.Upper - in.Lower
		})
		meanWidths[method] = stat.Mean(widths, nil)
		l.row(l.rate(missed, alpha), meanWidths[method])
	}
	l.expect(meanWidths["betting"] < meanWidths["hoeffding"]/2)
}

func cvmCoverage(l *lab) {
	const epsilon, delta = 0.5, 0.1
	l.Columns = []string{"distinct items", "mean estimate over truth", "99th percentile of the error", "missed"}
	l.LogX = true
	for _, n := range []float64{1000, 3000, 9000} {
		ratios, errors := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			accuracy := distinct.Settings{Epsilon: epsilon, Confidence: 1 - delta, Seed: rng.Uint64()}
			counter := must(distinct.NewCVM[int](distinct.CVMSettings{Settings: accuracy, MaxItems: 2 * int64(n)}))
			for i := range int(n) {
				counter.Add(i)
				counter.Add(rng.IntN(i + 1))
			}
			ratio := must(counter.Count()).Estimate / n
			return ratio, math.Abs(ratio - 1)
		})
		missed := l.rateOf(errors, func(e float64) bool { return e > epsilon }, delta)
		l.row(n, l.mean(ratios, 1), quantile(errors, 0.99), missed)
	}
}

func normConcentration(l *lab) {
	halfWidth := math.Sqrt(3) // of uniform terms of variance 1
	limit := must(bound.SharpNorm(halfWidth).Deviation(bound.Both, 1, alpha))
	l.Columns = []string{"dimension", "95th percentile of the distance from √d", "bound"}
	l.LogX = true
	for _, d := range []float64{10, 100, 1000, 10000} {
		gaps := l.sample(l.Trials, func(rng *rand.Rand) float64 {
			x := random(1, int(d), func() float64 { return halfWidth * (2*rng.Float64() - 1) })
			return math.Abs(x.Norm(2) - math.Sqrt(d))
		})
		l.rateOf(gaps, func(gap float64) bool { return gap >= limit }, alpha)
		l.row(d, quantile(gaps, confidence), limit)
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

func mmdLevel(l *lab) {
	const n = 30
	l.Columns = []string{"level", "permutation test", "threshold", "classical threshold"}
	pValues, mmds := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
		test := compare.Test{
			Kernel:       kernel.Gaussian{Gamma: 1},
			Permutations: 99,
			NoExplain:    true,
			Seed:         rng.Uint64(),
			Budget:       alone,
		}
		r := must(test.Run(l.ctx, random(n, 2, rng.NormFloat64), random(n, 2, rng.NormFloat64)))
		return r.PValue, r.DistributionFree.MMD
	})
	for _, level := range []float64{0.01, 0.05, 0.2, 0.5, 0.9} {
		rejections := func(threshold float64) float64 {
			return l.rateOf(mmds, func(mmd float64) bool { return mmd >= threshold }, level)
		}
		permuted := l.rateOf(pValues, func(p float64) bool { return p <= level }, level)
		sharp := rejections(compare.Threshold(n, n, 1, level))
		classical := rejections(compare.ClassicalThreshold(n, 1, level))
		l.row(level, permuted, sharp, classical)
	}
}
