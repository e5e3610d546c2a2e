// Package conformal turns the scores of rows that a model did not see into intervals and sets for new ones.
//
// A new row's score is as likely to have any rank among theirs, so it seldom lies beyond their largest few. The scores
// may come from several folds, each with its own model. They are then combined as in CV+ (Barber, Candès, Ramdas and
// Tibshirani), of which one fold is split conformal prediction.
package conformal

import (
	"math"
	"slices"
)

// A Score is what one row showed of a model that never saw it.
type Score struct {
	// At is what the rows are ranked apart by: the prediction of a regression, or the true class.
	At float64
	// Value is the true value less the prediction, over the local spread. For a class it is minus its probability.
	Value float64
	Fold  int
	Unit  float64 // the key of the row's group, if rows are in groups
}

// rounding keeps a count that is whole but for the last bit of a confidence from changing by one.
const rounding = 1e-9

// RowsFor returns how many independent rows must be scored for any interval or set to have that confidence.
func RowsFor(confidence float64) int { return int(math.Ceil(confidence/(1-confidence) - rounding)) }

// beyond returns the k for which a new score exceeds the k-th largest of n with at most the given chance. It is under 1
// if there is none. Rows in groups count as fewer by their design effect, and the new one as that many.
func beyond(n int, designEffect, chance float64) int {
	return int(math.Floor(chance*(float64(n)+designEffect) - designEffect + 1 + rounding))
}

// designEffect returns how many times the variance of the scores' sum about a centre exceeds that of independent ones.
func designEffect(scores []Score, centre float64) float64 {
	places := map[float64]int{}
	var sums []float64
	apart, together := 0.0, 0.0
	for _, s := range scores {
		place, known := places[s.Unit]
		if !known {
			place = len(sums)
			places[s.Unit] = place
			sums = append(sums, 0)
		}
		sums[place] += s.Value - centre
		apart += (s.Value - centre) * (s.Value - centre)
	}
	for _, sum := range sums {
		together += sum * sum
	}
	if ratio := together / apart; ratio > 1 && !math.IsInf(ratio, 1) {
		return ratio
	}
	return 1
}

// A tail is the largest few of some scores.
type tail struct {
	rank   int         // from the largest, of the one that is the limit; under 1 if there are too few
	byFold [][]float64 // each falling, and at most rank long
}

func newTail(scores []Score, folds, rank int, value func(Score) float64) tail {
	t := tail{rank: rank, byFold: make([][]float64, folds)}
	for _, s := range scores {
		t.byFold[s.Fold] = append(t.byFold[s.Fold], value(s))
	}
	for fold, values := range t.byFold {
		slices.Sort(values)
		slices.Reverse(values)
		t.byFold[fold] = values[:min(len(values), max(rank, 0))]
	}
	return t
}

// mostFolds is the most that a calibration may have, so that merging their tails allocates nothing.
const mostFolds = 16

// limit returns the rank-th largest of sign·centre + spread·score, each score with its own fold's centre and spread.
func (t *tail) limit(sign float64, centres, spreads []float64) float64 {
	if t.rank < 1 {
		return math.Inf(1)
	}
	if len(t.byFold) == 1 {
		return sign*centres[0] + spreads[0]*t.byFold[0][t.rank-1]
	}
	var taken [mostFolds]int
	var value float64
	for range t.rank {
		from := 0
		value = math.Inf(-1)
		for fold, scores := range t.byFold {
			if taken[fold] == len(scores) {
				continue
			}
			if v := sign*centres[fold] + spreads[fold]*scores[taken[fold]]; v > value {
				from, value = fold, v
			}
		}
		taken[from]++
	}
	return value
}
