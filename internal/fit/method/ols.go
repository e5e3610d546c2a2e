package method

import (
	"math"

	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

type leastSquares struct{}

func (leastSquares) Declare() Declaration {
	return Declaration{
		Name:       "ols",
		Help:       "least squares, with standard errors and p-values",
		Task:       summary.Regress,
		Parameters: linearParameters(robust, certify, sigma),
		Formats:    []Format{linearFormat},
	}
}

func (leastSquares) Needs(v Values) (prepare.Needs, error) {
	return inferenceNeeds(v), v.checkCertificate()
}

func (leastSquares) Fit(j *Job) (*Learner, error) {
	v := j.Values
	settings := linear.OLS{
		NoIntercept: noIntercept.of(v), Basis: v.basis(), Robust: v.robust(), Timing: j.timing(), Budget: j.budget(),
	}
	m, err := settings.FitFrom(j.ctx(), j.Train)
	if err != nil {
		return nil, err
	}
	s := j.Summary
	s.Sigma = number(m.Sigma())
	s.ExcessRisk = number(m.ExcessRisk())
	if err := j.certifyLeastSquares(m); err != nil {
		return nil, err
	}
	learner, err := j.describeRegression(m)
	switch {
	case math.IsNaN(m.Sigma()):
		j.withholdErrors(run.ExactFit)
	case m.Exact():
		j.withholdErrors(run.PerfectFit)
	default:
		j.describeErrors(m)
	}
	return learner, err
}
