package linear

import (
	"iter"
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.Register[*extentPass]() }

// An extentPass finds the range of each column, over the rows with a positive weight.
type extentPass struct {
	Cols int // the features and the target
	// Classes, if set, says that the target is the index of one of so many, and asks for the ranges within each.
	Classes int
}

// An extent has a row for each class, or else one row.
type extent struct {
	Low, High dense.Mat
	Counted   int
	Weight    float64
}

func (p *extentPass) Summarize(_ parallel.Team, batches iter.Seq[pass.Rows]) (*extent, error) {
	groups := max(p.Classes, 1)
	filled := func(v float64) dense.Mat {
		return dense.Shape(slices.Repeat([]float64{v}, groups*p.Cols), groups, p.Cols)
	}
	e := &extent{Low: filled(math.Inf(1)), High: filled(math.Inf(-1))}
	for rows := range batches {
		for i := range rows.X.Rows {
			if rows.Weight(i) == 0 {
				continue
			}
			group := 0
			if p.Classes > 0 {
				group = int(rows.Y.At(i, 0))
			}
			low := e.Low.Row(group)
			high := e.High.Row(group)
			widen(low, high, rows.X.Row(i))
			widen(low[rows.X.Cols:], high[rows.X.Cols:], rows.Y.Row(i))
			e.Counted++
			e.Weight += rows.Weight(i)
		}
	}
	return e, nil
}

func widen(low, high, values []float64) {
	for j, v := range values {
		if v < low[j] {
			low[j] = v
		}
		if v > high[j] {
			high[j] = v
		}
	}
}

func (e *extent) Merge(summary batch.Summary) error {
	next := summary.(*extent)
	size := len(e.Low.Data)
	alike := len(next.Low.Data) == size && len(next.High.Data) == size && len(e.High.Data) == size
	if err := pass.Alike(alike); err != nil {
		return err
	}
	for i := range size {
		e.Low.Data[i] = min(e.Low.Data[i], next.Low.Data[i])
		e.High.Data[i] = max(e.High.Data[i], next.High.Data[i])
	}
	e.Counted += next.Counted
	e.Weight += next.Weight
	return nil
}

// normalised returns the middle of each column, or zero without an intercept, and the power of two that covers its
// distance from there. Dividing by that is exact.
func (e *extent) normalised(intercept bool) (centers, scales []float64) {
	const leastExponent, greatestExponent = -1000, 1023 // of a scale whose inverse is finite too
	for j, low := range e.Low.Data {
		high, center := e.High.Data[j], 0.0
		if intercept {
			center = low/2 + high/2
		}
		_, exponent := math.Frexp(max(high-center, center-low))
		centers = append(centers, center)
		scales = append(scales, math.Ldexp(1, min(max(exponent, leastExponent), greatestExponent)))
	}
	return centers, scales
}
