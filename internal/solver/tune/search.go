// Package tune holds what every tuner is made of: a downhill search, the dealing of rows into folds, and samples.
package tune

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mercer-go/mercer/run"
)

// A Search looks for the least loss on a grid of whole steps from a start, which is step 0. The caller says what a
// step means, such as a factor of two in a bandwidth. No step is tried twice.
type Search struct {
	loss   func(step int) (float64, error)
	losses map[int]float64
	best   int
	err    error
}

// NewSearch returns a search that has tried step 0. The loss may be +Inf for a step that is not allowed.
func NewSearch(loss func(step int) (float64, error)) *Search {
	s := &Search{loss: loss, losses: map[int]float64{}}
	s.Try(0)
	return s
}

// Best returns the step of least loss, the first tried among equals. After an error, which it returns too, a search
// tries nothing more.
func (s *Search) Best() (step int, err error) { return s.best, s.err }

// Least returns the loss at the best step.
func (s *Search) Least() float64 { return s.losses[s.best] }

// Try finds the loss at each of the steps.
func (s *Search) Try(steps ...int) {
	for _, step := range steps {
		if _, tried := s.losses[step]; tried || s.err != nil {
			continue
		}
		var loss float64
		loss, s.err = s.loss(step)
		if s.err != nil || math.IsNaN(loss) {
			loss = math.Inf(1)
		}
		s.losses[step] = loss
		if loss < s.losses[s.best] {
			s.best = step
		}
	}
}

// A Walk says how to move along the grid, and when to stop.
type Walk struct {
	Stride int // steps in a move; negative to go down the grid
	Moves  int // the most to make
	// Gain is the share by which a move must lower the least loss so far to count as progress.
	Gain float64
	// Patience is how many moves in a row may make no progress without ending the walk.
	Patience int
}

// Walk moves on from the best step for as long as it makes progress, and reports whether it found a better one.
func (s *Search) Walk(w Walk) (moved bool) {
	start := s.best
	stale := 0
	for move := 1; move <= w.Moves && stale <= w.Patience && s.err == nil; move++ {
		step := start + move*w.Stride
		least := s.losses[s.best]
		s.Try(step)
		if s.losses[step] < least*(1-w.Gain) {
			stale = 0
		} else {
			stale++
		}
	}
	return s.best != start
}

// Descend walks one way and, if that finds nothing better, the other.
func (s *Search) Descend(w Walk) {
	if !s.Walk(w) {
		w.Stride = -w.Stride
		s.Walk(w)
	}
}

// Best returns the first of the trials with the least error. There must be one.
func Best(trials []run.Trial) run.Trial {
	return slices.MinFunc(trials, func(a, b run.Trial) int { return cmp.Compare(a.Error, b.Error) })
}

// Clone returns a copy of the trials that shares nothing with them.
func Clone(trials []run.Trial) []run.Trial {
	trials = slices.Clone(trials)
	for i := range trials {
		trials[i].Settings = maps.Clone(trials[i].Settings)
	}
	return trials
}
