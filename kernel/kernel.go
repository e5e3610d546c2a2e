// Package kernel defines the positive semi-definite kernels that Mercer's methods take.
//
// A kernel is a plain value whose parameters are literal. Its String is a text form, such as
// "gaussian(gamma=0.1)", that [Parse] reads back exactly; the command line and model files use it too.
package kernel

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// Kernel is one of the kernels of this package.
type Kernel interface {
	// Eval returns k(x, y) by its definition. Use [Gram] for many pairs.
	Eval(x, y []float64) float64
	String() string

	compile(features int) (*tile.Formula, error)
}

func init() {
	tile.Compile = func(k any, features int) (*tile.Formula, error) {
		own, _ := k.(Kernel) // nil if it is not set
		return compile(own, features)
	}
}

// Validate returns an error unless k is valid for points with that many features.
func Validate(k Kernel, features int) error {
	_, err := compile(k, features)
	return err
}

func compile(k Kernel, features int) (*tile.Formula, error) {
	if k == nil {
		return nil, invalid("is not set")
	}
	return k.compile(features)
}

// invalid returns the error for a kernel that cannot be used.
func invalid(format string, args ...any) error {
	return &run.SettingError{Name: "kernel", Problem: fmt.Sprintf(format, args...)}
}

// checkRange refuses a whole parameter that is not from 1 to most.
func checkRange(name string, value, most int) error {
	if value < 1 || value > most {
		return check.Refuse(name, fmt.Sprint("from 1 to ", most), value)
	}
	return nil
}

// Gaussian is exp(−γ‖x−y‖²).
type Gaussian struct{ Gamma float64 }

// Eval returns k(x, y).
func (k Gaussian) Eval(x, y []float64) float64 { return Exponential{2, k.Gamma}.Eval(x, y) }

func (k Gaussian) compile(features int) (*tile.Formula, error) {
	return Exponential{2, k.Gamma}.compile(features)
}

// Laplacian is exp(−γ‖x−y‖) in the Euclidean norm.
type Laplacian struct{ Gamma float64 }

// Eval returns k(x, y).
func (k Laplacian) Eval(x, y []float64) float64 { return Exponential{1, k.Gamma}.Eval(x, y) }

func (k Laplacian) compile(features int) (*tile.Formula, error) {
	return Exponential{1, k.Gamma}.compile(features)
}

// LaplacianL1 is exp(−γ‖x−y‖₁), which scikit-learn calls the Laplacian kernel.
type LaplacianL1 struct{ Gamma float64 }

// Eval returns k(x, y).
func (k LaplacianL1) Eval(x, y []float64) float64 {
	return math.Exp(-k.Gamma * floats.Distance(x, y, 1))
}

func (k LaplacianL1) compile(int) (*tile.Formula, error) {
	return &tile.Formula{Pair: simd.Manhattan, Curve: tile.Exp, Rate: k.Gamma}, check.Positive("gamma", k.Gamma)
}

// Exponential is the α-exponential kernel exp(−γ‖x−y‖^α), for 0 < α ≤ 2.
type Exponential struct{ Alpha, Gamma float64 }

// Eval returns k(x, y).
func (k Exponential) Eval(x, y []float64) float64 {
	return math.Exp(-k.Gamma * math.Pow(floats.Distance(x, y, 2), k.Alpha))
}

func (k Exponential) compile(int) (*tile.Formula, error) {
	f := &tile.Formula{Pair: simd.Squared, Curve: tile.ExpPower, Rate: k.Gamma, Power: k.Alpha / 2}
	switch {
	case !(k.Alpha > 0 && k.Alpha <= 2):
		return nil, check.Refuse("alpha", "above 0 and at most 2", k.Alpha)
	case k.Alpha == 2:
		f.Curve = tile.Exp
	case k.Alpha == 1:
		f.Curve = tile.ExpRoot
	}
	return f, check.Positive("gamma", k.Gamma)
}

// Matern is the Matérn kernel of smoothness ν = 0.5, 1.5, 2.5 or 3.5, with length scale 1/γ.
type Matern struct{ Nu, Gamma float64 }

// maternPolynomials holds, by ν, the p past its constant 1 for which the kernel is p(r)·exp(−r), r = √(2ν)·γ‖x−y‖.
var maternPolynomials = map[float64][3]float64{
	0.5: {},
	1.5: {1},
	2.5: {1, 1.0 / 3},
	3.5: {1, 2.0 / 5, 1.0 / 15},
}

// Eval returns k(x, y).
func (k Matern) Eval(x, y []float64) float64 {
	c, ok := maternPolynomials[k.Nu]
	if !ok {
		return math.NaN()
	}
	r := min(math.Sqrt(2*k.Nu)*k.Gamma*floats.Distance(x, y, 2), simd.MaxMatern)
	return (1 + r*(c[0]+r*(c[1]+r*c[2]))) * math.Exp(-r)
}

func (k Matern) compile(features int) (*tile.Formula, error) {
	c, ok := maternPolynomials[k.Nu]
	switch {
	case !ok:
		return nil, check.Refuse("nu", "0.5, 1.5, 2.5 or 3.5", k.Nu)
	case k.Nu == 0.5:
		return Laplacian{k.Gamma}.compile(features)
	}
	f := &tile.Formula{Pair: simd.Squared, Curve: tile.Matern, Rate: math.Sqrt(2*k.Nu) * k.Gamma, Coefficients: c}
	return f, check.Positive("gamma", k.Gamma)
}

// Linear is ⟨x, y⟩.
type Linear struct{}

// Eval returns k(x, y).
func (Linear) Eval(x, y []float64) float64 { return floats.Dot(x, y) }

func (Linear) compile(int) (*tile.Formula, error) { return &tile.Formula{Pair: simd.Dot}, nil }

// Polynomial is (⟨x, y⟩ + Offset)^Degree, for a degree from 1 to 64 and an offset of at least 0.
type Polynomial struct {
	Degree int
	Offset float64
}

// Eval returns k(x, y).
func (k Polynomial) Eval(x, y []float64) float64 {
	return math.Pow(floats.Dot(x, y)+k.Offset, float64(k.Degree))
}

func (k Polynomial) compile(int) (*tile.Formula, error) {
	const maxDegree = 64 // each costs a multiplication an entry, and higher powers soon overflow
	if err := checkRange("degree", k.Degree, maxDegree); err != nil {
		return nil, err
	}
	f := &tile.Formula{Pair: simd.Dot, Curve: tile.Polynomial, Power: float64(k.Degree), Offset: k.Offset}
	return f, check.NonNegative("offset", k.Offset)
}
