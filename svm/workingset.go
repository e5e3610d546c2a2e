package svm

import (
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// violators are the rows whose coefficients should most rise and fall, worst first.
type violators struct {
	rising, falling []int
	violation       float64 // the difference in gradient between the first of each, or 0 if there is no such pair
}

// violators returns up to count of each kind among the given rows.
func (s *solver) violators(rows []int, count int) violators {
	up := newTopHeap(count)
	down := newTopHeap(count)
	for _, i := range rows {
		gradient := s.gradient[i]
		if gradient > up.floor && s.beta[i] < s.high[i] {
			up.add(i, gradient)
		}
		if -gradient > down.floor && s.beta[i] > s.low[i] {
			down.add(i, -gradient)
		}
	}
	v := violators{rising: up.rows(), falling: down.rows()}
	if len(v.rising) > 0 && len(v.falling) > 0 {
		v.violation = s.gradient[v.rising[0]] - s.gradient[v.falling[0]]
	}
	return v
}

// preferHeld returns the worst violators among the cached rows in place of the worst of all, if they are nearly as
// bad. A new row costs a pass over the pair's data, so new ones wait and come together.
func (s *solver) preferHeld(worst violators, count int, goal float64) violators {
	const nearly = 3 // the factor by which their violation may be smaller
	c := s.cached
	if c == nil || c.shared.limit == 0 || len(c.known) <= s.size {
		return worst
	}
	if held := s.violators(c.known, count); held.violation > max(goal, worst.violation/nearly) {
		return held
	}
	return worst
}

// nextSet returns the violators, followed by as much of the last set as fits, with its free coefficients first.
// It arranges the subproblem's kernel matrix to match.
func (s *solver) nextSet(last, active []int, worst violators) []int {
	const absent, taken = 0, -1
	places := s.places // otherwise one more than the place in the last set
	for place, i := range last {
		places[i] = place + 1
	}
	var fresh, kept, from []int
	take := func(i int) {
		if len(fresh)+len(kept) == s.size || places[i] == taken {
			return
		}
		if places[i] == absent {
			fresh = append(fresh, i)
		} else {
			kept = append(kept, i)
			from = append(from, places[i]-1)
		}
		places[i] = taken
	}
	if len(active) <= s.size {
		worst.rising = active
	}
	for _, i := range slices.Concat(worst.rising, worst.falling) {
		take(i)
	}
	for _, i := range last {
		if s.beta[i] > s.low[i] && s.beta[i] < s.high[i] {
			take(i)
		}
	}
	for _, i := range last {
		take(i)
	}
	for _, i := range slices.Concat(last, fresh) {
		places[i] = absent
	}
	set := slices.Concat(fresh, kept)
	s.arrange(set, from)
	return set
}

// arrange gives the subproblem the kernel matrix of a set, whose last rows had those places in the set before.
func (s *solver) arrange(set, from []int) {
	fresh := len(set) - len(from)
	old, gram := s.sub.gram, s.sub.spare
	for a, p := range from {
		row := gram.Row(fresh + a)[fresh:]
		source := old.Row(p)
		for b, q := range from {
			row[b] = source[q]
		}
	}
	freshRows := gram.Slice(0, fresh, 0, len(set))
	if s.cached != nil {
		s.cached.between(freshRows, set)
	} else if fresh > 0 {
		points := s.points.Gather(set)
		packed := tile.Pack[float64](s.team, s.formula, points)
		tile.Store(freshRows, tile.Cross(s.team, points.RowRange(0, fresh), packed))
	}
	dense.Transpose(gram.Slice(fresh, len(set), 0, fresh), gram.Slice(0, fresh, fresh, len(set)))
	s.sub.gram, s.sub.spare = gram, old
}

// improve solves the subproblem, and returns the rows that moved and by how much.
func (s *solver) improve(set []int, tolerance float64) (moved []int, changes []float64) {
	const (
		mostSteps = 20 * workingSet // after which a new set will do more good
		// rowsPerStep charges a round for its pass over the rows, so that the limit on iterations bounds the time.
		rowsPerStep = 1000
	)
	sub := s.sub
	for place, i := range set {
		sub.beta[place] = s.beta[i]
		sub.low[place] = s.low[i]
		sub.high[place] = s.high[i]
		sub.gradient[place] = s.gradient[i]
	}
	s.iterations += sub.solve(len(set), tolerance, mostSteps) + len(s.rows)/rowsPerStep
	for place, i := range set {
		if beta := sub.beta[place]; beta != s.beta[i] {
			moved = append(moved, i)
			changes = append(changes, beta-s.beta[i])
			s.beta[i] = beta
		}
	}
	return moved, changes
}
