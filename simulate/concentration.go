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
	all := must(bound.Terms{Range: &bound.Range{Upper: 1}, Mean: new(0.2)}.Inequalities())
	l.Columns, l.LogY = []string{"ε", "observed above"}, true
	for _, q := range all {
		l.Columns = append(l.Columns, q.Name)
	}
	for _, heads := range []float64{22, 24, 26, 28, 30, 32} {
		t := heads/100 - 0.2
		events := l.trials(20*l.Trials, func(rng *rand.Rand) []float64 {
			return []float64{event(distuv.Binomial{N: 100, P: 0.2, Src: rng}.Rand() >= heads)}
		})[0]
		row := []float64{t, 0}
		for _, q := range all {
			row = append(row, must(q.Tail(bound.Above, 100, t)))
			row[1] = l.rate(events, row[len(row)-1])
		}
		l.row(row...)
	}
}

func meanCoverage(l *lab) {
	const n, truth = 1000, 0.02
	l.Columns, l.Labels = []string{"missed", "width"}, []string{"betting", "empirical-bernstein", "hoeffding", "clopper-pearson", "sequence"}
	for _, method := range l.Labels {
		out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
			values, settings := make([]float64, n), bound.Mean{Range: bound.Range{Upper: 1}, Method: bound.Method(method)}
			sequence, missed := must(settings.Sequence()), false
			var in bound.Interval
			for i := range values {
				if values[i] = event(rng.Float64() < truth); method == "sequence" {
					must(0, sequence.Add(values[i]))
					in = sequence.Interval()
					missed = missed || truth < in.Lower || truth > in.Upper
				}
			}
			if method != "sequence" {
				in = must(settings.Of(l.ctx, values))
			}
			return []float64{event(missed || truth < in.Lower || truth > in.Upper), in.Upper - in.Lower}
		})
		l.row(l.rate(out[0], 0.05), stat.Mean(out[1], nil))
	}
	l.expect(l.Rows[0][1] < l.Rows[2][1]/2)
}

func cvmCoverage(l *lab) {
	l.Columns, l.LogX = []string{"distinct items", "mean estimate over truth", "99th percentile of the error", "missed"}, true
	for _, n := range []float64{1000, 3000, 9000} {
		out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
			counter := must(distinct.NewCVM[int](distinct.CVMSettings{Settings: distinct.Settings{Epsilon: 0.5, Delta: 0.1, Seed: rng.Uint64()}, MaxItems: 2 * int64(n)}))
			for i := range int(n) {
				counter.Add(i)
				counter.Add(rng.IntN(i + 1))
			}
			ratio := must(counter.Count()).Estimate / n
			return []float64{ratio, math.Abs(ratio - 1), event(math.Abs(ratio-1) > 0.5)}
		})
		l.row(n, l.mean(out[0], 1), quantile(out[1], 0.99), l.rate(out[2], 0.1))
	}
}

func normConcentration(l *lab) {
	a := math.Sqrt(3) // uniform terms of variance 1
	limit := must(bound.SharpNorm(a).Deviation(bound.Both, 1, 0.05))
	l.Columns, l.LogX = []string{"dimension", "95th percentile of the distance from √d", "bound"}, true
	for _, d := range []float64{10, 100, 1000, 10000} {
		out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
			gap := math.Abs(random(1, int(d), func() float64 { return a * (2*rng.Float64() - 1) }).Norm(2) - math.Sqrt(d))
			return []float64{gap, event(gap >= limit)}
		})
		l.rate(out[1], 0.05)
		l.row(d, quantile(out[0], 0.95), limit)
	}
}

func curse(l *lab) {
	const n = 200
	l.Columns, l.LogX = []string{"dimension", "nearest to the centre, by coordinate", "theory", "nearest over farthest, Euclidean"}, true
	for _, d := range []float64{1, 2, 5, 10, 30, 100} {
		out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
			x := random(n, int(d), func() float64 { return 2*rng.Float64() - 1 })
			distances := func(norm float64) *mat.Dense {
				return valuesOf(x, func(row []float64) float64 { return floats.Norm(row, norm) })
			}
			return []float64{mat.Min(distances(math.Inf(1))), mat.Min(distances(2)) / mat.Max(distances(2))}
		})
		want := n * mathext.Beta(1+1/d, n) // its d-th power is the least of n uniform numbers
		l.row(d, l.mean(out[0], want), want, stat.Mean(out[1], nil))
	}
}

func mmdLevel(l *lab) {
	const n = 30
	l.Columns = []string{"level", "permutation test", "threshold", "classical threshold"}
	out := l.trials(l.Trials, func(rng *rand.Rand) []float64 {
		test := compare.Test{Kernel: kernel.Gaussian{Gamma: 1}, Permutations: 99, NoExplain: true, Seed: rng.Uint64(), Budget: alone}
		r := must(test.Run(l.ctx, random(n, 2, rng.NormFloat64), random(n, 2, rng.NormFloat64)))
		return []float64{r.PValue, r.DistributionFree.MMD}
	})
	for _, alpha := range []float64{0.01, 0.05, 0.2, 0.5, 0.9} {
		var events [3][]float64
		for i, p := range out[0] {
			for j, rejected := range []bool{p <= alpha, out[1][i] >= compare.Threshold(n, n, 1, alpha), out[1][i] >= compare.ClassicalThreshold(n, 1, alpha)} {
				events[j] = append(events[j], event(rejected))
			}
		}
		l.row(alpha, l.rate(events[0], alpha), l.rate(events[1], alpha), l.rate(events[2], alpha))
	}
}
