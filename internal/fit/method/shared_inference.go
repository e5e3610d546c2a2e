package method

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

var robust = &parameter[bool]{
	name: "robust",
	help: "standard errors that hold for uneven noise, groups and any weights; on by default, and false gives R's",
}

// robust reports whether errors are to be, as they are unless that is turned off.
func (v Values) robust() bool { return robust.or(true, v) }

// inferenceNeeds is for a linear method that gives standard errors.
func inferenceNeeds(v Values) prepare.Needs {
	needs := unpenalisedNeeds(v)
	needs.Infers = true
	needs.IgnoresCopies = !v.robust()
	needs.Crosses = v.robust()
	return needs
}

// timing returns all the ways in which the rows may lie in time.
func (j *Job) timing() linear.Timing {
	timing := linear.Timing{InOrder: true}
	for _, crossed := range j.Crossed {
		timing.Cells = append(timing.Cells, crossed.Rows)
	}
	return timing
}

// An inference is a model with standard errors.
type inference interface {
	Clusters() int
	Serial() (along int, found bool)
}

// coefficients returns every row of the summary's table.
func (j *Job) coefficients() (all []*summary.Coefficient) {
	s := j.Summary
	if s.Intercept != nil {
		all = append(all, s.Intercept)
	}
	for _, rows := range [][]summary.Coefficient{s.Intercepts, s.Coefficients} {
		for i := range rows {
			all = append(all, &rows[i])
		}
	}
	return all
}

// withholdErrors leaves only the estimates in the summary's table, and says why.
func (j *Job) withholdErrors(reason run.WarningKind) {
	none := run.Number(math.NaN())
	for _, c := range j.coefficients() {
		*c = summary.Coefficient{
			Name: c.Name, Class: c.Class, Estimate: c.Estimate,
			StdError: none, Lower: none, Upper: none, PValue: none,
		}
	}
	j.warn(run.Warning{Kind: reason})
}

// describeErrors says of what kind the errors in the summary's table are, and which terms have none.
func (j *Job) describeErrors(m inference) {
	if j.Filled {
		j.withholdErrors(run.FilledCellsBias)
		return
	}
	s := j.Summary
	s.Robust = j.robust()
	s.Clusters = m.Clusters()
	if along, found := m.Serial(); found && along < 0 {
		j.warn(run.Warning{Kind: run.SerialInOrder})
	} else if found {
		j.warn(run.Warning{Kind: run.SerialInTime, Column: j.Crossed[along].Column})
	}
	if !s.Robust && j.Train.Dependence() != batch.Independent {
		j.warn(run.Warning{Kind: run.DependenceIgnored})
	}
	var unsupported []string
	for _, c := range j.coefficients() {
		if math.IsNaN(float64(c.StdError)) && !slices.Contains(s.Redundant, c.Name) && !slices.Contains(unsupported, c.Name) {
			unsupported = append(unsupported, c.Name)
		}
	}
	if unsupported != nil {
		j.warnOfTerms(run.UnsupportedTerms, unsupported)
	}
}
