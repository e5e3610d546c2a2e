package svm

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/glm"
)

// A verdict is one pair's decision on a row of one of its two classes.
type verdict struct {
	decision, weight float64
	side             int32 // 0 for the first class, and 1 for the second
	fold             int32
}

// newSamples returns room for the verdicts of each pair.
func (d *data) newSamples() [][]verdict {
	counts := make([]int, len(d.labels))
	for _, class := range d.classes {
		counts[class]++
	}
	samples := make([][]verdict, pairCount(len(counts)))
	eachPair(len(counts), func(index, first, second int) {
		samples[index] = make([]verdict, 0, counts[first]+counts[second])
	})
	return samples
}

// noFold is the number of none.
const noFold = -1

// sigmoids returns each pair's intercept and slope of the log odds of its second class, from all the folds but one.
func (h *heldOut) sigmoids(team parallel.Team, without int) (sigmoids dense.Mat, err error) {
	sigmoids = dense.New[float64](len(h.pairs), 2)
	eachPair(len(h.units), func(index, first, second int) {
		if err == nil {
			err = fitSigmoid(team, sigmoids.Row(index), smoothed(h.pairs[index], without, h.units[first], h.units[second]))
		}
	})
	return sigmoids, err
}

// smoothed returns the verdicts outside a fold as rows, and gives each a little of the other label, as Platt does, so
// that no sigmoid becomes a step. The two classes have so many units.
func smoothed(sample []verdict, without int, units ...float64) pass.Rows {
	var decisions, sides, weights []float64
	for _, v := range sample {
		if int(v.fold) == without || v.weight == 0 {
			continue
		}
		moved := v.weight / (units[v.side] + 2)
		decisions = append(decisions, v.decision, v.decision)
		sides = append(sides, float64(v.side), float64(1-v.side))
		weights = append(weights, v.weight-moved, moved)
	}
	return pass.Rows{X: dense.Shape(decisions, len(sides), 1), Y: dense.Shape(sides, len(sides), 1), Weights: weights}
}

// fitSigmoid writes the intercept and the slope, by logistic regression. The slope is never negative: decisions that
// point the wrong way do so by chance, and will not on new rows.
func fitSigmoid(team parallel.Team, dst []float64, rows pass.Rows) error {
	const ridge = 1e-9 // settles the slope if all the decisions are equal
	if rows.X.Rows == 0 {
		return nil
	}
	meanWeight := rows.TotalWeight() / float64(rows.X.Rows)
	solution, err := glm.Solve(team, glm.Problem{
		Rows: glm.Dense(rows), Loss: glm.NewSoftmax(2, true), Intercept: true,
		Lambda: ridge * meanWeight, MeanWeight: meanWeight,
	}, dense.Mat{})
	if err != nil {
		return err
	}
	copy(dst, solution.Coefficients.Data)
	if dst[1] < 0 {
		share := rows.Means(rows.Y)[0]
		dst[0], dst[1] = math.Log(share/(1-share)), 0
	}
	return nil
}
