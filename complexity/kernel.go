package complexity

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Spectrum is the settings of the eigenvalues of a kernel matrix, for an exact kernel ridge fit.
type Spectrum struct {
	Kernel      kernel.Kernel
	NoIntercept bool
	Budget      run.Budget
}

// Of returns the eigenvalues on the rows of x, one a row. With an intercept they are those of the doubly centred
// matrix, and +Inf for the constants. Unless y is nil, it bounds σ too, by the lower half of the eigenvectors.
func (s Spectrum) Of(ctx context.Context, x, y mat.Matrix) (eigenvalues []float64, noise Noise, err error) {
	team := parallel.New(ctx, s.Budget)
	inputs, err := check.View("x", x)
	n := inputs.Rows
	var targets dense.Mat
	if err == nil && y != nil {
		_, targets, err = check.Training(team, x, y, nil)
	}
	if err := cmp.Or(err, s.Budget.Reserve(40*float64(n)*float64(n), "the kernel's eigenvalues", "use fewer rows")); err != nil {
		return nil, noise, err
	}
	gram, err := kernel.Gram(ctx, s.Kernel, x, x, s.Budget)
	if err != nil {
		return nil, noise, err
	}
	k := dense.From(gram)
	if !s.NoIntercept {
		centre(k)
	}
	spectrum := dense.Eigen(team, k)
	for _, v := range spectrum.Values {
		eigenvalues = append(eigenvalues, max(v, 0))
	}
	if !s.NoIntercept {
		eigenvalues[0] = math.Inf(1)
	}
	if y != nil && team.Err() == nil {
		rest, upper := targets.Transposed().Row(0), spectrum.Vectors(team, (n+1)/2)
		for i := range upper.Rows {
			dense.Axpy(rest, -dense.Dot(rest, upper.Row(i)), upper.Row(i))
		}
		noise = Noise{Squares: dense.Dot(rest, rest), Freedom: n / 2}
	}
	return eigenvalues, noise, team.Err()
}

// centre centres the rows and the columns, and then gives the constants the largest eigenvalue.
func centre(k dense.Mat) {
	n, means, trace := float64(k.Rows), make([]float64, k.Rows), 0.0
	for i := range means {
		means[i], trace = floats.Sum(k.Row(i))/n, trace+k.At(i, i)
	}
	grand := floats.Sum(means) / n
	for i, mean := range means {
		dense.Axpy(k.Row(i), -1, means)
		floats.AddConst(grand-mean+2*cmp.Or(trace, 1)/n, k.Row(i))
	}
}

// shrink returns μ/(μ + λ).
func shrink(mu, lambda float64) float64 {
	if mu == 0 {
		return 0
	}
	return 1 / (1 + lambda/mu)
}

// Ball is the class of a kernel's functions of norm at most Radius.
type Ball struct {
	Eigenvalues []float64 // from [Spectrum]
	Radius      float64
}

func (b Ball) geometry(parallel.Team) (geometry, error) {
	// In the eigenbasis, every ν ≥ 0 bounds the excess of the ball of twice the radius by Σ v²·μ/(μ + ν) + 4R²ν.
	excess := func(v []float64) float64 {
		price, least := 4*b.Radius*b.Radius, dense.Dot(v, v)
		low, high := 1e-16*least/price, least/price
		for range 14 {
			nu := math.Sqrt(low) * math.Sqrt(high)
			value, fall := price*nu, 0.0
			for j, mu := range b.Eigenvalues {
				kept := shrink(mu, nu)
				value, fall = value+v[j]*v[j]*kept, fall+v[j]*v[j]*kept*(1-kept)
			}
			if least = min(least, value); fall > price*nu {
				low = nu
			} else {
				high = nu
			}
		}
		return least
	}
	return geometry{
		rows: len(b.Eigenvalues), cost: 3000 * float64(len(b.Eigenvalues)), excess: func() func([]float64) float64 { return excess },
		assumes: fmt.Sprintf("the true function has norm at most %g in the kernel's space%s", b.Radius, orNearest),
	}, check.Positive("radius", b.Radius)
}

const orNearest = "; if not, the error is measured from the nearest function that does"

// Penalized is kernel ridge regression at Lambda, for a true function of norm at most Radius. The theorem does not cover
// it, and the norm of the fit is not a valid Radius.
type Penalized struct {
	Eigenvalues    []float64 // from [Spectrum]
	Lambda, Radius float64
}

func (p Penalized) geometry(parallel.Team) (geometry, error) {
	bias, kept := 0.0, make([]float64, len(p.Eigenvalues))
	for j, mu := range p.Eigenvalues {
		if kept[j] = shrink(mu, p.Lambda); kept[j] < 1 {
			bias = max(bias, p.Radius*math.Sqrt(mu)*(1-kept[j]))
		}
	}
	variance := func(v []float64) float64 {
		dense.Multiply(v, kept)
		return dense.Dot(v, v)
	}
	return geometry{
		rows: len(kept), cost: 500 * float64(len(kept)), bias: &bias, excess: func() func([]float64) float64 { return variance },
		assumes: fmt.Sprintf("the true function has norm at most %g in the kernel's space", p.Radius),
	}, cmp.Or(check.NonNegative("lambda", p.Lambda), check.Positive("radius", p.Radius))
}
