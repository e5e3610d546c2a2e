package kernel

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// Precomputed is the kernel of a Gram matrix. Its points have one column: the index of an item, from zero.
type Precomputed struct{ gram dense.Mat }

// NewPrecomputed copies a Gram matrix over all the items, those to train on and those to predict. It refuses one
// that is not symmetric and positive semi-definite, to the rounding of float32.
func NewPrecomputed(ctx context.Context, gram mat.Matrix, budget run.Budget) (*Precomputed, error) {
	team := parallel.New(ctx, budget)
	g, err := check.Matrix(team, "gram", gram)
	if err != nil {
		return nil, err
	}
	if g.Rows != g.Cols {
		return nil, check.Data("a Gram matrix is square, and this one is %d×%d", g.Rows, g.Cols)
	}
	if err := budget.Reserve(8*float64(g.Rows*g.Cols), "a copy of the Gram matrix", ""); err != nil {
		return nil, err
	}
	own := g.Clone()
	const rounding = 1e-6 // a few units in the last place of a float32
	slack, err := checkSymmetric(own, rounding)
	if err != nil {
		return nil, err
	}
	// Independent errors of size slack move an eigenvalue by about √n times as much.
	own.AddDiagonal(slack*math.Sqrt(float64(g.Rows)) + dense.Tiny)
	if !dense.Cholesky(team, own) {
		if err := team.Err(); err != nil {
			return nil, err
		}
		return nil, check.Data("the Gram matrix is not positive semi-definite")
	}
	dense.Copy(own, g)
	own.Mirror()
	return &Precomputed{own}, nil
}

// checkSymmetric refuses a matrix that differs from its transpose by more than that share of its largest entry, and
// returns the difference that it allows.
func checkSymmetric(g dense.Mat, share float64) (slack float64, err error) {
	slack = share * floats.Norm(g.Data, math.Inf(1))
	for i := range g.Rows {
		for j := range i {
			if math.Abs(g.At(i, j)-g.At(j, i)) > slack {
				return 0, check.Data("the kernel is not symmetric between rows %d and %d", j+1, i+1)
			}
		}
	}
	return slack, nil
}

// Eval returns k(x, y).
func (k *Precomputed) Eval(x, y []float64) float64 { return k.gram.At(int(x[0]), int(y[0])) }

func (k *Precomputed) compile(features int) (*tile.Formula, error) {
	if k == nil || features != 1 {
		return nil, invalid("is precomputed, so it needs a matrix and one column of indexes")
	}
	return &tile.Formula{Func: k.Eval, Domain: k.domain}, nil
}

func (k *Precomputed) domain(x []float64) string {
	if v := x[0]; v != math.Trunc(v) || v < 0 || v >= float64(k.gram.Rows) {
		return fmt.Sprintf("%v is not the index of one of the %d items", v, k.gram.Rows)
	}
	return ""
}
