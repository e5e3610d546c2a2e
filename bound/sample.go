package bound

import (
	"context"
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// A Sample gives the interval of [Mean.Of] for values that come one at a time, in a few megabytes at most. Unlike that
// of a [Sequence] it is valid only if their number did not depend on them. It is for one goroutine at a time.
type Sample struct {
	settings  Mean
	summary   summary
	histogram histogram // for betting

	added  int            // values, alone or to groups
	groups []group        // in the order of their first values
	places map[uint64]int // of the groups, by key
}

// A group is the number and the sum of some values, in the unit range.
type group struct{ count, sum float64 }

// Sample returns an empty one.
func (m Mean) Sample() (*Sample, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if m.Method == "" {
		m.Method = ByBetting
	}
	return &Sample{settings: m, histogram: histogram{}, places: map[uint64]int{}}, nil
}

// Add takes the next value, unless the settings do not allow it.
func (s *Sample) Add(value float64) error {
	x, err := s.settings.unit(value, s.added+1)
	if err != nil {
		return err
	}
	s.added++
	s.take(x)
	return nil
}

func (s *Sample) take(x float64) {
	s.summary.add(x)
	if s.settings.Method == ByBetting {
		s.histogram.add(x)
	}
}

// AddTo takes a value that may depend on the others of its group. The mean of each group then counts as one value.
func (s *Sample) AddTo(key uint64, value float64) error {
	const groupBytes = 100 // in a slice and a map that have both just doubled
	if s.settings.Method == ByClopperPearson {
		return check.Refuse("method", "one that allows for the means of groups", s.settings.Method)
	}
	x, err := s.settings.unit(value, s.added+1)
	if err != nil {
		return err
	}
	place, known := s.places[key]
	if !known {
		place = len(s.groups)
		if err := s.settings.Budget.Reserve(groupBytes*float64(place), "a mean for each group", "use fewer"); err != nil {
			return err
		}
		s.places[key] = place
		s.groups = append(s.groups, group{})
	}
	s.added++
	s.groups[place].count++
	s.groups[place].sum += x
	return nil
}

// Interval returns the interval from the values so far. It closes the groups: a later value starts a new one.
func (s *Sample) Interval(ctx context.Context) (Interval, error) {
	for _, g := range s.groups {
		s.take(g.sum / g.count)
	}
	s.groups = nil
	clear(s.places)
	if s.summary.count == 0 {
		return Interval{}, check.Data("there are no values")
	}
	n, mean := s.summary.count, s.summary.mean()
	alpha := s.settings.alpha()
	lower, upper := 0.0, 1.0
	var err error
	switch s.settings.Method {
	case ByHoeffding:
		t, _ := Hoeffding(1).Deviation(Both, n, alpha) // those are valid
		lower, upper = mean-t, mean+t
	case ByEmpiricalBernstein: // of Maurer and Pontil
		if n > 1 {
			logarithm := math.Log(4 / alpha)
			variance := s.summary.squares / (n - 1)
			t := math.Sqrt(2*variance*logarithm/n) + 7*logarithm/(3*(n-1))
			lower, upper = mean-t, mean+t
		}
	case ByClopperPearson:
		lower, upper, err = ClopperPearson(int(s.summary.sum), int(n), 1-alpha)
	default:
		l := s.histogram.law(n)
		goal := math.Log(2/alpha) / n
		lower = l.bestLowerEnd(goal)
		upper = 1 - l.mirrored().bestLowerEnd(goal)
	}
	if err != nil {
		return Interval{}, err
	}
	return s.settings.interval(mean, lower, upper, int(n)), ctx.Err()
}

// A summary is the number of some values, their sum, and the sum of their squares about their mean.
type summary struct{ count, sum, squares float64 }

func (s *summary) mean() float64 { return s.sum / max(s.count, 1) }

// add is Welford's update.
func (s *summary) add(x float64) {
	gap := x - s.mean()
	s.squares += gap * gap * s.count / (s.count + 1)
	s.count++
	s.sum += x
}
