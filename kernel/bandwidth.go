package kernel

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dense"
)

// A banded kernel is a function of γ·distance^power.
type banded interface {
	bandwidth() (gamma, norm, power float64)
	withGamma(gamma float64) Kernel
}

func (k Gaussian) bandwidth() (gamma, norm, power float64)    { return k.Gamma, 2, 2 }
func (k Laplacian) bandwidth() (gamma, norm, power float64)   { return k.Gamma, 2, 1 }
func (k LaplacianL1) bandwidth() (gamma, norm, power float64) { return k.Gamma, 1, 1 }
func (k Exponential) bandwidth() (gamma, norm, power float64) { return k.Gamma, 2, k.Alpha }
func (k Matern) bandwidth() (gamma, norm, power float64)      { return k.Gamma, 2, 1 }

func (Gaussian) withGamma(gamma float64) Kernel      { return Gaussian{gamma} }
func (Laplacian) withGamma(gamma float64) Kernel     { return Laplacian{gamma} }
func (LaplacianL1) withGamma(gamma float64) Kernel   { return LaplacianL1{gamma} }
func (k Exponential) withGamma(gamma float64) Kernel { return Exponential{k.Alpha, gamma} }
func (k Matern) withGamma(gamma float64) Kernel      { return Matern{k.Nu, gamma} }

// Gamma returns the bandwidth parameter of k, and whether it has one.
func Gamma(k Kernel) (gamma float64, ok bool) {
	b, ok := k.(banded)
	if ok {
		gamma, _, _ = b.bandwidth()
	}
	return gamma, ok
}

// WithGamma returns k with that bandwidth parameter, or k itself if it has none.
func WithGamma(k Kernel, gamma float64) Kernel {
	if b, ok := k.(banded); ok {
		return b.withGamma(gamma)
	}
	return k
}

// MedianGamma returns the γ that puts the median distance between rows of x at one length scale of k. It looks
// at a fixed sample of pairs and leaves out those that coincide. If all do, or k has no bandwidth, it returns 1.
func MedianGamma(k Kernel, x mat.Matrix) float64 {
	const pairs = 2000
	b, ok := k.(banded)
	points := dense.From(x)
	if !ok || points.Rows < 2 {
		return 1
	}
	_, norm, power := b.bandwidth()
	rng, distances := rand.New(rand.NewPCG(0, 0)), make([]float64, 0, pairs)
	for range pairs {
		if d := floats.Distance(points.Row(rng.IntN(points.Rows)), points.Row(rng.IntN(points.Rows)), norm); d > 0 {
			distances = append(distances, d)
		}
	}
	if len(distances) == 0 {
		return 1
	}
	slices.Sort(distances)
	return min(max(math.Pow(distances[len(distances)/2], -power), 1e-290), 1e290)
}
