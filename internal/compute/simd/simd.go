// Package simd holds the micro-kernels: the only code that knows the CPU.
//
// Each path (AVX-512, AVX2 with FMA, NEON, plain Go) is a table of kernels and tile sizes, for float64 and for
// float32. The plain Go table is the specification of the others. Matrices are row-major: a slice that starts
// at the first element, and a stride. The methods of [Kernels] check bounds, and the kernels behind them touch
// nothing outside those bounds. On one path, an element's result never depends on its position in a call.
//
// Assembly cannot be preempted, so callers keep each call to a cache-sized block.
package simd

import (
	"os"
	"slices"
	"unsafe"
)

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd
//go:generate go run -C gen ./neon

// Float is the precision of a computation.
type Float interface{ float32 | float64 }

// IsSingle reports whether T is float32.
func IsSingle[T Float]() bool { return unsafe.Sizeof(T(0)) == unsafe.Sizeof(float32(0)) }

// Epsilon returns the gap between 1 and the next number of type T.
func Epsilon[T Float]() float64 {
	const single, double = 0x1p-23, 0x1p-52
	if IsSingle[T]() {
		return single
	}
	return double
}

// Block is a multiple of the tile height and of the panel width on every path.
const Block = 48

type path struct {
	name   string
	double *Kernels[float64]
	single *Kernels[float32]

	positions func(dst []int32, text []byte, c byte, first int) int
}

var (
	paths  = append(nativePaths(), portablePath())
	active = chosenPath()
)

func portablePath() path {
	return path{name: "go", double: portable[float64](), single: portable[float32](), positions: positions}
}

func chosenPath() path {
	if i := slices.Index(Paths(), os.Getenv("MERCER_SIMD")); i >= 0 {
		return paths[i]
	}
	return paths[0]
}

// Paths names the paths that this CPU can run, fastest first. The first is used unless the environment
// variable MERCER_SIMD names another.
func Paths() []string {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = p.name
	}
	return names
}

// Path names the path in use.
func Path() string { return active.name }

// Force switches to one of [Paths] until restore is called. Nothing may be computing meanwhile.
func Force(name string) (restore func()) {
	before := active
	active = paths[slices.Index(Paths(), name)]
	return func() { active = before }
}

// For returns the kernels of the path in use.
func For[T Float]() *Kernels[T] {
	if k, ok := any(active.double).(*Kernels[T]); ok {
		return k
	}
	return any(active.single).(*Kernels[T])
}
