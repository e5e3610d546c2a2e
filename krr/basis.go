package krr

import (
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
)

func init() { pass.RegisterType[*basis]() }

// A basis is the features Φ = K(x, centres)·L⁻ᵀ, where the whitener L has L·Lᵀ = K(centres, centres). The norm of a
// function of them is that of its coefficients. It travels with a pass, and as a transform it makes those features.
type basis struct {
	Kernel            string
	Centers, Whitener dense.Mat

	formula *tile.Formula // nil once it has travelled, as is points until it is first used
	points  *tile.Points[float64]
}

// poolFactor is how many rows are drawn for each centre. Pivoted Cholesky picks among them, which spreads the
// centres out and drops those that add nothing.
const poolFactor = 2

// chooseBasis returns a basis of up to m centres, and the problem on the rows that it chose among.
func (p *problem) chooseBasis(m int) (b *basis, pool *problem, err error) {
	p.team.Advance("choosing centers", 0)
	if pool, err = p.sample(poolFactor*m, streamPool); err != nil {
		return nil, nil, err
	}
	factor := pool.lowRank()
	factor.grow(m)
	defer factor.discard()
	b = &basis{Kernel: p.settings.Kernel.String(), formula: p.formula}
	b.Centers = pool.X.Gather(factor.pivots)
	b.Whitener = factor.whitener()
	return b, pool, p.team.Err()
}

func (b *basis) size() int { return b.Centers.Rows }

// packed returns the centres in the form that the tile loop takes.
func (b *basis) packed(team parallel.Team) (*tile.Points[float64], error) {
	if b.formula == nil {
		k, err := kernel.Parse(b.Kernel)
		if err != nil {
			return nil, err
		}
		if b.formula, err = tile.Compile(k, b.Centers.Cols); err != nil {
			return nil, err
		}
	}
	if b.points == nil {
		b.points = tile.Pack[float64](team, b.formula, b.Centers)
	}
	return b.points, nil
}

// Dims returns the numbers of features and of targets.
func (b *basis) Dims(_, targets int) (int, int) { return b.size(), targets }

// Apply replaces the rows' features by those of the basis.
func (b *basis) Apply(team parallel.Team, rows pass.Rows) (pass.Rows, error) {
	points, err := b.packed(team)
	if err != nil {
		return rows, err
	}
	if err := b.formula.Admit(rows.X); err != nil {
		return rows, err
	}
	features := dense.NewAligned[float64](rows.X.Rows, b.size())
	tile.Store(features, tile.Cross(team, rows.X, points))
	dense.SolveRows(team, b.Whitener, features)
	rows.X = features
	return rows, team.Err()
}

// expand turns the coefficients of the features, a row for each function, into those of the centres.
func (b *basis) expand(team parallel.Team, beta dense.Mat) *solution {
	s := &solution{centers: b.Centers, coefficients: beta.Clone()}
	s.norm = dense.SafeNorm(s.coefficients.Data)
	dense.Backward(team, b.Whitener, s.coefficients)
	return s
}
