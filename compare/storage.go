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

// arithmeticNoise is the share of a number within which sums and differences of larger ones can leave it.
const arithmeticNoise = 1e-12

// A storage is what the values of a column show of how they were stored.
type storage struct {
	values           []float64 // sorted, each once
	digits, decimals int       // the most that any has, without its noise
	noisy            bool      // some have more than doubleDigits
	single           bool      // all are float32, or the text of one, and some have the digits to show it
}

func storageOf(cells []float64) storage {
	s := storage{values: slices.Compact(slices.Sorted(slices.Values(cells)))}
	const singleWholes = 1 << 24 // past which a float32 skips whole numbers
	fits, shows := true, false
	for _, v := range s.values {
		digits, decimals := digitsOf(v, 64)
		narrow := rounding{Single: true}.of(v)
		if narrow == v && !shows {
			shortest, _ := digitsOf(v, 32)
			shows = digits > shortest || math.Abs(v) > singleWholes && digits > usualDigits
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
// 1 or 0.5 are no sign of any, and neither are one or two finer ones that are short too, such as 19.991 against 19.99.
func (s storage) against(finer storage) (candidates []rounding) {
	if len(s.values) == 0 || len(finer.values) == 0 {
		return nil
	}
	_, joined := finer.steps(rounding{Single: true})
	stuck := len(s.values) == 1 && joined
	if s.single && !stuck && finer.offGrid(rounding{Single: true}) {
		candidates = append(candidates, rounding{Single: true})
	}
	if s.digits >= min(finer.digits, doubleDigits) {
		return candidates
	}
	const leastDecimals, several = 2, 3
	telling := finer.digits >= fullDigits || finer.single || len(finer.values) >= several
	for _, r := range []rounding{{Digits: s.digits}, {Decimals: s.decimals}} {
		long := s.digits >= usualDigits && (r.Digits > 0 && finer.keepsSteps(r) || s.decimals > 0 && finer.survives(r))
		short := telling && s.digits > 1 && s.decimals >= leastDecimals && finer.survives(r)
		if (long || short) && finer.offGrid(r) {
			candidates = append(candidates, r)
		}
	}
	// Each may lack digits that the other has.
	if finer.single && s.digits > usualDigits && s.digits <= singleDigits && !stuck {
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

// steps counts the values that a rounding leaves, and reports whether it joins any that differ by more than noise.
func (s storage) steps(r rounding) (steps int, joined bool) {
	noise := arithmeticNoise * s.scale()
	steps = 1
	for i, v := range s.values[1:] {
		if r.of(v) != r.of(s.values[i]) {
			steps++
		} else if v-s.values[i] > noise {
			joined = true
		}
	}
	return steps, joined
}

// scale returns a size of the values that an outlier does not raise.
func (s storage) scale() float64 {
	sizes := make([]float64, len(s.values))
	for i, v := range s.values {
		sizes[i] = math.Abs(v)
	}
	slices.Sort(sizes)
	return sizes[3*len(sizes)/4]
}

// manySteps still show the shape of a distribution. A rounding that leaves fewer has lost what the column measured.
const manySteps = 8

// keepsSteps reports whether a rounding joins no values, or leaves them many steps.
func (s storage) keepsSteps(r rounding) bool {
	steps, joined := s.steps(r)
	return !joined || steps >= manySteps
}

// survives reports whether the values keep their steps under a rounding, and their shape too.
func (s storage) survives(r rounding) bool {
	steps, joined := s.steps(r)
	if !joined {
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

// denoising returns the roundings that take off the noise of arithmetic: that of each value, and that which is left
// where larger ones cancel, such as 5.55e-17 among tenths.
func denoising(a, b storage) (candidates []rounding) {
	if a.noisy || b.noisy {
		candidates = append(candidates, rounding{Digits: doubleDigits})
	}
	if max(a.digits, b.digits) < fullDigits {
		return candidates
	}
	both := storage{values: slices.Concat(a.values, b.values)}
	scale := min(both.scale(), slices.Max(both.values)-slices.Min(both.values))
	// Values that run down through every size, as probabilities may, are small in earnest.
	const clearOfNoise = 1e5
	const mostNoise = 0.1 // which leaves a decimal, since whole numbers are exact
	noise := arithmeticNoise * scale
	small := func(v float64) bool { return math.Abs(v) > noise && math.Abs(v) < clearOfNoise*noise }
	if noise == 0 || noise > mostNoise || slices.ContainsFunc(both.values, small) {
		return candidates
	}
	return append(candidates, rounding{Decimals: int(-math.Log10(noise))})
}
