package evaluate

import (
	"fmt"

	"github.com/mercer-go/mercer/metric"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

// Evaluation returns the scores at a confidence. Classes is nil for a regression.
func (o *Outcomes) Evaluation(classes []string, confidence float64) (*summary.Evaluation, error) {
	score, err := o.score(classes != nil, confidence)
	if err != nil {
		return nil, err
	}
	e := &summary.Evaluation{
		Score: score, Metrics: []summary.Estimate{}, Classes: classes, Confusion: o.Confusion,
		Confidence: confidence, Sample: o.Pairs,
	}
	coverage := func(confidence float64) (metric.Estimate, error) {
		return metric.Share(o.Covered, o.Bounded, confidence)
	}
	for _, further := range []struct {
		name     string
		estimate func(confidence float64) (metric.Estimate, error)
	}{
		{"mae", o.Errors.MAE},
		{"r2", o.Errors.R2},
		{"log_loss", o.Probabilities.LogLoss},
		{"auc", o.Probabilities.AUC},
		{"coverage", coverage},
	} {
		// A metric that these rows do not define, such as the AUC of one class, is left out.
		if m, err := further.estimate(confidence); err == nil {
			e.Metrics = append(e.Metrics, summary.Estimate{
				Metric: further.name, Value: run.Number(m.Value), Lower: run.Number(m.Lower), Upper: run.Number(m.Upper),
			})
		}
	}
	if o.Unknown > 0 {
		e.Warnings = run.Warnings{{Kind: run.UnseenClasses, Count: o.Unknown}}
	}
	return e, nil
}

func (o *Outcomes) score(classifies bool, confidence float64) (summary.Score, error) {
	score := summary.Score{Rows: o.Rows, Metric: "rmse"}
	own, err := o.Errors.RMSE(confidence)
	baseline, _ := o.BaselineErrors.RMSE(confidence) // of the same rows, so it fails only if that did
	if classifies {
		score.Metric = "accuracy"
		own, err = metric.Share(o.Right, o.Rows, confidence)
		baseline.Value = float64(o.BaselineRight) / float64(o.Rows)
	}
	score.Value = run.Number(own.Value)
	score.Lower = run.Number(own.Lower)
	score.Upper = run.Number(own.Upper)
	score.Exact = own.Exact
	score.Baseline = run.Number(baseline.Value)
	return score, err
}

// Record sets the held-out score of a model. Folds is how many it was cross-validated on, or zero.
func (o *Outcomes) Record(model *summary.Model, folds int) error {
	score, err := o.score(model.Task == summary.Classify, model.Confidence)
	if err != nil {
		return err
	}
	if folds > 0 {
		score.Folds, score.Exact = folds, false
	}
	model.Holdout, model.Sample = &score, o.Pairs
	model.Warnings = append(model.Warnings, o.rarelyPredicted(model.Classes)...)
	return nil
}

// rarelyPredicted names the first class that is so seldom found that a high accuracy says nothing of it.
func (o *Outcomes) rarelyPredicted(classes []string) run.Warnings {
	const fewestRows, leastRecall = 5, 0.1 // fewer rows could all be missed by chance
	for class, counts := range o.Confusion {
		rows := 0
		for _, count := range counts {
			rows += count
		}
		if found := counts[class]; rows >= fewestRows && float64(found) < leastRecall*float64(rows) {
			detail := fmt.Sprintf("%q was predicted for only %d", classes[class], found)
			return run.Warnings{{Kind: run.RarelyPredicted, Count: rows, Detail: detail}}
		}
	}
	return nil
}
