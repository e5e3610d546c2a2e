package dense

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A Spectrum is the eigenvalues of a symmetric matrix, with the reflections and rotations that found them.
// Replaying those gives any number of eigenvectors, at a cost in proportion.
type Spectrum struct {
	Values []float64 // largest first

	places     []int // of each value on the diagonal
	reflectors Mat
	sweeps     []sweep
}

// A sweep is the rotations of one QL step on rows first, first+1, ..., in the order that undoes them.
type sweep struct {
	first     int
	rotations []float64 // a cosine and a sine each
}

// Eigen finds the eigenvalues of the symmetric, finite A, and takes A for its own storage.
func Eigen(t parallel.Team, a Mat) *Spectrum {
	exponent := normalize(a)
	diagonal, off := tridiagonalize(t, a)
	s := &Spectrum{reflectors: a, places: Indexes(a.Rows)}
	s.sweeps = diagonalize(t, diagonal, off)
	slices.SortStableFunc(s.places, func(i, j int) int { return cmp.Compare(diagonal[j], diagonal[i]) })
	for _, place := range s.places {
		s.Values = append(s.Values, math.Ldexp(diagonal[place], exponent))
	}
	return s
}

// normalize divides the lower triangle of A by 2^exponent, which is exact, to keep its squares within range.
func normalize(a Mat) (exponent int) {
	const minExponent = -1000 // so that 2^−exponent is finite
	largest := 0.0
	for i := range a.Rows {
		for _, v := range a.Row(i)[:i+1] {
			largest = max(largest, math.Abs(v))
		}
	}
	_, exponent = math.Frexp(largest)
	exponent = max(exponent, minExponent)
	for i := range a.Rows {
		Scale(a.Row(i)[:i+1], math.Ldexp(1, -exponent))
	}
	return exponent
}

// diagonalize runs the implicit QL method with Wilkinson shifts on a tridiagonal matrix of norm about 1, where
// e[i] joins d[i] and d[i+1]. It leaves the eigenvalues in d.
func diagonalize(t parallel.Team, d, e []float64) (sweeps []sweep) {
	const (
		roundoff    = 0x1p-53
		minDiagonal = 0x1p-10 // lets a block of tiny entries split, where they are nothing beside the norm
		maxSteps    = 300     // convergence is cubic, so this only bounds the loop on NaN
		arenaRows   = 64      // one allocation holds the rotations of at least half as many sweeps
	)
	var arena []float64
	for l := 0; l < len(d) && t.Err() == nil; l++ {
		for range maxSteps {
			m := l
			for m < len(d)-1 && math.Abs(e[m]) > roundoff*(math.Abs(d[m])+math.Abs(d[m+1])+minDiagonal) {
				m++
			}
			if m == l {
				break
			}
			if len(arena) < 2*(m-l) {
				arena = make([]float64, arenaRows*len(d))
			}
			rotations := arena[:2*(m-l)]
			arena = arena[len(rotations):]
			shiftedStep(d[l:m+1], e[l:m+1], rotations)
			sweeps = append(sweeps, sweep{l, rotations})
		}
	}
	return sweeps
}

// shiftedStep chases one bulge from the bottom of an unreduced block to its top.
func shiftedStep(d, e, rotations []float64) {
	last := len(d) - 1
	ratio := (d[1] - d[0]) / (2 * e[0])
	g := d[last] - d[0] + e[0]/(ratio+math.Copysign(math.Hypot(ratio, 1), ratio))
	sin, cos, moved := 1.0, 1.0, 0.0
	for i := last - 1; i >= 0; i-- {
		bulge, b := sin*e[i], cos*e[i]
		r := math.Sqrt(bulge*bulge + g*g)
		if r < minSquarable {
			r = math.Hypot(bulge, g)
		}
		e[i+1] = r
		sin, cos = 0, 1
		if r > 0 {
			sin, cos = bulge/r, g/r
		}
		g = d[i+1] - moved
		r = (d[i]-g)*sin + 2*cos*b
		moved = sin * r
		d[i+1] = g + moved
		g = cos*r - b
		rotations[2*i], rotations[2*i+1] = cos, sin
	}
	d[0] -= moved
	e[0] = g
	e[last] = 0
}

// Vectors returns the unit eigenvectors of the count largest values, one a row.
func (s *Spectrum) Vectors(t parallel.Team, count int) Mat {
	const cost = 8 // operations on one vector, for each element of the matrix
	k := simd.For[float64]()
	n := len(s.Values)
	vectors := NewAligned[float64](count, n)
	// Vectors with close places share a panel, which stays zero above them until a sweep reaches them.
	order := Indexes(count)
	slices.SortFunc(order, func(i, j int) int { return s.places[i] - s.places[j] })

	t.Worth(cost*float64(n*n*count)).Ranges(count, k.Chain, func(_, from, to int) {
		panel := make([]float64, n*k.Chain)
		for j, i := range order[from:to] {
			panel[s.places[i]*k.Chain+j] = 1
		}
		lowest := s.places[order[to-1]]
		for _, sweep := range slices.Backward(s.sweeps) {
			if sweep.first <= lowest {
				k.Rotate(panel[sweep.first*k.Chain:], sweep.rotations)
				lowest = max(lowest, sweep.first+len(sweep.rotations)/2)
			}
		}
		for j, i := range order[from:to] {
			row := vectors.Row(i)
			for place := range row {
				row[place] = panel[place*k.Chain+j]
			}
		}
	})
	backTransform(t, s.reflectors, vectors)
	return vectors
}
