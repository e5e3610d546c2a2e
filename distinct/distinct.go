// Package distinct counts distinct items in fixed memory, with an interval.
//
// A [Sketch] keeps the smallest hashes of its keys. It is the fast one, and sketches of overlapping inputs merge.
// A [CVM] keeps a random sample of the items themselves, and assumes nothing of a hash function.
// Both are exact until their buffer fills.
package distinct

import (
	"cmp"
	"fmt"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/run"
)

const defaultEpsilon = 0.01

// Settings asks for an estimate that is within a factor 1 ± Epsilon of the count with probability Confidence.
type Settings struct {
	Epsilon    float64 // 0.01 by default
	Confidence float64 // 0.95 by default
	Seed       uint64
	Budget     run.Budget

	delta float64 // 1 − Confidence with all its digits, if that is how it was given
}

// WithFailureChance returns the settings with a Confidence of 1 − delta. It keeps the digits of delta that the
// subtraction loses, which matter for a chance such as 1e-20, and to merge with a sketch that was saved with them.
func (s Settings) WithFailureChance(delta float64) Settings {
	s.Confidence = 1 - delta
	s.delta = delta
	return s
}

// FailureChance returns δ = 1 − Confidence.
func (s Settings) FailureChance() float64 {
	if s.delta != 0 && s.Confidence == 1-s.delta { // or else Confidence has been set since
		return s.delta
	}
	return check.Alpha(s.Confidence)
}

// complete checks the settings and fills in their defaults.
func (s Settings) complete() (Settings, error) {
	s.Epsilon = cmp.Or(s.Epsilon, defaultEpsilon)
	if err := check.Fraction("epsilon", s.Epsilon); err != nil {
		return s, err
	}
	delta := s.FailureChance()
	if !(delta > 0 && delta < 1) {
		return s, check.Refuse("confidence", "between 0 and 1", s.Confidence)
	}
	return s.WithFailureChance(delta), nil
}

func (s Settings) reserve(bytes float64) error {
	job := fmt.Sprintf("counting within %g", s.Epsilon)
	return s.Budget.Reserve(bytes, job, "raise epsilon: twice as much needs a quarter")
}

// A Count is an estimate of the number of distinct items, with an interval at the Confidence of its settings.
type Count struct {
	Estimate float64 `json:"estimate"`
	Lower    float64 `json:"lower"`
	Upper    float64 `json:"upper"`
	Exact    bool    `json:"exact"`
	Items    int64   `json:"items"` // with repeats
}

func exactly(count int, items int64) Count {
	n := float64(count)
	return Count{Estimate: n, Lower: n, Upper: n, Exact: true, Items: items}
}

// clamped keeps a count between what is certain: the items that were held, and all that were seen.
func (c Count) clamped(held int) Count {
	clamp := func(v float64) float64 { return min(max(v, float64(held)), float64(c.Items)) }
	c.Estimate = clamp(c.Estimate)
	c.Lower = clamp(c.Lower)
	c.Upper = clamp(c.Upper)
	return c
}
