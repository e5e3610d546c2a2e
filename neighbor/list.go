package neighbor

import (
	"math"
	"sort"
)

// A list is the best candidates so far, in order.
type list struct {
	found  []Neighbor
	barred *span // of the rows that cannot get in, if any
}

// A span is the rows whose keys are from one number to another, with both.
type span struct {
	keys     []float64 // nil if each row's is its number
	from, to float64
}

func (l *list) bars(row int) bool {
	if l.barred == nil {
		return false
	}
	key := float64(row)
	if l.barred.keys != nil {
		key = l.barred.keys[row]
	}
	return key >= l.barred.from && key <= l.barred.to
}

func (l *list) reset() {
	for i := range l.found {
		l.found[i] = Neighbor{math.MaxInt, math.Inf(1)}
	}
}

// worst returns the measure that a candidate must match to have a chance.
func (l *list) worst() float64 { return l.found[len(l.found)-1].Distance }

// offer reports whether the row got in.
func (l *list) offer(row int, measure float64) bool {
	const longList = 128 // past which bisecting and one move beat moving each
	found := l.found
	if l.bars(row) {
		return false
	}
	if len(found) > longList {
		return l.bisect(Neighbor{row, measure})
	}
	at := len(found)
	for at > 0 && (measure < found[at-1].Distance || measure == found[at-1].Distance && row < found[at-1].Row) {
		if at < len(found) {
			found[at] = found[at-1]
		}
		at--
	}
	if at < len(found) {
		found[at] = Neighbor{row, measure}
	}
	return at < len(found)
}

// bisect is offer for a long list.
func (l *list) bisect(n Neighbor) bool {
	found := l.found
	at := sort.Search(len(found), func(i int) bool {
		return n.Distance < found[i].Distance || n.Distance == found[i].Distance && n.Row < found[i].Row
	})
	if at == len(found) {
		return false
	}
	copy(found[at+1:], found[at:])
	found[at] = n
	return true
}
