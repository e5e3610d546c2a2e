package method

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/internal/fit/evaluate"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

// automatic searches for a model. Given a parameter of kernel ridge, it fits that, and still screens the columns and
// holds rows out.
type automatic struct{}

var automaticFormat = format[*auto.Model]{
	name: "auto",
	read: auto.Load,
	outputs: byTask[*auto.Model](
		[]output.Part{output.Value, output.Interval},
		[]output.Part{output.Probabilities, output.Set},
	),
	predictor: func(m *auto.Model, budget run.Budget, confidence float64) run.Predictor {
		return m.Predictor(confidence).Within(budget)
	},
}

func (automatic) Declare() Declaration {
	return Declaration{
		Name:       "auto",
		Help:       "an average of kernel models, with an interval or a set of classes for each row",
		Parameters: append([]Parameter{weights}, kernelRidgeParameters...),
		Formats:    []Format{automaticFormat, kernelRidgeFormat},
	}
}

func (automatic) Needs(v Values) (prepare.Needs, error) {
	const mostLevels = 100 // of a category that get a feature each
	needs, err := kernelRidge{}.Needs(v)
	needs.Encoder = feature.Encoder{MaxLevels: mostLevels, Calendar: true, NaNIsMissing: true}
	needs.Screens, needs.HoldsOut = true, true
	needs.CrossValidates = !v.given(kernelRidgeParameters...)
	return needs, err
}

func (a automatic) Fit(j *Job) (*Learner, error) {
	if j.given(kernelRidgeParameters...) {
		return kernelRidge{}.Fit(j)
	}
	// A fold's rows are scored by one ensemble, which has no interval or set of its own.
	layout := output.NewLayout(0, output.Value)
	if j.Classes != nil {
		layout = output.NewLayout(len(j.Classes), output.Scores)
	}
	var outcomes evaluate.Outcomes
	m, searched, err := auto.Fit(j.Team, auto.Problem{
		Train: j.Train, HeldOut: j.HeldOut, Folds: j.Folds,
		Classes: len(j.Classes), Range: j.Range, MeanWeight: j.MeanWeight, Seed: j.Seed,
		Scored: func(outputs dense.Mat, actual []float64) error {
			return outcomes.Add(layout, outputs, actual, nil, evaluate.Truth{Classes: len(j.Classes), Baseline: j.Baseline})
		},
	})
	if err != nil {
		return nil, err
	}
	if j.Folds != nil {
		if err := outcomes.Record(j.Summary, len(m.Ensembles)); err != nil {
			return nil, err
		}
	}
	a.describe(j, m, searched)
	learner := automaticFormat.learner(m, j.Task)
	rows := m.Calibration()
	if needed := auto.RowsFor(j.Summary.Confidence); rows < needed {
		j.warn(run.Warning{Kind: run.NoIntervals, Count: rows, Detail: strconv.Itoa(needed)})
		learner.Hidden = []output.Part{output.Interval, output.Set}
	} else {
		j.Summary.Guarantee = a.guarantee(j, len(m.Ensembles))
	}
	return learner, nil
}

func (automatic) guarantee(j *Job, ensembles int) string {
	text := "split conformal: a new row from the same source falls in its interval or set with at least the stated " +
		"confidence"
	if j.Folds != nil {
		text = fmt.Sprintf("CV+ on %d folds: coverage is usually at or above the stated confidence, "+
			"and provably misses at most about twice as often", ensembles)
	}
	if j.Train.Dependence() != batch.Independent {
		text += ", if rows are exchangeable, which rows in groups or in time are only roughly"
	}
	return text
}

func (automatic) describe(j *Job, m *auto.Model, searched *auto.Report) {
	s := j.Summary
	total := max(floats.Sum(searched.Importance), dense.Tiny)
	first := 0
	for _, in := range j.Encoding.Inputs() {
		share := floats.Sum(searched.Importance[first:][:in.Width()]) / total
		s.Importance = append(s.Importance, summary.Share{Name: in.Name, Share: run.Number(share)})
		first += in.Width()
	}
	shares := m.Shares()
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		s.Members = append(s.Members, summary.Share{Name: name, Share: run.Number(shares[name])})
	}
	for _, list := range [][]summary.Share{s.Importance, s.Members} {
		slices.SortStableFunc(list, func(a, b summary.Share) int { return cmp.Compare(b.Share, a.Share) })
	}
	s.Tuning, s.TunedOver = searched.Trials, "trial"
	s.Warnings = append(s.Warnings, searched.Warnings...)
}
