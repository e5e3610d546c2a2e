package compare

import (
	"math"
	"slices"
)

// mostWitnesses is how many rows of each sample a result shows.
const mostWitnesses = 5

// leaders keeps the rows of A where the witness function is highest, and those of B where it is lowest.
type leaders struct {
	sizes [2]int
	rows  [2][]Witnessed
}

func newLeaders(sizes [2]int) *leaders {
	return &leaders{sizes: sizes, rows: [2][]Witnessed{{}, {}}}
}

// add takes the value of the witness function at a pooled row.
func (l *leaders) add(pooled int, value float64) {
	side, row := locate(l.sizes, pooled)
	if outweighs := side == 0 && value > 0 || side == 1 && value < 0; !outweighs {
		return
	}
	top := l.rows[side]
	next := Witnessed{Row: row + 1, Value: value}
	place := len(top)
	for place > 0 && next.leads(top[place-1]) {
		place--
	}
	if place < mostWitnesses {
		top = slices.Insert(top, place, next)
		l.rows[side] = top[:min(len(top), mostWitnesses)]
	}
}

// leads reports whether w is the stronger of two witnesses for one sample. Of equal ones, the earlier row leads.
func (w Witnessed) leads(other Witnessed) bool {
	if w.Value == other.Value {
		return w.Row < other.Row
	}
	return math.Abs(w.Value) > math.Abs(other.Value)
}
