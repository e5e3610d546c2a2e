package kernel

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// Gram returns the matrix of k between the rows of x and the rows of y.
func Gram(ctx context.Context, k Kernel, x, y mat.Matrix, budget run.Budget) (*mat.Dense, error) {
	team := parallel.New(ctx, budget)
	right, err := check.Matrix(team, "y", y)
	if err != nil {
		return nil, err
	}
	left, errLeft := check.Width(x, right.Cols)
	formula, errKernel := compile(k, right.Cols)
	errMemory := budget.Reserve(8*float64(left.Rows+right.Cols+2)*float64(right.Rows), "the kernel matrix", "pass fewer rows at a time")
	if err := cmp.Or(errLeft, check.Finite(team, "x", left), errKernel, errMemory); err != nil {
		return nil, err
	}
	if err := cmp.Or(formula.Admit(left), formula.Admit(right)); err != nil {
		return nil, err
	}
	out := dense.New[float64](left.Rows, right.Rows)
	tile.Store(out, tile.Cross(team, left, tile.Pack[float64](team, formula, right)))
	if err := cmp.Or(team.Err(), check.Results(out)); err != nil {
		return nil, err
	}
	return dense.Gonum(out), nil
}
