package mercer

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
)

func fitLipschitz(j *job) (learner, error) {
	settings := shape.Lipschitz{L: valueOf(j.Lipschitz), Weights: j.weights, Budget: j.Budget}
	fit := settings.Fit
	if j.Lipschitz == nil {
		fit = shape.LipschitzTuner{Lipschitz: settings, Seed: j.Seed}.Fit
	}
	return j.describeShape(fit(j.ctx, j.x, j.y))
}

func fitConvex(j *job) (learner, error) {
	settings := shape.Convex{Concave: j.Concave, L: j.Lipschitz, Weights: j.weights, Budget: j.Budget}
	fit := settings.Fit
	if j.summary.Shape = map[bool]string{false: "convex", true: "concave"}[j.Concave]; j.Lipschitz == nil && (j.TuneLipschitz || j.Certify) {
		fit = shape.ConvexTuner{Convex: settings, Seed: j.Seed}.Fit
	}
	return j.describeShape(fit(j.ctx, j.x, j.y))
}

func fitIsotonic(j *job) (learner, error) {
	j.summary.Shape = map[bool]string{false: "increasing", true: "decreasing"}[j.Decreasing]
	m, err := shape.Isotonic{Decreasing: j.Decreasing, Weights: j.weights, Budget: j.Budget}.Fit(j.ctx, j.x, j.y)
	if x, y := mat.Col(nil, 0, j.x), mat.Col(nil, 0, j.y); err == nil && stat.Correlation(x, y, j.weights)*map[bool]float64{false: 1, true: -1}[j.Decreasing] < -0.2 {
		j.warn("the fit is %s, but the data go the other way: see the setting decreasing", j.summary.Shape)
	}
	return j.describeShape(m, err)
}

func (j *job) describeShape(m *shape.Model, err error) (learner, error) {
	if err != nil {
		return learner{}, err
	}
	s, choices := j.summary, 1.0
	if s.RSS, s.Solver = new(Number(m.RSS())), new(m.Report()); !math.IsInf(m.L(), 1) {
		s.Lipschitz = new(m.L())
	}
	for _, t := range m.Trials() {
		if s.Tuning, s.TunedOver = append(s.Tuning, t), "lipschitz"; t.Settings["lipschitz"] == m.L() {
			s.TuningError = new(Number(t.Error))
		}
	}
	if j.Lipschitz == nil {
		choices = shape.GridSize
	}
	return shapeLearner(m), j.certify(complexity.Lipschitz{X: j.x, L: m.L(), Convex: j.Method == Convex}, choices, func() (complexity.Noise, error) {
		return complexity.NeighborNoise(j.ctx, j.x, j.y, j.Budget)
	})
}

func shapeLearner(m *shape.Model) learner {
	return learner{"shape", m.Save, func(budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget) }}
}
