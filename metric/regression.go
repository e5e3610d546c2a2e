package metric

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// Regression scores predictions that come in batches, in bounded memory. The zero value has none.
type Regression struct {
	scale
	sizes, squares losses           // of the errors
	joint          *moments.Moments // of the squared error, the true value and its square
	extremes       [2]float64       // the least and the greatest true value
	grouping
}

// What the cells of a Regression sum, on its scale.
const (
	sumOfSizes = iota
	sumOfSquares
	sumOfActual
	sumOfActualSquares
	sumOfErrors
)

// jointCols is the width of a Regression's joint moments.
const jointCols = 3

// A scale keeps the powers in range. The first batch to show one sets it, and until then it is zero.
type scale struct {
	unit           float64 // of the errors
	origin, spread float64 // of the true values
}

// Add takes a batch of independent rows.
func (r *Regression) Add(predicted, actual []float64) error {
	return r.AddGrouped(predicted, actual, nil)
}

// AddGrouped takes a batch with the group of each row, or with nil if they are independent.
func (r *Regression) AddGrouped(predicted, actual, groups []float64) error {
	if err := paired(len(predicted), len(actual)); err != nil {
		return err
	}
	if groups != nil && len(groups) != len(actual) {
		return check.Data("there are %d groups for %d true values", len(groups), len(actual))
	}
	errors := floats.SubTo(make([]float64, len(actual)), predicted, actual)
	if err := check.Values("y1", errors); err != nil {
		return err
	}
	least := floats.Min(actual)
	greatest := floats.Max(actual)
	if r.joint == nil {
		r.joint = moments.New(jointCols)
		r.extremes = [2]float64{least, greatest}
		r.origin = stat.Mean(actual, nil)
		if least == greatest { // the mean of a constant may round to another number
			r.origin = actual[0]
		}
	}
	r.extend(least, greatest)
	if r.unit == 0 {
		r.unit = floats.Norm(errors, math.Inf(1))
	}
	if r.spread == 0 {
		r.spread = max(greatest-r.origin, r.origin-least)
	}
	unit := cmp.Or(r.unit, 1)
	spread := cmp.Or(r.spread, 1)
	rows := dense.New[float64](len(actual), jointCols)
	for i, miss := range errors {
		size := math.Abs(miss) / unit
		y := (actual[i] - r.origin) / spread
		r.sizes.add(size)
		r.squares.add(size * size)
		copy(rows.Row(i), []float64{size * size, y, y * y})
		if groups != nil {
			r.add(groups[i], [cellSums]float64{size, size * size, y, y * y, miss / unit})
		}
	}
	alone := parallel.New(context.Background(), run.Budget{Threads: 1})
	return r.joint.Merge(moments.Of(alone, nil, rows))
}

func (r *Regression) extend(least, greatest float64) {
	r.extremes = [2]float64{min(r.extremes[0], least), max(r.extremes[1], greatest)}
}

// Merge takes in the predictions that next has scored, and leaves next as it was.
func (r *Regression) Merge(next *Regression) {
	if next.joint == nil {
		return
	}
	if r.joint == nil {
		*r = next.in(next.scale)
		return
	}
	common := scale{
		unit:   max(r.unit, next.unit),
		origin: r.origin,
		spread: max(r.spread, next.spread, math.Abs(next.origin-r.origin)),
	}
	more := next.in(common)
	*r = r.in(common)
	r.sizes.merge(more.sizes)
	r.squares.merge(more.squares)
	r.extend(more.extremes[0], more.extremes[1])
	r.merge(&more.grouping)
	_ = r.joint.Merge(more.joint) // fails only on a difference of width
}

// in returns a copy of r on another scale.
func (r *Regression) in(u scale) Regression {
	// An error e becomes k·e, and a true value y becomes a·y + b, so the joint moments move by an affine map.
	k := r.unit / cmp.Or(u.unit, 1)
	a := r.spread / cmp.Or(u.spread, 1)
	b := (r.origin - u.origin) / cmp.Or(u.spread, 1)
	linear := mat.NewDense(jointCols, jointCols, []float64{
		k * k, 0, 0,
		0, a, 0,
		0, 2 * a * b, a * a,
	})
	joint := moments.New(jointCols)
	joint.Rows, joint.Weight = r.joint.Rows, r.joint.Weight
	for i, shift := range []float64{0, b, b * b} {
		joint.Mean[i] = floats.Dot(linear.RawRowView(i), r.joint.Mean) + shift
	}
	dense.Gonum(joint.Scatter).Product(linear, r.scatter(), linear.T())
	moved := Regression{scale: u, sizes: r.sizes.times(k), squares: r.squares.times(k * k), joint: joint}
	moved.extremes = r.extremes
	moved.merge(&r.grouping)
	for _, c := range moved.cells {
		y, squares := c.sums[sumOfActual], c.sums[sumOfActualSquares]
		c.sums[sumOfSizes] *= k
		c.sums[sumOfErrors] *= k
		c.sums[sumOfSquares] *= k * k
		c.sums[sumOfActual] = a*y + b*c.rows
		c.sums[sumOfActualSquares] = a*a*squares + 2*a*b*y + b*b*c.rows
	}
	return moved
}

// scatter returns both triangles of the joint scatter.
func (r *Regression) scatter() *mat.Dense {
	scatter := r.joint.Scatter.Clone()
	scatter.Mirror()
	return dense.Gonum(scatter)
}

// RMSE is as the function of that name.
func (r *Regression) RMSE(confidence float64) (Estimate, error) {
	e, err := r.meanOf(r.squares, sumOfSquares, ofSquares, confidence)
	return e.mapped(func(v float64) float64 { return cmp.Or(r.unit, 1) * math.Sqrt(v) }), err
}

// MAE is as the function of that name.
func (r *Regression) MAE(confidence float64) (Estimate, error) {
	e, err := r.meanOf(r.sizes, sumOfSizes, ofSizes, confidence)
	return e.mapped(func(v float64) float64 { return cmp.Or(r.unit, 1) * v }), err
}

// meanOf bounds the mean of the rows' losses, which the cells hold in one of their sums.
func (r *Regression) meanOf(rows losses, sum int, t tail, confidence float64) (Estimate, error) {
	if err := scorable(int(rows.n), confidence); err != nil {
		return Estimate{}, err
	}
	e := rows.estimate(t, confidence)
	if r.cells == nil {
		return e, nil
	}
	e = e.spanning(r.losses(r.sum(sum)).estimate(t, confidence))
	return r.allowingLasting(e, float64(t), confidence), nil
}
