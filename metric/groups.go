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
	cells  map[uint64]*cell // by the hash of a group, or by its remainder once they are shared
	shared bool
	inTime bool
}

// A cell holds the rows of one group, or of several.
type cell struct {
	rows   float64
	sums   [cellSums]float64 // of what the score chooses
	scores [2]ranking        // of each class, for the AUC
}

// cellSums is the most sums that a score needs.
const cellSums = 4

// SetDependence says what the groups of the rows so far are; call it after the last row and the last merge.
// [batch.Independent] forgets them. [batch.InTime] takes them for periods of one series, so that the intervals follow
// how much the periods differ, and do not allow for an unseen one in which every row fails.
func (g *grouping) SetDependence(d batch.Dependence) {
	g.inTime = d == batch.InTime
	if d == batch.Independent {
		*g = grouping{}
	}
}

// add counts a row of a group, and returns its cell.
func (g *grouping) add(group float64, values [cellSums]float64) *cell {
	var bits [8]byte
	binary.LittleEndian.PutUint64(bits[:], math.Float64bits(group))
	c := g.cellOf(xxh3.Hash(bits[:]))
	c.rows++
	for i, v := range values {
		c.sums[i] += v
	}
	return c
}

func (g *grouping) cellOf(hash uint64) *cell {
	if g.shared {
		hash %= mostCells
	}
	if c := g.cells[hash]; c != nil {
		return c
	}
	if len(g.cells) >= mostCells {
		g.share()
		return g.cellOf(hash)
	}
	if g.cells == nil {
		g.cells = map[uint64]*cell{}
	}
	c := &cell{}
	g.cells[hash] = c
	return c
}

// share hashes the groups into a fixed number of cells.
func (g *grouping) share() {
	apart := *g
	*g = grouping{shared: true, inTime: apart.inTime}
	g.merge(&apart)
}

func (g *grouping) merge(next *grouping) {
	if next.shared && !g.shared {
		g.share()
	}
	for _, hash := range next.hashes() {
		c, more := g.cellOf(hash), next.cells[hash]
		c.rows += more.rows
		floats.Add(c.sums[:], more.sums[:])
		for class := range c.scores {
			c.scores[class].merge(&more.scores[class])
		}
	}
}

// hashes lists the cells in a fixed order, so that sums over them always round alike.
func (g *grouping) hashes() []uint64 { return slices.Sorted(maps.Keys(g.cells)) }

// each returns a number for each cell.
func (g *grouping) each(of func(*cell) float64) []float64 {
	values := make([]float64, len(g.cells))
	for i, hash := range g.hashes() {
		values[i] = of(g.cells[hash])
	}
	return values
}

// sum returns one of the sums of each cell.
func (g *grouping) sum(index int) []float64 {
	return g.each(func(c *cell) float64 { return c.sums[index] })
}

// losses describes the mean over the rows of what each cell has summed, as that of so many equal and independent units.
func (g *grouping) losses(sums []float64) losses {
	rows := g.each(func(c *cell) float64 { return c.rows })
	return equivalent(floats.Sum(sums)/floats.Sum(rows), g.effective(rows), influences(sums, rows))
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

// equivalent returns the n independent losses whose mean varies as one with those influences does.
func equivalent(mean, n float64, influences []float64) losses {
	pairs := n * (n - 1)
	return losses{
		n:        n,
		mean:     mean,
		squares:  pairs * floats.Dot(influences, influences),
		greatest: mean + math.Sqrt(pairs)*max(floats.Max(influences), 0),
	}
}

// shareOf bounds a mean of values from 0 to 1 over the units.
func (g *grouping) shareOf(units losses, confidence float64) Estimate {
	if g.inTime {
		return units.studentShare(confidence)
	}
	return units.share(confidence)
}
