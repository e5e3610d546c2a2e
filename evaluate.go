package mercer

import (
	"cmp"
	"context"
	"slices"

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
}

// An Evaluation is a model's score on a table.
type Evaluation struct {
	Score
	Confidence float64  `json:"confidence"`
	Warnings   []string `json:"warnings"`
}

// Evaluate scores the model on the rows of t that have a target, counting each once.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (*Evaluation, error) {
	s, team := &m.summary, parallel.New(ctx, m.budget)
	e := &Evaluation{Confidence: m.confidence, Warnings: []string{}}
	target, err := t.Find(s.Target)
	if err != nil {
		return nil, err
	}
	if t, err = withTargets(team, t, target, &e.Warnings); err != nil {
		return nil, err
	}
	_, actual, err := s.targetOf(team, t, target)
	if err != nil {
		return nil, err
	}
	predictions, err := m.Predict(ctx, t)
	if err != nil {
		return nil, err
	}
	e.Warnings = append(e.Warnings, predictions.Warnings...)
	e.Score, err = s.score(predictions.Values(), actual, e.Confidence)
	return e, err
}

func (s *Summary) score(predicted, actual []float64, confidence float64) (Score, error) {
	name, measure := "rmse", metric.RMSE
	if s.Task == Classify {
		name, measure = "accuracy", metric.Accuracy[float64]
	}
	own, err := measure(predicted, actual, confidence)
	trivial, errTrivial := measure(slices.Repeat([]float64{float64(s.Baseline)}, len(actual)), actual, confidence)
	return Score{len(actual), name, Number(own.Value), Number(own.Lower), Number(own.Upper), own.Exact, Number(trivial.Value)}, cmp.Or(err, errTrivial)
}
