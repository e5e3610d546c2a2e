package svm

import (
	"math/rand/v2"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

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
	sigmoids, err := held.sigmoids(d.team.Quiet(), noFold)
	if err != nil {
		return calibration{}, err
	}
	power, err := d.fitPower(held)
	return calibration{sigmoids, &coupling{Power: power, Weights: d.classWeights()}}, err
}

// heldOut is the decisions of machines on rows that they did not see.
type heldOut struct {
	rows  []int
	units []float64 // how many independent pieces each class has among them
	pairs [][]verdict
	// Of some of the rows, the decisions of every pair are kept, and not only of those with the row's class.
	whole     []int
	decisions dense.Mat
	ends      []int // of each fold among those
}

func (c Classifier) heldOutDecisions(d *data) (*heldOut, error) {
	held := &heldOut{pairs: d.newSamples(), decisions: dense.New[float64](d.wholeRows(), pairCount(len(d.labels)))}
	keepsWhole := make([]bool, d.x.Rows)
	for _, row := range tune.Sample(d.wholeRows(), d.x.Rows, rand.New(rand.NewPCG(c.Seed, 1))) {
		keepsWhole[row] = true
	}
	beside := *d
	beside.team = d.team.Beside(d.calibrationBytes())
	for fold, split := range d.calibrationSplits(c.Seed) {
		m, err := beside.machine(c.Kernel, c.Tolerance, split.Train)
		if err != nil {
			return nil, err
		}
		err = m.decide(c.Cost, split.Held, func(row int, decisions []float64) {
			held.add(d, row, fold, decisions)
			if keepsWhole[row] {
				copy(held.decisions.Row(len(held.whole)), decisions)
				held.whole = append(held.whole, row)
			}
		})
		if err != nil {
			return nil, err
		}
		held.ends = append(held.ends, len(held.whole))
	}
	held.units = d.unitsByClass(held.rows)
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
func (h *heldOut) add(d *data, row int, fold int, decisions []float64) {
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
		h.pairs[index] = append(h.pairs[index], verdict{decisions[index], d.rowWeight(row), side, int32(fold)})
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
