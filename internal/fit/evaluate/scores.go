package evaluate

import (
	"fmt"
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/metric"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

// Evaluation returns the scores at a confidence. Classes is nil for a regression.
func (o *Outcomes) Evaluation(classes []string, confidence float64, folds Folds) (*summary.Evaluation, error) {
	score, err := o.score(classes != nil, confidence, folds)
	if err != nil {
		return nil, err
	}
	e := &summary.Evaluation{
		Score: score, Metrics: []summary.Estimate{}, Classes: classes, Confusion: o.Confusion,
		NoInterval: o.Coverage.Empty, Confidence: confidence, Sample: o.Pairs,
	}
	wider := folds.stretch(score.Units)
	size := "interval_width"
	if classes != nil {
		size = "set_size"
	}
	meanSize := func(confidence float64) (metric.Estimate, error) {
		return o.Coverage.size(len(classes), score.Units, confidence)
	}
	for _, further := range []struct {
		name     string
		estimate func(confidence float64) (metric.Estimate, error)
		widen    func(metric.Estimate) metric.Estimate
	}{
		{"mae", o.Errors.MAE, wider.loss},
		{"r2", o.Errors.R2, wider.explained},
		{"log_loss", o.Probabilities.LogLoss, wider.loss},
		{"auc", o.Probabilities.AUC, wider.share},
		{size, meanSize, wider.loss},
		{"coverage", o.Coverage.All.Share, wider.share},
	} {
		// A metric that these rows do not define, such as the AUC of one class, is left out.
		if m, err := further.estimate(confidence); err == nil {
			e.Metrics = append(e.Metrics, named(further.name, further.widen(m)))
		}
	}
	if class, least := o.Coverage.worst(confidence); class >= 0 {
		worst := named("worst_class_coverage", wider.share(least))
		worst.Class = classes[class]
		e.Metrics = append(e.Metrics, worst)
	}
	if o.Unknown > 0 {
		e.Warnings = run.Warnings{{Kind: run.UnseenClasses, Count: o.Unknown}}
	}
	return e, nil
}

func named(name string, e metric.Estimate) summary.Estimate {
	return summary.Estimate{
		Metric: name, Value: run.Number(e.Value), Lower: run.Number(e.Lower), Upper: run.Number(e.Upper),
	}
}

// settle tells every running score what the groups are.
func (o *Outcomes) settle() {
	o.Errors.SetDependence(o.Dependence)
	o.Right.SetDependence(o.Dependence)
	o.Probabilities.SetDependence(o.Dependence)
	o.Coverage.setDependence(o.Dependence)
}

func (o *Outcomes) score(classifies bool, confidence float64, folds Folds) (summary.Score, error) {
	o.settle()
	score := summary.Score{Rows: o.Rows, Units: o.Rows, Metric: "rmse", Folds: folds.Count}
	if o.Dependence == batch.InTime {
		score.Units = max(o.Errors.Stretches(), o.Right.Stretches())
	} else if o.Dependence == batch.Grouped && o.Units != nil {
		count := o.Units.Count()
		score.Units, score.UnitsEstimated = int(math.Round(count.Estimate)), !count.Exact
	}
	own, err := o.Errors.RMSE(confidence)
	own = folds.stretch(score.Units).loss(own)
	baseline, _ := o.BaselineErrors.RMSE(confidence) // of the same rows, so it fails only if that did
	if classifies {
		score.Metric = "accuracy"
		own, err = o.Right.Share(confidence)
		own = folds.stretch(score.Units).share(own)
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
	validation := Folds{Count: folds, Features: len(model.Columns)}
	score, err := o.score(model.Task == summary.Classify, model.Confidence, validation)
	if err != nil {
		return err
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
