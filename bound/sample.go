package bound

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A Sample gives the interval of [Mean.Of] for values that come one at a time. Unlike that of a [Sequence] it is valid
// only if their number did not depend on them. It is for one goroutine at a time.
type Sample struct {
	settings Mean
	most     int       // values that it may hold
	values   []float64 // in the unit range
	earlier  summary   // of values that it no longer holds
}

// mostNeedless is how many values a method holds that needs only their summary. That is 32 MB.
const mostNeedless = 1 << 22

// Sample returns an empty one.
func (m Mean) Sample() (*Sample, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if m.Method == "" {
		m.Method = ByBetting
	}
	s := &Sample{settings: m, most: max(2, int(min(float64(m.Budget.Bytes())/growingBytes, math.MaxInt/2)))}
	if m.Method != ByBetting {
		s.most = min(s.most, mostNeedless)
	}
	return s, nil
}

// growingBytes is what a value takes in room that has just doubled, with the old room beside it.
const growingBytes = 12

func (s *Sample) reserve(bytes float64) error {
	const remedy = "use the anytime interval or another method, which hold few values"
	return s.settings.Budget.Reserve(bytes, "betting, which holds every value,", remedy)
}

// expect makes room in an empty sample for a known number of values.
func (s *Sample) expect(count int) error {
	if s.settings.Method == ByBetting {
		if err := s.reserve(8 * float64(count)); err != nil {
			return err
		}
		s.most = count
	}
	s.values = make([]float64, 0, min(count, s.most))
	return nil
}

// Add takes the next value, unless the settings do not allow it or the memory does not.
func (s *Sample) Add(value float64) error {
	x, err := s.settings.unit(value, int(s.earlier.count)+len(s.values)+1)
	if err != nil {
		return err
	}
	if len(s.values) == cap(s.values) {
		if err := s.makeRoom(); err != nil {
			return err
		}
	}
	s.values = append(s.values, x)
	return nil
}

// firstRoom is about how many values a sample has room for at first: a page of them.
const firstRoom = 512

func (s *Sample) makeRoom() error {
	switch held := len(s.values); {
	case held < s.most:
		room := s.most // halved, so that the last doubling ends there
		for room/2 > max(held, firstRoom) {
			room /= 2
		}
		old := s.values
		s.values = append(make([]float64, 0, room), old...)
		dense.Discard(s.settings.Budget, dense.Shape(old, 1, held))
	case s.settings.Method == ByBetting:
		return s.reserve(2 * growingBytes * float64(held))
	default:
		s.earlier = s.earlier.with(s.values)
		s.values = s.values[:0]
	}
	return nil
}

// Interval returns the interval from the values so far. Call it once: betting shuffles them.
func (s *Sample) Interval(ctx context.Context) (Interval, error) {
	all := s.earlier.with(s.values)
	if all.count == 0 {
		return Interval{}, check.Data("there are no values")
	}
	n, mean := all.count, all.mean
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
			t := math.Sqrt(2*all.variance*logarithm/n) + 7*logarithm/(3*(n-1))
			lower, upper = mean-t, mean+t
		}
	case ByClopperPearson:
		lower, upper, err = ClopperPearson(int(all.sum), int(n), 1-alpha)
	default:
		keepStakes := s.settings.Budget.Fits(8 * float64(cap(s.values)+len(s.values)))
		g := newGame(s.values, alpha, s.settings.Seed, keepStakes)
		lower = g.end(ctx, mean, 0)
		upper = g.end(ctx, mean, 1)
	}
	if err != nil {
		return Interval{}, err
	}
	return s.settings.interval(mean, lower, upper, int(n)), ctx.Err()
}

// A summary is all that the methods but betting need of some values. The variance of one value is zero.
type summary struct{ count, sum, mean, variance float64 }

// with returns the summary with more values.
func (s summary) with(values []float64) summary {
	if len(values) == 0 {
		return s
	}
	next := summary{count: float64(len(values)), sum: floats.Sum(values), mean: values[0]}
	if len(values) > 1 {
		next.mean, next.variance = stat.MeanVariance(values, nil)
	}
	if s.count == 0 {
		return next
	}
	all := summary{count: s.count + next.count, sum: s.sum + next.sum}
	gap := next.mean - s.mean
	within := (s.count-1)*s.variance + (next.count-1)*next.variance
	between := gap * gap * s.count * next.count / all.count
	all.mean = s.mean + gap*next.count/all.count
	all.variance = (within + between) / (all.count - 1)
	return all
}
