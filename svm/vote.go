package svm

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// vote scores each class by the pairs that it wins.
func vote(scores, decisions dense.Mat) {
	scores.Clear()
	for i := range scores.Rows {
		votes := scores.Row(i)
		margins := decisions.Row(i)
		eachPair(len(votes), func(index, first, second int) {
			won := 0.5 + math.Copysign(0.5, margins[index]) // 0 or 1, without a branch that would mispredict
			votes[first] += 1 - won
			votes[second] += won
		})
	}
}

// voteWithMargins is vote, with half a vote more for the winner of a tie.
func voteWithMargins(scores, decisions dense.Mat) {
	vote(scores, decisions)
	if scores.Cols == 2 { // one pair cannot tie
		return
	}
	for i := range scores.Rows {
		breakTie(scores.Row(i), decisions.Row(i))
	}
}

// breakTie favours the class with the largest total margin among those with the most votes.
func breakTie(votes, decisions []float64) {
	most := 0.0
	for _, count := range votes {
		most = max(most, count)
	}
	if most == float64(len(votes)-1) { // it beat every other class
		return
	}
	winner, largest := 0, math.Inf(-1)
	for class, count := range votes {
		if count < most {
			continue
		}
		if margin := totalMargin(decisions, len(votes), class); margin >= largest {
			winner, largest = class, margin
		}
	}
	votes[winner] += 0.5
}

// totalMargin returns the sum of a class's decisions, each signed in its favour.
func totalMargin(decisions []float64, classes, class int) (total float64) {
	for other := range classes {
		if other != class {
			total += marginOver(decisions, classes, class, other)
		}
	}
	return total
}

// marginOver returns the decision between two classes, signed in favour of the first.
func marginOver(decisions []float64, classes, class, other int) float64 {
	decision := decisions[pairIndex(classes, class, other)]
	if class < other {
		return -decision
	}
	return decision
}
