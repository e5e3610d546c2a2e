package svm

import (
	"math"
	"sync"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// workingSet is how many coefficients move at a time. Their kernel matrix stays in the L2 cache.
const workingSet = 192

// A subproblem is the dual over a working set, solved by sequential minimal optimisation with LIBSVM's
// second-order choice of pairs. Each step is a few sweeps of micro-kernels.
type subproblem struct {
	gram, spare                      dense.Mat
	beta, low, high, slope, diagonal []float64
	// These are 0 where a coefficient can rise, or fall, and +Inf where it cannot.
	cannotRise, cannotFall []float64
	scores, partners       []float64
}

var subproblems = sync.Pool{New: newSubproblem}

func newSubproblem() any {
	s := &subproblem{gram: dense.NewAligned[float64](workingSet, workingSet), spare: dense.NewAligned[float64](workingSet, workingSet)}
	for _, v := range []*[]float64{&s.beta, &s.low, &s.high, &s.slope, &s.diagonal, &s.cannotRise, &s.cannotFall, &s.scores, &s.partners} {
		*v = make([]float64, workingSet)
	}
	return s
}

func (s *subproblem) mark(i int) {
	s.cannotRise[i], s.cannotFall[i] = 0, 0
	if s.beta[i] >= s.high[i] {
		s.cannotRise[i] = math.Inf(1)
	}
	if s.beta[i] <= s.low[i] {
		s.cannotFall[i] = math.Inf(1)
	}
}

// solve improves the first size coefficients until no pair violates optimality by more than tolerance, or for
// limit steps, and returns how many it took.
func (s *subproblem) solve(size int, tolerance float64, limit int) (steps int) {
	k, padded := simd.For[float64](), (size+15)&^15
	for i := range padded {
		if i >= size {
			s.beta[i], s.low[i], s.high[i], s.slope[i] = 0, 0, 0, 0
			s.gram.Slice(0, padded, i, i+1).Clear() // it may hold another problem's values
		}
		s.diagonal[i] = s.gram.At(i, i)
		s.mark(i)
	}
	slope, scores, partners := s.slope[:padded], s.scores[:padded], s.partners[:padded]
	for ; steps < limit; steps++ {
		k.Shift(scores, 0, s.cannotRise, 0, 1, slope)
		top, i := k.Least(scores)
		top = -top
		copy(partners, s.cannotFall)
		k.Axpy(partners, 1, slope)
		if bottom, _ := k.Least(partners); !(top-bottom > tolerance) {
			break
		}
		k.Gains(scores, partners, s.gram.Row(i), s.diagonal, top, s.diagonal[i])
		gain, j := k.Least(scores)
		if !(gain < 0) {
			break
		}
		roomI, roomJ := s.high[i]-s.beta[i], s.beta[j]-s.low[j]
		move := min((top-slope[j])/max(1e-12, s.diagonal[i]+s.diagonal[j]-2*s.gram.At(i, j)), roomI, roomJ)
		if s.beta[i] += move; move == roomI {
			s.beta[i] = s.high[i]
		}
		if s.beta[j] -= move; move == roomJ {
			s.beta[j] = s.low[j]
		}
		s.mark(i)
		s.mark(j)
		k.Axpy(slope, -move, s.gram.Row(i))
		k.Axpy(slope, move, s.gram.Row(j))
	}
	return steps
}
