package mercer

import (
	"encoding/json"
	"math"

	"github.com/mercer-go/mercer/internal/check"
	"github.com/mercer-go/mercer/run"
)

// Summary describes a fitted model. What does not apply to its method is zero, and absent from its JSON.
type Summary struct {
	Method     Method   `json:"method"`
	Task       Task     `json:"task"`
	Target     string   `json:"target"`
	Rows       int      `json:"rows"` // that the model was fitted to
	Columns    []string `json:"columns"`
	Classes    []string `json:"classes,omitempty"` // sorted; of two, the later is the positive one
	Baseline   Number   `json:"baseline"`          // the mean target, or the index of the commonest class
	Confidence float64  `json:"confidence"`
	Holdout    *Score   `json:"holdout,omitempty"`

	HasIntervals     bool `json:"has_intervals"`
	HasProbabilities bool `json:"has_probabilities"`

	Kernel  string      `json:"kernel,omitempty"`
	Gamma   float64     `json:"gamma,omitempty"`
	Lambda  *float64    `json:"lambda,omitempty"`
	Norm    *float64    `json:"norm,omitempty"`
	Centers int         `json:"centers,omitempty"`
	Solver  *run.Report `json:"solver,omitempty"`

	Warnings []string `json:"warnings"`
}

// Number is a float64 that may be undefined or infinite. JSON has it as null then, which reads back as NaN.
type Number float64

// MarshalJSON writes the number, or null.
func (n Number) MarshalJSON() ([]byte, error) {
	if !check.IsFinite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON reads a number, or null.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN())
	return json.Unmarshal(text, (*float64)(n))
}
