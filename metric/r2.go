package metric

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// R2 is as the function of that name.
func (r *Regression) R2(confidence float64) (Estimate, error) {
	if err := scorable(int(r.sizes.n), confidence); err != nil {
		return Estimate{}, err
	}
	if r.spread == 0 {
		return Estimate{}, check.Data("R² needs true values that vary")
	}
	if r.squares.mean == 0 {
		return Estimate{Value: 1, Lower: 1, Upper: 1}, nil
	}
	factor := (r.unit / r.spread) * (r.unit / r.spread)
	e := r.rowRatio().estimate(factor, confidence)
	if r.cells != nil {
		e = e.spanning(r.unitRatio().estimate(factor, confidence))
		e = r.allowingLasting(e, 1, confidence)
	}
	return Estimate{Value: 1 - e.Value, Lower: 1 - e.Upper, Upper: 1 - e.Lower}, nil
}

// A ratio sets the squared errors against the squared deviations of the true values from their mean.
type ratio struct {
	errors, deviations losses
	products           float64 // the centred sum of the one times the other
	meanError          float64 // the standard error of that mean
}

func (r *Regression) rowRatio() ratio {
	n, mean, scatter := r.joint.Weight, r.joint.Mean[1], r.scatter()
	deviation := mat.NewVecDense(jointCols, []float64{0, -2 * mean, 1}) // its square, but for a constant
	farthest := max((r.extremes[1]-r.origin)/r.spread-mean, mean-(r.extremes[0]-r.origin)/r.spread)
	return ratio{
		errors: r.squares,
		deviations: losses{
			n:        n,
			mean:     scatter.At(1, 1) / n,
			squares:  max(mat.Inner(deviation, scatter, deviation), 0),
			greatest: farthest * farthest,
		},
		products:  mat.Dot(scatter.RowView(0), deviation),
		meanError: losses{n: n, squares: scatter.At(1, 1)}.standardError(),
	}
}

func (r *Regression) unitRatio() ratio {
	mean := r.joint.Mean[1]
	errors := r.sum(sumOfSquares)
	deviations := r.each(func(c *cell) float64 {
		return c.sums[sumOfActualSquares] - 2*mean*c.sums[sumOfActual] + mean*mean*c.rows
	})
	q := ratio{errors: r.losses(errors), deviations: r.losses(deviations)}
	q.meanError = r.losses(r.sum(sumOfActual)).standardError()
	// The product follows from the scatter of the sum, once both are of one size.
	factor := q.deviations.mean / q.errors.mean
	floats.AddScaled(deviations, factor, errors)
	q.products = (r.losses(deviations).squares - q.deviations.squares - factor*factor*q.errors.squares) / (2 * factor)
	return q
}

// estimate bounds the ratio of the means, times a factor that puts both in one unit.
func (q ratio) estimate(factor, confidence float64) Estimate {
	value := factor * q.errors.mean / q.deviations.mean
	if q.errors.n <= leastLosses {
		return Estimate{Value: value, Upper: math.Inf(1)}
	}
	t := studentQuantile(q.errors.n, confidence)
	errors := q.errors.times(1 / q.errors.mean)
	deviations := q.deviations.times(1 / q.deviations.mean)
	products := q.products / q.errors.mean / q.deviations.mean

	// An unseen error adds at most its own square to the deviations, and need not add even that.
	upper := value * mostRatio(errors, deviations, products, min(value, 1), t)
	lower := value / mostRatio(deviations, errors, products, 1, t)
	// The deviations are from the sample's own mean, and are too small by its squared distance from the true one. Half
	// of the most that this can be is enough, since the other doubts seldom peak with it.
	distance := t * q.meanError
	return Estimate{Value: value, Lower: lower / (1 + distance*distance/2/q.deviations.mean), Upper: upper}
}

// mostRatio bounds the ratio of two means that are both 1, by t standard errors on the log scale. An unseen loss of
// the numerator raises the denominator too, by the slope of the one on the other, up to a limit.
func mostRatio(numerator, denominator losses, products, mostSlope, t float64) float64 {
	const steps = 10 // in which the bound settles
	slope := 0.0
	if numerator.squares > 0 {
		slope = min(max(products/numerator.squares, 0), mostSlope)
	}
	excess := numerator.unseen(ofSquares) - 1
	above := numerator.with(1 + excess)
	below := denominator.with(1 + slope*excess)
	products += slope * excess * excess * numerator.n / above.n

	// margin returns the factor to allow, with the variance taken where the ratio is so many times greater.
	margin := func(times float64) float64 {
		a, b := 1/(times*above.mean), 1/below.mean
		squares := a*a*above.squares + b*b*below.squares - 2*a*b*products
		return math.Exp(t * losses{n: above.n, squares: max(squares, 0)}.standardError())
	}
	// One outlier in both means cancels at the ratio that was seen, and not at the bound. So the variance is taken
	// there too, as in Fieller's interval.
	bound := math.Inf(1)
	for range steps {
		bound = margin(bound)
	}
	return above.mean / below.mean * max(bound, margin(1))
}
