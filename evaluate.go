package mercer

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	labelling "github.com/mercer-go/mercer/internal/labels"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/metric"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A Score is a model's error on rows that it did not see, with a confidence interval.
type Score struct {
	Rows   int    `json:"rows"`
	Metric string `json:"metric"` // "rmse" or "accuracy"
	Value  Number `json:"value"`
	Lower  Number `json:"lower"`
	Upper  Number `json:"upper"`
	Exact  bool   `json:"exact"` // whether the interval holds at any sample size, or is asymptotic
	// Baseline is the same metric for always predicting the training mean, or the commonest class.
	Baseline Number `json:"baseline"`
	Folds    int    `json:"folds,omitempty"` // if the score is cross-validated
}

// An Estimate is a further metric, with a confidence interval.
type Estimate struct {
	Metric string `json:"metric"`
	Value  Number `json:"value"`
	Lower  Number `json:"lower"`
	Upper  Number `json:"upper"`
}

// An Evaluation is a model's score on a table.
type Evaluation struct {
	Score
	// Metrics holds those that apply of "mae", "r2", "log_loss", "auc", and the "coverage" of intervals or sets.
	Metrics []Estimate `json:"metrics"`
	Classes []string   `json:"classes,omitempty"`
	// Confusion counts the rows of each true class, by the class predicted.
	Confusion  [][]int      `json:"confusion,omitempty"`
	Confidence float64      `json:"confidence"`
	Warnings   run.Warnings `json:"warnings"`
	// Sample holds the actual and the predicted value of up to 1,000 rows.
	Sample [][2]float64 `json:"-"`
}

// Evaluate scores the model on the rows of t that have a target, counting each once.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (*Evaluation, error) {
	return m.EvaluateBatches(ctx, func(yield func(*table.Table, error) bool) { yield(t, nil) })
}

// EvaluateBatches is Evaluate on rows that come in batches, in bounded memory. Its sample is from the first.
func (m *Model) EvaluateBatches(ctx context.Context, batches iter.Seq2[*table.Table, error]) (*Evaluation, error) {
	var o outcomes
	var blank error // a batch without any target matters only if all are so
	for t, err := range batches {
		if err == nil {
			err = o.add(ctx, m, t, m.summary.Classes)
		}
		if fault, ok := errors.AsType[*run.DataError](err); ok && fault.Problem == noTargets {
			blank = err
		} else if err != nil {
			return nil, err
		}
	}
	if o.rows == 0 && blank != nil {
		return nil, blank
	}
	return o.evaluation(&m.summary, m.confidence)
}

// outcomes sums up what one model or several predicted, against the truth.
type outcomes struct {
	rows, unknown    int
	own, trivial     scorer
	probabilities    metric.Probabilities
	confusion        [][]int
	covered, bounded int
	sample           [][2]float64
	warnings         run.Warnings
}

// A scorer keeps the main score of some predictions.
type scorer struct {
	metric.Regression
	right, rows int
}

func (s *scorer) add(task Task, predicted, actual []float64) error {
	if s.rows += len(actual); task == Regress {
		return s.Add(predicted, actual)
	}
	for i, class := range actual {
		if predicted[i] == class {
			s.right++
		}
	}
	return nil
}

func (s *scorer) estimate(task Task, confidence float64) (metric.Estimate, error) {
	if task == Regress {
		return s.RMSE(confidence)
	}
	return metric.Share(s.right, s.rows, confidence)
}

// add predicts the rows of t that have a target. Classes are numbered as in the given list.
func (o *outcomes) add(ctx context.Context, m *Model, t *table.Table, classes []string) error {
	s, team := &m.summary, parallel.New(ctx, m.budget)
	target, err := t.Find(s.Target)
	if err != nil {
		return err
	}
	var warnings run.Warnings
	if t, err = withTargets(team, t, target, &warnings); err != nil {
		return err
	}
	_, actual, err := (&Summary{Task: s.Task, Classes: classes}).targetOf(team, t, target)
	if err != nil {
		return err
	}
	predictions, err := m.Predict(ctx, t)
	if err != nil {
		return err
	}
	places, trivial, labels := make([]int, len(s.Classes)), float64(s.Baseline), labelling.NewFinder(classes)
	for i, class := range s.Classes {
		if places[i] = labels.Index(class); float64(i) == float64(s.Baseline) {
			trivial = float64(places[i])
		}
	}
	if o.confusion == nil && classes != nil {
		o.confusion = metric.Confusion(nil, nil, len(classes))
	}
	var p Prediction
	predicted, probabilities := make([]float64, len(actual)), make([]float64, len(classes))
	for i, y := range actual {
		if p.set(s, predictions.outputs.RawRowView(i)); classes != nil {
			if p.Value = float64(places[int(p.Value)]); y < 0 {
				o.unknown++
			} else if p.Value >= 0 {
				o.confusion[int(y)][int(p.Value)]++
			}
		}
		if predicted[i] = p.Value; s.HasProbabilities {
			for class, probability := range p.Probabilities {
				probabilities[places[class]] = probability
			}
			o.probabilities.Add(probabilities, int(y))
		}
		if s.HasIntervals && p.Lower <= y && y <= p.Upper || s.HasSets && y >= 0 && slices.Contains(p.Set, classes[int(y)]) {
			o.covered++
		}
	}
	if s.HasIntervals || s.HasSets {
		o.bounded += len(actual)
	}
	if o.rows += len(actual); len(o.sample) < 1000 {
		o.sample = append(o.sample, sampleOf(predicted, actual)...)
	}
	o.warnings = o.warnings.With(append(warnings, predictions.Warnings...)...)
	return o.record(s.Task, predicted, trivial, actual)
}

func (o *outcomes) record(task Task, predicted []float64, trivial float64, actual []float64) error {
	return cmp.Or(o.own.add(task, predicted, actual), o.trivial.add(task, slices.Repeat([]float64{trivial}, len(actual)), actual))
}

func (o *outcomes) evaluation(s *Summary, confidence float64) (e *Evaluation, err error) {
	e = &Evaluation{
		Classes: s.Classes, Confusion: o.confusion, Confidence: confidence, Warnings: o.warnings,
		Metrics: []Estimate{}, Sample: o.sample[:min(len(o.sample), 1000)],
	}
	if e.Score, err = o.score(s.Task, confidence); err != nil {
		return nil, err
	}
	// A metric that these rows do not define, such as the AUC of one class, is left out.
	add := func(name string) func(metric.Estimate, error) {
		return func(m metric.Estimate, err error) {
			if err == nil {
				e.Metrics = append(e.Metrics, Estimate{name, Number(m.Value), Number(m.Lower), Number(m.Upper)})
			}
		}
	}
	add("mae")(o.own.MAE(confidence))
	add("r2")(o.own.R2(confidence))
	add("log_loss")(o.probabilities.LogLoss(confidence))
	add("auc")(o.probabilities.AUC(confidence))
	add("coverage")(metric.Share(o.covered, o.bounded, confidence))
	if o.unknown > 0 {
		e.Warnings = append(e.Warnings, run.Warning{Kind: run.UnseenClasses, Count: o.unknown})
	}
	return e, nil
}

func sampleOf(predicted, actual []float64) (sample [][2]float64) {
	for i := 0; i < len(actual); i += 1 + (len(actual)-1)/1000 {
		sample = append(sample, [2]float64{actual[i], predicted[i]})
	}
	return sample
}

func (s *Summary) score(predicted, actual []float64, confidence float64) (Score, error) {
	var o outcomes
	if err := o.record(s.Task, predicted, float64(s.Baseline), actual); err != nil {
		return Score{}, err
	}
	return o.score(s.Task, confidence)
}

func (o *outcomes) score(task Task, confidence float64) (Score, error) {
	own, err := o.own.estimate(task, confidence)
	baseline, errBaseline := o.trivial.estimate(task, confidence)
	name := map[Task]string{Regress: "rmse", Classify: "accuracy"}[task]
	return Score{o.own.rows, name, Number(own.Value), Number(own.Lower), Number(own.Upper), own.Exact, Number(baseline.Value), 0}, cmp.Or(err, errBaseline)
}
