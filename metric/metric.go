// Package metric scores predictions against the truth, each score with a confidence interval.
//
// The intervals assume rows that are independent of each other, and that neither fitting nor tuning saw.
package metric

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/check"
)

// An Estimate is a score with a two-sided confidence interval for its value on the whole population.
type Estimate struct {
	Value, Lower, Upper float64
	// Exact says that the interval holds at any sample size. Otherwise it is asymptotic.
	Exact bool
}

func paired(predicted, actual int, confidence float64) error {
	if predicted != actual || actual == 0 {
		return check.Data("there are %d predictions for %d true values", predicted, actual)
	}
	return check.Fraction("confidence", confidence)
}

// residuals returns the errors divided by the largest, and that.
func residuals(predicted, actual []float64, confidence float64) (scaled []float64, largest float64, err error) {
	if err := paired(len(predicted), len(actual), confidence); err != nil {
		return nil, 0, err
	}
	scaled = floats.SubTo(make([]float64, len(actual)), predicted, actual)
	for i, r := range scaled {
		if !check.IsFinite(r) {
			return nil, 0, check.NotFinite("y", i, 0, r)
		}
	}
	largest = floats.Norm(scaled, math.Inf(1))
	for i := range scaled {
		scaled[i] = math.Abs(scaled[i]) / cmp.Or(largest, 1)
	}
	return scaled, largest, nil
}

// RMSE returns the root mean squared error. No interval for it is exact without a known range for the errors.
func RMSE(predicted, actual []float64, confidence float64) (Estimate, error) {
	losses, unit, err := residuals(predicted, actual, confidence)
	if err != nil {
		return Estimate{}, err
	}
	floats.Mul(losses, losses)
	e := meanLoss(losses, confidence)
	return Estimate{Value: unit * math.Sqrt(e.Value), Lower: unit * math.Sqrt(e.Lower), Upper: unit * math.Sqrt(e.Upper)}, nil
}

// MAE returns the mean absolute error.
func MAE(predicted, actual []float64, confidence float64) (Estimate, error) {
	losses, unit, err := residuals(predicted, actual, confidence)
	if err != nil {
		return Estimate{}, err
	}
	e := meanLoss(losses, confidence)
	return Estimate{Value: unit * e.Value, Lower: unit * e.Lower, Upper: unit * e.Upper}, nil
}

// R2 returns one less the ratio of the squared error to the true values' own scatter. The interval is by the delta
// method, on the logarithm of that ratio.
func R2(predicted, actual []float64, confidence float64) (Estimate, error) {
	errors, unit, err := residuals(predicted, actual, confidence)
	if err != nil {
		return Estimate{}, err
	}
	gaps, spread, err := residuals(slices.Repeat([]float64{stat.Mean(actual, nil)}, len(actual)), actual, confidence)
	if err != nil || floats.Min(actual) == floats.Max(actual) {
		return Estimate{}, cmp.Or(err, check.Data("R² needs true values that vary"))
	}
	floats.Mul(errors, errors)
	floats.Mul(gaps, gaps)
	missed, total, n := stat.Mean(errors, nil), stat.Mean(gaps, nil), float64(len(actual))
	for i := range errors {
		errors[i] = errors[i]/max(missed, 1e-300) - gaps[i]/total
	}
	ratio := missed / total * (unit / spread) * (unit / spread)
	reach := math.Exp(distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1+confidence)/2) * stat.StdDev(errors, nil) / math.Sqrt(n))
	return Estimate{Value: 1 - ratio, Lower: 1 - ratio*reach, Upper: 1 - ratio/reach}, nil
}

// meanLoss bounds the mean of losses that are not negative. Losses are skewed, which makes Student's interval
// fall short above; Hall's cubic transformation of the t statistic (1992) removes the first-order effect of that.
func meanLoss(losses []float64, confidence float64) Estimate {
	n := float64(len(losses))
	mean, deviation := stat.MeanStdDev(losses, nil)
	if n < 3 {
		return Estimate{Value: mean, Upper: math.Inf(1)}
	}
	if deviation == 0 {
		return Estimate{Value: mean, Lower: mean, Upper: mean}
	}
	t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + confidence) / 2)
	skew := stat.Skew(losses, nil) / math.Sqrt(n)
	end := func(quantile float64) float64 {
		if math.Abs(skew) > 1e-6 {
			quantile = 3 / skew * (math.Cbrt(1+skew*(quantile-skew/6)) - 1)
		}
		return mean - quantile*deviation/math.Sqrt(n)
	}
	return Estimate{Value: mean, Lower: min(max(0, end(t)), mean), Upper: max(end(-t), mean)}
}

// Accuracy returns the share of predictions that are right, with the Clopper-Pearson interval.
func Accuracy[T comparable](predicted, actual []T, confidence float64) (Estimate, error) {
	if err := paired(len(predicted), len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	right := 0
	for i, label := range actual {
		if predicted[i] == label {
			right++
		}
	}
	lower, upper, err := bound.ClopperPearson(right, len(actual), confidence)
	return Estimate{Value: float64(right) / float64(len(actual)), Lower: lower, Upper: upper, Exact: true}, err
}
