package tune

import (
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A Split is some rows to learn from and others to score, each in order.
type Split struct{ Train, Held []int }

// Splits returns the splits on which a tuner compares its settings. None is empty on either side, and no fit lacks a
// class. Periods are validated forwards, the latest first. Groups that cannot be split give way to their rows. Rows of
// no weight count for nothing in a group; weights may be nil.
func (d Deal) Splits(weights []float64) []Split {
	if d.Groups == nil {
		return d.splitRows()
	}
	rows := weighted(d.Rows, weights)
	splits := d.on(rows).splitUnits()
	for i, s := range splits {
		splits[i] = Split{dense.Pick(rows, s.Train), dense.Pick(rows, s.Held)}
	}
	return splits
}

// splitRows lets a fit lack a class only if every class has one row.
func (d Deal) splitRows() []Split {
	if splits := d.Deal().KeepLoneRows(d.Classes).splits(d.Folds); splits != nil {
		return splits
	}
	return d.Deal().splits(d.Folds)
}

func (d Deal) splitUnits() (splits []Split) {
	if units := LeftOut(d.Groups, nil); units != nil && d.Forward {
		splits = d.forwards()
	} else if units != nil {
		splits = d.across(units)
	}
	if splits != nil {
		return splits
	}
	d.Groups, d.Forward, d.InOrder = nil, false, false
	return d.splitRows()
}

// Independent returns how many independent pieces the rows of a deal are: its groups, or else its rows.
func (d Deal) Independent() int {
	if d.Groups == nil || d.Forward {
		return d.Rows
	}
	return len(Units(d.Groups))
}

// LeftOut returns the units that a tuner leaves out in turn, without their rows of no weight. It is nil if there is in
// effect only one.
//
// A unit with most of the rows is not among them if there are several others. A fit without it would be nothing like
// the one that is being tuned, and its errors would drown theirs.
func LeftOut(groups, weights []float64) [][]int {
	// Under ten rows, that are also under a tenth of all, can neither be learned from nor judge a fit.
	const fewest, leastShare = 10, 0.1
	rows := weighted(len(groups), weights)
	units := Units(dense.Pick(groups, rows))
	largest := 0
	for i, unit := range units {
		copy(unit, dense.Pick(rows, unit))
		if len(unit) > len(units[largest]) {
			largest = i
		}
	}
	if len(units) < 2 {
		return nil
	}
	others := len(rows) - len(units[largest])
	if others < fewest && float64(others) < leastShare*float64(len(rows)) {
		return nil
	}
	if others < len(units[largest]) && len(units) > UsualFolds {
		return slices.Delete(units, largest, largest+1)
	}
	return units
}

// across deals the units. One without which a fit would lack a class is never held. If that is so of them all, only the
// rows of those classes are never held.
func (d Deal) across(units [][]int) []Split {
	folds := Folds(slices.Repeat([]int{NeverHeld}, d.Rows))
	d.spread(folds, units)
	confined := folds.confined(d.Classes)
	whole := slices.Clone(folds)
	for _, unit := range units {
		if slices.ContainsFunc(unit, confined) {
			whole.put(unit, NeverHeld)
		}
	}
	if splits := whole.splits(d.Folds); splits != nil {
		return splits
	}
	for row := range folds {
		if confined(row) {
			folds[row] = NeverHeld
		}
	}
	return folds.splits(d.Folds)
}

// forwards holds each of the last few stretches of periods, and learns from those before it.
func (d Deal) forwards() (splits []Split) {
	const stretches = 3 // of five, which leaves the earliest fit two to learn from
	periods := Units(d.Groups)
	for i := 0; i < stretches && len(periods) > 1; i++ {
		first := latestStretch(periods, float64(d.Rows)/float64(d.Folds))
		s := d.stretch(d.Groups[periods[first][0]], d.Groups[periods[len(periods)-1][0]])
		if s.Held != nil {
			splits = append(splits, s)
		}
		periods = periods[:first]
	}
	return splits
}

// stretch holds the periods from first to last. The rows of a class that has not come before are learned from too, and
// are not scored.
func (d Deal) stretch(first, last float64) (s Split) {
	known := map[int32]bool{}
	for row, class := range d.Classes {
		known[class] = known[class] || d.Groups[row] < first
	}
	for row, period := range d.Groups {
		if period < first || d.Classes != nil && !known[d.Classes[row]] {
			s.Train = append(s.Train, row)
		} else if period <= last {
			s.Held = append(s.Held, row)
		}
	}
	return s
}

// confined returns a function that reports whether all the rows of a row's class are in one fold.
func (f Folds) confined(classes []int32) func(row int) bool {
	only := map[int32]int{}
	for row, class := range classes {
		if fold, seen := only[class]; !seen {
			only[class] = f[row]
		} else if fold != f[row] {
			only[class] = NeverHeld
		}
	}
	return func(row int) bool { return classes != nil && only[classes[row]] != NeverHeld }
}

// splits returns those of so many folds that have rows on both sides.
func (f Folds) splits(count int) (splits []Split) {
	for fold := range count {
		if train, held := f.Split(fold); train != nil && held != nil {
			splits = append(splits, Split{train, held})
		}
	}
	return splits
}

// on returns the deal of some of the rows, which are in groups.
func (d Deal) on(rows []int) Deal {
	d.Rows = len(rows)
	if d.Classes != nil {
		d.Classes = dense.Pick(d.Classes, rows)
	}
	d.Groups = dense.Pick(d.Groups, rows)
	return d
}

// weighted returns those of so many rows that have a weight.
func weighted(count int, weights []float64) []int {
	rows := make([]int, 0, count)
	for row := range count {
		if weights == nil || weights[row] > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}
