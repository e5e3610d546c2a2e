package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/run"
)

// Truth is a known model y = b + X·Beta + noise, on fixed inputs and with independent noise of standard deviation
// Sigma. It gives the exact behaviour of ridge regression, and at λ = 0 of least squares.
type Truth struct {
	Beta        []float64
	Sigma       float64
	NoIntercept bool // then b is zero and is not fitted
	Budget      run.Budget
}

// Risk holds the formulas of a [Truth] on some inputs. S stands for XᵀX, centred if there is an intercept.
type Risk struct {
	truth      Truth
	rows       float64
	values     []float64 // of S
	directions dense.Mat
	along      []float64 // Beta along each
}

// On returns the formulas for the rows of x.
func (t Truth) On(ctx context.Context, x mat.Matrix) (*Risk, error) {
	team := parallel.New(ctx, t.Budget)
	inputs, err := check.Matrix(team, "x", x)
	if err != nil {
		return nil, err
	}
	if len(t.Beta) != inputs.Cols {
		return nil, check.Data("there are %d columns but %d coefficients", inputs.Cols, len(t.Beta))
	}
	if err := check.NonNegative("sigma", t.Sigma); err != nil {
		return nil, err
	}
	if err := check.Finite(team, "beta", dense.Shape(t.Beta, 1, len(t.Beta))); err != nil {
		return nil, err
	}
	if err := team.Reserve(spectral.Memory(inputs.Cols, inputs.Cols), "the spectrum", "use fewer columns"); err != nil {
		return nil, err
	}
	m := moments.Of(team, nil, inputs)
	if t.NoIntercept {
		m.Uncentre()
	}
	spectrum := dense.Eigen(team, m.Scatter)
	r := &Risk{truth: t, rows: m.Weight, values: spectrum.Values, directions: spectrum.Vectors(team, inputs.Cols)}
	for j, value := range r.values {
		r.along = append(r.along, dense.Dot(r.directions.Row(j), t.Beta))
		if value <= spectral.Rounding*r.values[0] {
			r.values[j] = 0
		}
	}
	return r, team.Err()
}

// inverse returns 1/(μ + λ) for eigenvalue j, or zero for a direction that the inputs never take.
func (r *Risk) inverse(j int, lambda float64) float64 {
	if r.values[j] == 0 {
		return 0
	}
	return 1 / (r.values[j] + lambda)
}

// Bias returns E[β̂] − Beta = −λ(S + λI)⁻¹·Beta.
func (r *Risk) Bias(lambda float64) []float64 {
	bias := make([]float64, len(r.values))
	for j, value := range r.values {
		dense.Axpy(bias, (value*r.inverse(j, lambda)-1)*r.along[j], r.directions.Row(j))
	}
	return bias
}

// Covariance returns that of β̂, σ²(S + λI)⁻¹·S·(S + λI)⁻¹.
func (r *Risk) Covariance(lambda float64) *mat.Dense {
	root := r.directions.Clone()
	out := dense.New[float64](len(r.values), len(r.values))
	for j, value := range r.values {
		dense.Scale(root.Row(j), r.truth.Sigma*math.Sqrt(value)*r.inverse(j, lambda))
	}
	dense.Mul(parallel.New(context.Background(), r.truth.Budget), simd.Set, out, root, root, dense.TransA)
	return dense.Gonum(out)
}

// Excess returns the two parts of the expected excess risk, the mean over the rows of (fit − truth)². At λ = 0
// they are zero and σ²·rank/rows, with the intercept in the rank.
func (r *Risk) Excess(lambda float64) (squaredBias, variance float64) {
	freedom := r.interceptFreedom()
	for j, value := range r.values {
		kept := value * r.inverse(j, lambda)
		squaredBias += value * (1 - kept) * (1 - kept) * r.along[j] * r.along[j]
		freedom += kept * kept
	}
	return squaredBias / r.rows, r.truth.Sigma * r.truth.Sigma * freedom / r.rows
}

func (r *Risk) interceptFreedom() float64 {
	if r.truth.NoIntercept {
		return 0
	}
	return 1
}

// Tuned returns λ* = σ·√tr(S)/‖Beta‖, and a bound on the excess risk there that does not grow with the number of
// columns: σ·√tr(S)·‖Beta‖/(2·rows), plus σ²/rows for an intercept.
func (r *Risk) Tuned() (lambda, bound float64) {
	trace := 0.0
	for _, value := range r.values {
		trace += value
	}
	sigma, norm := r.truth.Sigma, dense.Norm(r.along)
	return sigma * math.Sqrt(trace) / norm, (sigma*math.Sqrt(trace)*norm/2 + sigma*sigma*r.interceptFreedom()) / r.rows
}
