package kernel

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// Function is Σ aᵢ·k(centreᵢ, ·), a member of the kernel's Hilbert space. It is immutable and safe for concurrent use.
type Function struct {
	run.Predictor // of its values

	kernel    Kernel
	expansion *tile.Expansion
}

// NewFunction copies the centres, one a row, and their coefficients.
func NewFunction(k Kernel, centers mat.Matrix, coefficients []float64, budget run.Budget) (*Function, error) {
	team := parallel.New(context.Background(), budget)
	points, err := check.Matrix(team, "centers", centers)
	if err != nil {
		return nil, err
	}
	if len(coefficients) != points.Rows {
		return nil, check.Data("there are %d centres but %d coefficients", points.Rows, len(coefficients))
	}
	a := dense.Shape(coefficients, 1, points.Rows).Clone()
	formula, err := compile(k, points.Cols)
	if err != nil {
		return nil, err
	}
	if err := check.Finite(team, "a", a); err != nil {
		return nil, err
	}
	if err := formula.Admit(points); err != nil {
		return nil, err
	}
	e := tile.NewExpansion(formula, points.Clone(), a, []float64{0})
	return &Function{Predictor: e.Within(budget), kernel: k, expansion: e}, nil
}

// Inner returns ⟨f, g⟩ = Σ aᵢ·g(centreᵢ). The two must have the same kernel.
func (f *Function) Inner(ctx context.Context, g *Function) (float64, error) {
	if f.kernel.String() != g.kernel.String() {
		return 0, check.Data("functions of the kernels %v and %v are in different spaces", f.kernel, g.kernel)
	}
	values, err := g.Predict(ctx, dense.Gonum(f.expansion.Centers))
	if err != nil {
		return 0, err
	}
	return dense.Dot(f.expansion.Coefficients.Data, values.RawMatrix().Data), nil
}

// Norm returns ‖f‖. At every x, |f(x)| ≤ ‖f‖·√k(x, x).
func (f *Function) Norm(ctx context.Context) (float64, error) {
	square, err := f.Inner(ctx, f)
	return math.Sqrt(max(square, 0)), err
}

// Definiteness returns the least eigenvalue of the matrix of k on the rows of x, and whether that is positive
// semi-definite to rounding. A false disproves that k is a kernel; a true speaks only for these rows.
func Definiteness(
	ctx context.Context, k Kernel, x mat.Matrix, budget run.Budget,
) (least float64, semidefinite bool, err error) {
	const (
		rounding = 1e-11 // the error allowed in an entry, as a share of the largest
		matrices = 4     // the kernel's own, and room for the rotations that diagonalise it
	)
	points, err := check.View("x", x)
	if err != nil {
		return 0, false, err
	}
	n := float64(points.Rows)
	if err := budget.Reserve(matrices*8*n*n, "the kernel's eigenvalues", "pass fewer rows"); err != nil {
		return 0, false, err
	}
	gram, err := Gram(ctx, k, x, x, budget)
	if err != nil {
		return 0, false, err
	}
	slack, err := checkSymmetric(dense.From(gram), rounding)
	if err != nil {
		return 0, false, err
	}
	least = dense.Eigen(parallel.New(ctx, budget), dense.From(gram)).Values[points.Rows-1]
	return least, least >= -slack*n, ctx.Err()
}
