package svm

import (
	"math/rand/v2"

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

// A calibration turns the pairs' decisions into probabilities.
type calibration struct {
	sigmoids dense.Mat // each pair's intercept and slope of the log odds
	coupling *coupling
}

// calibrate fits Platt's sigmoid to each pair's decisions on rows that their machine did not see, and then the coupling
// of the pairs to some of the same rows.
func (c Classifier) calibrate(d *data) (calibration, error) {
	held, err := c.heldOutDecisions(d)
	if err != nil {
		return calibration{}, err
	}
	units := d.unitsByClass(held.rows)
	sigmoids := dense.New[float64](len(held.pairs), 2)
	eachPair(len(d.labels), func(index, first, second int) {
		if err == nil {
			err = fitSigmoid(d.team.Quiet(), sigmoids.Row(index), held.pairs[index].smoothed(units[first], units[second]))
		}
	})
	if err != nil {
		return calibration{}, err
	}
	return calibration{sigmoids, d.fitCoupling(sigmoids, held)}, d.team.Err()
}

// heldOut is the decisions of machines on rows that they did not see.
type heldOut struct {
	rows  []int
	pairs []sample
	// Of some of the rows, the decisions of every pair are kept, and not only of those with the row's class.
	whole     []int
	decisions dense.Mat
}

func (c Classifier) heldOutDecisions(d *data) (*heldOut, error) {
	held := &heldOut{pairs: d.newSamples(), decisions: dense.New[float64](d.wholeRows(), pairCount(len(d.labels)))}
	keepsWhole := make([]bool, d.x.Rows)
	for _, row := range tune.Sample(d.wholeRows(), d.x.Rows, rand.New(rand.NewPCG(c.Seed, 1))) {
		keepsWhole[row] = true
	}
	beside := *d
	beside.team = d.team.Beside(d.calibrationBytes())
	for _, split := range d.calibrationSplits(c.Seed) {
		m, err := beside.machine(c.Kernel, c.Tolerance, split.Train)
		if err != nil {
			return nil, err
		}
		err = m.decide(c.Cost, split.Held, func(row int, decisions []float64) {
			held.add(d, row, decisions)
			if keepsWhole[row] {
				copy(held.decisions.Row(len(held.whole)), decisions)
				held.whole = append(held.whole, row)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// calibrationSplits returns splits that score every class. One that no split can hold, as it has only one row or one
// group, is scored by a machine that saw it.
func (d *data) calibrationSplits(seed uint64) []tune.Split {
	deal, weights := d.deal(dense.Indexes(d.x.Rows), seed)
	splits := deal.Splits(weights)
	scored := make([]bool, len(d.labels))
	for _, split := range splits {
		for _, row := range split.Held {
			scored[d.classes[row]] = true
		}
	}
	for row, class := range d.classes {
		if !scored[class] {
			splits[0].Held = append(splits[0].Held, row)
		}
	}
	return splits
}

// add gives a row to the sample of each pair with its class.
func (h *heldOut) add(d *data, row int, decisions []float64) {
	count, own := len(d.labels), int(d.classes[row])
	h.rows = append(h.rows, row)
	for other := range count {
		if other == own {
			continue
		}
		var side int32
		if own > other {
			side = 1
		}
		index := pairIndex(count, own, other)
		h.pairs[index].add(decisions[index], side, d.rowWeight(row))
	}
}

// unitsByClass returns how many independent pieces each class has among some rows: its groups, or else its rows.
func (d *data) unitsByClass(rows []int) []float64 {
	members := make([][]int, len(d.labels))
	for _, row := range rows {
		members[d.classes[row]] = append(members[d.classes[row]], row)
	}
	units := make([]float64, len(members))
	for class, own := range members {
		deal, _ := d.deal(own, 0)
		units[class] = float64(deal.Independent())
	}
	return units
}

// smoothed gives each row a little of the other label, as Platt does, so that no sigmoid becomes a step. It takes
// that from the weights of s. The two classes have so many units.
func (s sample) smoothed(units ...float64) sample {
	for i, side := range s.sides {
		moved := s.weights[i] / (units[side] + 2)
		s.weights[i] -= moved
		s.add(s.decisions[i], 1-side, moved)
	}
	return s
}

// fitSigmoid writes the intercept and the slope of the log odds of the second class, by logistic regression.
func fitSigmoid(team parallel.Team, dst []float64, s sample) error {
	const ridge = 1e-9 // settles the slope if all the decisions are equal
	rows := pass.Rows{X: dense.Shape(s.decisions, len(s.decisions), 1), Weights: s.weights}
	rows.Y = dense.New[float64](len(s.sides), 1)
	for i, side := range s.sides {
		rows.Y.Data[i] = float64(side)
	}
	problem := glm.Problem{Rows: glm.Dense(rows), Loss: glm.NewSoftmax(2, true), Intercept: true}
	problem.MeanWeight = rows.TotalWeight() / float64(len(s.sides))
	problem.Lambda = ridge * problem.MeanWeight
	solution, err := glm.Solve(team, problem, dense.Mat{})
	if err != nil {
		return err
	}
	copy(dst, solution.Coefficients.Data)
	return nil
}
