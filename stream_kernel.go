package mercer

import (
	"cmp"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/survey"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// usualCenters is the most that a fit by passes takes unasked. A pass costs their square for each row.
const usualCenters = 2000

// beside returns what a sample leaves of the budget.
func beside(budget run.Budget) run.Budget {
	budget.Memory = budget.Bytes() / 3 * 2
	return budget
}

func (j *streamJob) nystrom(view *auto.View, basis func() (*krr.Basis, error)) (*krr.Model, error) {
	made, sum, err := runPass[*pass.Sum](j.team, j.source, func() (*nystromPass, error) {
		b, err := basis()
		return &nystromPass{j.examples, view, b}, err
	})
	if err != nil {
		return nil, err
	}
	return made.Basis.Fit(j.ctx, dense.Gonum(sum.Matrices[0]), j.Budget)
}

func (j *streamJob) fitNystrom() (learner, error) {
	k, complete, err := j.kernel()
	if err != nil {
		return learner{}, err
	}
	ridge := krr.Ridge{Kernel: k, Lambda: valueOf(j.Lambda), NoIntercept: j.NoIntercept, Seed: j.Seed, Budget: j.Budget}
	ridge.Centers = min(cmp.Or(valueOf(j.Centers), min(usualCenters, krr.MostCenters(j.Budget))), j.census.Rows)
	candidates, err := ridge.Candidates(survey.Total(j.source))
	if err != nil {
		return learner{}, err
	}
	targets := func() *mat.Dense { return dense.Gonum(auto.Targets(j.y.RawMatrix().Data, len(j.summary.Classes), 1)) }
	tune := func() error { return nil }
	if !complete || j.Lambda == nil {
		if err := j.useSample(drawSample(j.source, tuningRows, j.encoding.Width(), j.Seed, j.Budget)); err != nil {
			return learner{}, err
		}
		tuner, x, y := krr.Tuner{Ridge: ridge, KeepKernel: complete, KeepLambda: j.Lambda != nil, KeepCenters: true}, j.x, targets()
		tuner.Ridge.Weights, tuner.Ridge.Budget = j.weights, beside(j.Budget)
		tune = func() error {
			m, err := tuner.Fit(j.ctx, x, y)
			if err == nil {
				ridge.Kernel, ridge.Lambda = m.Kernel(), m.Lambda()
			}
			return err
		}
	}
	if err := j.useSample(candidates); err != nil {
		return learner{}, err
	}
	m, err := j.nystrom(nil, func() (*krr.Basis, error) {
		if err := tune(); err != nil {
			return nil, err
		}
		ridge.Weights = j.weights
		return ridge.Basis(j.ctx, j.x, targets())
	})
	if err != nil {
		return learner{}, err
	}
	j.describeExpansion(m)
	return krrLearner(m), nil
}

// fitAuto is the automatic fit on a sample, with its members then fitted to every row that it did not hold out.
func (j *streamJob) fitAuto() (learner, error) {
	width := 0
	for _, t := range j.census.Tallies {
		width += 4 + min(len(t.Levels), maxLevels)
	}
	rows := drawSample(j.source, tuningRows, width, j.Seed, j.Budget)
	t, err := gatherInOrder(j.team, &j.census.Census, j.source, rows)
	if err != nil {
		return learner{}, err
	}
	s := j.Settings
	s.Drop, s.Holdout, s.Budget = nil, cmp.Or(s.Holdout, new(0.1)), beside(s.Budget)
	if j.job, t, err = s.start(j.ctx, t); err != nil {
		return learner{}, err
	}
	j.summary.Warnings = slices.DeleteFunc(j.summary.Warnings, func(w run.Warning) bool { return w.Kind == run.MissingTargets }) // the census counts all
	train, err := j.split(t)
	if err == nil {
		_, err = j.fit(train)
	}
	if err != nil {
		return learner{}, err
	}
	held, err := j.heldOut()
	for i := 0; j.held != nil && i < j.held.Values().RawMatrix().Rows; i++ {
		j.examples.Skip = append(j.examples.Skip, rows[j.held.Origin(i)])
	}
	slices.Sort(j.examples.Skip)
	if j.examples.Encoding, j.examples.Classes = j.encoding, j.summary.Classes; j.Weights != "" { // the penalties are for weights of about 1
		j.examples.Unit = 1 / j.census.Tallies[len(j.census.Tallies)-1].Mean
	}
	j.summary.Rows = j.census.Rows - len(j.examples.Skip)
	j.warn("the settings, categories and classes come from a sample of %d rows, and the last fits from all", len(rows))
	if err == nil {
		err = j.automatic.Refit(j.team, j.summary.Rows, held, j.nystrom)
	}
	return autoLearner(j.automatic), err
}
