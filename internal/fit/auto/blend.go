package auto

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A blend is an average of trials.
type blend struct {
	chosen    []*trial
	shares    []float64
	predicted dense.Mat // for the validation rows
}

// blend picks trials greedily, with replacement, for the average with the least loss. It uses at most that many
// different ones.
func (s *search) blend(most int) blend {
	const picks = 8
	b := blend{predicted: dense.New[float64](s.check.Y.Rows, s.check.Y.Cols)}
	scratch := b.predicted.Clone()
	for pick := range picks {
		candidates := s.trials
		if len(b.chosen) == most {
			candidates = b.chosen
		}
		best := s.bestAddition(b, candidates, pick, scratch)
		if !slices.Contains(b.chosen, best) {
			b.chosen = append(b.chosen, best)
			b.shares = append(b.shares, 0)
		}
		b.shares[slices.Index(b.chosen, best)] += 1.0 / picks
		dense.Axpy(b.predicted.Data, 1, best.predicted.Data)
	}
	dense.Scale(b.predicted.Data, 1.0/picks)
	return b
}

// bestAddition returns the candidate that does most for a blend whose predictions are the sum of so many picks.
func (s *search) bestAddition(b blend, candidates []*trial, picked int, scratch dense.Mat) *trial {
	const newcomer = 1.002 // another model has to earn its cost
	best, least := candidates[0], math.Inf(1)
	for _, t := range candidates {
		copy(scratch.Data, b.predicted.Data)
		dense.Axpy(scratch.Data, 1, t.predicted.Data)
		dense.Scale(scratch.Data, 1/float64(picked+1))
		loss := squaredError(s.check, scratch)
		if !slices.Contains(b.chosen, t) {
			loss *= newcomer
		}
		if loss < least {
			best, least = t, loss
		}
	}
	return best
}
