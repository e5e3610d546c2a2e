// Package series holds the polynomials that the kernels of every instruction set evaluate, lowest term first.
package series

import "math"

// Exp2 approximates 2^f on [−½, ½], with the value 1 at 0 exactly. It takes the Taylor series of
// (2^f − 1)/f and removes the high terms one by one with Chebyshev polynomials, which is close to minimax.
func Exp2(degree int) []float64 {
	const terms = 20
	series, term := make([]float64, terms), 1.0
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
