package kernel

import (
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// A combination is a kernel made of others.
type combination interface {
	// rebuilt returns the same combination of what change makes of each part.
	rebuilt(change func(Kernel) Kernel) Kernel
}

func changed(parts []Kernel, change func(Kernel) Kernel) []Kernel {
	parts = slices.Clone(parts)
	for i, part := range parts {
		parts[i] = change(part)
	}
	return parts
}

// combine compiles the parts, for points of that width, as the terms of f.
func combine(f tile.Formula, width int, parts ...Kernel) (*tile.Formula, error) {
	if len(parts) == 0 {
		return nil, invalid("is a sum or a product of nothing")
	}
	for _, part := range parts {
		term, err := compile(part, width)
		if err != nil {
			return nil, err
		}
		f.Terms = append(f.Terms, term)
	}
	return &f, nil
}

// Sum is the sum of kernels.
type Sum []Kernel

// Eval returns k(x, y).
func (k Sum) Eval(x, y []float64) (sum float64) {
	for _, part := range k {
		sum += part.Eval(x, y)
	}
	return sum
}

func (k Sum) rebuilt(change func(Kernel) Kernel) Kernel { return Sum(changed(k, change)) }

func (k Sum) compile(features int) (*tile.Formula, error) {
	return combine(tile.Formula{Factor: 1}, features, k...)
}

// Product is the product of kernels. With [Columns], it multiplies kernels on different groups of columns.
type Product []Kernel

// Eval returns k(x, y).
func (k Product) Eval(x, y []float64) float64 {
	product := 1.0
	for _, part := range k {
		product *= part.Eval(x, y)
	}
	return product
}

func (k Product) rebuilt(change func(Kernel) Kernel) Kernel { return Product(changed(k, change)) }

func (k Product) compile(features int) (*tile.Formula, error) {
	return combine(tile.Formula{Factor: 1, Product: true}, features, k...)
}

// Scaled is a kernel times a factor of at least zero.
type Scaled struct {
	Factor float64
	Kernel Kernel
}

// Eval returns k(x, y).
func (k Scaled) Eval(x, y []float64) float64 { return k.Factor * k.Kernel.Eval(x, y) }

func (k Scaled) rebuilt(change func(Kernel) Kernel) Kernel { return Scaled{k.Factor, change(k.Kernel)} }

func (k Scaled) compile(features int) (*tile.Formula, error) {
	if err := check.NonNegative("a kernel's factor", k.Factor); err != nil {
		return nil, err
	}
	return combine(tile.Formula{Factor: k.Factor}, features, k.Kernel)
}

// Mapped is a kernel on φ(x) and φ(y). With [Linear], it is the kernel of the feature map φ.
type Mapped struct {
	// Map writes Width finite numbers to dst. It may be called from several goroutines at once.
	Map    func(dst, x []float64)
	Width  int
	Kernel Kernel
}

// Eval returns k(x, y).
func (k Mapped) Eval(x, y []float64) float64 {
	u := make([]float64, k.Width)
	v := make([]float64, k.Width)
	k.Map(u, x)
	k.Map(v, y)
	return k.Kernel.Eval(u, v)
}

func (k Mapped) rebuilt(change func(Kernel) Kernel) Kernel {
	return Mapped{Map: k.Map, Width: k.Width, Kernel: change(k.Kernel)}
}

func (k Mapped) compile(int) (*tile.Formula, error) {
	if k.Map == nil || k.Width < 1 {
		return nil, invalid("has a feature map without a function or a width")
	}
	return combine(tile.Formula{Factor: 1, Map: k.Map, Width: k.Width}, k.Width, k.Kernel)
}

// Columns is a kernel on some of the columns, counted from zero.
type Columns struct {
	Indexes []int
	Kernel  Kernel
}

func (k Columns) mapped() Mapped {
	indexes := slices.Clone(k.Indexes)
	pick := func(dst, x []float64) {
		for i, j := range indexes {
			dst[i] = x[j]
		}
	}
	return Mapped{Map: pick, Width: len(indexes), Kernel: k.Kernel}
}

// Eval returns k(x, y).
func (k Columns) Eval(x, y []float64) float64 { return k.mapped().Eval(x, y) }

func (k Columns) rebuilt(change func(Kernel) Kernel) Kernel {
	return Columns{k.Indexes, change(k.Kernel)}
}

func (k Columns) compile(features int) (*tile.Formula, error) {
	if slices.ContainsFunc(k.Indexes, func(j int) bool { return j < 0 || j >= features }) {
		return nil, invalid("picks columns %s, but there are %d", list(k.Indexes, 1), features)
	}
	return k.mapped().compile(features)
}

// LengthScales is a kernel on the columns divided by a positive scale each.
type LengthScales struct {
	Scales []float64
	Kernel Kernel
}

func (k LengthScales) mapped() Mapped {
	scales := slices.Clone(k.Scales)
	divide := func(dst, x []float64) {
		for j, scale := range scales {
			dst[j] = x[j] / scale
		}
	}
	return Mapped{Map: divide, Width: len(scales), Kernel: k.Kernel}
}

// Eval returns k(x, y).
func (k LengthScales) Eval(x, y []float64) float64 { return k.mapped().Eval(x, y) }

func (k LengthScales) rebuilt(change func(Kernel) Kernel) Kernel {
	return LengthScales{k.Scales, change(k.Kernel)}
}

func (k LengthScales) compile(features int) (*tile.Formula, error) {
	if len(k.Scales) != features {
		return nil, invalid("has %d length scales for %d columns", len(k.Scales), features)
	}
	for _, scale := range k.Scales {
		if err := check.Positive("a length scale", scale); err != nil {
			return nil, err
		}
	}
	return k.mapped().compile(features)
}

// Modulated is F(x)·k(x, y)·F(y), for any finite F. It may be called from several goroutines at once.
type Modulated struct {
	F      func(x []float64) float64
	Kernel Kernel
}

// Eval returns k(x, y).
func (k Modulated) Eval(x, y []float64) float64 { return k.F(x) * k.Kernel.Eval(x, y) * k.F(y) }

func (k Modulated) rebuilt(change func(Kernel) Kernel) Kernel {
	return Modulated{k.F, change(k.Kernel)}
}

func (k Modulated) compile(features int) (*tile.Formula, error) {
	if k.F == nil {
		return nil, invalid("is modulated by a nil function")
	}
	modulation := Mapped{Map: func(dst, x []float64) { dst[0] = k.F(x) }, Width: 1, Kernel: Linear{}}
	return Product{k.Kernel, modulation}.compile(features)
}
