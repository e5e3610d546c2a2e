package method

import (
	"math"

	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

type leastSquares struct{}

var robust = &parameter[bool]{name: "robust", help: "standard errors for noise of uneven variance (HC3)"}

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
	return unpenalisedNeeds(v), v.checkCertificate()
}

func (leastSquares) Fit(j *Job) (*Learner, error) {
	v := j.Values
	settings := linear.OLS{NoIntercept: noIntercept.of(v), Basis: v.basis(), Robust: robust.of(v), Budget: j.budget()}
	m, err := settings.FitFrom(j.ctx(), j.Train)
	if err != nil {
		return nil, err
	}
	s := j.Summary
	s.Sigma = number(m.Sigma())
	s.ExcessRisk = number(m.ExcessRisk())
	s.Robust = settings.Robust
	if math.IsNaN(m.Sigma()) {
		j.warn(run.Warning{Kind: run.ExactFit})
	}
	if err := j.certifyLeastSquares(m); err != nil {
		return nil, err
	}
	return j.describeRegression(m)
}
