package mercer

import (
	"cmp"
	"math"

	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/svm"
)

func fitSVM(j *job) (learner, error) {
	k, _, err := j.kernel()
	byClass, errWeights := j.classWeights()
	if err := cmp.Or(err, errWeights); err != nil {
		return learner{}, err
	}
	m, err := svm.Tuner{
		Classifier: svm.Classifier{
			Kernel: k, Weights: j.weights, ClassWeights: byClass, Balanced: j.Balanced,
			Probabilities: j.Probabilities, Seed: j.Seed, Budget: j.Budget,
		},
		Cost: j.Cost,
	}.Fit(j.ctx, j.x, j.y)
	if err != nil {
		return learner{}, err
	}
	j.describeKernel(m.Kernel())
	s, margin, dual, gap := j.summary, math.Inf(1), 0.0, 0.0
	for _, p := range m.Pairs() {
		margin, dual, gap = min(margin, p.Margin()), dual+p.Dual, gap+p.Gap
	}
	s.Cost, s.SupportVectors, s.Solver, s.HasProbabilities = new(Number(m.Cost())), len(m.Support()), new(m.Report()), j.Probabilities
	s.Margin, s.DualObjective, s.DualityGap = new(Number(margin)), new(Number(dual)), new(Number(gap))
	for _, t := range m.Trials() {
		s.Tuning, s.TunedOver = append(s.Tuning, run.Trial{Series: t.Series, Settings: map[string]float64{"cost": t.Settings["cost"]}, Error: t.Error}), "cost"
	}
	if w, intercepts := m.Weights(); w != nil && len(intercepts) == 1 {
		j.describePlane(w.RawRowView(0), intercepts[0])
	}
	return svmLearner(m), nil
}

// describePlane gives a linear function of the features as coefficients in the data's units.
func (j *job) describePlane(weights []float64, intercept float64) {
	nan, names, feature := Number(math.NaN()), j.encoding.Names(), 0
	class := j.summary.Classes[1]
	for _, in := range j.encoding.Inputs() {
		if in.Scale > 0 {
			weights[feature] /= in.Scale
			intercept -= weights[feature] * in.Center
		}
		feature += in.Width()
	}
	for i, weight := range weights {
		j.summary.Coefficients = append(j.summary.Coefficients, Coefficient{names[i], class, Number(weight), nan, nan, nan, nan})
	}
	j.summary.Intercept = &Coefficient{"intercept", class, Number(intercept), nan, nan, nan, nan}
}

func svmLearner(m *svm.Model) learner {
	return learner{"svm", m.Save, func(budget run.Budget, _ float64) run.Predictor {
		if probabilities := m.WithBudget(budget).Probabilities(); probabilities != nil {
			return probabilities
		}
		return m.WithBudget(budget)
	}}
}
