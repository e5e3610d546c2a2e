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

// Regression scores predictions that come in batches, in constant memory. The zero value has none.
type Regression struct {
	units
	sizes, squares losses           // of the errors
	joint          *moments.Moments // of the squared error, the true value and its square
}

// jointCols is the width of a Regression's joint moments.
const jointCols = 3

// units keep the powers in range. The first batch to show one sets it, and until then it is zero.
type units struct {
	unit           float64 // of the errors
	origin, spread float64 // of the true values
}

// Add takes a batch.
func (r *Regression) Add(predicted, actual []float64) error {
	if err := paired(len(predicted), len(actual)); err != nil {
		return err
	}
	errors := floats.SubTo(make([]float64, len(actual)), predicted, actual)
	if err := check.Values("y1", errors); err != nil {
		return err
	}
	least := floats.Min(actual)
	greatest := floats.Max(actual)
	if r.joint == nil {
		r.joint = moments.New(jointCols)
		r.origin = stat.Mean(actual, nil)
		if least == greatest { // the mean of a constant may round to another number
			r.origin = actual[0]
		}
	}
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
	}
	alone := parallel.New(context.Background(), run.Budget{Threads: 1})
	return r.joint.Merge(moments.Of(alone, nil, rows))
}

// Merge takes in the predictions that next has scored, and leaves next as it was.
func (r *Regression) Merge(next *Regression) {
	if next.joint == nil {
		return
	}
	if r.joint == nil {
		*r = next.in(next.units)
		return
	}
	common := units{
		unit:   max(r.unit, next.unit),
		origin: r.origin,
		spread: max(r.spread, next.spread, math.Abs(next.origin-r.origin)),
	}
	more := next.in(common)
	*r = r.in(common)
	r.sizes.merge(more.sizes)
	r.squares.merge(more.squares)
	_ = r.joint.Merge(more.joint) // fails only on a difference of width
}

// in returns a copy of r in other units.
func (r *Regression) in(u units) Regression {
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
	return Regression{units: u, sizes: r.sizes.times(k), squares: r.squares.times(k * k), joint: joint}
}

// scatter returns both triangles of the joint scatter.
func (r *Regression) scatter() *mat.Dense {
	scatter := r.joint.Scatter.Clone()
	scatter.Mirror()
	return dense.Gonum(scatter)
}

// RMSE is as the function of that name.
func (r *Regression) RMSE(confidence float64) (Estimate, error) {
	if err := scorable(int(r.sizes.n), confidence); err != nil {
		return Estimate{}, err
	}
	return r.squares.estimate(confidence).mapped(func(v float64) float64 { return r.unit * math.Sqrt(v) }), nil
}

// MAE is as the function of that name.
func (r *Regression) MAE(confidence float64) (Estimate, error) {
	if err := scorable(int(r.sizes.n), confidence); err != nil {
		return Estimate{}, err
	}
	return r.sizes.estimate(confidence).mapped(func(v float64) float64 { return r.unit * v }), nil
}

// leastError stands in for a mean squared error of zero: the square of its reciprocal is still finite.
const leastError = 1e-150

// R2 is as the function of that name.
func (r *Regression) R2(confidence float64) (Estimate, error) {
	if err := scorable(int(r.sizes.n), confidence); err != nil {
		return Estimate{}, err
	}
	if r.spread == 0 {
		return Estimate{}, check.Data("R² needs true values that vary")
	}
	n, scatter := r.joint.Weight, r.scatter()
	residual := r.joint.Mean[0]
	total := scatter.At(1, 1) / n
	ratio := residual / total * (r.unit / r.spread) * (r.unit / r.spread)
	// A row's influence is its share of the squared error less its share of the scatter.
	influence := mat.NewVecDense(jointCols, []float64{
		1 / max(residual, leastError), 2 * r.joint.Mean[1] / total, -1 / total,
	})
	variance := max(mat.Inner(influence, scatter, influence), 0) / (n * (n - 1))
	factor := math.Exp(studentQuantile(n, confidence) * math.Sqrt(variance))
	return Estimate{Value: 1 - ratio, Lower: 1 - ratio*factor, Upper: 1 - ratio/factor}, nil
}
