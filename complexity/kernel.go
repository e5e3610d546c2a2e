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
// matrix, and +Inf for the constants. Unless y is nil, it bounds σ too, by the lower half of the eigenvectors,
// and any more whose eigenvalues are only rounding.
func (s Spectrum) Of(ctx context.Context, x, y mat.Matrix) (eigenvalues []float64, noise Noise, err error) {
	team := parallel.New(ctx, s.Budget)
	inputs, err := check.View("x", x)
	if err != nil {
		return nil, noise, err
	}
	var targets dense.Mat
	if y != nil {
		_, targets, err = check.Training(team, x, y, nil)
		if err != nil {
			return nil, noise, err
		}
	}
	const squares = 5 // the kernel matrix, the rotations that diagonalise it, and half its eigenvectors
	n := inputs.Rows
	if err := team.Reserve(8*squares*float64(n)*float64(n), "the kernel's eigenvalues", "use fewer rows"); err != nil {
		return nil, noise, err
	}
	gram, err := kernel.Gram(ctx, s.Kernel, x, x, s.Budget)
	if err != nil {
		return nil, noise, err
	}
	k := dense.From(gram)
	defer dense.Discard(s.Budget, k)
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
		rest := targets.Transposed().Row(0)
		upper := spectrum.Vectors(team, min((n+1)/2, numericalRank(spectrum.Values)))
		for i := range upper.Rows {
			dense.Axpy(rest, -dense.Dot(rest, upper.Row(i)), upper.Row(i))
		}
		noise = Noise{Squares: dense.Dot(rest, rest), Freedom: n - upper.Rows}
	}
	return eigenvalues, noise, team.Err()
}

// numericalRank counts the falling eigenvalues that are more than rounding, and at least the first. The vectors of the
// others depend on the order of the rows, and so on y if that sorted them: only their whole span does not.
func numericalRank(eigenvalues []float64) int {
	const rounding = 1e-12 // of the largest
	rank := 1
	for rank < len(eigenvalues) && eigenvalues[rank] > rounding*eigenvalues[0] {
		rank++
	}
	return rank
}

// centre centres the rows and the columns, and then gives the constants the largest eigenvalue.
func centre(k dense.Mat) {
	n := float64(k.Rows)
	means := make([]float64, k.Rows)
	trace := 0.0
	for i := range means {
		means[i] = floats.Sum(k.Row(i)) / n
		trace += k.At(i, i)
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
	const rowCost = 3000 // two divisions at each bisection, and a random number
	return geometry{
		rows:      len(b.Eigenvalues),
		assumes:   fmt.Sprintf("the true function has norm at most %g in the kernel's space%s", b.Radius, orNearest),
		newExcess: stateless(b.excess),
		cost:      rowCost * float64(len(b.Eigenvalues)),
	}, check.Positive("radius", b.Radius)
}

// excess works in the eigenbasis, where every ν ≥ 0 bounds the excess of the ball of twice the radius by
// Σ v²·μ/(μ + ν) + 4R²ν. It bisects the logarithm of ν on the sign of the slope.
func (b Ball) excess(v []float64) float64 {
	const (
		span       = 1e-16 // the least ν over the largest that could help: below it, 4R²ν is rounding
		bisections = 14    // find ν to a quarter of a percent, where the bound is flat
	)
	squaredDiameter := 4 * b.Radius * b.Radius
	least := dense.Dot(v, v)
	low, high := span*least/squaredDiameter, least/squaredDiameter
	for range bisections {
		nu := math.Sqrt(low) * math.Sqrt(high)
		value := squaredDiameter * nu
		fall := 0.0 // of the sum, with the logarithm of ν
		for j, mu := range b.Eigenvalues {
			kept := shrink(mu, nu)
			term := v[j] * v[j] * kept
			value += term
			fall += term * (1 - kept)
		}
		least = min(least, value)
		if fall > squaredDiameter*nu {
			low = nu
		} else {
			high = nu
		}
	}
	return least
}

const orNearest = "; if not, the error is measured from the nearest function that does"

// Penalized is kernel ridge regression at Lambda, for a true function of norm at most Radius. The theorem does not
// cover it, and the norm of the fit is not a valid Radius.
type Penalized struct {
	Eigenvalues    []float64 // from [Spectrum]
	Lambda, Radius float64
}

// bias returns the largest length of the error without noise.
func (p Penalized) bias() (bias float64) {
	for _, mu := range p.Eigenvalues {
		if kept := shrink(mu, p.Lambda); kept < 1 {
			bias = max(bias, p.Radius*math.Sqrt(mu)*(1-kept))
		}
	}
	return bias
}

func (p Penalized) geometry(parallel.Team) (geometry, error) {
	kept := make([]float64, len(p.Eigenvalues))
	for j, mu := range p.Eigenvalues {
		kept[j] = shrink(mu, p.Lambda)
	}
	variance := func(v []float64) float64 {
		dense.Multiply(v, kept)
		return dense.Dot(v, v)
	}
	const rowCost = 500 // mostly a random number
	return geometry{
		rows:      len(kept),
		assumes:   fmt.Sprintf("the true function has norm at most %g in the kernel's space", p.Radius),
		newExcess: stateless(variance),
		cost:      rowCost * float64(len(kept)),
		biased:    true,
		bias:      p.bias(),
	}, cmp.Or(check.NonNegative("lambda", p.Lambda), check.Positive("radius", p.Radius))
}
