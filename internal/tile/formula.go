// Package tile is the one pairwise loop. It computes a kernel matrix in tiles small enough to stay in the
// cache, and hands each to a reduction, so that the matrix need never be stored.
//
// A [Formula] says what to compute, [Points] is the packed right-hand side, a [Cursor] walks rows past it, and
// [Matrix] puts the walk on all cores behind the usual products. Inputs must be finite.
package tile

import (
	"math"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/internal/simd"
)

// A Formula is a kernel as a pairwise quantity q and a curve through which it passes.
type Formula struct {
	Pair  simd.Pair
	Curve Curve

	Rate         float64
	Power        float64
	Offset       float64
	Coefficients [3]float64
}

// A Curve is a scalar function of the pairwise quantity.
type Curve int

// The curves.
const (
	Identity   Curve = iota
	Exp              // exp(−Rate·q)
	ExpRoot          // exp(−Rate·√q)
	ExpPower         // exp(−Rate·q^Power)
	Matern           // (1 + c₁r + c₂r² + c₃r³)·exp(−r), r = Rate·√q
	Polynomial       // (q + Offset)^Power
)

func apply[T simd.Float](f *Formula, k *simd.Kernels[T], q []T) {
	switch f.Curve {
	case Exp:
		k.Exp(q, -f.Rate)
	case ExpRoot:
		k.ExpRoot(q, -f.Rate)
	case ExpPower:
		k.Pow(q, f.Power)
		k.Exp(q, -f.Rate)
	case Matern:
		k.Matern(q, f.Coefficients, f.Rate)
	case Polynomial:
		k.Power(q, f.Offset, int(f.Power))
	}
}

// reach returns the squared distance over which the curve falls appreciably, and whether its slope at zero
// is finite. Where it is not, a small error in a small distance becomes a large one in the kernel.
func (f *Formula) reach() (squared float64, smooth bool) {
	switch f.Curve {
	case Exp:
		return 1 / f.Rate, true
	case Matern:
		return 1 / (f.Rate * f.Rate), true
	case ExpRoot:
		return 1 / (f.Rate * f.Rate), false
	case ExpPower:
		return math.Pow(f.Rate, -1/f.Power), false
	}
	return 0, false
}

// Cost estimates the work of one entry, with its reduction, in the floating-point operations of a matrix product.
func (f *Formula) Cost(features int) float64 {
	perFeature := [...]float64{simd.Dot: 2, simd.Squared: 2, simd.Manhattan: 4}[f.Pair]
	return perFeature*float64(features) + [...]float64{Identity: 10, Exp: 45, ExpRoot: 60, ExpPower: 140, Matern: 75, Polynomial: 15}[f.Curve]
}

// Diagonal returns k(x, x) for each row of x.
func (f *Formula) Diagonal(x dense.Mat) []float64 {
	q := make([]float64, x.Rows)
	if f.Pair == simd.Dot {
		for i := range q {
			q[i] = dense.Dot(x.Row(i), x.Row(i))
		}
	}
	apply(f, simd.For[float64](), q)
	return q
}
