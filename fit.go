package mercer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/check"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A job is a fit in progress: what a method reads, and the summary that it fills in.
type job struct {
	Settings
	ctx      context.Context
	team     parallel.Team
	summary  *Summary
	encoding *feature.Encoding
	x, y     *mat.Dense // y holds the values, or the indexes of the classes
	weights  []float64
	units    []float64 // for a linear method with a penalty, what would standardise each feature
}

func (j *job) warn(format string, args ...any) {
	j.summary.Warnings = append(j.summary.Warnings, fmt.Sprintf(format, args...))
}

// Fit fits a model to the rows of t that have a target.
func (s Settings) Fit(ctx context.Context, t *table.Table) (*Model, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	j := &job{Settings: s.withDefaults(), ctx: ctx, team: parallel.New(ctx, s.Budget)}
	j.summary = &Summary{Method: j.Method, Confidence: j.Confidence, Warnings: append([]string{}, t.Notes()...)}
	roles, err := j.roles(t)
	if err != nil {
		return nil, err
	}
	if t, err = withTargets(j.team, t, roles.target, &j.summary.Warnings); err != nil {
		return nil, err
	}
	train, held, err := j.split(t, roles.target)
	if err != nil {
		return nil, err
	}
	m, err := j.fit(train, roles)
	if err != nil {
		return nil, err
	}
	if held != nil {
		evaluation, err := m.Evaluate(ctx, held)
		if err != nil {
			return nil, err
		}
		m.summary.Holdout = &evaluation.Score
	}
	return m, nil
}

// roles says what each column is for.
type roles struct {
	target, weights int // weights is negative if there are none
	inputs          []int
}

func (j *job) roles(t *table.Table) (r roles, err error) {
	if r.target, err = t.Find(j.Target); err != nil {
		return r, err
	}
	target := t.Column(r.target)
	drop := append(slices.Clone(j.Drop), target.Name)
	if r.weights = -1; j.Weights != "" {
		if r.weights, err = t.Find(j.Weights); err != nil {
			return r, err
		}
		drop = append(drop, j.Weights)
	}
	guess := Regress
	if target.Kind == table.Category {
		guess = Classify
	}
	j.Task = cmp.Or(j.task(), guess)
	j.summary.Target, j.summary.Task = target.Name, j.Task
	if r.inputs, err = t.Choose(j.Columns, drop); err != nil {
		return r, err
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
	j.summary.Warnings = append(j.summary.Warnings, notesOn(t, append([]int{r.target}, r.inputs...))...)
	return r, nil
}

// notesOn returns what the reader changed in those columns.
func notesOn(t *table.Table, columns []int) (notes []string) {
	for _, col := range columns {
		if note := t.Column(col).Note; note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

// split sets the held-out rows apart, if there are to be any. Every class keeps a row for training.
func (j *job) split(t *table.Table, target int) (train, held *table.Table, err error) {
	n, _ := t.Dims()
	count := 0
	switch {
	case j.Holdout != nil:
		count = int(math.Round(*j.Holdout * float64(n)))
		if *j.Holdout > 0 && (count == 0 || count == n) {
			return nil, nil, check.Data("a holdout of %v of %d rows leaves none to test or none to fit", *j.Holdout, n)
		}
	case j.Method == Auto:
		count = min(n/10, 5000)
	}
	if count == 0 {
		return t, nil, nil
	}
	order, values := rand.New(rand.NewPCG(j.Seed, 0)).Perm(n), t.Values()
	kept, out, seen := order[:0:0], order[:0:0], map[float64]bool{}
	for _, row := range order {
		if class := values.At(row, target); j.Task == Classify && !seen[class] {
			kept, seen[class] = append(kept, row), true
		} else if len(out) < count {
			out = append(out, row)
		} else {
			kept = append(kept, row)
		}
	}
	if len(out) == 0 {
		return t, nil, nil
	}
	slices.Sort(kept)
	slices.Sort(out)
	return t.Select(kept), t.Select(out), nil
}

func (j *job) fit(t *table.Table, r roles) (m *Model, err error) {
	method, _ := j.method()
	var y []float64
	if j.summary.Classes, y, err = j.summary.targetOf(j.team, t, r.target); err != nil {
		return nil, err
	}
	j.y, j.summary.Rows = mat.NewDense(len(y), 1, y), len(y)
	if r.weights >= 0 {
		if j.weights, err = weightsOf(j.team, t, r.weights); err != nil {
			return nil, err
		}
	}
	// Without a penalty scaling changes nothing, and a level for every category would repeat the intercept.
	unpenalised := method.linear && !j.penalised()
	encoder := feature.Encoder{
		Standardize: j.Scale == Standard && !unpenalised, DropFirst: unpenalised && !j.NoIntercept,
		NaNIsMissing: j.Method == Auto, Budget: j.Budget,
	}
	if j.encoding, err = encoder.Fit(j.ctx, t, r.inputs); err != nil {
		return nil, err
	}
	if method.linear && encoder.Standardize {
		j.encoding, j.units = j.encoding.Unscaled()
	}
	j.summary.Columns, j.summary.Baseline = j.encoding.Columns(), baselineOf(y, j.summary.Classes)

	var fitted learner
	warnings, err := withFeatures(j.ctx, j.encoding, t, j.Budget, func(x *mat.Dense) error {
		j.x = x
		fitted, err = method.fit(j)
		return err
	})
	if err != nil {
		return nil, err
	}
	j.summary.Warnings = append(j.summary.Warnings, warnings...)
	return newModel(*j.summary, j.encoding, fitted, j.Budget), nil
}

// withFeatures calls use on the features of t. Where they are the table's own storage, it leaves finding a bad
// value to use, which must look anyway, and then asks the encoding to name its place.
func withFeatures(ctx context.Context, e *feature.Encoding, t *table.Table, budget run.Budget, use func(x *mat.Dense) error) (warnings []string, err error) {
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
