package svm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/glm"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// A sample is one pair's decisions on rows of its two classes.
type sample struct {
	decisions, weights []float64
	sides              []int32 // 0 for the first class, and 1 for the second
}

func (s *sample) add(decision float64, side int32, weight float64) {
	s.decisions = append(s.decisions, decision)
	s.sides = append(s.sides, side)
	s.weights = append(s.weights, weight)
}

// newSamples returns a sample for each pair, with room for just its rows.
func (d *data) newSamples() []sample {
	counts := make([]int, len(d.labels))
	for _, class := range d.classes {
		counts[class]++
	}
	samples := make([]sample, pairCount(len(counts)))
	eachPair(len(counts), func(index, first, second int) {
		n := counts[first] + counts[second]
		samples[index] = sample{decisions: make([]float64, 0, n), weights: make([]float64, 0, n), sides: make([]int32, 0, n)}
	})
	return samples
}

// deal deals rows of the given classes into folds, so that no fit lacks a class.
func deal(classes []int32, seed uint64) tune.Folds {
	folds := tune.Deal{Rows: len(classes), Folds: tune.UsualFolds, Classes: classes, Seed: seed}.Deal()
	return folds.KeepLoneRows(classes)
}

// calibrate fits Platt's sigmoid to each pair's decisions on rows that their machine did not see.
func (c Classifier) calibrate(d *data) (dense.Mat, error) {
	samples, err := c.heldOutDecisions(d)
	if err != nil {
		return dense.Mat{}, err
	}
	sigmoids := dense.New[float64](len(samples), 2)
	for index, s := range samples {
		sigmoid, err := fitSigmoid(d.team.Quiet(), s.smoothed())
		if err != nil {
			return dense.Mat{}, err
		}
		copy(sigmoids.Row(index), sigmoid)
	}
	return sigmoids, nil
}

func (c Classifier) heldOutDecisions(d *data) ([]sample, error) {
	count := len(d.labels)
	samples := d.newSamples()
	collect := func(row int, decisions []float64) {
		own := int(d.classes[row])
		for other := range count {
			if other == own {
				continue
			}
			var side int32
			if own > other {
				side = 1
			}
			index := pairIndex(count, own, other)
			samples[index].add(decisions[index], side, d.weight(row))
		}
	}
	beside := *d
	beside.team = d.team.Beside(d.calibrationBytes())
	folds := deal(d.classes, c.Seed)
	for fold := range tune.UsualFolds {
		train, held := folds.Split(fold)
		if fold == 0 { // a class's only row is scored by a machine that saw it
			_, lone := folds.Split(tune.NeverHeld)
			held = append(held, lone...)
		}
		if len(held) == 0 {
			continue
		}
		m, err := beside.machine(c.Kernel, c.Tolerance, train)
		if err != nil {
			return nil, err
		}
		if err := m.decide(c.Cost, held, collect); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// smoothed gives each row a little of the other label, as Platt does, so that no sigmoid becomes a step. It takes
// that from the weights of s.
func (s sample) smoothed() sample {
	var counts [2]float64
	for _, side := range s.sides {
		counts[side]++
	}
	for i, side := range s.sides {
		moved := s.weights[i] / (counts[side] + 2)
		s.weights[i] -= moved
		s.add(s.decisions[i], 1-side, moved)
	}
	return s
}

// fitSigmoid returns the intercept and the slope of the log odds of the second class, by logistic regression.
func fitSigmoid(team parallel.Team, s sample) ([]float64, error) {
	const ridge = 1e-9 // settles the slope if all the decisions are equal
	rows := pass.Rows{X: dense.Shape(s.decisions, len(s.decisions), 1), Weights: s.weights}
	rows.Y = dense.New[float64](len(s.sides), 1)
	for i, side := range s.sides {
		rows.Y.Data[i] = float64(side)
	}
	problem := glm.Problem{Rows: glm.Dense(rows), Loss: glm.NewSoftmax(2, true), Intercept: true, Lambda: ridge}
	problem.MeanWeight = rows.TotalWeight() / float64(len(s.sides))
	solution, err := glm.Solve(team, problem, dense.Mat{})
	if err != nil {
		return nil, err
	}
	return solution.Coefficients.Data, nil
}

// couple joins the pairs' odds by the rule of Price and others: 1/pᵢ = 1 + Σⱼ odds(j against i), and then normalises.
func (r *record) couple(probabilities, decisions dense.Mat) {
	const mostLogOdds = 300 // keeps every sum of odds, and its reciprocal, in range
	probabilities.Clear()
	for i := range probabilities.Rows {
		row := probabilities.Row(i)
		margins := decisions.Row(i)
		eachPair(len(row), func(index, first, second int) {
			sigmoid := r.calibration.Data[2*index:]
			odds := math.Exp(min(max(sigmoid[0]+sigmoid[1]*margins[index], -mostLogOdds), mostLogOdds))
			row[first] += odds
			row[second] += 1 / odds
		})
		for class, odds := range row {
			row[class] = 1 / (1 + odds)
		}
		dense.Scale(row, 1/floats.Sum(row))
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
