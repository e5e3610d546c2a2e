//go:build !purego

package simd

import (
	"slices"
	"sync"
)

// Every arm64 processor has NEON.
func nativePaths() []path {
	return []path{{"neon", completed(neonF64()), completed(neonF32()), positions}}
}

// completed builds the other kernels that matter on those in assembly, and takes the rest from the Go twin.
func completed[T Float](own Kernels[T]) *Kernels[T] {
	k := portable[T]()
	k.Rows, k.Cols, k.Leaf, k.dot, k.axpy = own.Rows, own.Cols, own.Cols, own.dot, own.axpy
	k.dotTile, k.squaredTile, k.manhattanTile = own.dotTile, own.squaredTile, own.manhattanTile
	k.dotRow, k.squaredRow, k.manhattanRow = own.dotRow, own.squaredRow, own.manhattanRow
	k.dots, k.combine = dotsBy(own.dot), combineBy(own.axpy)

	leaf := func(row tileKernel[T]) func(dst, a, panels []T) T {
		return func(dst, a, panels []T) T {
			row(dst, 0, a, 0, panels, len(a)*k.Cols, len(a), len(dst)/k.Cols, int(Set))
			return slices.Min(dst)
		}
	}
	k.squaredLeaf, k.manhattanLeaf = leaf(own.squaredRow), leaf(own.manhattanRow)
	k.substitute = func(x []T, step, panels int, l []T, ldl, rows int) {
		for i := range rows {
			for p := range panels {
				row := x[p*step+i*k.Cols:][:k.Cols]
				own.dotRow(row, 0, l[i*ldl:], 0, x[p*step:], 0, i, 1, int(Subtract))
				k.scale(row, 1/l[i*ldl+i])
			}
		}
	}

	// The maps take Cols elements at a time, so the rest go through a buffer.
	buffers := sync.Pool{New: func() any { return new([16]T) }}
	padded := func(x []T, apply func(x []T, a, b, c, d T), a, b, c, d T) {
		apply(x, a, b, c, d)
		if rest := x[len(x)-len(x)%k.Cols:]; len(rest) > 0 {
			buffer := buffers.Get().(*[16]T)
			clear(buffer[copy(buffer[:], rest):])
			apply(buffer[:k.Cols], a, b, c, d)
			copy(rest, buffer[:])
			buffers.Put(buffer)
		}
	}
	whole := func(kernel func([]T, T)) func([]T, T) {
		apply := func(x []T, parameter, _, _, _ T) { kernel(x, parameter) }
		return func(x []T, parameter T) { padded(x, apply, parameter, 0, 0, 0) }
	}
	k.exp2, k.exp2Root, k.cosine = whole(own.exp2), whole(own.exp2Root), whole(own.cosine)
	k.matern = func(x []T, c1, c2, c3, rate T) { padded(x, own.matern, c1, c2, c3, rate) }
	return k
}
