package compare

import (
	"math"
	"slices"
)

// Numbers of significant digits.
const (
	doubleDigits = 15 // that survive in a float64; the rest are the noise of arithmetic
	fullDigits   = 12 // that only a computed value has
	usualDigits  = 6  // that %g writes, and that survive in a float32
	singleDigits = 9  // that tell any two float32 apart
)

// A storage is what the values of a column show of how they were stored.
type storage struct {
	values           []float64 // sorted, each once
	digits, decimals int       // the most that any has, without its noise
	noisy            bool      // some have more than doubleDigits
	single           bool      // all are float32, or the text of one, and some have the digits to show it
}

func storageOf(cells []float64) storage {
	s := storage{values: slices.Compact(slices.Sorted(slices.Values(cells)))}
	fits, shows := true, false
	for _, v := range s.values {
		digits, decimals := digitsOf(v, 64)
		narrow := rounding{Single: true}.of(v)
		if narrow == v && !shows {
			shortest, _ := digitsOf(v, 32)
			shows = digits > shortest
		} else if narrow != v && fits {
			fits = digits <= singleDigits && rounding{Digits: digits}.of(narrow) == v
			shows = shows || digits > usualDigits
		}
		if digits > doubleDigits {
			s.noisy = true
			digits, decimals = digitsOf(rounding{Digits: doubleDigits}.of(v), 64)
		}
		s.digits = max(s.digits, digits)
		s.decimals = max(s.decimals, decimals)
		if s.noisy && !fits && s.digits >= doubleDigits { // nothing is finer
			break
		}
	}
	s.single = fits && shows
	return s
}

// against returns the roundings that could have made these values from some like the finer ones. Short values such as
// 1 or 0.5 are no sign of any, and neither are finer ones that are short too, such as 19.991 against 19.99.
func (s storage) against(finer storage) (candidates []rounding) {
	if len(s.values) == 0 {
		return nil
	}
	if s.single && finer.offGrid(rounding{Single: true}) {
		candidates = append(candidates, rounding{Single: true})
	}
	if s.digits >= min(finer.digits, doubleDigits) {
		return candidates
	}
	const leastDecimals = 2
	computed := finer.digits >= fullDigits || finer.single
	for _, r := range []rounding{{Digits: s.digits}, {Decimals: s.decimals}} {
		long := s.digits >= usualDigits && (r.Digits > 0 || s.decimals > 0 && finer.survives(r))
		short := computed && s.digits > 1 && s.decimals >= leastDecimals && finer.survives(r)
		if (long || short) && finer.offGrid(r) {
			candidates = append(candidates, r)
		}
	}
	if finer.single && s.digits > usualDigits && s.digits <= singleDigits { // each lacks digits that the other has
		candidates = append(candidates, rounding{Digits: usualDigits})
	}
	return candidates
}

// offGrid reports whether a rounding moves the values as it would arbitrary ones. If it moves several all by the same
// amount, they have been shifted.
func (s storage) offGrid(r rounding) bool {
	const alike = 0.01 // of the amount
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range s.values {
		low = min(low, v-r.of(v))
		high = max(high, v-r.of(v))
	}
	return len(s.values) == 1 || high-low > alike*math.Abs(low)
}

// survives reports whether the values keep their shape under a rounding: it joins none, or leaves them many steps.
func (s storage) survives(r rounding) bool {
	const manySteps = 30
	steps := 1
	for i, v := range s.values[1:] {
		if r.of(v) != r.of(s.values[i]) {
			steps++
		}
	}
	if steps == len(s.values) {
		return true
	}
	// Values that are scattered closely around many round ones are not smooth, and their scatter is a change.
	const smoothShare = 0.05 // of the mean gap between the steps, that rounding must move a value on average
	moved := 0.0
	for _, v := range s.values {
		moved += math.Abs(v-r.of(v)) / float64(len(s.values))
	}
	quarter := len(s.values) / 4
	gap := (s.values[len(s.values)-1-quarter] - s.values[quarter]) / float64(steps)
	return steps >= manySteps && moved >= smoothShare*gap
}
