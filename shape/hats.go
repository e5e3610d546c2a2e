package shape

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// setNormalEquations sums the products of the knots' hat functions with each other and with the residuals.
func (s *spline) setNormalEquations() {
	count, residuals := len(s.knots), s.residuals
	s.diagonal = make([]float64, count)
	s.upper = make([]float64, count)
	s.rightSide = make([]float64, count)
	for k, knot := range s.knots {
		s.diagonal[k] += s.weights[knot]
		s.rightSide[k] += s.weights[knot] * residuals[knot]
		if k == count-1 {
			break
		}
		// Within the piece, a is this knot's hat, b is the next one's, and r is the residual.
		var aa, ab, bb, ar, br float64
		start := s.at(k)
		scale := 1 / s.width(k)
		for i := knot + 1; i < s.knots[k+1]; i++ {
			t := (s.x.Data[i] - start) * scale
			a, b := s.weights[i]*(1-t), s.weights[i]*t
			aa += a * (1 - t)
			ab += a * t
			bb += b * t
			ar += a * residuals[i]
			br += b * residuals[i]
		}
		s.diagonal[k] += aa
		s.upper[k] = ab
		s.diagonal[k+1] = bb
		s.rightSide[k] += ar
		s.rightSide[k+1] = br
	}
}

// times returns the normal equations' matrix times v.
func (s *spline) times(v []float64) []float64 {
	out := floats.MulTo(make([]float64, len(v)), s.diagonal, v)
	for k, u := range s.upper[:len(v)-1] {
		out[k] += u * v[k+1]
		out[k+1] += u * v[k]
	}
	return out
}

// gain returns by how much other values lower the RSS.
func (s *spline) gain(values []float64) float64 {
	step := floats.SubTo(make([]float64, len(values)), values, s.values)
	return 2*dense.Dot(step, s.rightSide) - dense.Dot(step, s.times(step))
}

// An interpolation places each knot a share of the way from one kept knot, its owner, to the next.
type interpolation struct {
	owners []int
	shares []float64
	values []float64 // at every knot, when the kept ones have their present values
}

// interpolate returns the interpolation between the kept knots. Beyond them the slope is the limit.
func (s *spline) interpolate(kept []int) interpolation {
	count := len(s.knots)
	in := interpolation{owners: make([]int, count), shares: make([]float64, count), values: make([]float64, count)}
	j := 0
	for k := range count {
		if j+1 < len(kept) && kept[j+1] == k {
			j++
		}
		owner := kept[j]
		in.owners[k] = j
		in.values[k] = s.values[owner]
		switch {
		case k == owner:
		case k < owner || j+1 == len(kept):
			in.values[k] += s.limit * math.Abs(s.at(k)-s.at(owner))
		default:
			in.shares[k] = (s.at(k) - s.at(owner)) / (s.at(kept[j+1]) - s.at(owner))
			in.values[k] += in.shares[k] * (s.values[kept[j+1]] - s.values[owner])
		}
	}
	return in
}

// leastSquares returns the values of the least squares fit that bends only at the active knots.
func (s *spline) leastSquares(active []bool) []float64 {
	var kept []int
	for k, on := range active {
		if on {
			kept = append(kept, k)
		}
	}
	count := len(s.knots)
	in := s.interpolate(kept)
	rightSide := s.times(floats.SubTo(make([]float64, count), s.values, in.values))
	dense.Axpy(rightSide, 1, s.rightSide)

	// The equations in the kept knots have a spare last element, whose share is always 0.
	diagonal := make([]float64, len(kept)+1)
	upper := make([]float64, len(kept)+1)
	step := make([]float64, len(kept)+1)
	for k, j := range in.owners {
		t, u := in.shares[k], s.upper[k]
		next := 1.0
		if k+1 < count && in.owners[k+1] == j {
			next = in.shares[k+1]
		}
		diagonal[j] += s.diagonal[k]*(1-t)*(1-t) + 2*u*(1-t)*(1-next)
		upper[j] += s.diagonal[k]*t*(1-t) + u*(t*(1-next)+next*(1-t))
		diagonal[j+1] += s.diagonal[k]*t*t + 2*u*t*next
		step[j] += (1 - t) * rightSide[k]
		step[j+1] += t * rightSide[k]
	}
	solveTridiagonal(diagonal[:len(kept)], upper, step)
	for k, j := range in.owners {
		in.values[k] += (1-in.shares[k])*step[j] + in.shares[k]*step[j+1]
	}
	return in.values
}

// solveTridiagonal overwrites v with the solution of a symmetric system, by Thomas's algorithm. The last element of v
// is one beyond the system, and is held fixed. The diagonal is overwritten too.
func solveTridiagonal(diagonal, upper, v []float64) {
	for j := 1; j < len(diagonal); j++ {
		ratio := upper[j-1] / diagonal[j-1]
		diagonal[j] -= ratio * upper[j-1]
		v[j] -= ratio * v[j-1]
	}
	for j := len(diagonal) - 1; j >= 0; j-- {
		v[j] = (v[j] - upper[j]*v[j+1]) / diagonal[j]
	}
}
