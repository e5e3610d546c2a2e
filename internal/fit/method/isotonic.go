package method

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
	"github.com/mercer-go/mercer/summary"
)

type isotonic struct{}

var decreasing = &parameter[bool]{name: "decreasing", help: "make an isotonic fit fall"}

func (isotonic) Declare() Declaration {
	return Declaration{
		Name:       "isotonic",
		Help:       "least squares over the rising functions of one column",
		Task:       summary.Regress,
		Parameters: []Parameter{weights, decreasing},
		Formats:    []Format{shapeFormat},
	}
}

func (i isotonic) Needs(Values) (prepare.Needs, error) { return shapeNeeds(i), nil }

func (isotonic) Fit(j *Job) (*Learner, error) {
	const contrary = -0.2 // a correlation with the direction of the fit that is plainly against it
	rows := j.matrices()
	settings := shape.Isotonic{Decreasing: decreasing.of(j.Values), Weights: rows.Weights, Budget: j.budget()}
	m, err := settings.Fit(j.ctx(), rows.X, rows.Y)
	if err != nil {
		return nil, err
	}
	agreement := stat.Correlation(mat.Col(nil, 0, rows.X), mat.Col(nil, 0, rows.Y), rows.Weights)
	class := risingShape
	j.Summary.Shape = "increasing"
	if settings.Decreasing {
		class = fallingShape
		j.Summary.Shape, agreement = "decreasing", -agreement
	}
	if agreement < contrary {
		j.warn(run.Warning{Kind: run.WrongDirection, Detail: j.Summary.Shape})
	}
	return j.describeShape(m, class)
}
