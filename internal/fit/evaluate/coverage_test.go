package evaluate_test

import (
	"math"
	"testing"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/fit/evaluate"
	"github.com/mercer-go/mercer/internal/fit/output"
)

func TestARowWithoutAnIntervalIsNeitherCoveredNorMissed(t *testing.T) {
	outputs := dense.Shape([]float64{
		1, 0, 2,
		1, 0, 2,
		1, -math.MaxFloat64, math.MaxFloat64,
	}, 3, 3)
	var o evaluate.Outcomes
	layout := output.NewLayout(0, output.Value, output.Interval)
	testkit.Must(t, o.Add(layout, outputs, []float64{1.5, 3, 1}, nil, evaluate.Truth{}))
	e, err := o.Evaluation(nil, 0.95, evaluate.Folds{})
	testkit.Must(t, err)
	if last := e.Metrics[len(e.Metrics)-1]; last.Metric != "coverage" || last.Value != 0.5 || e.NoInterval != 1 {
		t.Errorf("%+v, with %d rows apart", last, e.NoInterval)
	}
}

func TestTheWorstClassIsNamed(t *testing.T) {
	// The model knows two of the three classes, and every set holds only the first of those.
	const rows, rare = 100, 4
	outputs := dense.New[float64](rows, 4)
	actual := make([]float64, rows)
	for i := range rows {
		copy(outputs.Row(i), []float64{0.9, 0.1, 1, 0})
		if i < rare {
			actual[i] = 2
		}
	}
	var o, part evaluate.Outcomes
	layout := output.NewLayout(2, output.Probabilities, output.Set)
	testkit.Must(t, part.Add(layout, outputs, actual, nil, evaluate.Truth{Classes: 3, Places: []int{0, 2}}))
	testkit.Must(t, o.Merge(&part))
	e, err := o.Evaluation([]string{"common", "absent", "rare"}, 0.95, evaluate.Folds{})
	testkit.Must(t, err)
	all, worst := e.Metrics[len(e.Metrics)-2], e.Metrics[len(e.Metrics)-1]
	if all.Value != 0.96 || worst.Class != "rare" || worst.Value != 0 {
		t.Errorf("%+v and %+v", all, worst)
	}
	testkit.Near(t, "upper end", float64(worst.Upper), 1-math.Pow(0.025/3, 1.0/rare), 1e-9)
}
