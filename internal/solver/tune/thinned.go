package tune

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// A Thinned is a random sample of rows, which has fewer rows of each group than its source.
//
// The best penalty in sum form does not grow with the number of independent rows, but it does with the size of groups
// whose rows are alike: ten copies of every row want ten times as much. One that is tuned on the sample is too small.
type Thinned struct {
	Sample  pass.Rows
	Share   float64 // of the source's rows
	Classes bool    // the one target is the index of a class
}

// Weighed returns the sample with its weights multiplied by the growth, so that a penalty for it suits the source.
func (t Thinned) Weighed() pass.Rows {
	rows, growth := t.Sample, t.Growth()
	if growth == 1 {
		return rows
	}
	rows.Weights = make([]float64, rows.Y.Rows)
	for i := range rows.Weights {
		rows.Weights[i] = growth * t.Sample.Weight(i)
	}
	return rows
}

// Growth returns the design effect of the source over that of the sample. Each is 1 plus the products of the centred
// targets within groups, over their squares. A sample has the share of the squares, and its square of the products.
func (t Thinned) Growth() float64 {
	const standardErrors = 2 // that chance can give to the products of unrelated rows
	if t.Sample.Groups == nil || t.Share >= 1 {
		return 1
	}
	units := LeftOut(t.Sample.Groups, t.Sample.Weights)
	centred, width := t.centring()
	deviation := make([]float64, width)
	sum := make([]float64, width)
	var squares, products, rows, pairs float64
	for _, unit := range units {
		clear(sum)
		for _, row := range unit {
			centred(deviation, row)
			squares += dense.Dot(deviation, deviation)
			products += 2 * dense.Dot(deviation, sum)
			dense.Axpy(sum, 1, deviation)
		}
		size := float64(len(unit))
		rows += size
		pairs += size * (size - 1) / 2
	}
	excess := products/squares - standardErrors*2*math.Sqrt(pairs)/rows
	if !(excess > 0) || math.IsInf(excess, 1) {
		return 1
	}
	return (1 + excess/t.Share) / (1 + excess)
}

// centring returns a function that writes a row's targets, or the indicators of its class, less their means and times
// its share of the weight. It also returns how many there are.
func (t Thinned) centring() (centred func(dst []float64, row int), width int) {
	rows, total := t.Sample, t.Sample.TotalWeight()
	width = rows.Y.Cols
	targets := func(dst []float64, row int) { copy(dst, rows.Y.Row(row)) }
	if t.Classes {
		width = 1 + int(slices.Max(rows.Y.Clone().Data))
		targets = func(dst []float64, row int) {
			clear(dst)
			dst[int(rows.Y.At(row, 0))] = 1
		}
	}
	means := make([]float64, width)
	own := make([]float64, width)
	for row := range rows.Y.Rows {
		targets(own, row)
		dense.Axpy(means, rows.Weight(row)/total, own)
	}
	return func(dst []float64, row int) {
		targets(dst, row)
		dense.Axpy(dst, -1, means)
		dense.Scale(dst, rows.Weight(row)/total)
	}, width
}
