package mercer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/metric"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

const (
	smallTable = 4000 // rows under which the automatic fit cross-validates
	folds      = 5
	maxLevels  = 100 // of a category that get a feature each
)

var identifierName = regexp.MustCompile(`(?i:^(id|index|row|key|uuid|unnamed: 0)$|[ _.-](id|key|no)$)|[a-z]I[dD]$`)

// setAside removes the constant and identifier-like columns from the inputs, and names them.
func (j *job) setAside(t *table.Table, inputs []int) (kept []int) {
	n, _ := t.Dims()
	sample := dense.From(t.Values()).RowRange(0, min(n, 20_000))
	for _, col := range inputs {
		c, seen, whole, counts := t.Column(col), map[float64]bool{}, true, n >= 20
		for i := range sample.Rows {
			v := sample.At(i, col)
			if !math.IsNaN(v) {
				seen[v] = true
			}
			whole, counts = whole && v == math.Trunc(v), counts && (i == 0 || v == sample.At(i-1, col)+1)
		}
		why := ""
		switch distinct := len(seen); {
		case c.Fault != nil:
		case c.Missing == n || distinct == 1 && c.Missing == 0 && allEqual(columnOf(j.team, t, col)):
			why = "constant"
		case slices.Contains(j.Columns, c.Name): // asked for by name
		case c.Kind == table.Category && distinct >= 20 && 2*distinct > sample.Rows,
			c.Kind == table.Number && whole && distinct == sample.Rows && (identifierName.MatchString(c.Name) || counts && len(inputs) > 2 && !timeName.MatchString(c.Name)):
			why = "identifier"
		}
		if why == "" {
			kept = append(kept, col)
		} else {
			j.summary.SetAside = append(j.summary.SetAside, SetAside{c.Name, why})
		}
	}
	return kept
}

var timeName = regexp.MustCompile(`(?i)^(t|x)$|year|month|week|day|hour|time|step|age`)

func allEqual(values []float64) bool { return floats.Min(values) == floats.Max(values) }

// looksLikeClasses reports whether a numeric target is two values, or a few whole numbers that are each common.
func (j *job) looksLikeClasses(t *table.Table, target int) bool {
	seen, rows := map[float64]bool{}, 0
	for _, v := range columnOf(j.team, t, target) {
		if !math.IsNaN(v) {
			if seen[v], rows = true, rows+1; len(seen) > 10 || len(seen) > 2 && v != math.Trunc(v) {
				return false
			}
		}
	}
	return len(seen) == 2 && rows > 4 || len(seen) > 2 && rows >= 10*len(seen)
}

func fitAuto(j *job) (learner, error) {
	s, train := j.summary, auto.Data{X: dense.From(j.x), Y: j.y.RawMatrix().Data, Weights: j.weights}
	if len(train.Y) < 5 {
		return learner{}, check.Data("the automatic fit needs at least 5 rows, and there are %d: name a method", len(train.Y))
	}
	m, steps := auto.New(train, len(s.Classes)), 0
	advance := func() {
		steps++
		j.Budget.Advance("searching", float64(steps)/float64(40*max(1, len(j.folds))))
	}
	if j.folds == nil {
		held, err := j.heldOut()
		if err == nil {
			_, err = m.Add(j.team, train, held, j.Seed, advance)
		}
		if err != nil {
			return learner{}, err
		}
		s.Guarantee = "split conformal: a new row from the same source falls in its interval or set with at least the stated confidence"
	} else if err := j.crossValidate(m, train, advance); err != nil {
		return learner{}, err
	}
	if j.Group != "" || j.Time != "" {
		s.Guarantee += ", if rows are exchangeable, which rows in groups or in time are only roughly"
	}
	rows, needed := m.Calibration(), int(math.Ceil(j.Confidence/(1-j.Confidence)-1e-9))
	if s.HasProbabilities = j.Task == Classify; rows >= needed {
		s.HasIntervals, s.HasSets = j.Task == Regress, j.Task == Classify
	} else {
		s.Guarantee = ""
		j.warn("predictions have no intervals or sets: that takes %d held-out rows, and there are %d", needed, rows)
	}
	j.describeSearch(m)
	j.automatic = m
	return autoLearner(m), nil
}

// heldOut encodes the held-out rows, if there are any.
func (j *job) heldOut() (d auto.Data, err error) {
	if j.held == nil {
		return d, nil
	}
	x, _, err := j.encoding.Apply(j.ctx, j.held, j.Budget)
	if err != nil {
		return d, err
	}
	_, y, err := j.summary.targetOf(j.team, j.held, j.target)
	if d = (auto.Data{X: dense.From(x), Y: y}); j.Task == Classify { // a class that training lacks can be in no set
		d = d.Known()
	}
	return d, err
}

// crossValidate tunes and fits once without each fold, so that every row is scored by a model that never saw it.
func (j *job) crossValidate(m *auto.Model, all auto.Data, advance func()) error {
	predicted, confusion := make([]float64, len(all.Y)), metric.Confusion(nil, nil, len(j.summary.Classes))
	for k, fold := range j.folds {
		out, err := m.Add(j.team, all.Select(dense.Complement(len(all.Y), fold)), all.Select(fold), j.Seed+uint64(k), advance)
		if err != nil {
			return err
		}
		for i, row := range fold {
			if predicted[row] = out.At(i, 0); j.Task == Classify {
				predicted[row] = float64(floats.MaxIdx(out.Row(i)))
				confusion[int(all.Y[row])][int(predicted[row])]++
			}
		}
	}
	j.summary.warnOfUnpredicted(confusion)
	score, err := j.summary.score(predicted, all.Y, j.Confidence)
	score.Folds, score.Exact = len(j.folds), false
	j.summary.Holdout, j.summary.Sample = &score, sampleOf(predicted, all.Y)
	j.summary.Guarantee = fmt.Sprintf("CV+ on %d folds: coverage is usually at or above the stated confidence, and provably misses at most about twice as often", len(j.folds))
	return err
}

func (j *job) describeSearch(m *auto.Model) {
	s, feature, total := j.summary, 0, max(floats.Sum(m.Importance), 1e-300)
	for _, in := range j.encoding.Inputs() {
		s.Importance = append(s.Importance, Share{in.Name, Number(floats.Sum(m.Importance[feature:feature+in.Width()]) / total)})
		feature += in.Width()
	}
	shares := m.Shares()
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		s.Members = append(s.Members, Share{name, Number(shares[name])})
	}
	for _, list := range [][]Share{s.Importance, s.Members} {
		slices.SortStableFunc(list, func(a, b Share) int { return cmp.Compare(b.Share, a.Share) })
	}
	for i, t := range m.Trials {
		s.Tuning = append(s.Tuning, run.Trial{Series: t.Family, Settings: map[string]float64{"trial": float64(i + 1)}, Error: t.Loss})
	}
	s.TunedOver = "trial"
}

func autoLearner(m *auto.Model) learner {
	return learner{"auto", m.Save, func(budget run.Budget, confidence float64) run.Predictor {
		return m.Predictor(confidence).Within(budget)
	}}
}
