package auto

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/krr"
)

// A View is the rows as one member of a model sees them. It travels as JSON.
type View struct {
	Scaler  *scaler
	Metric  *metric
	Mixing  dense.Mat
	Classes int
	Unit    float64
}

// Of returns the member's inputs and targets.
func (v *View) Of(d Data) (x, y *mat.Dense) {
	m := *v.Metric
	m.mixing = v.Mixing
	return dense.Gonum(m.of(v.Scaler.of(d.X))), dense.Gonum(Targets(d.Y, v.Classes, v.Unit))
}

// Refit fits the members of a model of one ensemble again, to that many rows that are elsewhere, and scores it again on
// held. Fit passes over those rows with the basis that it is given the means to build.
func (m *Model) Refit(team parallel.Team, rows int, held Data, fit func(*View, func() (*krr.Basis, error)) (*krr.Model, error)) error {
	e := m.Ensembles[0]
	for _, member := range e.Members {
		v, centers := &View{e.Scaler, member.Metric, member.Metric.mixing, m.Classes, m.Unit}, member.model.Centers()
		model, err := fit(v, func() (*krr.Basis, error) {
			r := krr.Ridge{Kernel: member.model.Kernel(), Lambda: member.model.Lambda(), Budget: team.Budget}
			r.Centers = min(krr.MostCenters(team.Budget), max(1000, int(math.Sqrt(finalWork/float64(rows)))))
			return r.Basis(team.Context(), centers, mat.NewDense(centers.RawMatrix().Rows, max(m.Classes, 1), nil))
		})
		if err != nil {
			return err
		}
		member.model = model
	}
	m.Ensembles, m.scores = nil, nil
	_, err := m.score(team, e, held)
	return err
}
