package evaluate

import (
	"math"

	"github.com/mercer-go/mercer/metric"
)

// overlap is how many times more a cross-validated score strays from the error of the saved model than that of
// independent rows would. Each row trains the models that predict the others, so their errors go together, and no
// estimate of that from the folds is unbiased. Simulations of linear, kernel and automatic fits gave this much.
const overlap = 1.15

// Folds describes a cross-validation. The zero value stands for rows that were simply held out.
type Folds struct {
	Count    int
	Features int // of the models
}

// A stretch widens the interval of a cross-validated score, so that it holds the error of the model that learns from
// all the rows. The zero value leaves it as it is.
type stretch struct {
	worse, better float64 // multiply its two sides
	gain          float64 // multiplies the least error, for what the further rows may teach
}

// stretch allows on the better side for the rows that the last model has more than each fold's. They matter most
// where there are few units for each feature: the error of least squares falls by about their share times that ratio,
// and the score strays further too.
func (f Folds) stretch(units int) stretch {
	const mostCrowding = 0.5 // features for each unit, past which a penalty takes over
	if f.Count < 2 {
		return stretch{}
	}
	further := 1 / float64(f.Count-1)
	crowding := min(float64(f.Features)/float64(units), mostCrowding)
	return stretch{worse: overlap, better: overlap + further + crowding, gain: math.Exp(-further * crowding)}
}

// loss widens the interval of an error, on the log scale.
func (s stretch) loss(e metric.Estimate) metric.Estimate {
	if s == (stretch{}) || e.Value == 0 {
		return e
	}
	return metric.Estimate{
		Value: e.Value,
		Lower: e.Value * math.Pow(e.Lower/e.Value, s.better) * s.gain,
		Upper: e.Value * math.Pow(e.Upper/e.Value, s.worse),
	}
}

// explained widens the interval of R², which is one less a squared error.
func (s stretch) explained(e metric.Estimate) metric.Estimate {
	if s == (stretch{}) {
		return e
	}
	s.gain *= s.gain
	left := s.loss(metric.Estimate{Value: 1 - e.Value, Lower: 1 - e.Upper, Upper: 1 - e.Lower})
	return metric.Estimate{Value: e.Value, Lower: 1 - left.Upper, Upper: 1 - left.Lower}
}

// share widens the interval of a score from 0 to 1, of which more is better.
func (s stretch) share(e metric.Estimate) metric.Estimate {
	if s == (stretch{}) {
		return e
	}
	leastError := max(1-e.Value-s.better*(e.Upper-e.Value), 0)
	return metric.Estimate{
		Value: e.Value,
		Lower: max(e.Value-s.worse*(e.Value-e.Lower), 0),
		Upper: 1 - leastError*s.gain,
	}
}
