package kernel

import (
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
	left, err := check.Width(x, right.Cols)
	if err != nil {
		return nil, err
	}
	if err := check.Finite(team, "x", left); err != nil {
		return nil, err
	}
	formula, err := compile(k, right.Cols)
	if err != nil {
		return nil, err
	}
	// Each row of y takes a column of the result, and a packed copy of itself with two more numbers.
	need := 8 * float64(left.Rows+right.Cols+2) * float64(right.Rows)
	if err := budget.Reserve(need, "the kernel matrix", "pass fewer rows at a time"); err != nil {
		return nil, err
	}
	if err := formula.Admit(left); err != nil {
		return nil, err
	}
	if err := formula.Admit(right); err != nil {
		return nil, err
	}
	out := dense.New[float64](left.Rows, right.Rows)
	tile.Store(out, tile.Cross(team, left, tile.Pack[float64](team, formula, right)))
	if err := team.Err(); err != nil {
		return nil, err
	}
	if err := check.Results(out); err != nil {
		return nil, err
	}
	return dense.Gonum(out), nil
}
