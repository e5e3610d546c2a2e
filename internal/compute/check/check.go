// Package check validates settings and data, so that every learner refuses the same things in the same words.
package check

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mercer-go/mercer/run"
)

// Refuse returns the error for a setting that is not as it must be.
func Refuse(name, must string, value any) error {
	return &run.SettingError{Name: name, Problem: fmt.Sprintf("must be %s, not %v", must, value)}
}

// Positive refuses a setting that is not a finite number above zero.
func Positive(name string, value float64) error {
	if value > 0 && IsFinite(value) {
		return nil
	}
	return Refuse(name, "a number above 0", value)
}

// NonNegative refuses a setting that is not a finite number of at least zero.
func NonNegative[N int | float64](name string, value N) error {
	if value >= 0 && IsFinite(float64(value)) {
		return nil
	}
	return Refuse(name, "0 or more", value)
}

// Fraction refuses a setting that is not strictly between zero and one.
func Fraction(name string, value float64) error {
	if value > 0 && value < 1 {
		return nil
	}
	return Refuse(name, "between 0 and 1", value)
}

// DefaultConfidence is the level of every interval and test whose settings give none.
const DefaultConfidence = 0.95

// Confidence refuses a confidence that is neither a fraction nor zero, which stands for the default.
func Confidence(confidence float64) error {
	return Fraction("confidence", cmp.Or(confidence, DefaultConfidence))
}

// Alpha returns 1 − confidence, the chance of being wrong. It rounds off the noise of the subtraction, so that
// 0.95 gives exactly 0.05. A confidence of zero stands for the default.
func Alpha(confidence float64) float64 {
	const digits = 1e15 // those of a float64 near 1 that are all significant
	alpha := 1 - cmp.Or(confidence, DefaultConfidence)
	return cmp.Or(math.Round(alpha*digits)/digits, alpha)
}
