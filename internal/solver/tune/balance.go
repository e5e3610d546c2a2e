package tune

import (
	"math"
	"slices"
)

// A balance deals units so that the folds get like shares of each class. It is greedy: a unit goes where it adds least
// to the sum of the squared shares.
type balance struct {
	classes []int32     // by row, or nil for one class
	totals  []float64   // the rows of each class
	counts  [][]float64 // by class: its rows in each fold
	sizes   []int       // by fold
	costs   []float64   // by fold, of the unit in hand
}

func (d Deal) newBalance() *balance {
	b := &balance{classes: d.Classes, sizes: make([]int, d.Folds), costs: make([]float64, d.Folds)}
	for row := range d.Rows {
		for b.class(row) >= len(b.totals) {
			b.totals = append(b.totals, 0)
			b.counts = append(b.counts, make([]float64, d.Folds))
		}
		b.totals[b.class(row)]++
	}
	return b
}

// class returns that of a row, counted from 1. All that have none share 0.
func (b *balance) class(row int) int {
	if b.classes == nil {
		return 0
	}
	return max(int(b.classes[row])+1, 0)
}

// hardestFirst orders the units by their share of the classes, to a power of two, so that the small ones come last and
// fill the gaps. Those that are alike keep their order.
func (b *balance) hardestFirst(units [][]int) [][]int {
	const sizes = 128 // powers of two, about 1, that cover every share
	bySize := make([][][]int, sizes)
	for _, unit := range units {
		share := 0.0
		for _, row := range unit {
			share += 1 / b.totals[b.class(row)]
		}
		place := sizes/2 - math.Ilogb(share)
		bySize[place] = append(bySize[place], unit)
	}
	return slices.Concat(bySize...)
}

// place returns the fold of one more unit. Of folds that suit its classes alike, the smallest takes it.
func (b *balance) place(unit []int) int {
	clear(b.costs)
	for _, row := range unit {
		total := b.totals[b.class(row)]
		for fold, count := range b.counts[b.class(row)] {
			b.costs[fold] += count / (total * total)
		}
	}
	best := 0
	for fold, cost := range b.costs {
		if cost < b.costs[best] || cost == b.costs[best] && b.sizes[fold] < b.sizes[best] {
			best = fold
		}
	}
	for _, row := range unit {
		b.counts[b.class(row)][best]++
	}
	b.sizes[best] += len(unit)
	return best
}
