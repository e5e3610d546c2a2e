package neighbor

import (
	"math"
	"sort"
)

// A list is the best candidates so far, in order.
type list struct {
	found []Neighbor
	// If there are keys, a row whose key is in the barred span cannot get in.
	keys   []float64
	barred span
}

// A span is the keys from one to another, with both.
type span struct{ from, to float64 }

func (l *list) bars(row int) bool {
	return l.keys != nil && l.keys[row] >= l.barred.from && l.keys[row] <= l.barred.to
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
