// Package linear fits linear models: [OLS], [Ridge], the best [Subset] of columns, and [Logistic] regression.
//
// Penalties are in sum form, Σ wᵢ·loss + λ‖β‖², and the intercept is never penalised. Coefficients are reported
// for the raw columns, in the data's units. Matrices hold one observation a row. Inputs are only read, and a
// model keeps no reference to them.
package linear

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/run"
)

// A problem is a training set with its design. Its values are checked by the first pass that reads them.
type problem struct {
	spectral.Problem
	*design
	team   parallel.Team
	budget run.Budget

	standsFor int
}

func newProblem(ctx context.Context, x, y mat.Matrix, weights []float64, noIntercept bool, basis Basis, budget run.Budget) (*problem, error) {
	p := &problem{team: parallel.New(ctx, budget), budget: budget}
	p.Weights, p.Intercept = weights, !noIntercept
	var err error
	if p.X, p.Y, err = check.Shapes(x, y, weights); err != nil {
		return nil, err
	}
	p.design, err = basis.design(p.team, p.X)
	return p, err
}

// finite names the first value that is not.
func (p *problem) finite() error {
	return cmp.Or(check.Finite(p.team, "y", p.Y), check.Finite(p.team, "x", p.X))
}

// useUnits divides the columns by units, and centres them if they have powers or products and there is an
// intercept. Then it replaces X by the terms.
func (p *problem) useUnits(units []float64) (err error) {
	if units != nil {
		if len(units) != p.X.Cols {
			return check.Data("there are %d columns but %d units", p.X.Cols, len(units))
		}
		for _, unit := range units {
			if err := check.Positive("units", unit); err != nil {
				return err
			}
		}
		if p.Scale = slices.Clone(units); len(p.Terms) > p.X.Cols {
			if err := p.finite(); err != nil {
				return err
			}
			p.Center, _ = p.Means(p.X)
		}
	}
	p.X, err = p.expand(p.team, p.X)
	return err
}

// counted returns the number of rows with a positive weight.
func (p *problem) counted() int {
	count := p.X.Rows
	for _, w := range p.Weights {
		if w == 0 {
			count--
		}
	}
	return count
}

// reserveSquares refuses a job that needs more matrices of the terms' size than fit.
func (p *problem) reserveSquares(count float64, job, remedy string) error {
	size := float64(len(p.Terms) + p.Y.Cols + 1)
	if size <= 1000 {
		count += 2 * float64(p.team.Threads)
	}
	return p.team.Reserve(8*count*size*size, job, remedy)
}

// moments summarises [X, Y], about the origin if there is no intercept.
func (p *problem) moments() (*moments.Moments, error) {
	m := moments.Of(p.team, p.Weights, p.X, p.Y)
	if !check.AllFinite(dense.Shape(m.Mean, 1, len(m.Mean))) || p.Weights != nil {
		if err := p.finite(); err != nil {
			return nil, err
		}
	}
	if !p.Intercept {
		m.Uncentre()
	}
	return m, p.team.Err()
}

// inflationLimit is the largest variance inflation factor at which cross products keep enough digits: about 11.
const inflationLimit = 1e4

// factorIfConditioned returns L and L⁻ᵀ for the cross products of the first cols columns plus λI, or false if
// they have lost too much to be solved with.
func factorIfConditioned(team parallel.Team, m *moments.Moments, cols int, lambda, limit float64) (l, inverse dense.Mat, ok bool) {
	l = dense.NewAligned[float64](cols, cols)
	dense.Copy(l, m.Scatter.Slice(0, cols, 0, cols))
	if l.AddDiagonal(lambda); !dense.Cholesky(team, l) {
		return l, l, false
	}
	inverse = dense.InverseT(team, l)
	for j := range cols {
		scatter := m.Scatter.At(j, j) + lambda
		if !(scatter*dense.Dot(inverse.Row(j), inverse.Row(j)) <= limit && scatter > 1e-250 && scatter > 1e-12*m.Weight*m.Mean[j]*m.Mean[j]) {
			return l, inverse, false
		}
	}
	return l, inverse, true
}
