// Package glm fits generalised linear models. It is Newton's method for any smooth convex [Loss] of some linear
// predictors η = β₀ + βᵀx:
//
//	minimise Σ wᵢ·loss(ηᵢ, yᵢ) + λ‖β‖²
//
// Coefficients have a row for each predictor, with the intercept first. The solver sees rows in memory only as an
// operator, and any others only through passes.
package glm

import "github.com/mercer-go/mercer/internal/compute/dense"

// A Loss is a smooth convex function of a row's predictors, given its target. To travel with a pass it must be a
// pointer whose type is registered by pass.RegisterType.
type Loss interface {
	// Predictors returns how many linear predictors a row has.
	Predictors() int
	// ShiftInvariant reports whether adding one number to all of a row's predictors leaves the loss as it is.
	ShiftInvariant() bool
	// Block returns the scratch memory to evaluate the loss on up to that many rows.
	Block(height int) Block
}

// A Block evaluates a loss on a few rows. It is for one goroutine.
type Block interface {
	// Load takes the targets and the weights of some rows. It returns room for their predictors, a row for each
	// predictor, which the caller then fills.
	Load(y, weights []float64) (eta dense.Mat)
	// Value returns the weighted loss, and may overwrite the predictors. It comes before the derivatives.
	Value() float64
	// Slopes sets dst to the derivative of each row's weighted loss in predictor r.
	Slopes(dst []float64, r int)
	// Curvatures sets dst to the second derivative in predictors r and q.
	Curvatures(dst []float64, r, q int)
	// Margins takes the predictors for those of a step, in place of Value. It returns the least and the greatest rate
	// at which repeating that step for ever lowers a row's loss, each counting zero too. If the least is zero and the
	// greatest is not, the loss has no minimum.
	Margins() (worst, best float64)
}
