package method

import (
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/shape"
	"github.com/mercer-go/mercer/summary"
)

type convex struct{}

var concave = &parameter[bool]{name: "concave", help: "turn a convex fit upside down"}

func (convex) Declare() Declaration {
	return Declaration{
		Name:       "convex",
		Help:       "least squares over the convex functions",
		Task:       summary.Regress,
		Parameters: []Parameter{weights, slopeBound, concave, certify, sigma},
		Formats:    []Format{shapeFormat},
	}
}

func (c convex) Needs(v Values) (prepare.Needs, error) { return shapeNeeds(c), v.checkCertificate() }

func (convex) Fit(j *Job) (*Learner, error) {
	v, rows := j.Values, j.matrices()
	settings := shape.Convex{Concave: concave.of(v), L: slopeBound.in(v), Weights: rows.Weights, Budget: j.budget()}
	fit := settings.Fit
	if slopeBound.tuned(v) || certify.of(v) && !v.given(slopeBound) { // a certificate needs a bound
		fit = shape.ConvexTuner{Convex: settings, Groups: rows.Groups, InTime: rows.InTime, Seed: j.Seed}.Fit
	}
	m, err := fit(j.ctx(), rows.X, rows.Y)
	if err != nil {
		return nil, err
	}
	j.Summary.Shape = "convex"
	if settings.Concave {
		j.Summary.Shape = "concave"
	}
	return j.describeShape(m, convexShape)
}
