package metric

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// losses holds the count, the mean and the second and third centred sums of losses that are not negative.
type losses struct{ n, mean, squares, cubes float64 }

func (l *losses) add(v float64) {
	l.n++
	step := (v - l.mean) / l.n
	square := step * step * l.n * (l.n - 1)
	l.mean, l.squares, l.cubes = l.mean+step, l.squares+square, l.cubes+square*step*(l.n-2)-3*step*l.squares
}

// estimate bounds the mean. Losses are skewed, which makes Student's interval fall short above; Hall's cubic
// transformation of the t statistic (1992) removes the first-order effect of that.
func (l losses) estimate(confidence float64) Estimate {
	n, mean, deviation := l.n, l.mean, math.Sqrt(l.squares/(l.n-1))
	if n < 3 {
		return Estimate{Value: mean, Upper: math.Inf(1)}
	}
	if deviation == 0 {
		return Estimate{Value: mean, Lower: mean, Upper: mean}
	}
	t := studentQuantile(n, confidence)
	skew := l.cubes / (deviation * deviation * deviation) * math.Sqrt(n) / ((n - 1) * (n - 2))
	end := func(quantile float64) float64 {
		if math.Abs(skew) > 1e-6 {
			quantile = 3 / skew * (math.Cbrt(1+skew*(quantile-skew/6)) - 1)
		}
		return mean - quantile*deviation/math.Sqrt(n)
	}
	return Estimate{Value: mean, Lower: min(max(0, end(t)), mean), Upper: max(end(-t), mean)}
}

func studentQuantile(n, confidence float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + confidence) / 2)
}

// Regression scores predictions that come in batches, in constant memory. The zero value has none.
type Regression struct {
	sizes, squares losses // of the errors, over unit
	// The first batch to show them sets the units, which keep the powers in range.
	unit, origin, spread float64
	joint                *moments.Moments // of the squared error, the true value about origin over spread, and its square
}

// Add takes a batch.
func (r *Regression) Add(predicted, actual []float64) error {
	if err := paired(len(predicted), len(actual), 0.5); err != nil {
		return err
	}
	errors := floats.SubTo(make([]float64, len(actual)), predicted, actual)
	if err := check.Values("y1", errors); err != nil {
		return err
	}
	if r.joint == nil {
		r.joint, r.origin = moments.New(3), stat.Mean(actual, nil)
		if floats.Min(actual) == floats.Max(actual) {
			r.origin = actual[0]
		}
	}
	r.unit, r.spread = cmp.Or(r.unit, floats.Norm(errors, math.Inf(1))), cmp.Or(r.spread, max(floats.Max(actual)-r.origin, r.origin-floats.Min(actual)))
	rows := dense.New[float64](len(actual), 3)
	for i, miss := range errors {
		size, y := math.Abs(miss)/cmp.Or(r.unit, 1), (actual[i]-r.origin)/cmp.Or(r.spread, 1)
		r.sizes.add(size)
		r.squares.add(size * size)
		copy(rows.Row(i), []float64{size * size, y, y * y})
	}
	return r.joint.Merge(moments.Of(parallel.New(context.Background(), run.Budget{Threads: 1}), nil, rows))
}

func (r *Regression) ready(confidence float64) error {
	return paired(int(r.sizes.n), int(r.sizes.n), confidence)
}

// RMSE is as the function of that name.
func (r *Regression) RMSE(confidence float64) (Estimate, error) {
	if err := r.ready(confidence); err != nil {
		return Estimate{}, err
	}
	e := r.squares.estimate(confidence)
	return Estimate{Value: r.unit * math.Sqrt(e.Value), Lower: r.unit * math.Sqrt(e.Lower), Upper: r.unit * math.Sqrt(e.Upper)}, nil
}

// MAE is as the function of that name.
func (r *Regression) MAE(confidence float64) (Estimate, error) {
	if err := r.ready(confidence); err != nil {
		return Estimate{}, err
	}
	e := r.sizes.estimate(confidence)
	return Estimate{Value: r.unit * e.Value, Lower: r.unit * e.Lower, Upper: r.unit * e.Upper}, nil
}

// R2 is as the function of that name.
func (r *Regression) R2(confidence float64) (Estimate, error) {
	if err := r.ready(confidence); err != nil || r.spread == 0 {
		return Estimate{}, cmp.Or(err, check.Data("R² needs true values that vary"))
	}
	n, scatter := r.joint.Weight, r.joint.Scatter.Clone()
	missed, total := r.joint.Mean[0], scatter.At(1, 1)/n
	// A row's influence is its share of the squared error less its share of the scatter.
	scatter.Mirror()
	influence := mat.NewVecDense(3, []float64{1 / max(missed, 1e-150), 2 * r.joint.Mean[1] / total, -1 / total})
	ratio := missed / total * (r.unit / r.spread) * (r.unit / r.spread)
	reach := math.Exp(studentQuantile(n, confidence) * math.Sqrt(max(mat.Inner(influence, dense.Gonum(scatter), influence), 0)/(n*(n-1))))
	return Estimate{Value: 1 - ratio, Lower: 1 - ratio*reach, Upper: 1 - ratio/reach}, nil
}
