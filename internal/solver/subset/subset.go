// Package subset finds the columns that leave the least residual sum of squares, from their cross products.
//
// It is a branch and bound that decides one column at a time. A node keeps two matrices over its undecided
// columns: G, their cross products after regressing out those taken, and V = G⁻¹. Taking a column is a rank-one
// update of G, and leaving one out a rank-one update of V. G gives what adding columns gains, which solves the last
// two choices outright; V gives what leaving columns out costs, which bounds the node and picks the branch.
package subset

import (
	"math"
	"slices"
	"time"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// Problem is the cross products of columns and a target, all scaled to length 1 or 0.
type Problem struct {
	Gram   dense.Mat // both triangles
	Target []float64
	Forced []int
	Rank   int // a bound on that of Gram
}

// Limits end a search early. They carry over from one size to the next.
type Limits struct {
	Deadline time.Time // zero for none
	Effort   float64   // matrix entries to update
}

// expired reports whether the deadline has passed.
func (l Limits) expired() bool { return !l.Deadline.IsZero() && time.Now().After(l.Deadline) }

// Result is the best subset found.
type Result struct {
	Columns []int // sorted, with the forced ones
	RSS     float64
	Bound   float64 // no subset of that size has less; it is RSS, or the cutoff, if the search was complete
	Nodes   int64
	Proven  bool
}

const (
	// dependent is the squared length under which what remains of a column is taken for rounding.
	dependent = 1e-11
	// tie is the difference in RSS that rounding could explain.
	tie = 1e-13
)

// Searcher searches one problem at several sizes.
type Searcher struct {
	Problem
	Limits
	team    parallel.Team
	root    *node
	allowed float64 // the effort at the start
}

// New takes the forced columns and prepares the root.
func New(team parallel.Team, problem Problem, limits Limits) *Searcher {
	s := &Searcher{Problem: problem, Limits: limits, team: team, allowed: limits.Effort, root: newNode(problem.Gram.Rows)}
	root := s.root
	dense.Copy(root.g, problem.Gram)
	root.size = problem.Gram.Rows
	root.taken = 1
	copy(root.c, problem.Target)
	for j := range root.ids {
		root.ids[j] = j
	}
	for _, column := range problem.Forced {
		root.take(slices.Index(root.ids[:root.size], column))
	}
	root.dropDependent()
	root.invert(team, s.Rank)
	return s
}

// Memory returns about how many bytes a search of that size needs.
func Memory(columns, size, threads int) float64 {
	const (
		padding     = 48 // rounds a node's matrices up to whole tiles
		sharedNodes = 3  // the root, its copy, and the work of inverting it
		spareNodes  = 2  // beside a worker's stack: its task, and the work of inverting
	)
	side := float64(columns + padding)
	nodeBytes := 2 * 8 * side * side
	return nodeBytes * float64(sharedNodes+(size+spareNodes)*threads)
}

// Floor returns a bound on the RSS of every subset.
func (s *Searcher) Floor() float64 { return s.root.bound }

// Guess returns a good subset of that size, by forward selection from start and then exchanges.
func (s *Searcher) Guess(size int, start []int) Result {
	columns, rss := s.exchange(size, start)
	slices.Sort(columns)
	return Result{Columns: columns, RSS: rss, Bound: s.root.bound}
}

// Prove searches for a subset of at most that size with less RSS than both guess and cutoff.
func (s *Searcher) Prove(size int, guess Result, cutoff float64) Result {
	t := newTree(s, guess, min(cutoff, guess.RSS))
	t.run(size - len(s.Forced))
	result := t.result
	result.Nodes = t.nodes.Load()
	result.Proven = math.IsInf(t.open, 1)
	result.Bound = max(0, min(t.open, t.ceiling()))
	return result
}
