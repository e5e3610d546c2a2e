package neighbor

import "math"

// A list is the best candidates so far, in order.
type list struct{ found []Neighbor }

func (l *list) reset() {
	for i := range l.found {
		l.found[i] = Neighbor{math.MaxInt, math.Inf(1)}
	}
}

// worst returns the measure that a candidate must match to have a chance.
func (l *list) worst() float64 { return l.found[len(l.found)-1].Distance }

// offer reports whether the row got in.
func (l *list) offer(row int, measure float64) bool {
	found := l.found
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
