package softmax

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
)

// margins returns the least and the greatest change that a step makes to the log odds of a row's own class against
// another. If the least is zero, the step can be repeated for ever, and the loss keeps falling.
func (s sample) margins(step dense.Mat) (worst, best float64) {
	s.pass(step, rowwise.Height(step.Cols), 0,
		func(b *block) { b.sum = dense.New[float64](1, 2) },
		func(b *block) {
			ends := b.sum.Data
			for i := range b.rows {
				own, weight := b.row(i)
				for other := 0; other < s.Classes && weight > 0; other++ {
					margin := b.eta.At(own, i) - b.eta.At(other, i)
					ends[0], ends[1] = min(ends[0], margin), max(ends[1], margin)
				}
			}
		},
		func(b *block) { worst, best = min(worst, b.sum.Data[0]), max(best, b.sum.Data[1]) })
	return worst, best
}

// separating returns the columns that separate a class from the rest by themselves, if there are any, and
// otherwise those that take part in a separating step.
func (s sample) separating(step dense.Mat) (columns []int) {
	low, high := dense.New[float64](s.X.Cols, s.Classes), dense.New[float64](s.X.Cols, s.Classes)
	for i := range low.Data {
		low.Data[i], high.Data[i] = math.Inf(1), math.Inf(-1)
	}
	for i, class := range s.Indexes {
		for j := 0; j < s.X.Cols && s.weight(i) > 0; j++ {
			at, v := j*s.Classes+int(class), s.X.At(i, j)
			low.Data[at], high.Data[at] = min(low.Data[at], v), max(high.Data[at], v)
		}
	}
	effects := make([]float64, s.X.Cols)
	for j := range effects {
		alone := false
		for class := range s.Classes {
			restLow, restHigh := math.Inf(1), math.Inf(-1)
			for other := range s.Classes {
				if other != class {
					restLow, restHigh = min(restLow, low.At(j, other)), max(restHigh, high.At(j, other))
				}
			}
			alone = alone || high.At(j, class) <= restLow || low.At(j, class) >= restHigh
		}
		if alone && s.Intercept {
			columns = append(columns, j)
		}
		for r := range step.Rows {
			reach := max(slices.Max(high.Row(j))-s.center[j], s.center[j]-slices.Min(low.Row(j)))
			effects[j] = max(effects[j], math.Abs(step.At(r, j+1))*reach)
		}
	}
	if columns != nil {
		return columns
	}
	for j, effect := range effects {
		if effect >= 1e-4*slices.Max(effects) {
			columns = append(columns, j)
		}
	}
	return columns
}
