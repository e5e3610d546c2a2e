// Package metric scores predictions against the truth, each score with a confidence interval.
//
// The intervals assume rows that neither fitting nor tuning saw. The functions take the rows to be independent. The
// running scores [Regression], [Probabilities] and [Hits] also take rows in groups, such as those of one user, and then
// count groups and not rows. A group is any number that its rows share. Give one for every row of a score, or for none.
package metric

import (
	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/compute/check"
)

// An Estimate is a score with a two-sided confidence interval for its value on the whole population.
type Estimate struct {
	Value, Lower, Upper float64
	// Exact says that the interval holds at any sample size. Otherwise it is asymptotic.
	Exact bool
}

// mapped applies an increasing function to the score and its bounds.
func (e Estimate) mapped(f func(float64) float64) Estimate {
	return Estimate{Value: f(e.Value), Lower: f(e.Lower), Upper: f(e.Upper), Exact: e.Exact}
}

// spanning widens the interval of independent rows to hold that of their groups. A few groups can agree by chance, and
// must not make a score look surer than its rows do.
func (e Estimate) spanning(groups Estimate) Estimate {
	return Estimate{Value: e.Value, Lower: min(e.Lower, groups.Lower), Upper: max(e.Upper, groups.Upper)}
}

// paired refuses predictions that are not one for each true value, or none.
func paired(predicted, actual int) error {
	if predicted != actual || actual == 0 {
		return check.Data("there are %d predictions for %d true values", predicted, actual)
	}
	return nil
}

// scorable refuses to score no rows, or at a confidence that is no fraction.
func scorable(rows int, confidence float64) error {
	if err := paired(rows, rows); err != nil {
		return err
	}
	return check.Fraction("confidence", confidence)
}

// A regressionScore is one of the scoring methods of a Regression.
type regressionScore func(r *Regression, confidence float64) (Estimate, error)

func scoreOnce(predicted, actual []float64, confidence float64, score regressionScore) (Estimate, error) {
	var r Regression
	if err := r.Add(predicted, actual); err != nil {
		return Estimate{}, err
	}
	return score(&r, confidence)
}

// RMSE returns the root mean squared error. No interval for it is exact without a known range for the errors. This one
// allows for an error larger than any that was seen.
func RMSE(predicted, actual []float64, confidence float64) (Estimate, error) {
	return scoreOnce(predicted, actual, confidence, (*Regression).RMSE)
}

// MAE returns the mean absolute error.
func MAE(predicted, actual []float64, confidence float64) (Estimate, error) {
	return scoreOnce(predicted, actual, confidence, (*Regression).MAE)
}

// R2 returns one less the ratio of the squared error to the true values' own scatter. The interval is by the delta
// method, on the logarithm of that ratio, and allows for an unseen large error and an unseen far true value.
func R2(predicted, actual []float64, confidence float64) (Estimate, error) {
	return scoreOnce(predicted, actual, confidence, (*Regression).R2)
}

// Accuracy returns the share of predictions that are right, with the Clopper-Pearson interval.
func Accuracy[T comparable](predicted, actual []T, confidence float64) (Estimate, error) {
	if err := paired(len(predicted), len(actual)); err != nil {
		return Estimate{}, err
	}
	if err := scorable(len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	right := 0
	for i, label := range actual {
		if predicted[i] == label {
			right++
		}
	}
	return Share(right, len(actual), confidence)
}

// Share returns the share of hits among n rows, with the Clopper-Pearson interval.
func Share(hits, n int, confidence float64) (Estimate, error) {
	lower, upper, err := bound.ClopperPearson(hits, n, confidence)
	return Estimate{Value: float64(hits) / float64(n), Lower: lower, Upper: upper, Exact: true}, err
}
