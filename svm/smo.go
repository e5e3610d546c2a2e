package svm

import (
	"math"
	"sync"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// workingSet is how many coefficients move at a time. Their kernel matrix stays in the L2 cache.
const workingSet = 192

// A subproblem is the dual over a working set, solved by sequential minimal optimisation with LIBSVM's
// second-order choice of pairs. Each step is a few sweeps of micro-kernels.
type subproblem struct {
	gram, spare                         dense.Mat
	beta, low, high, gradient, diagonal []float64
	// These are 0 where a coefficient can rise, or fall, and +Inf where it cannot.
	cannotRise, cannotFall []float64
	scores, partners       []float64
}

var subproblems = sync.Pool{New: newSubproblem}

func newSubproblem() any {
	vector := func() []float64 { return make([]float64, workingSet) }
	return &subproblem{
		gram:       dense.NewAligned[float64](workingSet, workingSet),
		spare:      dense.NewAligned[float64](workingSet, workingSet),
		beta:       vector(),
		low:        vector(),
		high:       vector(),
		gradient:   vector(),
		diagonal:   vector(),
		cannotRise: vector(),
		cannotFall: vector(),
		scores:     vector(),
		partners:   vector(),
	}
}

// mark records which ways a coefficient can move.
func (s *subproblem) mark(i int) {
	s.cannotRise[i], s.cannotFall[i] = 0, 0
	if s.beta[i] >= s.high[i] {
		s.cannotRise[i] = math.Inf(1)
	}
	if s.beta[i] <= s.low[i] {
		s.cannotFall[i] = math.Inf(1)
	}
}

// pad follows the first size coefficients with fixed ones, up to a length that the micro-kernels take whole.
func (s *subproblem) pad(size int) (padded int) {
	const lanes = 16
	padded = lanes * parallel.Pieces(size, lanes)
	for _, vector := range [...][]float64{s.beta, s.low, s.high, s.gradient} {
		clear(vector[size:padded])
	}
	if size < padded {
		s.gram.Slice(0, padded, size, padded).Clear() // it may hold another problem's values
	}
	return padded
}

// solve improves the first size coefficients until no pair violates optimality by more than tolerance, or for
// limit steps, and returns how many it took.
func (s *subproblem) solve(size int, tolerance float64, limit int) (steps int) {
	const leastCurvature = 1e-12 // LIBSVM's τ, for a pair of rows that coincide
	k := simd.For[float64]()
	padded := s.pad(size)
	for i := range padded {
		s.diagonal[i] = s.gram.At(i, i)
		s.mark(i)
	}
	gradient, scores, partners := s.gradient[:padded], s.scores[:padded], s.partners[:padded]
	for ; steps < limit; steps++ {
		// Coefficient i has the largest gradient of those that can rise.
		k.Shift(scores, 0, s.cannotRise, 0, 1, gradient)
		least, i := k.Least(scores)
		top := -least
		copy(partners, s.cannotFall)
		k.Axpy(partners, 1, gradient)
		if bottom, _ := k.Least(partners); !(top-bottom > tolerance) {
			break
		}
		// Coefficient j gains most by falling with it.
		k.Gains(scores, partners, s.gram.Row(i), s.diagonal, top, s.diagonal[i])
		gain, j := k.Least(scores)
		if !(gain < 0) {
			break
		}
		curvature := max(leastCurvature, s.diagonal[i]+s.diagonal[j]-2*s.gram.At(i, j))
		roomI, roomJ := s.high[i]-s.beta[i], s.beta[j]-s.low[j]
		move := min((top-gradient[j])/curvature, roomI, roomJ)
		s.beta[i] += move
		if move == roomI {
			s.beta[i] = s.high[i]
		}
		s.beta[j] -= move
		if move == roomJ {
			s.beta[j] = s.low[j]
		}
		s.mark(i)
		s.mark(j)
		k.Axpy(gradient, -move, s.gram.Row(i))
		k.Axpy(gradient, move, s.gram.Row(j))
	}
	return steps
}
