package mercer

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	labelling "github.com/mercer-go/mercer/internal/labels"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
)

func (j *job) basis() linear.Basis {
	return linear.Basis{Degree: j.Degree, Interactions: j.Interactions}
}

func fitOLS(j *job) (learner, error) {
	m, err := linear.OLS{Weights: j.weights, NoIntercept: j.NoIntercept, Basis: j.basis(), Robust: j.Robust, StandsFor: j.standsFor, Budget: j.Budget}.Fit(j.ctx, j.x, j.y)
	if err != nil {
		return learner{}, err
	}
	s := j.summary
	s.Sigma, s.ExcessRisk, s.Robust = new(Number(m.Sigma())), new(Number(m.ExcessRisk())), j.Robust
	if s.HasIntervals = !math.IsNaN(m.Sigma()); !s.HasIntervals {
		j.warn("there are no more rows than terms, so the fit is exact and has no standard errors; consider ridge regression")
	}
	class := complexity.Subspace{Rows: s.Rows, Rank: int(math.Round(m.Freedom()))}
	if err := j.certify(class, 1, func() (complexity.Noise, error) { return j.residualNoise(m), nil }); err != nil {
		return learner{}, err
	}
	return j.describeRegression(m)
}

func fitRidge(j *job) (learner, error) {
	settings := linear.Ridge{
		Lambda: valueOf(j.Lambda), Radius: j.Radius, Units: j.units,
		Weights: j.weights, NoIntercept: j.NoIntercept, Basis: j.basis(), Budget: j.Budget,
	}
	fit := settings.Fit
	if j.Lambda == nil && j.Radius == nil {
		fit = linear.RidgeTuner{Ridge: settings}.Fit
	}
	m, err := fit(j.ctx, j.x, j.y)
	if err != nil {
		return learner{}, err
	}
	j.describePenalty(m.Lambda(), m.Trials())
	return j.describeRegression(m)
}

func fitSubset(j *job) (learner, error) {
	settings := linear.Subset{Size: valueOf(j.Size), TimeLimit: j.TimeLimit, Weights: j.weights, NoIntercept: j.NoIntercept, Basis: j.basis(), Budget: j.Budget}
	feature := 0
	for _, in := range j.encoding.Inputs() {
		for range in.Width() {
			if slices.Contains(j.Force, in.Name) {
				settings.Forced = append(settings.Forced, feature)
			}
			feature++
		}
	}
	fit := settings.Fit
	if j.Size == nil {
		fit = linear.SubsetTuner{Subset: settings}.Fit
	}
	m, err := fit(j.ctx, j.x, j.y)
	if err != nil {
		return learner{}, err
	}
	fitted, err := j.describeRegression(m)
	s, selection := j.summary, m.Selection()
	s.Optimal, s.Gap, s.Selected = &selection.Optimal, new(Number(selection.Gap)), []string{}
	all := s.Coefficients
	s.Coefficients = []Coefficient{}
	for _, term := range selection.Terms {
		s.Coefficients, s.Selected = append(s.Coefficients, all[term]), append(s.Selected, all[term].Name)
	}
	if !selection.Optimal {
		j.warn("the search stopped at its time limit: this is the best subset found, and no other of its size has an RSS more than %.3g%% lower", 100*selection.Gap)
	}
	if j.Size != nil && len(s.Selected) < *j.Size {
		j.warn("the subset has %d terms, not %d, because no more add anything", len(s.Selected), *j.Size)
	}
	return fitted, cmp.Or(err, j.certifySubset(m))
}

func (j *job) describeRegression(m *linear.Model) (learner, error) {
	s := j.summary
	s.RSS, s.R2, s.Freedom, s.Solver = new(Number(m.RSS())), new(Number(m.R2())), new(Number(m.Freedom())), new(m.Report())
	return linearLearner(m), j.describeCoefficients(m.Table)
}

func (j *job) describePenalty(lambda float64, trials []linear.Trial) {
	j.summary.Lambda = &lambda
	for _, t := range trials {
		j.summary.Tuning, j.summary.TunedOver = append(j.summary.Tuning, run.Trial{Series: "", Settings: map[string]float64{"lambda": float64(t.Lambda)}, Error: t.Error}), "lambda"
	}
	if at := slices.IndexFunc(trials, func(t linear.Trial) bool { return t.Lambda == lambda }); at >= 0 {
		j.summary.TuningError = new(Number(trials[at].Error))
	}
}

func (j *job) describeCoefficients(table func(confidence float64) ([]linear.Coefficient, error)) error {
	rows, err := table(j.Confidence)
	s, names := j.summary, j.encoding.Names()
	for _, r := range rows {
		c := Coefficient{r.Term.Name(names), "", Number(r.Estimate), Number(r.StdError), Number(r.Lower), Number(r.Upper), Number(r.PValue)}
		if s.Classes != nil {
			c.Class = s.Classes[r.Output]
		}
		switch {
		case r.Term != nil:
			s.Coefficients = append(s.Coefficients, c)
		case len(s.Classes) > 2:
			c.Name = "intercept"
			s.Intercepts = append(s.Intercepts, c)
		default:
			c.Name, s.Intercept = "intercept", &c
		}
		if r.Redundant && r.Output == rows[0].Output {
			s.Redundant = append(s.Redundant, c.Name)
		}
	}
	if count := len(s.Redundant); count > 0 {
		j.warn("%d redundant term(s) were left out, because earlier ones determine them: %.300s", count, strings.Join(s.Redundant, ", "))
	}
	return err
}

func linearLearner(m *linear.Model) learner {
	return learner{"linear", m.Save, func(budget run.Budget, confidence float64) run.Predictor {
		if intervals, err := m.WithBudget(budget).Intervals(confidence); err == nil {
			return intervals
		}
		return m.WithBudget(budget)
	}}
}

// classWeights returns the weights by the index of the class.
func (j *job) classWeights() (map[float64]float64, error) {
	weights, classes := map[float64]float64{}, labelling.NewFinder(j.summary.Classes)
	for label, weight := range j.ClassWeights {
		index := classes.Index(label)
		if index < 0 {
			return nil, check.Data("there is a class weight for %q, but the classes are %q", label, j.summary.Classes)
		}
		weights[float64(index)] = weight
	}
	return weights, nil
}

func fitLogistic(j *job) (learner, error) {
	byClass, err := j.classWeights()
	if err != nil {
		return learner{}, err
	}
	settings := linear.Logistic{
		Lambda: valueOf(j.Lambda), Units: j.units, Weights: j.weights, ClassWeights: byClass, Balanced: j.Balanced,
		NoIntercept: j.NoIntercept, Basis: j.basis(), Budget: j.Budget,
	}
	fit := settings.Fit
	if j.Lambda == nil && j.TuneLambda {
		fit = linear.LogisticTuner{Logistic: settings, Seed: j.Seed}.Fit
	}
	return j.describeLogistic(fit(j.ctx, j.x, j.y))
}

func (j *job) describeLogistic(m *linear.LogisticModel, err error) (learner, error) {
	if separation, ok := errors.AsType[*linear.SeparationError](err); ok {
		separation.Columns = j.encoding.Names()
	}
	if err != nil {
		return learner{}, err
	}
	s := j.summary
	s.HasProbabilities, s.Deviance, s.Solver = true, new(Number(m.Deviance())), new(m.Report())
	j.describePenalty(m.Lambda(), m.Trials())
	return logisticLearner(m), j.describeCoefficients(m.Table)
}

func logisticLearner(m *linear.LogisticModel) learner {
	return learner{"logistic", m.Save, func(budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget).Probabilities() }}
}
