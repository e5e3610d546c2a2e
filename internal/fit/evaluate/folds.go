package evaluate

import (
	"math"

	"github.com/mercer-go/mercer/metric"
)

// overlap is how many times more a cross-validated score strays from the error of the saved model than that of
// independent rows would. Each row trains the models that predict the others, so their errors go together, and no
// estimate of that from the folds is unbiased. Simulations of linear, kernel and automatic fits gave this much.
const overlap = 1.15

// A stretch widens the interval of a score on each side of it.
type stretch struct{ worse, better float64 }

// stretchOf returns the stretch for so many folds, of which zero means a plain held-out score. The saved model learns
// from more rows than that of any fold, so its error may be lower, and the better side grows by that share of rows.
func stretchOf(folds int) stretch {
	if folds < 2 {
		return stretch{worse: 1, better: 1}
	}
	return stretch{worse: overlap, better: overlap + 1/float64(folds-1)}
}

func (s stretch) isNone() bool { return s == stretchOf(0) }

// loss widens the interval of an error, on the log scale.
func (s stretch) loss(e metric.Estimate) metric.Estimate {
	if s.isNone() || e.Value == 0 {
		return e
	}
	return metric.Estimate{
		Value: e.Value,
		Lower: e.Value * math.Pow(e.Lower/e.Value, s.better),
		Upper: e.Value * math.Pow(e.Upper/e.Value, s.worse),
	}
}

// explained widens the interval of R², which is one less an error.
func (s stretch) explained(e metric.Estimate) metric.Estimate {
	if s.isNone() {
		return e
	}
	left := s.loss(metric.Estimate{Value: 1 - e.Value, Lower: 1 - e.Upper, Upper: 1 - e.Lower})
	return metric.Estimate{Value: e.Value, Lower: 1 - left.Upper, Upper: 1 - left.Lower}
}

// share widens the interval of a score from 0 to 1 of which more is better.
func (s stretch) share(e metric.Estimate) metric.Estimate {
	if s.isNone() {
		return e
	}
	return metric.Estimate{
		Value: e.Value,
		Lower: max(e.Value-s.worse*(e.Value-e.Lower), 0),
		Upper: min(e.Value+s.better*(e.Upper-e.Value), 1),
	}
}
