package svm

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/softmax"
)

func (d *data) shuffled(seed uint64) []int { return rand.New(rand.NewPCG(seed, 0)).Perm(d.x.Rows) }

// calibrate fits Platt's sigmoid to each pair's decisions on rows that their machine did not see.
func (c Classifier) calibrate(d *data) (dense.Mat, error) {
	const count = 5
	pairs, folds := len(d.labels)*(len(d.labels)-1)/2, classes.Folds(d.indexes, d.shuffled(c.Seed), count)
	samples := make([]softmax.Problem, pairs)
	for fold := range min(count, d.x.Rows) {
		m, err := d.machine(c.Kernel, c.Tolerance, func(row int) bool { return folds[row] != fold })
		if err != nil {
			return dense.Mat{}, err
		}
		var held []int
		for row := range folds {
			if folds[row] == fold || folds[row] == count && fold == 0 { // a class's only row is scored by a machine that saw it
				held = append(held, row)
			}
		}
		err = m.decide(c.Cost, held, func(row int, decisions []float64) {
			eachPair(len(d.labels), func(index, first, second int) {
				if class, s := int(d.indexes[row]), &samples[index]; class == first || class == second {
					s.X.Data, s.Weights = append(s.X.Data, decisions[index]), append(s.Weights, d.weight(row))
					s.Indexes = append(s.Indexes, int32(min(1, class-first)))
				}
			})
		})
		if err != nil {
			return dense.Mat{}, err
		}
	}
	sigmoids, quiet := dense.New[float64](pairs, 2), d.team
	quiet.Progress = nil
	for index, s := range samples {
		solution, err := softmax.Solve(quiet, smoothed(s), nil)
		if err != nil {
			return dense.Mat{}, err
		}
		copy(sigmoids.Row(index), solution.Coefficients.Data)
	}
	return sigmoids, nil
}

// smoothed gives each row a little of the other label, as Platt does, so that no sigmoid becomes a step.
func smoothed(s softmax.Problem) softmax.Problem {
	var counts [2]float64
	for _, side := range s.Indexes {
		counts[side]++
	}
	for i, side := range s.Indexes {
		doubt := s.Weights[i] / (counts[side] + 2)
		s.Weights[i] -= doubt
		s.X.Data, s.Indexes, s.Weights = append(s.X.Data, s.X.Data[i]), append(s.Indexes, 1-side), append(s.Weights, doubt)
	}
	s.X, s.Classes, s.Intercept, s.Lambda = dense.Shape(s.X.Data, len(s.Indexes), 1), 2, true, 1e-9
	return s
}

// decide solves at that cost, and visits the pairs' decisions on each of the given rows.
func (m *machine) decide(cost float64, rows []int, visit func(row int, decisions []float64)) error {
	if err := m.solve(cost); err != nil {
		return err
	}
	decisions := m.model(cost).prepare(m.formula).Decisions()
	for batch := range slices.Chunk(rows, 1+1<<22/max(len(m.pairs), m.x.Cols)) {
		out, err := decisions.Predict(m.team.Context(), dense.Gonum(m.x.Gather(batch)))
		if err != nil {
			return err
		}
		for i, row := range batch {
			visit(row, out.RawRowView(i))
		}
	}
	return nil
}

// couple joins the pairs' odds by the rule of Price and others: 1/pᵢ = 1 + Σⱼ odds(j against i), and then normalises.
func (m *Model) couple(probabilities, decisions dense.Mat) {
	probabilities.Clear()
	for i := range probabilities.Rows {
		row, margins := probabilities.Row(i), decisions.Row(i)
		eachPair(len(row), func(index, first, second int) {
			sigmoid := m.calibration.Data[2*index:]
			odds := math.Exp(min(max(sigmoid[0]+sigmoid[1]*margins[index], -300), 300))
			row[first], row[second] = row[first]+odds, row[second]+1/odds
		})
		for class, against := range row {
			row[class] = 1 / (1 + against)
		}
		dense.Scale(row, 1/floats.Sum(row))
	}
}
