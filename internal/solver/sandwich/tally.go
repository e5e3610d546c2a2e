package sandwich

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// These are the sums over the units that a tally keeps for each contrast. A unit's share is its part of the contrast's
// variance if weights are inverse variances, and a name that ends in a number is the sum of that power.
const (
	influence2 = iota
	influence4
	share
	share2
	weighted // the share times the unit's weight, which is its part if all rows are equally noisy
	weighted2
	ordinary // the shares of the units with an ordinary leverage
	unseen   // and of the whitened rows with a leverage of 1, which are in no other sum
	overlap  // the squared covariances between the influences of different units
	sumCount
)

// ordinaryLeverage is just under that of a row in a level of three.
const ordinaryLeverage = 0.3

// A tally is what is kept of some units.
type tally struct {
	Sums    dense.Mat // a column for each contrast
	Classes dense.Mat // for each, the sum of the units' weights in it, and that of their squares
	Noise   dense.Floats
	Units   int
}

func (f Fit) newTally() *tally {
	return &tally{
		Sums:    dense.New[float64](sumCount, f.Root.Rows),
		Classes: dense.New[float64](f.Classes, 2),
		Noise:   make([]float64, 2),
	}
}

func (t *tally) clear() {
	t.Sums.Clear()
	t.Classes.Clear()
	clear(t.Noise)
	t.Units = 0
}

func (t *tally) add(more *tally) {
	dense.Accumulate(t.Sums, more.Sums)
	dense.Accumulate(t.Classes, more.Classes)
	floats.Add(t.Noise, more.Noise)
	t.Units += more.Units
}

func (t *tally) Merge(next batch.Summary) error {
	more := next.(*tally)
	if err := pass.Alike(t.sizes() == more.sizes()); err != nil {
		return err
	}
	t.add(more)
	return nil
}

func (t *tally) sizes() [5]int {
	return [...]int{t.Sums.Rows, t.Sums.Cols, t.Classes.Rows, t.Classes.Cols, len(t.Noise)}
}

// addEvents counts a unit's weight in one class.
func (t *tally) addEvents(class int, weight float64) {
	sums := t.Classes.Row(class)
	sums[0] += weight
	sums[1] += weight * weight
}

// events returns how many equal units would say as much about a class.
func (t *tally) events(class int) float64 {
	sums := t.Classes.Row(class)
	return sums[0] * sums[0] / sums[1]
}

// freedom returns Satterthwaite's degrees of freedom for contrast j: Bell and McCaffrey's, which take weights for inverse
// variances, and about what they would be if all rows were equally noisy.
func (t *tally) freedom(j int) (ifInverse, ifEqual float64) {
	sum := func(which int) float64 { return t.Sums.At(which, j) }
	ifInverse = sum(share) * sum(share) / (sum(share2) + sum(overlap))
	apart := sum(share2) / (sum(share2) + sum(overlap))
	return ifInverse, apart * sum(weighted) * sum(weighted) / sum(weighted2)
}

// oneOutlier reports whether ordinary units bear most of what the largest share leaves of contrast j. Many units then
// inform it, however few its degrees of freedom, and HC3 is about as large as that one unit's whole effect.
func (t *tally) oneOutlier(j int) bool {
	largest := math.Sqrt(t.Sums.At(share2, j)) // or somewhat more
	return t.Sums.At(ordinary, j) > (1-largest)/2
}

// A block is the whitened rows of some units.
type block struct {
	rows    dense.Mat
	ends    []int     // of each unit among the rows
	weights []float64 // of each unit's typical row
}

// A counter adds blocks to a tally. It is for one goroutine.
type counter struct {
	*tally
	corrector
	directions banded
	exact      *overlaps // nil to take the overlap to first order in the leverage

	along, influences, shares dense.Mat
	leverages, largest, scale []float64
}

// newCounter returns one for blocks of up to that many whitened rows.
func (q question) newCounter(team parallel.Team, height int, power float64) *counter {
	contrasts := q.Directions.Cols
	return &counter{
		tally:      q.newTally(),
		corrector:  corrector{team: team, power: power, score: make([]float64, q.Root.Cols)},
		directions: newBanded(q.Directions),
		along:      dense.New[float64](height, contrasts),
		influences: dense.New[float64](height, contrasts),
		shares:     dense.New[float64](height, contrasts),
		leverages:  make([]float64, height),
		largest:    make([]float64, height),
		scale:      make([]float64, height),
	}
}

// count adds a block, and spoils its rows.
func (c *counter) count(b block) {
	first := 0
	for _, end := range b.ends {
		c.correct(b.rows.RowRange(first, end), c.leverages[first:end])
		first = end
	}
	along := c.along.RowRange(0, b.rows.Rows)
	c.directions.multiply(c.team, along, b.rows)
	for k, leverage := range c.leverages[:along.Rows] {
		if leverage > fullLeverage {
			row := along.Row(k)
			dense.Multiply(row, row)
			floats.Add(c.Sums.Row(unseen), row)
			clear(row)
			c.leverages[k] = 0
		}
	}
	if c.exact != nil {
		c.exact.add(c.team, b, along, c.leverages)
	}
	if len(b.ends) == along.Rows {
		c.countSingles(b, along)
	} else {
		c.countSeveral(b, along)
	}
}

// countSingles adds units of one whitened row, whose squared influence is their share times their squared residual.
func (c *counter) countSingles(b block, along dense.Mat) {
	residual := func(k int) float64 { return b.rows.At(k, b.rows.Cols-1) }
	square(along)
	c.sum(influence2, along, func(k int) float64 { return residual(k) * residual(k) })
	squares := slices.Clone(c.scale[:along.Rows])
	c.addShares(along, b.weights, c.leverages)
	c.sum(influence4, along, func(k int) float64 { return squares[k] * squares[k] })
}

func (c *counter) countSeveral(b block, along dense.Mat) {
	kernels := simd.For[float64]()
	influences := c.influences.RowRange(0, len(b.ends))
	shares := c.shares.RowRange(0, len(b.ends))
	influences.Clear()
	shares.Clear()
	first := 0
	for unit, end := range b.ends {
		for k := first; k < end; k++ {
			row := along.Row(k)
			kernels.Axpy(influences.Row(unit), b.rows.At(k, b.rows.Cols-1), row)
			kernels.Multiply(row, row)
			kernels.Axpy(shares.Row(unit), 1, row)
		}
		c.largest[unit] = slices.Max(c.leverages[first:end])
		first = end
	}
	square(influences)
	c.sum(influence2, influences, one)
	square(influences)
	c.sum(influence4, influences, one)
	c.addShares(shares, b.weights, c.largest)
}

// addShares adds those of some units, and leaves them squared.
func (c *counter) addShares(shares dense.Mat, weights, leverages []float64) {
	c.sum(share, shares, one)
	c.sum(weighted, shares, func(unit int) float64 { return weights[unit] })
	c.sum(ordinary, shares, func(unit int) float64 {
		if leverages[unit] > ordinaryLeverage {
			return 0
		}
		return 1
	})
	square(shares)
	c.sum(share2, shares, one)
	c.sum(weighted2, shares, func(unit int) float64 { return weights[unit] * weights[unit] })
	if c.exact == nil {
		c.sum(overlap, shares, func(unit int) float64 { return leverages[unit] })
	}
}

// sum adds the rows of m, each times its factor, to one of the sums.
func (c *counter) sum(which int, m dense.Mat, factor func(row int) float64) {
	scale := c.scale[:m.Rows]
	for row := range scale {
		scale[row] = factor(row)
	}
	simd.For[float64]().Combine(c.Sums.Row(which), m.Data, m.Stride, scale)
}

func one(int) float64 { return 1 }

// square squares each element of a matrix without gaps.
func square(m dense.Mat) {
	values := m.Data[:m.Rows*m.Cols]
	dense.Multiply(values, values)
}
