package linear_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
)

func TestConstrainedRidgeMatchesTheGeneralSolver(t *testing.T) {
	x, y := testkit.Regression(1, 40, 5, 1)
	// squares returns ‖A·β − b‖² less an offset.
	squares := func(a, b *mat.Dense, offset float64) convex.Function {
		return func(beta, gradient []float64, hessian *mat.SymDense) float64 {
			var residual mat.VecDense
			residual.MulVec(a, mat.NewVecDense(5, beta))
			residual.SubVec(&residual, b.ColView(0))
			mat.NewVecDense(5, gradient).MulVec(a.T(), &residual)
			floats.Scale(2, gradient)
			if hessian != nil {
				hessian.SymOuterK(2, a.T())
			}
			return mat.Dot(&residual, &residual) - offset
		}
	}
	identity := mat.DenseCopyOf(mat.NewDiagDense(5, []float64{1, 1, 1, 1, 1}))
	for _, radius := range []float64{0.1, 100} {
		m, err := linear.Ridge{Radius: &radius, NoIntercept: true}.Fit(t.Context(), x, y)
		testkit.Must(t, err)
		s, err := convex.Solver{}.SolveSmooth(t.Context(), &convex.Smooth{
			Objective:    squares(x, y, 0),
			Inequalities: []convex.Function{squares(identity, mat.NewDense(5, 1, nil), radius*radius)},
			Start:        make([]float64, 5),
		})
		testkit.Must(t, err)
		testkit.Close(t, "coefficients", m.Coefficients(), testkit.Column(s.X...), 1e-6)
		testkit.Near(t, "λ", m.Lambda(), s.Duals[0], 1e-5*(1+m.Lambda()))
	}
}
