package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
)

// A population is values from 0 to 1, with their mean and standard deviation.
type population struct {
	label           string
	count           int
	mean, deviation float64
	draw            func(rng *rand.Rand) float64
}

func (p population) sorted(rng *rand.Rand) []float64 {
	values := random(1, p.count, func() float64 { return p.draw(rng) }).RawRowView(0)
	slices.Sort(values)
	return values
}

// normalWidth returns that of the normal approximation's interval.
func (p population) normalWidth() float64 {
	return 2 * distuv.UnitNormal.Quantile(1-alpha/2) * p.deviation / math.Sqrt(float64(p.count))
}

func (p population) isIn(in bound.Interval) bool { return in.Lower <= p.mean && p.mean <= in.Upper }

const faultRate = 0.02

var (
	ratings = population{
		label: "195 ratings", count: 195, mean: 0.5, deviation: math.Sqrt(0.125),
		draw: func(rng *rand.Rand) float64 { return float64(rng.IntN(5)) / 4 },
	}
	rareFaults = population{
		label: "rare events", count: 180, mean: faultRate, deviation: math.Sqrt(faultRate * (1 - faultRate)),
		draw: func(rng *rand.Rand) float64 { return event(rng.Float64() < faultRate) },
	}
	ninthPowers = population{
		label: "skew", count: 100, mean: 0.1, deviation: math.Sqrt(1.0/19 - 0.01),
		draw: func(rng *rand.Rand) float64 { return math.Pow(rng.Float64(), 9) },
	}
	steadyValues = population{
		label: "low variance", count: 1000, mean: 0.5, deviation: 0.2 / math.Sqrt(12),
		draw: func(rng *rand.Rand) float64 { return 0.4 + 0.2*rng.Float64() },
	}
)

var unitRange = bound.Range{Upper: 1}

func meanCoverage(l *lab) {
	for _, p := range []population{ratings, rareFaults, ninthPowers, steadyValues} {
		const widest = 1.7 // times the normal approximation's interval; with many values it is 1.39
		l.expect(l.coverMean(bound.ByBetting, p) < widest*p.normalWidth())
	}
	l.coverMean(bound.ByEmpiricalBernstein, ratings)
	l.coverMean(bound.ByHoeffding, ratings)
	l.coverMean(bound.ByClopperPearson, rareFaults)
	l.coverMeanOfGroups(ratings)
	l.coverMeanAnytime(ratings)
	for _, method := range []bound.Method{
		bound.ByBetting, bound.ByEmpiricalBernstein, bound.ByHoeffding, bound.ByClopperPearson,
	} {
		l.checkEndsOnCoins(method)
	}
	l.checkSequenceOnCoins()
}

// coverMean adds the level of a method on sorted values, and returns the mean width.
func (l *lab) coverMean(method bound.Method, p population) float64 {
	held, widths := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
		in := must(bound.Mean{Range: unitRange, Method: method}.Of(l.ctx, p.sorted(rng)))
		return event(p.isIn(in)), in.Upper - in.Lower
	})
	l.level(string(method)+", "+p.label+", sorted", confidence, exact, held)
	return stat.Mean(widths, nil)
}

// coverMeanOfGroups gives each group its value from 1 to 20 times.
func (l *lab) coverMeanOfGroups(p population) {
	l.level("betting, groups of copies", confidence, exact, l.sample(l.Trials, func(rng *rand.Rand) float64 {
		sample := must(bound.Mean{Range: unitRange}.Sample())
		for group, v := range p.sorted(rng) {
			for range 1 + rng.IntN(20) {
				stopOn(sample.AddTo(uint64(group), v))
			}
		}
		return event(p.isIn(must(sample.Interval(l.ctx))))
	}))
}

func (l *lab) coverMeanAnytime(p population) {
	const widest = 2 // times the normal approximation's interval
	l.level("sequence, at all times", confidence, exact, l.sample(l.Trials, func(rng *rand.Rand) float64 {
		sequence := must(bound.Mean{Range: unitRange}.Sequence())
		held := true
		for range p.count {
			stopOn(sequence.Add(p.draw(rng)))
			held = held && p.isIn(sequence.Interval())
		}
		return event(held)
	}))
	held, widths := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
		sequence := must(bound.Mean{Range: unitRange}.Sequence())
		for _, v := range p.sorted(rng) {
			stopOn(sequence.Add(v))
		}
		in := sequence.Interval()
		return event(p.isIn(in)), in.Upper - in.Lower
	})
	l.level("sequence, sorted", confidence, exact, held)
	l.expect(stat.Mean(widths, nil) < widest*p.normalWidth())
}

// checkEndsOnCoins works out how often each lower end would be missed by a mean just under it. Coins leave every method
// the least to spare: betting has nothing when they all show heads, and the others little at a high confidence.
func (l *lab) checkEndsOnCoins(method bound.Method) {
	const remote, rounding = 1e-10, 1e-4
	for _, c := range []struct{ heads, n, risk float64 }{
		{20, 20, alpha}, {3, 100, alpha}, {60, 100, alpha}, {1000, 1000, remote}, {26000, 50000, remote},
	} {
		values := make([]float64, int(c.n))
		floats.AddConst(1, values[:int(c.heads)])
		settings := bound.Mean{Range: unitRange, Method: method, Confidence: 1 - c.risk}
		lower := must(settings.Of(l.ctx, values)).Lower
		floats.Scale(-1, values)
		floats.AddConst(1, values)
		for _, end := range []float64{lower, 1 - must(settings.Of(l.ctx, values)).Upper} {
			l.expect(end == 0 || logHeads(c.heads, c.n, c.n, end) <= math.Log(c.risk/2)+rounding)
		}
	}
}

// checkSequenceOnCoins works out the chance that the lower end ever passes the mean.
func (l *lab) checkSequenceOnCoins() {
	const tosses, risk = 150, 0.5
	for _, p := range []float64{0.5, 0.98} {
		// By the number of heads: the sequence, and the chance to get there without a miss.
		sequences := []bound.Sequence{*must(bound.Mean{Range: unitRange, Confidence: 1 - risk}.Sequence())}
		chances := []float64{1}
		for n := range tosses {
			sequences = append(sequences, sequences[n])
			chances = append(chances, 0)
			for heads := n + 1; heads >= 0; heads-- {
				stopOn(sequences[heads].Add(event(heads > n)))
				chances[heads] *= 1 - p
				if heads > 0 {
					chances[heads] += p * chances[heads-1]
				}
				chances[heads] *= event(sequences[heads].Interval().Lower <= p)
			}
		}
		l.expect(1-floats.Sum(chances) <= risk/2)
	}
}
