package bound

import "math"

// A Sequence gives intervals that all hold together with probability Confidence, so one may look after every value
// and stop at will. That needs only that each value has the same expectation, given those before it. No interval
// depends on the order of its values, so the last one holds for a sorted sample too. A Sequence takes constant memory,
// and is for one goroutine at a time.
type Sequence struct {
	settings Mean
	summary  summary
}

// Sequence returns an empty one. It ignores Method and Budget.
func (m Mean) Sequence() (*Sequence, error) {
	m.Method = ""
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return &Sequence{settings: m}, nil
}

// Add takes the next value, unless it is outside the range.
func (s *Sequence) Add(value float64) error {
	x, err := s.settings.unit(value, int(s.summary.count)+1)
	if err != nil {
		return err
	}
	s.summary.add(x)
	return nil
}

// Interval returns the interval after the values so far.
func (s *Sequence) Interval() Interval {
	if s.summary.count == 0 {
		return s.settings.interval(0.5, 0, 1, 0)
	}
	mean := s.summary.mean()
	return s.settings.interval(mean, s.lowerEnd(mean), 1-s.lowerEnd(1-mean), int(s.summary.count))
}

// lowerEnd lets gamblers with fixed reserves share the risk. By Ville's inequality, each ever reaches the goal against
// the true mean with no more than their share of it.
func (s *Sequence) lowerEnd(mean float64) float64 {
	const (
		firstReserve = 0.1 // a bold bet, which suits few values or a low variance
		firstStep    = 0.5 // to the next reserve; each later step is twice as long
	)
	if mean <= 0 {
		return 0
	}
	// Of all values with this mean and variance, those at 0 and one other point leave the least capital.
	n := s.summary.count
	other := mean + s.summary.squares/n/mean
	worst := law{values: []float64{0, other}, shares: []float64{1 - mean/other, mean / other}, mean: mean}
	best, reserve, step := 0.0, firstReserve, firstStep
	for k := 1.0; ; k++ {
		risk := s.settings.alpha() / 2 / (k * (k + 1))
		end, slope := worst.lowerEnd(reserve, -math.Log(risk)/n)
		best = max(best, end)
		if !(slope > 0) { // so no larger reserve does better
			return best
		}
		reserve += step
		step *= 2
	}
}
