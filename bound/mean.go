package bound

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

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
// probability at least Confidence, at any number of them.
type Mean struct {
	Range      Range
	Method     Method  // ByBetting by default
	Confidence float64 // 0.95 by default
	Seed       uint64  // of the order in which betting takes the values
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
	return cmp.Or(m.Range.validate(), check.Fraction("confidence", cmp.Or(m.Confidence, 0.95)))
}

func (m Mean) alpha() float64 { return 1 - cmp.Or(m.Confidence, 0.95) }

// Admit returns an error unless the value is one that the settings allow.
func (m Mean) Admit(v float64) error {
	_, err := m.unit(v, 0)
	return err
}

// unit maps a value, which has that number among all, to the range from 0 to 1.
func (m Mean) unit(v float64, row int) (float64, error) {
	switch r := m.Range; {
	case !(v >= r.Lower && v <= r.Upper):
		return 0, &run.DataError{Row: row, Problem: fmt.Sprintf("%v is outside the range from %v to %v", v, r.Lower, r.Upper)}
	case m.Method == ByClopperPearson && v != r.Lower && v != r.Upper:
		return 0, &run.DataError{Row: row, Problem: fmt.Sprintf("%v is neither %v nor %v, as clopper-pearson needs", v, r.Lower, r.Upper)}
	}
	return (v - m.Range.Lower) / m.Range.width(), nil
}

// interval maps back from the unit range, and widens the ends to hold the mean.
func (m Mean) interval(mean, lower, upper float64, count int) Interval {
	back := func(v float64) float64 { return min(m.Range.Lower+m.Range.width()*max(v, 0), m.Range.Upper) }
	return Interval{back(mean), back(min(lower, mean)), back(max(upper, mean)), int64(count)}
}

// Of returns the interval from the values.
func (m Mean) Of(ctx context.Context, values []float64) (Interval, error) {
	err := m.Validate()
	if err == nil && len(values) == 0 {
		err = check.Data("there are no values")
	}
	x := make([]float64, len(values))
	for i := 0; i < len(x) && err == nil; i++ {
		x[i], err = m.unit(values[i], i+1)
	}
	if err != nil {
		return Interval{}, err
	}
	n, alpha := float64(len(x)), m.alpha()
	mean, variance := stat.MeanVariance(x, nil)
	lower, upper := 0.0, 1.0
	switch m.Method {
	case ByHoeffding:
		t, _ := Hoeffding(1).Deviation(Both, n, alpha) // those are valid
		lower, upper = mean-t, mean+t
	case ByEmpiricalBernstein: // of Maurer and Pontil
		if t := math.Sqrt(2*variance*math.Log(4/alpha)/n) + 7*math.Log(4/alpha)/(3*(n-1)); n > 1 {
			lower, upper = mean-t, mean+t
		}
	case ByClopperPearson:
		lower, upper, err = ClopperPearson(int(floats.Sum(x)), len(x), 1-alpha)
	default:
		lower, upper = bet(ctx, x, mean, alpha, m.Seed)
	}
	return m.interval(mean, lower, upper, len(x)), cmp.Or(err, ctx.Err())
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

// A forecast is the mean and the variance of the values so far, drawn towards those of a fair coin.
type forecast struct{ count, sum, squares float64 }

func (f *forecast) mean() float64     { return (0.5 + f.sum) / (f.count + 1) }
func (f *forecast) variance() float64 { return (0.25 + f.squares) / (f.count + 1) }

func (f *forecast) add(x float64) {
	f.count, f.sum = f.count+1, f.sum+x
	f.squares += (x - f.mean()) * (x - f.mean())
}

// bet is the hedged capital process of Waudby-Smith and Ramdas. Against each candidate mean, one gambler bets that
// values lie above it and another below. If it is the true one, by Ville's inequality the chance that either ever
// multiplies their capital by 2/α is at most α. It spoils x.
func bet(ctx context.Context, x []float64, mean, alpha float64, seed uint64) (lower, upper float64) {
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] }) // a file may be sorted
	stakes, past := make([]float64, len(x)), forecast{}
	for i, v := range x {
		stakes[i] = math.Sqrt(2 * math.Log(2/alpha) / (float64(len(x)) * past.variance()))
		past.add(v)
	}
	// end returns the furthest candidate from the mean, in that direction, at which the gambler does not win.
	end := func(sign, far float64) float64 {
		for near := mean; math.Abs(far-near) > 1e-6*math.Abs(far-mean)+1e-15 && ctx.Err() == nil; {
			m := (near + far) / 2
			most, capital, debt := 0.9/max(-sign*m, sign*(1-m)), 1.0, 0
			for i := 0; i < len(x) && (debt > 0 || capital < 2/alpha); i++ {
				switch capital *= 1 + min(stakes[i], most)*sign*(m-x[i]); {
				case capital < 1e-200:
					capital, debt = capital*1e200, debt+1
				case debt > 0 && capital > 1:
					capital, debt = capital*1e-200, debt-1
				}
			}
			if debt == 0 && capital >= 2/alpha {
				far = m
			} else {
				near = m
			}
		}
		return far
	}
	return end(-1, 0), end(1, 1)
}
