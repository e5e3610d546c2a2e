package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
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
	if line := s.bestLinear(); line != nil && s.check.Groups != nil && !s.clearlyBetter(b.predicted, line.predicted) {
		return blend{chosen: []*trial{line}, shares: []float64{1}, predicted: line.predicted}
	}
	return b
}

// bestLinear returns the best of the linear trials, or nil if none is left.
func (s *search) bestLinear() (best *trial) {
	for _, t := range s.trials {
		if t.family == linearFamily && (best == nil || t.loss < best.loss) {
			best = t
		}
	}
	return best
}

// clearlyBetter reports whether some predictions beat others by more than the luck of a few units. Many validation rows
// in few groups are little evidence, and the best of the many trials has had the most luck.
func (s *search) clearlyBetter(predicted, other dense.Mat) bool {
	const standardErrors, fewestUnits = 1.5, 5 // fewer show no standard error
	var gains []float64
	for _, unit := range tune.Units(s.check.Groups) {
		rows := pass.Rows{X: dense.Mat{Rows: len(unit)}, Y: s.check.Y.Gather(unit)}
		gain := squaredError(rows, other.Gather(unit)) - squaredError(rows, predicted.Gather(unit))
		gains = append(gains, gain*float64(len(unit)))
	}
	if len(gains) < fewestUnits {
		return true
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean > standardErrors*deviation/math.Sqrt(float64(len(gains)))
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
