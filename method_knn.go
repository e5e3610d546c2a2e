package mercer

import (
	"cmp"

	"github.com/mercer-go/mercer/neighbor"
	"github.com/mercer-go/mercer/run"
)

func fitKNN(j *job) (learner, error) {
	metric := cmp.Or(j.Metric, neighbor.Euclidean)
	settings := neighbor.KNN{K: valueOf(j.Neighbors), Metric: metric, Classify: j.Task == Classify, Budget: j.Budget}
	fit := settings.Fit
	if j.Neighbors == nil {
		fit = neighbor.Tuner{KNN: settings, Seed: j.Seed}.Fit
	}
	m, err := fit(j.ctx, j.x, j.y)
	if err != nil {
		return learner{}, err
	}
	s := j.summary
	if s.Neighbors, s.Metric, s.HasProbabilities = m.K(), string(metric), settings.Classify; m.Trials() != nil {
		s.TuningError = new(Number(m.Trials()[m.K()-1].Error))
	}
	for _, t := range m.Trials() {
		s.Tuning, s.TunedOver = append(s.Tuning, t), "neighbors"
	}
	return knnLearner(m), nil
}

func knnLearner(m *neighbor.Model) learner {
	return learner{"knn", m.Save, func(budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget).Votes() }}
}
