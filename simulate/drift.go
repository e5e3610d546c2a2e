package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/kernel"
)

// driftExperiments test what compare, watch and distinct state.
func driftExperiments() []Experiment {
	return []Experiment{
		{
			Name:  "compare",
			Claim: "Two tables from one distribution pass in 95% of trials, however messy, and a change is found.",
			run:   comparisonLevel,
		},
		{
			Name: "compare-effect",
			Claim: "Where tables differ, no other column is flagged in 95% of trials. " +
				"As often every effect is below its total variation, and the table's is a good part of it.",
			run: comparisonEffects,
		},
		{
			Name:  "compare-threshold",
			Claim: "Where a distribution-free threshold is given, the true MMD is within it as often as stated.",
			run:   thresholdLevel,
		},
		{
			Name:  "watch",
			Claim: "A stream that never changes raises no alarm in 95% of trials, and one that changes does.",
			run:   watchLevel,
		},
		{
			Name:  "distinct",
			Claim: "The intervals of both methods hold the number of distinct keys in 95% of trials, and are no wider than ε.",
			run:   distinctCoverage,
		},
	}
}

// fewPermutations leave four splits in the tail. The level is exact with any number.
const fewPermutations = 79

// compared runs a comparison of two new tables, of which B may have changed.
func (l *lab) compared(s compare.Tables, d drift, changed bool, rng *rand.Rand) *compare.Result {
	s.Group, s.Seed, s.Budget = d.group, rng.Uint64(), alone
	a, b := d.tables(rng, changed)
	return must(s.Run(l.ctx, a, b))
}

func comparisonLevel(l *lab) {
	const leastPower = 0.9
	for _, d := range slices.Concat(messyDrifts(), dependentDrifts(), storedDrifts()) {
		passed := l.sample(l.trials(2), func(rng *rand.Rand) float64 {
			s := compare.Tables{Test: compare.Test{Permutations: fewPermutations, NoExplain: true}}
			return event(!l.compared(s, d, false, rng).Reject)
		})
		l.level(d.name, confidence, exact, passed)
		found := l.sample(l.trials(25), func(rng *rand.Rand) float64 {
			s := compare.Tables{Test: compare.Test{Permutations: fewPermutations}}
			return event(l.compared(s, d, true, rng).Changed == compare.InColumns)
		})
		l.atLeast(found, leastPower)
	}
}

func comparisonEffects(l *lab) {
	const leastPart = 0.3 // of the total variation, that the effect should be on average
	for _, d := range slices.Concat(messyDrifts(), subtleDrifts()) {
		trials := l.trials(d.cost)
		l.reserve(3 * trials)
		unflagged := make([]float64, trials)
		below := make([]float64, trials)
		effects := make([]float64, trials)
		l.repeat(trials, func(i int, rng *rand.Rand) {
			r := l.compared(compare.Tables{Test: compare.Test{Permutations: fewPermutations}}, d, true, rng)
			wronglyFlagged := func(c compare.Column) bool { return c.Reject && d.byColumn(c.Name) == 0 }
			tooHigh := func(c compare.Column) bool { return c.Effect > d.byColumn(c.Name) }
			pairTooHigh := func(p compare.Pair) bool { return p.Effect > d.variation }
			unflagged[i] = event(!slices.ContainsFunc(r.Columns, wronglyFlagged))
			overstated := slices.ContainsFunc(r.Columns, tooHigh) || slices.ContainsFunc(r.Pairs, pairTooHigh)
			below[i] = event(r.Effect <= d.variation && !overstated)
			effects[i] = r.Effect
		})
		l.level("columns, "+d.name, confidence, exact, unflagged)
		l.level("effect, "+d.name, confidence, exact, below)
		if !d.faint {
			l.atLeast(effects, leastPart*d.variation)
		}
	}
}

func thresholdLevel(l *lab) {
	// The kernel is so narrow that rows are alike only if equal, which brings the statistic nearest to its threshold.
	// The true MMD is then 0 between any two continuous distributions.
	const gamma = 1e6
	s := compare.Tables{Scale: feature.Unscaled}
	s.Test = compare.Test{Kernel: kernel.Gaussian{Gamma: gamma}, Permutations: 1, NoExplain: true}
	level := func(d drift, changed bool, mmd, stated float64) (thresholds []float64) {
		s.Confidence = stated
		held, thresholds := l.samplePairs(l.trials(4), func(rng *rand.Rand) (float64, float64) {
			free := l.compared(s, d, changed, rng).DistributionFree
			if free == nil {
				return 1, math.Inf(1)
			}
			return event(math.Abs(free.MMD-mmd) <= free.Threshold), free.Threshold
		})
		l.level(d.name, stated, exact, held)
		return thresholds
	}
	for _, d := range messyDrifts() {
		level(d, false, 0, confidence)
	}
	const evenOdds = 0.5 // the threshold is so cautious that only a low level can show a small fault in it
	level(messyDrifts()[0], false, 0, evenOdds)
	coins := coinDrift()
	mmd := math.Sqrt2 * coins.variation
	l.expect(stat.Mean(level(coins, true, mmd, confidence), nil) < mmd)
}
