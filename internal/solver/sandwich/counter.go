package sandwich

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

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
	c.sum(crossed, shares, func(unit int) float64 { return weights[unit] })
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
