package mercer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/metric"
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
	Confusion  [][]int  `json:"confusion,omitempty"`
	Confidence float64  `json:"confidence"`
	Warnings   []string `json:"warnings"`
	// Sample holds the actual and the predicted value of up to 1,000 rows.
	Sample [][2]float64 `json:"-"`
}

// Evaluate scores the model on the rows of t that have a target, counting each once.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (*Evaluation, error) {
	var o outcomes
	if err := o.add(ctx, m, t, m.summary.Classes); err != nil {
		return nil, err
	}
	return o.evaluation(&m.summary, m.confidence)
}

// outcomes collects what one model or several predicted, beside the truth.
type outcomes struct {
	actual, predicted, trivial []float64
	probabilities              []float64 // a row for each, if there are any
	covered                    []bool
	warnings                   []string
}

// add predicts the rows of t that have a target. Classes are numbered as in the given list.
func (o *outcomes) add(ctx context.Context, m *Model, t *table.Table, classes []string) error {
	s, team := &m.summary, parallel.New(ctx, m.budget)
	target, err := t.Find(s.Target)
	if err != nil {
		return err
	}
	if t, err = withTargets(team, t, target, &o.warnings); err != nil {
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
	places, trivial, labels := make([]int, len(s.Classes)), float64(s.Baseline), feature.NewLabels(classes)
	for i, class := range s.Classes {
		if places[i] = labels.Index(class); float64(i) == float64(s.Baseline) {
			trivial = float64(places[i])
		}
	}
	var p Prediction
	for i, y := range actual {
		if p.set(s, predictions.outputs.RawRowView(i)); classes != nil {
			p.Value = float64(places[min(int(p.Value), len(places)-1)])
		}
		o.actual, o.predicted, o.trivial = append(o.actual, y), append(o.predicted, p.Value), append(o.trivial, trivial)
		if first := len(o.probabilities); s.HasProbabilities {
			o.probabilities = append(o.probabilities, make([]float64, len(classes))...)
			for class, probability := range p.Probabilities {
				o.probabilities[first+places[class]] = probability
			}
		}
		if s.HasIntervals || s.HasSets {
			o.covered = append(o.covered, s.HasIntervals && p.Lower <= y && y <= p.Upper || s.HasSets && y >= 0 && slices.Contains(p.Set, classes[int(y)]))
		}
	}
	o.warnings = append(o.warnings, predictions.Warnings...)
	return nil
}

func (o *outcomes) evaluation(s *Summary, confidence float64) (e *Evaluation, err error) {
	e = &Evaluation{Classes: s.Classes, Confidence: confidence, Warnings: append([]string{}, o.warnings...), Metrics: []Estimate{}, Sample: sampleOf(o.predicted, o.actual)}
	if e.Score, err = scoreOf(s.Task, o.predicted, o.trivial, o.actual, confidence); err != nil {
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
	if s.Task == Regress {
		add("mae")(metric.MAE(o.predicted, o.actual, confidence))
		add("r2")(metric.R2(o.predicted, o.actual, confidence))
	} else {
		actual, predicted := make([]int, len(o.actual)), make([]int, len(o.actual))
		for i := range actual {
			actual[i], predicted[i] = int(o.actual[i]), int(o.predicted[i])
		}
		if e.Confusion = metric.Confusion(predicted, actual, len(s.Classes)); o.probabilities != nil {
			probabilities := mat.NewDense(len(actual), len(s.Classes), o.probabilities)
			if add("log_loss")(metric.LogLoss(probabilities, actual, confidence)); len(s.Classes) == 2 {
				add("auc")(metric.AUC(mat.Col(nil, 1, probabilities), actual, confidence))
			}
		}
		if unknown := floats.Count(func(y float64) bool { return y < 0 }, o.actual); unknown > 0 {
			e.Warnings = append(e.Warnings, fmt.Sprintf("%d row(s) are of a class that the model does not know, and count as wrong", unknown))
		}
	}
	add("coverage")(metric.Accuracy(o.covered, slices.Repeat([]bool{true}, len(o.covered)), confidence))
	return e, nil
}

func sampleOf(predicted, actual []float64) (sample [][2]float64) {
	for i := 0; i < len(actual); i += 1 + (len(actual)-1)/1000 {
		sample = append(sample, [2]float64{actual[i], predicted[i]})
	}
	return sample
}

func (s *Summary) score(predicted, actual []float64, confidence float64) (Score, error) {
	return scoreOf(s.Task, predicted, slices.Repeat([]float64{float64(s.Baseline)}, len(actual)), actual, confidence)
}

func scoreOf(task Task, predicted, trivial, actual []float64, confidence float64) (Score, error) {
	name, measure := "rmse", metric.RMSE
	if task == Classify {
		name, measure = "accuracy", metric.Accuracy[float64]
	}
	own, err := measure(predicted, actual, confidence)
	baseline, errBaseline := measure(trivial, actual, confidence)
	return Score{len(actual), name, Number(own.Value), Number(own.Lower), Number(own.Upper), own.Exact, Number(baseline.Value), 0}, cmp.Or(err, errBaseline)
}
