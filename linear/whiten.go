package linear

import (
	"context"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.RegisterType[*whitener]() }

// Whiten returns the training rows of a fit without weights, in an orthonormal basis of its terms and with the residual
// as target. The squared length of a row is then its leverage. Only OLS that leaves some residual has such a basis.
func (m *Model) Whiten(ctx context.Context, source batch.Source) (batch.Source, error) {
	if !m.HasIntervals() || m.Sigma() == 0 {
		return nil, check.Data("only least squares that leaves some residual can whiten its rows")
	}
	if _, features, targets := source.Dims(); features != m.values.Features || targets != 1 {
		return nil, check.Data("the rows must have %d features and one target", m.values.Features)
	}
	w := &whitener{Design: m.facts.Fitted, Coefficients: m.coefficients.Row(0), Root: m.spread.Clone()}
	dense.Scale(w.Root.Data, 1/m.Sigma())
	whitened, _, err := pass.Map(parallel.New(ctx, m.budget), source, w)
	return whitened, err
}

type whitener struct {
	Design       *design
	Coefficients dense.Floats
	Root         dense.Mat
}

func (w *whitener) Dims(int, int) (features, targets int) { return w.Root.Cols, 1 }

func (w *whitener) Apply(team parallel.Team, rows pass.Rows) (pass.Rows, error) {
	size := w.Root.Cols
	all := dense.New[float64](rows.X.Rows, size+1)
	p := missPass{Design: w.Design, Coefficients: w.Coefficients, Root: w.Root, Sigma: 1, MeanWeight: 1}
	height := pass.Height(size)
	for from := 0; from < all.Rows && team.Err() == nil; from += height {
		to := min(from+height, all.Rows)
		_, some := p.whiten(team, rows.Range(from, to))
		dense.Copy(all.RowRange(from, to), some)
	}
	return pass.Rows{X: all.ColRange(0, size), Y: all.ColRange(size, size+1)}, team.Err()
}
