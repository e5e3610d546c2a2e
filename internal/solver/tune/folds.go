package tune

import (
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
	// Groups, if set, holds a key for each row. Rows with the same key stay together, and the folds get their shares
	// of the classes as far as that allows.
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
	folds := make(Folds, d.Rows)
	switch {
	case d.Groups == nil:
		for place, row := range d.shuffledRows() {
			folds[row] = place % d.Folds
		}
	case d.Forward:
		periods := Units(d.Groups)
		for _, period := range periods[:latestStretch(periods, float64(d.Rows)/float64(d.Folds))] {
			folds.put(period, NeverHeld)
		}
	case d.InOrder:
		dealt := 0
		for _, unit := range Units(d.Groups) {
			folds.put(unit, dealt*d.Folds/d.Rows)
			dealt += len(unit)
		}
	default:
		d.spread(folds, Units(d.Groups))
	}
	return folds
}

func (f Folds) put(rows []int, fold int) {
	for _, row := range rows {
		f[row] = fold
	}
}

func (d Deal) random() *rand.Rand { return rand.New(rand.NewPCG(d.Seed, 0)) }

// shuffledRows returns the rows class by class, and otherwise in a random order.
func (d Deal) shuffledRows() []int {
	order := d.random().Perm(d.Rows)
	if d.Classes == nil {
		return order
	}
	// Classes come in the order of their first rows, so that their names change nothing.
	firsts := map[int32]int{}
	for row, class := range slices.Backward(d.Classes) {
		firsts[class] = row
	}
	slices.SortStableFunc(order, func(a, b int) int { return firsts[d.Classes[a]] - firsts[d.Classes[b]] })
	return order
}

// spread deals some units, whose order it changes, into the folds.
func (d Deal) spread(folds Folds, units [][]int) {
	d.random().Shuffle(len(units), func(a, b int) { units[a], units[b] = units[b], units[a] })
	b := d.newBalance()
	for _, unit := range b.hardestFirst(units) {
		folds.put(unit, b.place(unit))
	}
}

// latestStretch returns the period from which on there are so many rows. It is never the first.
func latestStretch(periods [][]int, rows float64) int {
	first := len(periods)
	for held := 0; first > 1 && float64(held) < rows; first-- {
		held += len(periods[first-1])
	}
	return first
}

// KeepLoneRows takes each class's only row out of its fold, so that no fit lacks a class. It knows nothing of
// groups, as [Deal.Splits] does.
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
