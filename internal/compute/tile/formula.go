// Package tile is the one pairwise loop. It computes a kernel matrix in tiles small enough to stay in the
// cache, and hands each to a reduction, so that the matrix need never be stored.
//
// A [Formula] says what to compute, [Points] is the packed right-hand side, a [Cursor] walks rows past it, and
// [Matrix] puts the walk on all cores behind the usual products. Inputs must be finite.
package tile

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// A Formula is a kernel as a pairwise quantity q and a curve through which it passes, or as a sum or a product
// of formulas. Those are combined within each tile.
type Formula struct {
	Terms   []*Formula
	Product bool    // of the terms, and not their sum
	Factor  float64 // multiplies the terms' combination

	// Map, if set, replaces each point by Width numbers. Domain, if set, says what is wrong with a point, or nothing.
	Map    func(dst, x []float64)
	Width  int
	Domain func(x []float64) string
	// Func, if set, takes the place of the quantity and the curve.
	Func func(x, y []float64) float64
	// Rough asks for the fastest form of a squared distance, whose error the caller bounds.
	Rough bool

	Pair  simd.Pair
	Curve Curve

	Rate         float64
	Power        float64
	Offset       float64
	Coefficients [3]float64
	Custom       func(q float64) float64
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
	Custom           // Custom(q), for a q of about 1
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
	case Custom:
		for i, v := range q {
			q[i] = T(f.Custom(float64(v)))
		}
	}
}

// squaredScale returns the squared distance over which the curve falls appreciably, and whether its slope at zero
// is finite. Where it is not, a small error in a small distance becomes a large one in the kernel.
func (f *Formula) squaredScale() (squared float64, smooth bool) {
	switch f.Curve {
	case Exp:
		return 1 / f.Rate, true
	case Matern:
		return 1 / (f.Rate * f.Rate), true
	case ExpRoot:
		return 1 / (f.Rate * f.Rate), false
	case ExpPower:
		return math.Pow(f.Rate, -1/f.Power), false
	case Custom:
		return 1, false
	}
	return 0, false
}

// The parts of an entry's cost: of a call of Func, of each feature in a Func or a pair, and of a curve.
const (
	funcCost        = 300
	funcFeatureCost = 100
)

var (
	pairCosts  = [...]float64{simd.Dot: 2, simd.Squared: 2, simd.Manhattan: 4}
	curveCosts = [...]float64{Identity: 10, Exp: 45, ExpRoot: 60, ExpPower: 140, Matern: 75, Polynomial: 15, Custom: 3000}
)

// Cost estimates the work of one entry, with its reduction, in the floating-point operations of a matrix product.
func (f *Formula) Cost(features int) float64 {
	if f.Map != nil {
		features = f.Width
	}
	if f.Func != nil {
		return funcCost + funcFeatureCost*float64(features)
	}
	if f.Terms != nil {
		cost := 0.0
		for _, term := range f.Terms {
			cost += term.Cost(features)
		}
		return cost
	}
	return pairCosts[f.Pair]*float64(features) + curveCosts[f.Curve]
}

// mapped returns the points as the formula's pair or terms see them.
func (f *Formula) mapped(x dense.Mat) dense.Mat {
	if f.Map == nil {
		return x
	}
	return f.mapInto(dense.New[float64](x.Rows, f.Width), x)
}

func (f *Formula) mapInto(dst, x dense.Mat) dense.Mat {
	for i := range x.Rows {
		f.Map(dst.Row(i), x.Row(i))
	}
	return dst.RowRange(0, x.Rows)
}

// Diagonal returns k(x, x) for each row of x.
func (f *Formula) Diagonal(x dense.Mat) []float64 {
	x = f.mapped(x)
	k := simd.For[float64]()
	q := make([]float64, x.Rows) // a distance from a point to itself stays zero
	switch {
	case f.Terms != nil:
		for i, term := range f.Terms {
			if i > 0 && f.Product {
				k.Multiply(q, term.Diagonal(x))
			} else {
				k.Axpy(q, f.Factor, term.Diagonal(x))
			}
		}
	case f.Func != nil:
		for i := range q {
			q[i] = f.Func(x.Row(i), x.Row(i))
		}
	case f.Pair == simd.Dot:
		for i := range q {
			q[i] = dense.Dot(x.Row(i), x.Row(i))
		}
	}
	apply(f, k, q)
	return q
}

// Restricted reports whether some points lie outside the kernel's domain.
func (f *Formula) Restricted() bool {
	return f.Domain != nil || slices.ContainsFunc(f.Terms, (*Formula).Restricted)
}

// Admit returns an error for the first row that the kernel is not defined on.
func (f *Formula) Admit(x dense.Mat) error {
	if !f.Restricted() {
		return nil
	}
	x = f.mapped(x)
	if f.Domain != nil {
		for i := range x.Rows {
			if problem := f.Domain(x.Row(i)); problem != "" {
				return &run.DataError{Row: i + 1, Problem: problem}
			}
		}
	}
	for _, term := range f.Terms {
		if err := term.Admit(x); err != nil {
			return err
		}
	}
	return nil
}

// maxEntry leaves room below overflow for a sum of as many entries as memory can hold.
const maxEntry = 1e290

// Peak returns the largest k(x, x), after checking that the kernel is defined and in range on every row.
func (f *Formula) Peak(x dense.Mat) (float64, error) {
	if err := f.Admit(x); err != nil {
		return 0, err
	}
	diagonal := f.Diagonal(x)
	if row := slices.IndexFunc(diagonal, func(v float64) bool { return !(v < maxEntry) }); row >= 0 {
		return 0, &run.DataError{Row: row + 1, Problem: "the values are so large that the kernel overflows: scale them"}
	}
	if row := slices.IndexFunc(diagonal, func(v float64) bool { return v < 0 }); row >= 0 {
		return 0, &run.DataError{Row: row + 1, Problem: "k(x, x) is negative, so the function is not a kernel"}
	}
	return slices.Max(diagonal), nil
}

// Compile checks a kernel.Kernel for points with that many features, and returns its formula. Package kernel sets it,
// which keeps formulas out of that package's API.
var Compile func(kernel any, features int) (*Formula, error)
