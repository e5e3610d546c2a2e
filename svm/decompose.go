package svm

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// A solver maximises a pair's dual a working set at a time: half the worst violators, half the last set. It
// computes kernel rows only for coefficients that moved. Narrow data are recomputed on a shrinking set of active
// rows, which is quicker than reading them from memory; wide data go through a cache. Only the whole problem's
// conditions end the solve.
type solver struct {
	*machine
	*pair
	team      parallel.Team
	formula   *tile.Formula
	points    dense.Mat  // the pair's rows, unless they are cached
	cached    *pairCache // or nil
	sub       *subproblem
	places    []int
	size      int  // of a working set
	narrow    bool // slopes are updated in float32
	goal      float64
	limit     int
	radius    float64
	violation float64
}

func solveKernel(team parallel.Team, m *machine, p *pair, worker int) error {
	n := len(p.rows)
	s := &solver{
		machine: m, pair: p, team: team, formula: m.formula, sub: subproblems.Get().(*subproblem), places: make([]int, n),
		size: workingSet, goal: m.tolerance, limit: p.iterations + 3e7 + 1000*n,
	}
	defer subproblems.Put(s.sub)
	if n <= workingSet { // more digits cost little
		s.goal = min(s.goal, 1e-7)
	} else if n < 8*workingSet {
		s.size /= 2
	}
	if m.cache != nil {
		s.cached = m.cache.forPair(team, p, worker)
	} else {
		s.points = m.gather(p.rows)
	}
	if p.hard() {
		s.radius = math.Sqrt(slices.Max(m.formula.Diagonal(m.gather(p.rows))))
	}
	all := dense.Indexes(n)
	// Where rows are recomputed many times, float32 does the bulk, and float64 starts again from its answer.
	if s.cached == nil && n > 4*workingSet && m.formula.Curve != tile.Polynomial && slices.Max(m.formula.Diagonal(s.points))*slices.Max(p.high) < 2e5*s.goal {
		s.narrow = true
		if err := s.optimize(all, 0.8*s.goal); err != nil {
			return err
		}
		s.narrow = false
		s.refresh(all)
	}
	if err := s.optimize(all, s.goal); err != nil {
		return err
	}
	if !(s.violation <= m.tolerance) {
		return &run.ConvergenceError{
			Report: run.Report{Solver: kernelSolver, Stop: run.IterationLimit, Iterations: p.iterations, Residual: s.violation},
			Remedy: "lower the cost, or standardise the columns",
		}
	}
	return nil
}

const kernelSolver = "working-set SMO"

// optimize moves the active coefficients until they violate optimality by no more than goal. It keeps only their
// slopes current.
func (s *solver) optimize(active []int, goal float64) error {
	var set []int
	var update func(moved []int, changes []float64)
	whole := len(active) == len(s.rows)
	for round := 0; s.team.Err() == nil; round++ {
		count := max(s.size/4, (s.size-len(set))/2)
		rising, falling := s.violators(active, count)
		if len(rising) == 0 || len(falling) == 0 {
			s.violation = 0
			return nil
		}
		top, bottom := s.slope[rising[0]], s.slope[falling[0]]
		if s.violation = top - bottom; !(s.violation > goal) || s.iterations >= s.limit {
			return nil
		}
		if whole {
			s.team.Advance("solving", math.Log(2/s.violation)/math.Log(2/goal))
		}
		if round%4 == 3 && s.cached == nil && len(active) > 4*workingSet && !s.hard() {
			if shrunk, err := s.shrink(active, top, bottom, goal); err != nil {
				return err
			} else if shrunk {
				set = nil
				continue
			}
		}

		violation := s.violation
		if c := s.cached; c != nil && c.shared.limit > 0 && len(c.known) > s.size {
			// A new row costs a pass over the pair's data, so new ones wait and come together while held ones can make progress.
			if up, down := s.violators(c.known, count); len(up) > 0 && len(down) > 0 && s.slope[up[0]]-s.slope[down[0]] > max(goal, violation/3) {
				rising, falling, violation = up, down, s.slope[up[0]]-s.slope[down[0]]
			}
		}
		set = s.nextSet(set, active, rising, falling)
		moved, changes := s.improve(set, max(goal, violation/10))
		if len(moved) == 0 { // rounding allows no more
			return nil
		}
		if update == nil {
			update = s.updater(active)
		}
		if update(moved, changes); s.hard() {
			// The best multiple of a solution grows without bound if the classes overlap.
			if total, squaredNorm := s.sums(); total > 1.5*squaredNorm {
				s.rescale(min(total/squaredNorm, 100))
			}
			if err := s.overlap(s.radius); err != nil {
				return err
			}
		}
	}
	return s.team.Err()
}

// shrink optimises without the rows that lie firmly at a bound, if they are many, and then brings their slopes up to date.
func (s *solver) shrink(active []int, top, bottom, goal float64) (shrunk bool, err error) {
	var kept, idle []int
	for _, i := range active {
		if s.beta[i] >= s.high[i] && s.slope[i] > top || s.beta[i] <= s.low[i] && s.slope[i] < bottom {
			idle = append(idle, i)
		} else {
			kept = append(kept, i)
		}
	}
	if 3*len(idle) < len(active) {
		return false, nil
	}
	before := slices.Clone(s.beta)
	err = s.optimize(kept, max(goal, (top-bottom)/100))
	var moved []int
	var changes []float64
	for _, i := range kept {
		if s.beta[i] != before[i] {
			moved, changes = append(moved, i), append(changes, s.beta[i]-before[i])
		}
	}
	if len(moved) > 0 {
		s.updater(idle)(moved, changes)
	}
	return len(moved) > 0, err
}

// violators returns the rows that most want to rise and to fall, worst first.
func (s *solver) violators(active []int, count int) (rising, falling []int) {
	up, down := newLeaders(count), newLeaders(count)
	for _, i := range active {
		slope := s.slope[i]
		if slope > up.floor && s.beta[i] < s.high[i] {
			up.add(i, slope)
		}
		if -slope > down.floor && s.beta[i] > s.low[i] {
			down.add(i, -slope)
		}
	}
	return up.rows(), down.rows()
}

// nextSet returns the violators, followed by as much of the last set as fits, with its free coefficients first.
// It arranges the subproblem's kernel matrix to match.
func (s *solver) nextSet(last, active, rising, falling []int) []int {
	places := s.places // one more than the place in the last set, or -1 once taken
	for place, i := range last {
		places[i] = place + 1
	}
	var fresh, kept, from []int
	take := func(i int) {
		if place := places[i] - 1; len(fresh)+len(kept) == s.size || place < -1 {
			return
		} else if place >= 0 {
			kept, from = append(kept, i), append(from, place)
		} else {
			fresh = append(fresh, i)
		}
		places[i] = -1
	}
	if len(active) <= s.size {
		rising = active
	}
	for _, i := range slices.Concat(rising, falling) {
		take(i)
	}
	for _, free := range []bool{true, false} {
		for _, i := range last {
			if free == (s.beta[i] > s.low[i] && s.beta[i] < s.high[i]) {
				take(i)
			}
		}
	}

	set, old, gram := slices.Concat(fresh, kept), s.sub.gram, s.sub.spare
	for _, i := range slices.Concat(last, fresh) {
		places[i] = 0
	}
	for a, p := range from {
		row, source := gram.Row(len(fresh) + a)[len(fresh):], old.Row(p)
		for b, q := range from {
			row[b] = source[q]
		}
	}
	if rows := gram.Slice(0, len(fresh), 0, len(set)); s.cached != nil {
		s.cached.between(rows, set)
	} else if len(fresh) > 0 {
		points := s.points.Gather(set)
		tile.Store(rows, tile.Cross(s.team, points.RowRange(0, len(fresh)), tile.Pack[float64](s.team, s.formula, points)))
	}
	dense.Transpose(gram.Slice(len(fresh), len(set), 0, len(fresh)), gram.Slice(0, len(fresh), len(fresh), len(set)))
	s.sub.gram, s.sub.spare = gram, old
	return set
}

// improve solves the subproblem, and returns the rows that moved and by how much.
func (s *solver) improve(set []int, tolerance float64) (moved []int, changes []float64) {
	sub := s.sub
	for place, i := range set {
		sub.beta[place], sub.low[place], sub.high[place], sub.slope[place] = s.beta[i], s.low[i], s.high[i], s.slope[i]
	}
	s.iterations += sub.solve(len(set), tolerance, 20*workingSet) + len(s.rows)/1000
	for place, i := range set {
		if beta := sub.beta[place]; beta != s.beta[i] {
			moved, changes, s.beta[i] = append(moved, i), append(changes, beta-s.beta[i]), beta
		}
	}
	return moved, changes
}

// updater returns a function that takes the effect of some changes from the slopes of the given rows.
func (s *solver) updater(rows []int) func(moved []int, changes []float64) {
	if s.cached != nil {
		return s.cached.update
	}
	if s.narrow {
		return recomputing[float32](s, rows)
	}
	return recomputing[float64](s, rows)
}

func recomputing[T simd.Float](s *solver, rows []int) func(moved []int, changes []float64) {
	points, effects := tile.Pack[T](s.team, s.formula, s.points.Gather(rows)), make([]T, len(rows))
	return func(moved []int, changes []float64) {
		tile.Cross(s.team, s.points.Gather(moved), points).MulTransposed(effects, dense.As[T](dense.Shape(changes, 1, len(changes))).Row(0))
		for at, i := range rows {
			s.slope[i] -= float64(effects[at])
		}
	}
}

// refresh computes every slope afresh. Among the support vectors the kernel is symmetric, which saves half.
func (s *solver) refresh(all []int) {
	var support, others []int
	var beta []float64
	for _, i := range all {
		if s.slope[i] = s.sign(i); s.beta[i] != 0 {
			support, beta = append(support, i), append(beta, s.beta[i])
		} else {
			others = append(others, i)
		}
	}
	if len(support) == 0 {
		return
	}
	values := dense.New[float64](1, len(support))
	tile.Gram[float64](s.team, s.formula, s.points.Gather(support)).Mul(values, dense.Shape(beta, 1, len(beta)))
	for at, i := range support {
		s.slope[i] -= values.Data[at]
	}
	if len(others) > 0 {
		s.updater(others)(support, beta)
	}
}
