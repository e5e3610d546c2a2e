package tune

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// UsualFolds is the number of folds of every cross-validation that is not told otherwise.
const UsualFolds = 5

// A Deal says how to deal rows into folds.
type Deal struct {
	Rows, Folds int
	// Classes, if set, holds the class of each row. Every fold then gets its share of each.
	Classes []int32
	// Groups, if set, holds a key for each row. Rows with the same key stay together, and Classes is ignored.
	Groups []float64
	// InOrder makes each fold a run of groups with consecutive keys, the lowest in the first fold.
	InOrder bool
	// Forward takes the groups for periods. Only the first fold then has rows: the latest, as many as one of Folds would.
	Forward bool
	Seed    uint64
}

// Folds holds the fold of each row, from 0, or [NeverHeld].
type Folds []int

// NeverHeld is the fold of a row that every fit learns from.
const NeverHeld = -1

// Deal returns folds of about equal size. With fewer units than folds, the last ones are empty.
func (d Deal) Deal() Folds {
	if d.Forward {
		return d.latest()
	}
	folds := make(Folds, d.Rows)
	sizes := make([]int, d.Folds)
	dealt := 0
	for _, unit := range d.units() {
		fold := slices.Index(sizes, slices.Min(sizes))
		if d.InOrder {
			fold = dealt * d.Folds / d.Rows
		}
		for _, row := range unit {
			folds[row] = fold
		}
		sizes[fold] += len(unit)
		dealt += len(unit)
	}
	return folds
}

// latest holds the last periods, but never the first.
func (d Deal) latest() Folds {
	d.InOrder = true
	folds := Folds(slices.Repeat([]int{NeverHeld}, d.Rows))
	held := 0
	for _, period := range slices.Backward(d.units()[1:]) {
		if held*d.Folds >= d.Rows {
			break
		}
		for _, row := range period {
			folds[row] = 0
		}
		held += len(period)
	}
	return folds
}

// units returns the sets of rows that stay together, in the order in which to deal them.
func (d Deal) units() [][]int {
	random := rand.New(rand.NewPCG(d.Seed, 0))
	if d.Groups == nil {
		order := random.Perm(d.Rows)
		if d.Classes != nil {
			// Classes come in the order of their first rows, so that their names change nothing.
			firsts := map[int32]int{}
			for row, class := range slices.Backward(d.Classes) {
				firsts[class] = row
			}
			slices.SortStableFunc(order, func(a, b int) int { return firsts[d.Classes[a]] - firsts[d.Classes[b]] })
		}
		return slices.Collect(slices.Chunk(order, 1))
	}
	byKey := map[float64][]int{}
	for row, key := range d.Groups {
		byKey[key] = append(byKey[key], row)
	}
	var units [][]int
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		units = append(units, byKey[key])
	}
	if !d.InOrder {
		random.Shuffle(len(units), func(a, b int) { units[a], units[b] = units[b], units[a] })
	}
	return units
}

// KeepLoneRows takes each class's only row out of its fold, so that no fit lacks a class.
func (f Folds) KeepLoneRows(classes []int32) Folds {
	counts := map[int32]int{}
	for _, class := range classes {
		counts[class]++
	}
	for row, class := range classes {
		if counts[class] == 1 {
			f[row] = NeverHeld
		}
	}
	return f
}

// Split returns the rows outside a fold and those in it, each in order.
func (f Folds) Split(fold int) (train, held []int) {
	for row, own := range f {
		if own == fold {
			held = append(held, row)
		} else {
			train = append(train, row)
		}
	}
	return train, held
}
