package method

import (
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/shape"
	"github.com/mercer-go/mercer/summary"
)

type lipschitz struct{}

func (lipschitz) Declare() Declaration {
	return Declaration{
		Name:       "lipschitz",
		Help:       "least squares over the functions of bounded slope",
		Task:       summary.Regress,
		Parameters: []Parameter{weights, slopeBound, certify, sigma},
		Formats:    []Format{shapeFormat},
	}
}

func (l lipschitz) Needs(v Values) (prepare.Needs, error) { return shapeNeeds(l), v.checkCertificate() }

func (lipschitz) Fit(j *Job) (*Learner, error) {
	rows := j.matrices()
	settings := shape.Lipschitz{L: slopeBound.of(j.Values), Weights: rows.Weights, Budget: j.budget()}
	fit := settings.Fit
	if !j.given(slopeBound) {
		fit = shape.LipschitzTuner{Lipschitz: settings, Groups: rows.Groups, InTime: rows.InTime, Seed: j.Seed}.Fit
	}
	m, err := fit(j.ctx(), rows.X, rows.Y)
	if err != nil {
		return nil, err
	}
	return j.describeShape(m, lipschitzShape)
}
