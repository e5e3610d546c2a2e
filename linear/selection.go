package linear

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/subset"
)

// A selector is a search over the subsets of a problem's terms.
type selector struct {
	*subset.Searcher
	team        parallel.Team
	rows, terms int
	nodes       int64
}

// prove runs the branch and bound, if its nodes fit in the budget.
func (s *selector) prove(size int, guess subset.Result, cutoff float64) subset.Result {
	if !s.team.Fits(subset.Memory(s.terms, size, 1)) {
		s.Effort = 0 // it then only bounds the root
	}
	result := s.Prove(size, guess, cutoff)
	s.nodes += result.Nodes
	return result
}

// best returns the best subset of a size.
func (s *selector) best(size int) subset.Result {
	return s.prove(size, s.Guess(size, nil), math.Inf(1))
}

// exactRSS is the share of the target's sum of squares under which an RSS is rounding. The smallest exact fit wins.
const exactRSS = 1e-12

// penalty returns what the extended BIC adds to log(RSS): (size·log(n) + 2γ·log C(terms, size))/n, with Chen and
// Chen's γ.
func (s *selector) penalty(size int) float64 {
	n, free := float64(s.rows), s.terms-len(s.Forced)
	gamma := max(0, 1-math.Log(n)/(2*math.Log(float64(max(s.terms, 2)))))
	ways := combin.LogGeneralizedBinomial(float64(free), float64(min(size-len(s.Forced), free/2)))
	return (float64(size)*math.Log(n) + 2*gamma*ways) / n
}

func (s *selector) score(r subset.Result, size int) float64 {
	return math.Log(max(r.RSS, exactRSS)) + s.penalty(size)
}

// chooseSize minimises the extended BIC. A size is searched only for an RSS low enough to win, which rules most sizes
// out at once.
func (s *selector) chooseSize() subset.Result {
	const lookAhead = 10 // sizes past twice the best so far at which a guess may still do better
	forced := len(s.Forced)
	// With few rows, large subsets fit noise so well that the criterion fails.
	largest := max(forced, min(s.terms, s.Rank/2))

	guess := s.Guess(forced, nil)
	best, size := guess, forced
	for next := forced + 1; next <= min(largest, 2*size+lookAhead) && s.team.Err() == nil; next++ {
		guess = s.Guess(next, guess.Columns)
		if s.score(guess, next) < s.score(best, size) {
			best, size = guess, next
		}
	}
	best = s.prove(size, best, math.Inf(1))
	proven := size
	for next := forced + 1; next <= largest && best.Proven && s.team.Err() == nil; next++ {
		cutoff := math.Exp(s.score(best, size) - s.penalty(next))
		if next == proven || cutoff <= max(s.Floor(), exactRSS) {
			continue
		}
		result := s.prove(next, subset.Result{RSS: math.Inf(1)}, cutoff)
		best.Proven = result.Proven
		if result.RSS < cutoff {
			best, size = result, next
		}
	}
	return best
}
