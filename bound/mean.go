package bound

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/solver/root"
	"github.com/mercer-go/mercer/run"
)

// A Method is a way to bound a mean. Choose one before seeing the data: the narrowest of several is not valid.
type Method string

// The methods.
const (
	ByBetting            Method = "betting"
	ByEmpiricalBernstein Method = "empirical-bernstein"
	ByHoeffding          Method = "hoeffding"
	ByClopperPearson     Method = "clopper-pearson" // for values that all lie at the ends of the range
)

// Mean is the settings of an interval for the expectation of independent values from one distribution. It holds with
// probability at least Confidence, at any number of them and in any order.
type Mean struct {
	Range      Range
	Method     Method     // ByBetting by default
	Confidence float64    // 0.95 by default
	Seed       uint64     // has no effect, since no interval is random
	Budget     run.Budget // limits the groups of a [Sample]
}

// An Interval is a sample's mean, and bounds on the expectation.
type Interval struct {
	Mean  float64 `json:"mean"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	Count int64   `json:"count"`
}

// Validate returns the error that Of would for the settings alone.
func (m Mean) Validate() error {
	if !slices.Contains([]Method{"", ByBetting, ByEmpiricalBernstein, ByHoeffding, ByClopperPearson}, m.Method) {
		return check.Refuse("method", "betting, empirical-bernstein, hoeffding or clopper-pearson", m.Method)
	}
	return cmp.Or(m.Range.validate(), check.Confidence(m.Confidence))
}

func (m Mean) alpha() float64 { return 1 - cmp.Or(m.Confidence, check.DefaultConfidence) }

// unit maps a value, which has that number among all, to the range from 0 to 1.
func (m *Mean) unit(v float64, row int) (float64, error) {
	var problem string
	switch r := m.Range; {
	case !(v >= r.Lower && v <= r.Upper):
		problem = fmt.Sprintf("%v is outside the range from %v to %v", v, r.Lower, r.Upper)
	case m.Method == ByClopperPearson && v != r.Lower && v != r.Upper:
		problem = fmt.Sprintf("%v is neither %v nor %v, as clopper-pearson needs", v, r.Lower, r.Upper)
	default:
		return (v - r.Lower) / r.width(), nil
	}
	return 0, &run.DataError{Row: row, Problem: problem}
}

// interval maps back from the unit range, and widens the ends to hold the mean.
func (m Mean) interval(mean, lower, upper float64, count int) Interval {
	back := func(v float64) float64 { return min(m.Range.Lower+m.Range.width()*max(v, 0), m.Range.Upper) }
	return Interval{Mean: back(mean), Lower: back(min(lower, mean)), Upper: back(max(upper, mean)), Count: int64(count)}
}

// Of returns the interval from the values.
func (m Mean) Of(ctx context.Context, values []float64) (Interval, error) {
	s, err := m.Sample()
	if err != nil {
		return Interval{}, err
	}
	for _, v := range values {
		if err := s.Add(v); err != nil {
			return Interval{}, err
		}
	}
	return s.Interval(ctx)
}

// ClopperPearson returns the exact interval for a probability, from that many events in n independent trials.
func ClopperPearson(events, n int, confidence float64) (lower, upper float64, err error) {
	if events < 0 || events > n || n == 0 {
		return 0, 0, check.Data("there cannot be %d events in %d trials", events, n)
	}
	least := func(events int) float64 {
		if events == 0 {
			return 0
		}
		// gonum's own inverse keeps only seven digits far in the tail.
		return root.Least(0, 1, func(p float64) bool {
			return mathext.RegIncBeta(float64(events), float64(n-events+1), p) >= (1-confidence)/2
		})
	}
	return least(events), 1 - least(n-events), check.Fraction("confidence", confidence)
}
