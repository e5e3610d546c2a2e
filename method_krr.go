package mercer

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// indicators returns a column of 0 and 1 for each class.
func (j *job) indicators() (*mat.Dense, error) {
	rows, classes := j.summary.Rows, len(j.summary.Classes)
	if err := j.Budget.Reserve(8*float64(rows)*float64(classes), "a target for each class", "use fewer rows"); err != nil {
		return nil, err
	}
	return dense.Gonum(auto.Targets(j.y.RawMatrix().Data, classes, 1)), nil
}

func fitKRR(j *job) (learner, error) {
	k, complete, err := j.kernel()
	y := j.y
	if err == nil && j.Task == Classify {
		y, err = j.indicators()
	}
	if err != nil {
		return learner{}, err
	}
	tuner := krr.Tuner{
		Ridge: krr.Ridge{
			Kernel: k, Lambda: valueOf(j.Lambda), Centers: valueOf(j.Centers), Radius: j.Radius,
			Weights: j.weights, NoIntercept: j.NoIntercept, Seed: j.Seed, Budget: j.Budget,
		},
		KeepKernel: complete, KeepLambda: j.Lambda != nil, KeepCenters: j.Centers != nil,
	}
	var m *krr.Model
	if j.Certify {
		m, err = j.certifiedKRR(tuner)
	} else {
		m, err = tuner.Fit(j.ctx, j.x, y)
	}
	if err != nil {
		return learner{}, err
	}
	j.describeExpansion(m)
	return krrLearner(m), nil
}

func fitKernelLogistic(j *job) (learner, error) {
	k, complete, err := j.kernel()
	byClass, errWeights := j.classWeights()
	if err := cmp.Or(err, errWeights); err != nil {
		return learner{}, err
	}
	m, err := krr.LogisticTuner{
		Logistic: krr.Logistic{
			Kernel: k, Lambda: valueOf(j.Lambda), Centers: valueOf(j.Centers), Weights: j.weights, ClassWeights: byClass,
			Balanced: j.Balanced, NoIntercept: j.NoIntercept, Seed: j.Seed, Budget: j.Budget,
		},
		KeepKernel: complete, KeepLambda: j.Lambda != nil, KeepCenters: j.Centers != nil,
	}.Fit(j.ctx, j.x, j.y)
	if err != nil {
		return learner{}, err
	}
	j.describeExpansion(m.Scores())
	j.summary.HasProbabilities = true
	return kernelLogisticLearner(m), nil
}

func (j *job) describeExpansion(m *krr.Model) {
	j.describeKernel(m.Kernel())
	s := j.summary
	for _, t := range m.Trials() {
		s.Tuning, s.TunedOver = append(s.Tuning, run.Trial{Series: fmt.Sprintf("%d rows, rank %d", t.Rows, t.Rank), Settings: map[string]float64{"gamma": float64(t.Gamma)}, Error: t.Error}), "gamma"
	}
	s.Lambda, s.Norm, s.Centers, s.Solver = new(m.Lambda()), new(m.Norm()), m.Size(), new(m.Report())
}

func kernelLogisticLearner(m *krr.LogisticModel) learner {
	return learner{"kernel logistic", m.Save, func(budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget).Probabilities() }}
}

func (j *job) describeKernel(k kernel.Kernel) {
	j.summary.Kernel = k.String()
	j.summary.Gamma, _ = kernel.Gamma(k)
}

func krrLearner(m *krr.Model) learner {
	return learner{"krr", m.Save, func(budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget) }}
}
