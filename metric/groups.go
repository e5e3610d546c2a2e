package metric

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/batch"
)

// mostCells is how many groups are kept apart. More are hashed into as many cells, which are still independent of each
// other and give a standard error to about 1%.
const mostCells = 4096

// A grouping sums up the rows of each group. Which groups share a cell does not depend on the order of the rows.
type grouping struct {
	cells  map[uint64]*cell // by the key of a group, or by the remainder of its hash once they are shared
	shared bool
	inTime bool
	shift  uint // the last bits of a key, which are dropped to join near times
}

// A cell holds the rows of one group, or of several.
type cell struct {
	rows   float64
	sums   [cellSums]float64 // of what the score chooses
	scores [2]ranking        // of each class, for the AUC
}

// cellSums is the most sums that a score needs.
const cellSums = 5

// SetDependence says what the groups of the rows are; call it after the last row and the last merge.
// [batch.Independent] forgets them. [batch.InTime] takes them for the times of one series, which may be any numbers.
// The intervals then follow how much stretches of it differ, and how long that lasts. Only if it lasts do they allow
// for an unseen stretch in which every row fails. With over 4,096 different times, say so before the first row too.
func (g *grouping) SetDependence(d batch.Dependence) {
	g.inTime = d == batch.InTime
	if d == batch.Independent {
		*g = grouping{}
	}
}

// add counts a row of a group, and returns its cell.
func (g *grouping) add(group float64, values [cellSums]float64) *cell {
	c := g.cellOf(orderedKey(group))
	c.rows++
	for i, v := range values {
		c.sums[i] += v
	}
	return c
}

// cellOf returns the cell of a group's key.
func (g *grouping) cellOf(key uint64) *cell {
	place := key >> g.shift << g.shift
	if g.shared {
		var bits [8]byte
		binary.LittleEndian.PutUint64(bits[:], key)
		place = xxh3.Hash(bits[:]) % mostCells
	}
	if g.cells[place] != nil || len(g.cells) < mostCells {
		return g.cellAt(place)
	}
	if g.inTime {
		g.coarsen(g.shift + 1)
	} else {
		g.share()
	}
	return g.cellOf(key)
}

func (g *grouping) cellAt(place uint64) *cell {
	if g.cells == nil {
		g.cells = map[uint64]*cell{}
	}
	c := g.cells[place]
	if c == nil {
		c = &cell{}
		g.cells[place] = c
	}
	return c
}

// share hashes the groups into a fixed number of cells.
func (g *grouping) share() {
	apart := *g
	*g = grouping{shared: true, inTime: apart.inTime}
	g.merge(&apart)
}

func (g *grouping) merge(next *grouping) {
	g.inTime = g.inTime || next.inTime
	if next.shared && !g.shared {
		g.share()
	}
	if next.shift > g.shift && !g.shared {
		g.coarsen(next.shift)
	}
	cellOf := g.cellOf
	if next.shared {
		cellOf = g.cellAt
	}
	for _, key := range next.keys() {
		c, more := cellOf(key), next.cells[key]
		c.rows += more.rows
		floats.Add(c.sums[:], more.sums[:])
		for class := range c.scores {
			c.scores[class].merge(&more.scores[class])
		}
	}
}

// keys lists the cells in order, so that sums over them always round alike.
func (g *grouping) keys() []uint64 { return slices.Sorted(maps.Keys(g.cells)) }

// each sums a number over each unit, which is a cell or a stretch of time.
func (g *grouping) each(of func(*cell) float64) []float64 {
	keys := g.keys()
	values := make([]float64, len(keys))
	for i, key := range keys {
		values[i] = of(g.cells[key])
	}
	if g.ordered() {
		return g.join(keys, values)
	}
	return values
}

func (g *grouping) rows() []float64 { return g.each(func(c *cell) float64 { return c.rows }) }

// sum returns one of the sums of each unit.
func (g *grouping) sum(index int) []float64 {
	return g.each(func(c *cell) float64 { return c.sums[index] })
}

// losses describes the mean over the rows of what each cell has summed, as that of so many equal and independent units.
func (g *grouping) losses(sums []float64) losses {
	rows := g.rows()
	return g.equivalent(floats.Sum(sums)/floats.Sum(rows), g.effective(rows), influences(sums, rows))
}

// effective returns how many equal units would weigh as these do, which is Kish's effective size.
func (g *grouping) effective(rows []float64) float64 {
	total := floats.Sum(rows)
	squares := floats.Dot(rows, rows)
	if g.shared {
		// Groups fall into cells at random, so the cells' sizes vary by the sum of the groups' squared sizes.
		all := append(make([]float64, mostCells-len(rows)), rows...)
		squares = max(mostCells*stat.Variance(all, nil), total)
	}
	return total * total / squares
}

// influences returns how far each cell moves the mean over the rows. A large cell draws the mean to itself, which the
// division by its leverage undoes, as in the CR2 standard error.
func influences(sums, rows []float64) []float64 {
	total := floats.Sum(rows)
	mean := floats.Sum(sums) / total
	moves := make([]float64, len(sums))
	for i, sum := range sums {
		if rows[i] < total {
			moves[i] = (sum - mean*rows[i]) / math.Sqrt(total*(total-rows[i]))
		}
	}
	return moves
}

// equivalent returns the independent losses whose mean varies as that of n units with those influences does.
func (g *grouping) equivalent(mean, n float64, influences []float64) losses {
	persistence := g.persistence()
	n /= persistence
	pairs := n * (n - 1) * persistence
	return losses{
		n:        n,
		mean:     mean,
		squares:  pairs * floats.Dot(influences, influences),
		greatest: mean + math.Sqrt(pairs*persistence)*max(floats.Max(influences), 0),
	}
}

// shareOf bounds a mean of values from 0 to 1 over the units.
func (g *grouping) shareOf(units losses, confidence float64) Estimate {
	if g.inTime && g.persistence() == 1 {
		return units.studentShare(confidence)
	}
	return units.share(confidence)
}
