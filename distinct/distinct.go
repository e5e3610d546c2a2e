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

// Settings asks for an estimate within a factor 1 ± Epsilon of the count, except with probability Delta.
type Settings struct {
	Epsilon float64 // 0.01 by default
	Delta   float64 // 0.05 by default
	Seed    uint64
	Budget  run.Budget
}

// A Count is an estimate of the number of distinct items. The interval holds with probability 1 − Delta.
type Count struct {
	Estimate float64 `json:"estimate"`
	Lower    float64 `json:"lower"`
	Upper    float64 `json:"upper"`
	Exact    bool    `json:"exact"`
	Items    int64   `json:"items"` // with repeats
}

func (s Settings) complete() (Settings, error) {
	s.Epsilon, s.Delta = cmp.Or(s.Epsilon, 0.01), cmp.Or(s.Delta, 0.05)
	return s, cmp.Or(check.Fraction("epsilon", s.Epsilon), check.Fraction("delta", s.Delta))
}

func (s Settings) reserve(bytes float64) error {
	return s.Budget.Reserve(bytes, fmt.Sprintf("counting within %g", s.Epsilon), "raise epsilon: twice as much needs a quarter")
}

func exactly(count int, items int64) Count {
	return Count{float64(count), float64(count), float64(count), true, items}
}

// within keeps a count between what is certain: the items that were held, and all that were seen.
func within(estimate, lower, upper float64, held int, items int64) Count {
	clamp := func(v float64) float64 { return min(max(v, float64(held)), float64(items)) }
	return Count{clamp(estimate), clamp(lower), clamp(upper), false, items}
}
