package mercer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mercer-go/mercer/feature"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A job is a fit in progress: what a method reads, and the summary that it fills in.
type job struct {
	Settings
	ctx     context.Context
	team    parallel.Team
	summary *Summary
	roles

	held  *table.Table // nil unless rows are held out
	folds [][]int      // nil unless the method cross-validates

	encoding *feature.Encoding
	x, y     *mat.Dense // y holds the values, or the indexes of the classes
	weights  []float64
	units    []float64 // for a linear method with a penalty, what would standardise each feature

	standsFor int // the number of rows that x summarises, if it does
	automatic *auto.Model
}

func (j *job) warn(format string, args ...any) {
	j.summary.Warnings = append(j.summary.Warnings, run.Warning{Kind: run.Sentence, Detail: fmt.Sprintf(format, args...)})
}

// start checks the settings against t, and returns its rows that have a target.
func (s Settings) start(ctx context.Context, t *table.Table) (j *job, usable *table.Table, err error) {
	if err := s.Validate(); err != nil {
		return nil, nil, err
	}
	j = &job{Settings: s.withDefaults(), ctx: ctx, team: parallel.New(ctx, s.Budget)}
	j.summary = &Summary{Method: j.Method, Confidence: j.Confidence, Warnings: t.Warnings()}
	if j.roles, err = j.findRoles(t); err != nil {
		return nil, nil, err
	}
	usable, err = withTargets(j.team, t, j.target, &j.summary.Warnings)
	if err != nil || j.weighting < 0 {
		return j, usable, err
	}
	// A row of no weight must not shape the encodings or the classes either.
	weights, err := weightsOf(j.team, usable, j.weighting)
	var counted []int
	for row, weight := range weights {
		if weight > 0 {
			counted = append(counted, row)
		}
	}
	if len(counted) > 0 && len(counted) < len(weights) {
		usable = usable.Select(counted)
	}
	return j, usable, err
}

// Fit fits a model to the rows of t that have a target.
func (s Settings) Fit(ctx context.Context, t *table.Table) (*Model, error) {
	j, t, err := s.start(ctx, t)
	if err != nil {
		return nil, err
	}
	train, err := j.split(t)
	if err != nil {
		return nil, err
	}
	m, err := j.fit(train)
	if err != nil {
		return nil, err
	}
	if err := j.scoreHeldOut(m); err != nil {
		return nil, err
	}
	return m, nil
}

func (j *job) scoreHeldOut(m *Model) error {
	if j.held == nil {
		return nil
	}
	evaluation, err := m.Evaluate(j.ctx, j.held)
	if err == nil {
		m.summary.Holdout, m.summary.Sample = &evaluation.Score, evaluation.Sample
		m.summary.warnOfUnpredicted(evaluation.Confusion)
	}
	return err
}

// warnOfUnpredicted names a class so rare that a high accuracy says nothing of it.
func (s *Summary) warnOfUnpredicted(confusion [][]int) {
	for class, counts := range confusion {
		rows := 0
		for _, count := range counts {
			rows += count
		}
		if name := s.Classes[class]; rows >= 5 && 10*counts[class] < rows {
			s.Warnings = append(s.Warnings, run.Warning{Kind: run.RarelyPredicted, Count: rows, Detail: fmt.Sprintf("%q was predicted for only %d", name, counts[class])})
			return
		}
	}
}

// roles says what each column is for.
type roles struct {
	target, weighting int // the second is negative if there are no weights
	inputs            []int
}

func (j *job) findRoles(t *table.Table) (r roles, err error) {
	if r.target, err = t.Find(j.Target); err != nil {
		return r, err
	}
	target := t.Column(r.target)
	drop := append(slices.Clone(j.Drop), target.Name)
	if r.weighting = -1; j.Weights != "" {
		if r.weighting, err = t.Find(j.Weights); err != nil {
			return r, err
		}
		drop = append(drop, j.Weights)
	}
	if j.Group != "" {
		drop = append(drop, j.Group)
	}
	switch j.Task = j.task(); {
	case j.Task != "":
	case target.Kind == table.Category:
		j.Task = Classify
	case j.Method == Auto && target.Kind == table.Number && j.looksLikeClasses(t, r.target):
		j.Task = Classify
		j.warn("the target %q has few values, so they are taken as classes; set the task to regress if they are amounts", target.Name)
	default:
		j.Task = Regress
	}
	j.summary.Target, j.summary.Task = target.Name, j.Task
	if r.inputs, err = t.Choose(j.Columns, drop); err != nil {
		return r, err
	}
	if j.Method == Auto {
		r.inputs = j.setAside(t, r.inputs)
	}
	j.Force = slices.Clone(j.Force)
	for i, name := range j.Force {
		col, err := t.Find(name)
		if err == nil && !slices.Contains(r.inputs, col) {
			err = &run.SettingError{Name: "force", Problem: fmt.Sprintf("names %q, which is not among the columns to learn from", name)}
		}
		if err != nil {
			return r, err
		}
		j.Force[i] = t.Column(col).Name
	}
	j.summary.Warnings = append(j.summary.Warnings, t.Warnings(append([]int{r.target}, r.inputs...)...)[len(t.Warnings()):]...)
	return r, nil
}

func (j *job) fit(t *table.Table) (m *Model, err error) {
	r := j.roles
	method, _ := j.method()
	// A linear method reads the target in the same pass as the features, so it can stay in the table, unchecked.
	y := dense.From(t.Values()).ColRange(r.target, r.target+1)
	if !method.linear || j.Task == Classify || t.Column(r.target).Kind == table.Category {
		var values []float64
		if j.summary.Classes, values, err = j.summary.targetOf(j.team, t, r.target); err != nil {
			return nil, err
		}
		y = dense.Shape(values, len(values), 1)
	}
	j.y, j.summary.Rows = dense.Gonum(y), y.Rows
	if r.weighting >= 0 {
		if j.weights, err = weightsOf(j.team, t, r.weighting); err != nil {
			return nil, err
		}
	}
	if err := j.useEncoding(j.encoder().Fit(j.ctx, t, r.inputs)); err != nil {
		return nil, err
	}
	j.summary.Baseline = baselineOf(y, j.summary.Classes)

	var fitted learner
	warnings, err := withFeatures(j.ctx, j.encoding, t, j.Budget, func(x *mat.Dense) error {
		j.x = x
		fitted, err = method.fit(j)
		return err
	})
	if _, faulty := errors.AsType[*run.DataError](err); faulty && j.Task == Regress {
		_, placed := numbersOf(j.team, t, r.target)
		err = cmp.Or(placed, err)
	}
	if err != nil {
		return nil, err
	}
	j.summary.Warnings = append(j.summary.Warnings, warnings...)
	j.summary.SparseBase = t.SparseBase()
	return newModel(*j.summary, j.encoding, fitted, j.Budget), nil
}

func (j *job) encoder() feature.Encoder {
	// Without a penalty scaling changes nothing, and a level for every category would repeat the intercept.
	method, _ := j.method()
	unpenalised := method.linear && !j.penalised()
	encoder := feature.Encoder{
		Scale: j.Scale, DropFirst: unpenalised && !j.NoIntercept,
		NaNIsMissing: j.Method == Auto, NoFlags: j.shaped(), Budget: j.Budget,
	}
	if unpenalised || j.shaped() {
		encoder.Scale = Unscaled
	}
	if j.Method == Auto {
		encoder.MaxLevels, encoder.Calendar = maxLevels, true
	}
	return encoder
}

func (j *job) useEncoding(e *feature.Encoding, err error) error {
	if err != nil {
		return err
	}
	j.encoding, j.summary.Columns = e, e.Columns()
	if method, _ := j.method(); method.linear && j.encoder().Scale != Unscaled {
		j.encoding, j.units = e.Unscaled()
	}
	return nil
}

// withFeatures calls use on the features of t. Where they are the table's own storage, it leaves finding a bad
// value to use, which must look anyway, and then asks the encoding to name its place.
func withFeatures(ctx context.Context, e *feature.Encoding, t *table.Table, budget run.Budget, use func(x *mat.Dense) error) (warnings run.Warnings, err error) {
	x, viewed := e.View(t)
	if !viewed {
		if x, warnings, err = e.Apply(ctx, t, budget); err != nil {
			return nil, err
		}
	}
	err = use(x)
	if _, faulty := errors.AsType[*run.DataError](err); faulty && viewed {
		_, _, placed := e.Apply(ctx, t, budget)
		err = cmp.Or(placed, err)
	}
	return warnings, err
}
