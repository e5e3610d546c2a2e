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
	first int
	turns []float64
}

// Eigen finds the eigenvalues of the symmetric, finite A, and takes A for its own storage.
func Eigen(t parallel.Team, a Mat) *Spectrum {
	// Scaling by a power of two is exact, and keeps the squares below within range.
	largest := 0.0
	for i := range a.Rows {
		for _, v := range a.Row(i)[:i+1] {
			largest = max(largest, math.Abs(v))
		}
	}
	_, exponent := math.Frexp(largest)
	exponent = max(exponent, -1000)
	for i := range a.Rows {
		Scale(a.Row(i)[:i+1], math.Ldexp(1, -exponent))
	}

	diagonal, off := tridiagonalize(t, a)
	s := &Spectrum{reflectors: a, sweeps: diagonalize(t, diagonal, off), places: make([]int, a.Rows)}
	for i := range s.places {
		s.places[i] = i
	}
	slices.SortStableFunc(s.places, func(i, j int) int { return cmp.Compare(diagonal[j], diagonal[i]) })
	for _, place := range s.places {
		s.Values = append(s.Values, math.Ldexp(diagonal[place], exponent))
	}
	return s
}

// diagonalize runs the implicit QL method with Wilkinson shifts on a tridiagonal matrix of norm about 1, where
// e[i] joins d[i] and d[i+1]. It leaves the eigenvalues in d.
func diagonalize(t parallel.Team, d, e []float64) (sweeps []sweep) {
	const negligible = 0x1p-53
	var arena []float64
	for l := 0; l < len(d) && t.Err() == nil; l++ {
		for range 300 { // convergence is cubic, so this only bounds the loop on NaN
			m := l
			for m < len(d)-1 && math.Abs(e[m]) > negligible*(math.Abs(d[m])+math.Abs(d[m+1])+0x1p-10) {
				m++
			}
			if m == l {
				break
			}
			if len(arena) < 2*(m-l) {
				arena = make([]float64, 64*len(d))
			}
			turns := arena[:2*(m-l)]
			arena = arena[len(turns):]
			shiftedStep(d[l:m+1], e[l:m+1], turns)
			sweeps = append(sweeps, sweep{l, turns})
		}
	}
	return sweeps
}

// shiftedStep chases one bulge from the bottom of an unreduced block to its top.
func shiftedStep(d, e, turns []float64) {
	last := len(d) - 1
	ratio := (d[1] - d[0]) / (2 * e[0])
	g := d[last] - d[0] + e[0]/(ratio+math.Copysign(math.Hypot(ratio, 1), ratio))
	sin, cos, moved := 1.0, 1.0, 0.0
	for i := last - 1; i >= 0; i-- {
		bulge, b := sin*e[i], cos*e[i]
		r := math.Sqrt(bulge*bulge + g*g)
		if r < 1e-140 {
			r = math.Hypot(bulge, g)
		}
		e[i+1], sin, cos = r, 0, 1
		if r > 0 {
			sin, cos = bulge/r, g/r
		}
		g = d[i+1] - moved
		r = (d[i]-g)*sin + 2*cos*b
		moved = sin * r
		d[i+1], g = g+moved, cos*r-b
		turns[2*i], turns[2*i+1] = cos, sin
	}
	d[0], e[0], e[last] = d[0]-moved, g, 0
}

// Vectors returns the unit eigenvectors of the count largest values, one a row.
func (s *Spectrum) Vectors(t parallel.Team, count int) Mat {
	k, n := simd.For[float64](), len(s.Values)
	vectors := NewAligned[float64](count, n)
	// Vectors with close places share a panel, which stays zero above them until a sweep reaches them.
	order := Indexes(count)
	slices.SortFunc(order, func(i, j int) int { return s.places[i] - s.places[j] })

	t.Worth(8*float64(n*n*count)).Ranges(count, k.Chain, func(_, from, to int) {
		panel := make([]float64, n*k.Chain)
		for j, i := range order[from:to] {
			panel[s.places[i]*k.Chain+j] = 1
		}
		lowest := s.places[order[to-1]]
		for _, sweep := range slices.Backward(s.sweeps) {
			if sweep.first <= lowest {
				k.Rotate(panel[sweep.first*k.Chain:], sweep.turns)
				lowest = max(lowest, sweep.first+len(sweep.turns)/2)
			}
		}
		for j, i := range order[from:to] {
			row := vectors.Row(i)
			for place := range row {
				row[place] = panel[place*k.Chain+j]
			}
		}
	})
	unreflect(t, s.reflectors, vectors)
	return vectors
}
