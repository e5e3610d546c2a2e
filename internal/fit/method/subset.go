package method

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
	"github.com/mercer-go/mercer/table"
)

type bestSubset struct{}

var (
	size = &parameter[int]{
		name: "size", tunable: true, check: check.NonNegative[int], help: "columns in the best subset",
	}
	force     = &parameter[[]string]{name: "force", help: "columns that every subset holds"}
	timeLimit = &parameter[time.Duration]{
		name: "time-limit", help: "end a subset search after this long, such as 30s or 5m",
	}
)

func (bestSubset) Declare() Declaration {
	return Declaration{
		Name:       "subset",
		Help:       "least squares on the best few columns",
		Task:       summary.Regress,
		Parameters: linearParameters(size, force, timeLimit, certify, sigma),
		Formats:    []Format{linearFormat},
	}
}

func (bestSubset) Needs(v Values) (prepare.Needs, error) {
	return unpenalisedNeeds(v), v.checkCertificate()
}

func (b bestSubset) Fit(j *Job) (*Learner, error) {
	v := j.Values
	forced, err := b.forcedFeatures(j)
	if err != nil {
		return nil, err
	}
	settings := linear.Subset{
		Size: size.of(v), Forced: forced, TimeLimit: timeLimit.of(v),
		NoIntercept: noIntercept.of(v), Basis: v.basis(), Budget: j.budget(),
	}
	fit := settings.FitFrom
	if !v.given(size) {
		fit = linear.SubsetTuner{Subset: settings}.FitFrom
	}
	m, err := fit(j.ctx(), j.Train)
	if err != nil {
		return nil, err
	}
	learner, err := j.describeRegression(m)
	if err != nil {
		return nil, err
	}
	b.describe(j, m.Selection())
	return learner, b.addCertificate(j, m, learner)
}

// forcedFeatures returns the features of the columns that every subset holds.
func (bestSubset) forcedFeatures(j *Job) (features []int, err error) {
	names := force.of(j.Values)
	if names == nil {
		return nil, nil
	}
	// Names match as they do in any table.
	inputs, err := table.FromMatrix(mat.NewDense(1, len(j.Summary.Columns), nil), j.Summary.Columns...)
	if err != nil {
		return nil, err
	}
	forced := map[int]bool{}
	for _, name := range names {
		input, err := inputs.Find(name)
		if err != nil {
			problem := fmt.Sprintf("names %q, which is not among the columns to learn from", name)
			return nil, &run.SettingError{Name: force.name, Problem: problem}
		}
		forced[input] = true
	}
	first := 0
	for i, in := range j.Encoding.Inputs() {
		for offset := 0; forced[i] && offset < in.Width(); offset++ {
			features = append(features, first+offset)
		}
		first += in.Width()
	}
	return features, nil
}

// describe keeps only the coefficients that were selected.
func (bestSubset) describe(j *Job, selection *linear.Selection) {
	s := j.Summary
	all := s.Coefficients
	s.Coefficients, s.Selected = []summary.Coefficient{}, []string{}
	for _, term := range selection.Terms {
		s.Coefficients = append(s.Coefficients, all[term])
		s.Selected = append(s.Selected, all[term].Name)
	}
	s.Optimal, s.Gap = &selection.Optimal, number(selection.Gap)
	if !selection.Optimal {
		j.warn(run.Warning{Kind: run.SearchCutShort, Detail: fmt.Sprintf("%.3g%%", 100*selection.Gap)})
	}
	if wanted := size.of(j.Values); len(s.Selected) < wanted {
		j.warn(run.Warning{Kind: run.SmallerSubset, Count: len(s.Selected), Detail: strconv.Itoa(wanted)})
	}
}

func (bestSubset) addCertificate(j *Job, m *linear.Model, learner *Learner) error {
	if !certify.of(j.Values) {
		return nil
	}
	v, selection := j.Values, m.Selection()
	class := complexity.Sparse{
		Rows: j.Summary.Rows, Features: len(m.Terms()), Size: len(selection.Terms),
		NoIntercept: noIntercept.of(v), Gap: selection.Gap * m.RSS(),
	}
	choices := float64(class.Features + 1)
	if v.given(size) {
		class.Size, choices = min(size.of(v), class.Features), 1
	}
	if j.given(sigma) && class.Features >= class.Rows { // least squares on all the terms would leave no residual
		return j.addCertificate(learner, class, choices, complexity.Fit{})
	}
	settings := linear.OLS{NoIntercept: class.NoIntercept, Basis: v.basis(), Budget: j.budget()}
	full, err := settings.FitFrom(j.ctx(), j.Train)
	if err != nil {
		return err
	}
	class.Explained = new(m.RSS() - full.RSS())
	if v.given(size) {
		class.Weakest = new(0.0)
		if len(selection.Terms) == class.Size {
			*class.Weakest = weakest(full, selection.Terms)
		}
	}
	fit, err := j.linearNoise(full)
	if err != nil {
		return err
	}
	return j.addCertificate(learner, class, choices, fit)
}

// weakest returns the least by which the RSS of a classical fit rises without one of some terms, or 0 if unknown.
func weakest(m *linear.Model, terms []int) float64 {
	coefficients, err := m.Table(check.DefaultConfidence)
	if err != nil || slices.ContainsFunc(coefficients, func(c linear.Coefficient) bool { return !(c.StdError > 0) }) {
		return 0
	}
	coefficients = coefficients[len(coefficients)-len(m.Terms()):] // past any intercept
	least := math.Inf(1)
	for _, term := range terms {
		length := m.Sigma() * coefficients[term].Estimate / coefficients[term].StdError
		least = min(least, length*length)
	}
	return least
}
