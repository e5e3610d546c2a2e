package krr

import (
	"iter"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

func init() { pass.Register[*productsPass]() }

// A productsPass sums the cross products of √W·[Φ, 1, y] over every row, in their lower triangle. Without an intercept
// there is no column of ones.
type productsPass struct {
	Basis     *basis
	Intercept bool
	Scaling   targetScaling
}

// unknowns returns the number of centres, and one more for an intercept.
func (p *productsPass) unknowns() int {
	if p.Intercept {
		return p.Basis.size() + 1
	}
	return p.Basis.size()
}

func (p *productsPass) width() int { return p.unknowns() + len(p.Scaling.Means) }

func (p *productsPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*pass.Sum, error) {
	points, err := p.Basis.packed(team)
	if err != nil {
		return nil, err
	}
	adder := newProductsAdder(p, points)
	for rows := range batches {
		if err := p.Basis.formula.Admit(rows.X); err != nil {
			return nil, err
		}
		adder.add(team, rows)
	}
	return pass.NewSum(adder.products), nil
}

// A productsAdder takes those products in precision T.
type productsAdder[T simd.Float] struct {
	*productsPass
	points                    *tile.Points[T]
	whitener, block, products dense.Matrix[T]
}

func newProductsAdder[T simd.Float](p *productsPass, points *tile.Points[T]) *productsAdder[T] {
	return &productsAdder[T]{
		productsPass: p,
		points:       points,
		whitener:     dense.As[T](p.Basis.Whitener),
		block:        dense.NewAligned[T](sketchBuckets, p.width()),
		products:     dense.NewAligned[T](p.width(), p.width()),
	}
}

func (a *productsAdder[T]) add(team parallel.Team, rows pass.Rows) {
	n := rows.X.Rows
	for from := 0; from < n && team.Err() == nil; from += a.block.Rows {
		team.Advance("summing", float64(from)/float64(n))
		some := rows.Range(from, min(from+a.block.Rows, n))
		block := a.block.RowRange(0, some.X.Rows)
		tile.Store(block, tile.Cross(team, some.X, a.points))
		y := a.Scaling.targets(some)
		for i := range block.Rows {
			row := block.Row(i)
			if a.Intercept {
				row[a.Basis.size()] = 1
			}
			if some.Weights != nil {
				dense.Scale(row[:a.unknowns()], T(math.Sqrt(some.Weights[i])))
			}
			for side := range y.Rows {
				row[a.unknowns()+side] = T(y.At(side, i))
			}
		}
		a.addBlock(team, block)
	}
}

// addBlock whitens rows of √W·[K, 1, y], and adds their cross products.
func (a *productsAdder[T]) addBlock(team parallel.Team, block dense.Matrix[T]) {
	dense.SolveRows(team, a.whitener, block.ColRange(0, a.Basis.size()))
	dense.Mul(team, simd.Add, a.products, block, block, dense.TransA|dense.Lower)
}

// finish returns the products in float64, and gives up the rest.
func (a *productsAdder[T]) finish(budget run.Budget) dense.Mat {
	products := dense.As[float64](a.products)
	if dense.Size[T]() < dense.Size[float64]() {
		dense.Discard(budget, a.whitener)
		dense.Discard(budget, a.products)
	}
	return products
}
