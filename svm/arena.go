package svm

import "github.com/mercer-go/mercer/internal/compute/dense"

// An arena hands out slices of large slabs, and takes them all back at once. Its user keeps within the limit.
type arena struct {
	slabs       [][]float64
	slab, at    int // where the next slice starts
	used, limit int // in elements
}

func (a *arena) take(size int) []float64 {
	for a.slab < len(a.slabs) && a.at+size > len(a.slabs[a.slab]) {
		a.slab++
		a.at = 0
	}
	if a.slab == len(a.slabs) {
		a.grow(size)
	}
	a.at += size
	a.used += size
	return a.slabs[a.slab][a.at-size : a.at]
}

// grow adds a slab that holds a whole number of slices of that size.
func (a *arena) grow(size int) {
	// Slabs are large enough to make allocation rare, and small enough that the last one wastes little.
	const (
		leastSlabs   = 16
		mostElements = 1 << 21
		mostSlices   = 256
	)
	elements := min(a.limit/leastSlabs, mostElements, mostSlices*size)
	a.slabs = append(a.slabs, dense.Alloc[float64](size*max(1, elements/size)))
}

func (a *arena) reset() { a.slab, a.at, a.used = 0, 0, 0 }
