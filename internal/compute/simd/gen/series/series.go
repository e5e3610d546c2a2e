// Package series holds the polynomials that the kernels of every instruction set evaluate, lowest term first, and
// the limits that they share.
package series

import "math"

// These limits are the same in the plain Go kernels.
const (
	// MinCurvature keeps the gain of a pair of equal points from dividing by zero. It is LIBSVM's τ.
	MinCurvature = 1e-12
	// MaxMatern caps r where exp(−r) has long been zero, so that the polynomial beside it cannot overflow.
	MaxMatern = 1e4
)

// A Precision is a floating-point format, with the lengths of the polynomials that are about as accurate as it is.
type Precision struct {
	Mantissa int     // bits, without the leading one
	Bias     float64 // of the exponent
	// MinExponent is where 2^x is flushed to zero, so that the product of two results is never subnormal.
	MinExponent float64

	Exp2Degree, Log2Terms, CosineTerms int
}

// The precisions.
var (
	Double = Precision{Mantissa: 52, Bias: 1023, MinExponent: -500, Exp2Degree: 10, Log2Terms: 10, CosineTerms: 15}
	Single = Precision{Mantissa: 23, Bias: 127, MinExponent: -60, Exp2Degree: 5, Log2Terms: 5, CosineTerms: 10}
)

// Rounder returns 1.5·2^Mantissa. Adding it rounds a small number to an integer, which lands in the sum's low bits.
func (p Precision) Rounder() float64 { return math.Ldexp(1.5, p.Mantissa) }

// Log2 returns that many terms of 2·atanh(s)/(s·ln 2), in powers of s².
func Log2(terms int) []float64 {
	series := make([]float64, terms)
	for i := range series {
		series[i] = 2 / math.Ln2 / float64(2*i+1)
	}
	return series
}

// Exp2 approximates 2^f on [−½, ½], with the value 1 at 0 exactly. It takes the Taylor series of
// (2^f − 1)/f and removes the high terms one by one with Chebyshev polynomials, which is close to minimax.
func Exp2(degree int) []float64 {
	const terms = 20 // the next is far below the rounding of float64
	series := make([]float64, terms)
	term := 1.0
	for i := range series {
		term *= math.Ln2 / float64(i+1)
		series[i] = term
	}
	chebyshev := [][]float64{{1}, {0, 2}} // Tₙ(2f)
	for n := 2; n < terms; n++ {
		next := make([]float64, n+1)
		for i, c := range chebyshev[n-1] {
			next[i+1] = 4 * c
		}
		for i, c := range chebyshev[n-2] {
			next[i] -= c
		}
		chebyshev = append(chebyshev, next)
	}
	for n := terms - 1; n >= degree; n-- {
		multiple := series[n] / chebyshev[n][n]
		for i, c := range chebyshev[n] {
			series[i] -= float64(multiple * c) // the conversion forbids fusing, so every host writes the same file
		}
	}
	return append([]float64{1}, series[:degree]...)
}

// Cosine returns that many terms of cos(2π·x), in powers of x².
func Cosine(terms int) []float64 {
	series := []float64{1}
	for n := 2.0; len(series) < terms; n += 2 {
		series = append(series, -series[len(series)-1]*(4*math.Pi*math.Pi)/(n*(n-1)))
	}
	return series
}
