package mercer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/feature"
	labelling "github.com/mercer-go/mercer/internal/labels"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/internal/survey"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// A streamJob is a fit by passes over rows that are not in memory.
type streamJob struct {
	*job
	source   shard.Source
	census   *filteredCensus
	examples examples
}

// Streams returns an error that names the method or the setting which needs all the rows in memory, if there is one.
func (s Settings) Streams() error {
	s = s.withDefaults()
	kernelled := s.Method == Logistic && (s.Kernel != nil || s.Gamma != nil)
	if !slices.Contains([]Method{Auto, OLS, Ridge, Logistic, KRR}, s.Method) || kernelled {
		return &run.SettingError{Name: "method", Problem: fmt.Sprintf("%s needs all the rows in memory; krr with centers, ols, ridge and logistic without a kernel do not", s.Method)}
	}
	if s.Centers != nil && *s.Centers == 0 {
		return &run.SettingError{Name: "centers", Problem: fmt.Sprintf("of 0 needs all the rows in memory; %d or fewer do not", krr.MostCenters(s.Budget))}
	}
	given := s.given()
	held := map[string]bool{
		"degree": given["degree"], "interactions": s.Interactions, "robust": s.Robust, "certify": s.Certify, "group": s.Group != "", "time": s.Time != "",
		"radius": s.Radius != nil && s.Method != Ridge, "holdout": valueOf(s.Holdout) > 0 && !s.searches(), "class-weights": s.Balanced && s.Weights != "",
	}
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if held[name] {
			return &run.SettingError{Name: name, Problem: "needs all the rows in memory here; without it the fit can stream"}
		}
	}
	return nil
}

// FitFrom is Fit by passes over rows that need not fit in memory, for the settings that [Settings.Streams] allows.
// It gives the same model, except that a kernel's settings, and logistic regression's penalty, are tuned on a sample.
func (s Settings) FitFrom(ctx context.Context, source shard.Source) (*Model, error) {
	if err := cmp.Or(s.Validate(), s.Streams()); err != nil {
		return nil, err
	}
	j := &streamJob{job: &job{Settings: s.withDefaults(), ctx: ctx, team: parallel.New(ctx, s.Budget)}, source: source}
	reader := s.Reader(table.Reader{})
	first := &censusPass{
		Schema: shard.Schema{Numbers: reader.Numbers, Categories: reader.Categories}, Filter: filter{Target: s.Target, Weights: s.Weights},
		Columns: s.Columns, Drop: s.Drop,
	}
	var err error
	if j.census, err = survey.Run[*filteredCensus](j.team, source, first); err != nil {
		return nil, err
	}
	j.examples = examples{Schema: j.census.Schema(), Filter: first.Filter}
	fit := j.fitNamed
	if j.searches() {
		fit = j.fitAuto
	}
	fitted, err := fit()
	if err != nil {
		return nil, err
	}
	if j.census.LeftOut > 0 {
		j.warn("left out %d row(s) in which the target %q is missing, or the weight is 0", j.census.LeftOut, j.summary.Target)
	}
	j.summary.Warnings, j.summary.SparseBase = slices.Concat(j.census.Warnings, j.summary.Warnings), j.census.SparseBase
	m := newModel(*j.summary, j.encoding, fitted, j.Budget)
	return m, j.scoreHeldOut(m)
}

// tallies returns those of the inputs, and that of the target.
func (j *streamJob) tallies() (inputs []feature.Tally, target feature.Tally) {
	all := j.census.Tallies
	if j.Weights != "" {
		all = all[:len(all)-1]
	}
	return all[:len(all)-1], all[len(all)-1]
}

func (j *streamJob) fitNamed() (fitted learner, err error) {
	inputs, target := j.tallies()
	if j.Task = j.task(); j.Task == "" {
		j.Task = map[bool]Task{true: Classify, false: Regress}[target.Kind == table.Category]
	}
	j.summary = &Summary{Method: j.Method, Task: j.Task, Target: target.Name, Rows: j.census.Rows, Confidence: j.Confidence, Baseline: Number(target.Mean)}
	if j.Task == Classify {
		if err := j.countClasses(target); err != nil {
			return fitted, err
		}
	}
	encoding, _, err := j.encoder().FitTallies(inputs)
	if err := j.useEncoding(encoding, err); err != nil {
		return fitted, err
	}
	j.examples.Encoding = j.encoding
	j.summary.Warnings = append(j.summary.Warnings, filled(inputs)...)
	switch j.Method {
	case OLS, Ridge:
		return j.fitLeastSquares(target.Mean)
	case Logistic:
		return j.fitLogistic()
	}
	return j.fitNystrom()
}

func filled(tallies []feature.Tally) (warnings run.Warnings) {
	for _, t := range tallies {
		if t.Kind != table.Category && t.Count < t.Rows {
			warnings = append(warnings, run.Warning{Kind: run.FilledCells, Column: t.Name, Count: t.Rows - t.Count})
		}
	}
	return warnings
}

func (j *streamJob) countClasses(target feature.Tally) error {
	byLabel := target.Labels()
	labels := slices.Collect(maps.Keys(byLabel))
	labelling.Sort(labels)
	var counts []int
	for _, label := range labels {
		counts = append(counts, byLabel[label])
	}
	if len(labels) < 2 || len(labels) > classes.Limit {
		return &run.DataError{Column: target.Name, Problem: fmt.Sprintf("it has %d different value(s), but classes must number from 2 to %d", len(labels), classes.Limit)}
	}
	j.summary.Classes, j.examples.Classes, j.summary.Baseline = labels, labels, Number(slices.Index(counts, slices.Max(counts)))
	byClass, err := j.classWeights()
	for class := 0; class < len(labels) && (j.Balanced || len(byClass) > 0); class++ {
		weight, given := byClass[float64(class)]
		if !given {
			weight = 1
		}
		if err = cmp.Or(err, check.Positive("class-weights", weight)); j.Balanced {
			weight *= float64(target.Count) / float64(len(labels)*counts[class])
		}
		j.examples.ClassWeights = append(j.examples.ClassWeights, weight)
	}
	return err
}

// drawSample returns up to that many rows, and fewer if features of that width would crowd the memory.
func drawSample(source shard.Source, most, width int, seed uint64, budget run.Budget) []int {
	return slices.Sorted(slices.Values(tune.Sample(min(most, max(1000, int(budget.Bytes())/(100*width))), survey.Total(source), rand.New(rand.NewPCG(seed, 2)))))
}

// gather returns those of the rows that pass the filter.
func (j *streamJob) gather(rows []int) (*table.Table, error) {
	t, err := gatherInOrder(j.team, &j.census.Census, j.source, rows)
	if err == nil {
		t, err = j.examples.Filter.Apply(t)
	}
	if err == nil && t == nil {
		err = check.Data("no row of a sample has a target")
	}
	return t, err
}

// useSample makes those rows the job's own.
func (j *streamJob) useSample(rows []int) error {
	t, err := j.gather(rows)
	if err != nil {
		return err
	}
	d, err := j.examples.of(j.team, t)
	if err == nil {
		j.x, j.y, j.weights = dense.Gonum(d.X), dense.Gonum(dense.Shape(d.Y, len(d.Y), 1)), d.Weights
	}
	return err
}

// standInFor summarises the features, and the target if its mean is given.
func standInFor(ctx context.Context, source shard.Source, e examples, budget run.Budget, stretch float64, target ...float64) (standIn, error) {
	size := float64(e.Encoding.Width() + 2)
	if err := budget.Reserve(120*size*size, "a summary of every pair of features", e.Encoding.Narrower()); err != nil {
		return standIn{}, err
	}
	made, t, err := runPass[*triangle](parallel.New(ctx, budget), source, func() (*trianglePass, error) {
		p := &trianglePass{Examples: e}
		for _, in := range e.Encoding.Inputs() {
			p.Origin = append(p.Origin, make([]float64, in.Width())...)
			if in.Kind != table.Category {
				p.Origin[len(p.Origin)-in.Width()] = (in.Fill - in.Center) / in.Scale
			}
		}
		p.Origin = append(p.Origin, target...)
		return p, nil
	})
	if err != nil {
		return standIn{}, err
	}
	return t.standIn(made.Origin, stretch), nil
}

// FitFrom is Fit by passes over rows that need not fit in memory.
func (r Reduction) FitFrom(ctx context.Context, source shard.Source) (*Reducer, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	census, err := survey.Take(parallel.New(ctx, r.Budget), source, r.Columns, r.Drop)
	if err != nil {
		return nil, err
	}
	encoding, _, err := feature.Encoder{Scale: r.Scale}.FitTallies(census.Tallies)
	if err != nil {
		return nil, err
	}
	e, n := examples{Schema: census.Schema(), Encoding: encoding}, float64(census.Rows)
	var x dense.Mat
	if r = r.withDefaults(); r.Method == JL {
		x, err = r.probes(ctx, source, census, e)
	} else {
		// The variances divide by one less than the rows, both the data's and these.
		rows := 2 * float64(encoding.Width())
		var s standIn
		s, err = standInFor(ctx, source, e, r.Budget, math.Sqrt(n/max(n-1, 1)*(rows-1)/rows))
		x = s.rows
	}
	if err != nil {
		return nil, err
	}
	m, _, err := r.reduce(ctx, dense.Gonum(x), census.Rows, false)
	if err != nil {
		return nil, err
	}
	return r.reducer(m, encoding, census.Rows, slices.Concat(census.Warnings, filled(census.Tallies))), nil
}

// probes returns the rows on which a projection measures its distortion.
func (r Reduction) probes(ctx context.Context, source shard.Source, census *survey.Census, e examples) (dense.Mat, error) {
	t, err := census.Gather(parallel.New(ctx, r.Budget), source, drawSample(source, 64, 1, r.Seed, r.Budget))
	if err != nil {
		return dense.Mat{}, err
	}
	d, err := e.of(parallel.New(ctx, r.Budget), t)
	return d.X, err
}
