package bound

import "math"

// A Sequence gives intervals that all hold together with probability Confidence, so one may look after every value
// and stop at will. It needs only that each value has the same expectation, given those before it. It is the
// empirical-Bernstein confidence sequence of Waudby-Smith and Ramdas, in constant memory, for one goroutine at a time.
type Sequence struct {
	settings                Mean
	logGoal                 float64 // log(2/α)
	past                    forecast
	stakes, staked, penalty float64
}

// Sequence returns an empty one. It ignores Method, Seed and Budget.
func (m Mean) Sequence() (*Sequence, error) {
	m.Method = ""
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return &Sequence{settings: m, logGoal: math.Log(2 / m.alpha())}, nil
}

// mostStake keeps the stakes away from 1, where the penalty for a surprise is infinite.
const mostStake = 0.75

// Add takes the next value, unless it is outside the range.
func (s *Sequence) Add(value float64) error {
	t := s.past.count + 1
	x, err := s.settings.unit(value, int(t))
	if err != nil {
		return err
	}
	stake := min(math.Sqrt(2*s.logGoal/(s.past.variance()*t*math.Log1p(t))), mostStake)
	s.stakes += stake
	s.staked += stake * x
	s.penalty += (x - s.past.mean()) * (x - s.past.mean()) * (-math.Log1p(-stake) - stake)
	s.past.add(x)
	return nil
}

// Interval returns the interval after the values so far.
func (s *Sequence) Interval() Interval {
	if s.past.count == 0 {
		return s.settings.interval(0.5, 0, 1, 0)
	}
	margin := s.logGoal + s.penalty
	lower := (s.staked - margin) / s.stakes
	upper := (s.staked + margin) / s.stakes
	return s.settings.interval(s.past.sum/s.past.count, lower, upper, int(s.past.count))
}
