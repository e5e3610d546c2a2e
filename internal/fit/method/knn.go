package method

import (
	"cmp"

	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/neighbor"
	"github.com/mercer-go/mercer/run"
)

type neighbors struct{}

var (
	neighborCount = &parameter[int]{name: "neighbors", tunable: true, help: "nearest rows that decide"}
	distance      = &parameter[neighbor.Named]{
		name: "metric", help: "euclidean, manhattan or cosine (default euclidean)",
	}
)

var neighborsFormat = format[*neighbor.Model]{
	name:       "knn",
	read:       neighbor.Load,
	storedRows: (*neighbor.Model).Size,
	outputs: byTask[*neighbor.Model](
		[]output.Part{output.Value},
		[]output.Part{output.Value, output.Probabilities},
	),
	predictor: func(m *neighbor.Model, budget run.Budget, _ float64) run.Predictor {
		return m.WithBudget(budget).Votes()
	},
}

func (neighbors) Declare() Declaration {
	return Declaration{
		Name:       "knn",
		Help:       "nearest neighbours",
		Parameters: []Parameter{neighborCount, distance},
		Formats:    []Format{neighborsFormat},
	}
}

func (n neighbors) Needs(v Values) (prepare.Needs, error) {
	return prepare.Needs{AllRows: n.Declare().Name, IgnoresCopies: v.given(neighborCount)}, nil
}

func (neighbors) Fit(j *Job) (*Learner, error) {
	v, rows := j.Values, j.matrices()
	named := cmp.Or(distance.of(v), neighbor.Euclidean)
	settings := neighbor.KNN{K: neighborCount.of(v), Metric: named, Classify: j.Classes != nil, Budget: j.budget()}
	fit := settings.Fit
	if !v.given(neighborCount) {
		fit = neighbor.Tuner{KNN: settings, Groups: rows.Groups, InTime: rows.InTime, Seed: j.Seed}.Fit
	}
	m, err := fit(j.ctx(), rows.X, rows.Y)
	if err != nil {
		return nil, err
	}
	j.Summary.Neighbors, j.Summary.Metric = m.K(), string(named)
	j.tuned(neighborCount.name, float64(m.K()), m.Trials())
	return neighborsFormat.learner(m, j.Task), nil
}
