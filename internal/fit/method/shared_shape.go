package method

import (
	"math"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
)

var slopeBound = &parameter[float64]{
	name: "lipschitz", tunable: true, check: check.NonNegative[float64],
	help: `bound on the slope, in the data's units; convex has none unless this is given, or is "auto"`,
}

// shapeNeeds is for a method that constrains the shape. Its slopes are in the data's units, so it scales nothing.
func shapeNeeds(m Method) prepare.Needs {
	return prepare.Needs{Encoder: feature.Encoder{Scale: feature.Unscaled, NoFlags: true}, AllRows: m.Declare().Name}
}

var shapeFormat = format[*shape.Model]{
	name:       "shape",
	read:       shape.Load,
	storedRows: (*shape.Model).Size,
	outputs:    always[*shape.Model](output.Value),
	predictor:  func(m *shape.Model, budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget) },
}

// A shapeClass is the constraint of a fit.
type shapeClass int

const (
	lipschitzShape shapeClass = iota
	convexShape               // or concave
	risingShape
	fallingShape
)

// describeShape describes a fit, certifies it among the Lipschitz functions or the convex ones of those, and returns
// its learner.
func (j *Job) describeShape(m *shape.Model, class shapeClass) (*Learner, error) {
	m, err := j.withTrend(m, class)
	if err != nil {
		return nil, err
	}
	j.Summary.RSS = number(m.RSS())
	j.Summary.Solver = new(m.Report())
	if !math.IsInf(m.L(), 1) {
		j.Summary.Lipschitz = new(m.L())
	}
	j.tuned(slopeBound.name, m.L(), m.Trials())

	learner := shapeFormat.learner(m, j.Task)
	if !certify.of(j.Values) {
		return learner, nil
	}
	rows := j.matrices()
	functions := complexity.Lipschitz{X: rows.X, L: m.L(), Convex: class == convexShape}
	functions.Freedom = m.Freedom()
	functions.RSS = m.RSS()
	if !j.given(slopeBound) {
		functions.Step = shape.GridStep
	}
	noise, err := complexity.NeighborNoise(j.ctx(), rows.X, rows.Y, j.budget())
	if err != nil {
		return nil, err
	}
	return learner, j.addCertificate(learner, functions, 1, complexity.Fit{Noise: noise})
}
