package svm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// A coupling says what becomes of the pairs' odds, once they are joined.
type coupling struct {
	// Power is that to which the probabilities are raised, before they are normalised again. A pair's sigmoid knows
	// nothing of the other classes, so that without it the whole can be too sure, or not sure enough.
	Power float64 `json:"power"`
	// Weights holds those of the classes, if any. They decide the label, but no probability.
	Weights []float64 `json:"weights,omitempty"`
}

// wholeRows returns how many rows the power is fitted to.
func (d *data) wholeRows() int {
	const (
		enough  = 10_000 // which place it to about a percent
		classes = 16     // past which it takes a share of the rows, so that their decisions grow no faster than the samples
	)
	if len(d.labels) == 2 { // the one sigmoid is the whole
		return 0
	}
	return min(d.x.Rows, enough, classes*d.x.Rows/len(d.labels))
}

// fitPower joins the pairs on the rows of each fold by sigmoids from the other folds. Many sigmoids on few rows each
// fit some of their noise, which their own rows would not show.
func (d *data) fitPower(held *heldOut) (float64, error) {
	if len(held.whole) == 0 {
		return 1, nil
	}
	joined := dense.New[float64](len(held.whole), len(d.labels))
	first := 0
	for fold, end := range held.ends {
		if len(held.ends) == 1 {
			fold = noFold
		}
		sigmoids, err := held.sigmoids(d.team.Quiet(), fold)
		if err != nil {
			return 0, err
		}
		for i := first; i < end; i++ {
			join(joined.Row(i), sigmoids, held.decisions.Row(i))
		}
		first = end
	}
	return d.bestPower(joined, held.whole)
}

// bestPower returns the one with the least Brier score on some rows. Log loss would make the likeliest class too sure,
// to be rid of the distant ones. The labels are smoothed by one unit in all, so that rows without errors do not ask for
// certainty.
func (d *data) bestPower(probabilities dense.Mat, rows []int) (float64, error) {
	const factor, steps = 1.01, 160 // which span a factor of five on each side of 1
	smoothing := 1 / (1 + floats.Sum(d.unitsByClass(rows)))
	raised := make([]float64, probabilities.Cols)
	search := tune.NewSearch(func(step int) (loss float64, _ error) {
		if step < -steps || step > steps {
			return math.Inf(1), nil
		}
		for i, row := range rows {
			copy(raised, probabilities.Row(i))
			raise(raised, math.Pow(factor, float64(step)))
			own := raised[d.classes[row]]
			others := (1 - own) / float64(len(raised)-1)
			loss += d.rowWeight(row) * (1 + dense.Dot(raised, raised) - 2*((1-smoothing)*own+smoothing*others))
		}
		return loss, d.team.Err()
	})
	for _, stride := range []int{16, 4, 1} {
		search.Descend(tune.Walk{Stride: stride, Moves: steps})
	}
	best, err := search.Best()
	return math.Pow(factor, float64(best)), err
}

// classWeights returns what the weights of each class were multiplied by, or nil if they were not.
func (d *data) classWeights() []float64 {
	if !d.weighsClasses {
		return nil
	}
	weights := make([]float64, len(d.labels))
	for row, class := range d.classes {
		if d.rowWeight(row) > 0 {
			weights[class] = d.weight(row) / d.rowWeight(row)
		}
	}
	return weights
}

// join writes the probabilities by the rule of Price and others: 1/pᵢ = 1 + Σⱼ odds(j against i), normalised.
func join(probabilities []float64, sigmoids dense.Mat, decisions []float64) {
	const mostLogOdds = 300 // keeps every sum of odds, and its reciprocal, in range
	clear(probabilities)
	eachPair(len(probabilities), func(index, first, second int) {
		sigmoid := sigmoids.Data[2*index:]
		odds := math.Exp(min(max(sigmoid[0]+sigmoid[1]*decisions[index], -mostLogOdds), mostLogOdds))
		probabilities[first] += odds
		probabilities[second] += 1 / odds
	})
	for class, odds := range probabilities {
		probabilities[class] = 1 / (1 + odds)
	}
	dense.Scale(probabilities, 1/floats.Sum(probabilities))
}

// raise raises probabilities to a power, and normalises them.
func raise(probabilities []float64, power float64) {
	for class, p := range probabilities {
		probabilities[class] = math.Pow(p, power)
	}
	dense.Scale(probabilities, 1/floats.Sum(probabilities))
}

// couple turns each row of decisions into probabilities.
func (r *record) couple(probabilities, decisions dense.Mat) {
	for i := range probabilities.Rows {
		row := probabilities.Row(i)
		join(row, r.calibration, decisions.Row(i))
		if c := r.facts.Coupling; c != nil && c.Power != 1 {
			raise(row, c.Power)
		}
		if r.facts.Order != nil {
			separateLargest(row)
		}
	}
}

// separateLargest raises the first of equal largest probabilities by one unit in the last place, so that the same
// class is the likeliest in any order of the columns.
func separateLargest(probabilities []float64) {
	first := floats.MaxIdx(probabilities)
	if slices.Contains(probabilities[first+1:], probabilities[first]) {
		probabilities[first] = math.Nextafter(probabilities[first], 1)
	}
}

// label returns that of the largest probability, times the weight of its class.
func (r *record) label(probabilities []float64) float64 {
	c := r.facts.Coupling
	if c == nil || c.Weights == nil {
		return r.facts.Classes[floats.MaxIdx(probabilities)]
	}
	best := 0
	for class, p := range probabilities {
		if p*c.Weights[class] > probabilities[best]*c.Weights[best] {
			best = class
		}
	}
	return r.facts.Classes[best]
}

// fits reports whether a saved coupling, which may be nil, is one for so many classes.
func (c *coupling) fits(classes int) bool {
	const mostPower = 10 // above any that is fitted
	return c == nil || c.Power > 0 && c.Power < mostPower && (c.Weights == nil || len(c.Weights) == classes)
}
