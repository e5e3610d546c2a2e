package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer"
)

// A bracket is the interval of a score, beside the truth.
type bracket struct {
	mercer.Estimate
	truth float64
}

// bracketsOf pairs each score of an evaluation with that of a far larger one, if that has it.
func bracketsOf(e, truth *mercer.Evaluation) (paired []bracket) {
	estimates := func(e *mercer.Evaluation) []mercer.Estimate {
		return append([]mercer.Estimate{{Metric: e.Metric, Value: e.Value, Lower: e.Lower, Upper: e.Upper}}, e.Metrics...)
	}
	for _, own := range estimates(e) {
		for _, large := range estimates(truth) {
			if own.Metric == large.Metric {
				paired = append(paired, bracket{own, float64(large.Value)})
			}
		}
	}
	return paired
}

// These are how many times as wide as need be an interval may usually be. A small sample cannot show that it has no
// long tail, so its interval has to allow for one.
const (
	loosely = 5.0
	tightly = 1.4
	// anyWidth is for a share that may be so near 1 that it never strays, although its interval cannot know that.
	anyWidth = 0.0
)

// brackets records, for each metric, how often its intervals held the truth. They should also be at most so many times
// as wide as one that knew how far the score strays.
func (l *lab) brackets(label string, trials int, mostWidth float64, trial func(rng *rand.Rand) []bracket) {
	const numbersEach = 64 // more than the brackets of a trial take
	l.reserve(numbersEach * trials)
	results := make([][]bracket, trials)
	l.repeat(trials, func(i int, rng *rand.Rand) { results[i] = trial(rng) })
	l.record(label, slices.Concat(results...), mostWidth)
}

func (l *lab) record(label string, all []bracket, mostWidth float64) {
	var metrics []string
	for _, b := range all {
		if !slices.Contains(metrics, b.Metric) {
			metrics = append(metrics, b.Metric)
		}
	}
	l.expect(len(metrics) > 0)
	for _, metric := range metrics {
		var held, widths, errors []float64
		for _, b := range all {
			if b.Metric == metric {
				held = append(held, event(float64(b.Lower) <= b.truth && b.truth <= float64(b.Upper)))
				widths = append(widths, float64(b.Upper-b.Lower))
				errors = append(errors, math.Abs(float64(b.Value)-b.truth))
			}
		}
		l.level(label+": "+metric, confidence, asymptotic, held)
		l.expectNarrow(widths, errors, mostWidth)
	}
}

func (l *lab) expectNarrow(widths, errors []float64, mostWidth float64) {
	const fewestTrials = 100 // that place the 95% quantile of the errors
	if len(errors) >= fewestTrials && mostWidth != anyWidth {
		l.expect(quantile(widths, 0.5) <= mostWidth*2*quantile(errors, confidence))
	}
}
