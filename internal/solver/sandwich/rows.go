package sandwich

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.Register[*rowsPass]() }

// overRows tallies independent rows, in one pass.
func (q question) overRows(team parallel.Team, source batch.Source) (*tally, error) {
	return pass.Run(team, source, &rowsPass{q})
}

type rowsPass struct{ Question question }

func (p *rowsPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*tally, error) {
	const chunkBlocks = 8
	q := p.Question
	total := q.newTally()
	for rows := range batches {
		n := rows.X.Rows
		height := min(q.height(), n)
		chunk := chunkBlocks * height
		workers, _ := team.Worth(float64(n) * q.rowCost()).Sharing(2 * q.blockBytes())
		parallel.Fold(workers, parallel.Pieces(n, chunk),
			func() *rowCounter { return q.newRowCounter(team.Alone(), height) },
			func(_, i int, c *rowCounter) {
				c.clear()
				for first := i * chunk; first < min(n, (i+1)*chunk) && team.Err() == nil; first += height {
					c.countRows(rows.Range(first, min(n, first+height)))
				}
			},
			func(_ int, c *rowCounter) { total.add(c.tally) })
	}
	return total, nil
}

// A rowCounter makes each row a unit.
type rowCounter struct {
	*counter
	whitener *whitener
	ends     []int
}

func (q question) newRowCounter(team parallel.Team, height int) *rowCounter {
	predictors := q.Coefficients.Rows
	c := &rowCounter{counter: q.newCounter(team, height*predictors, hc3), whitener: q.newWhitener(team, height)}
	for i := range height {
		c.ends = append(c.ends, (i+1)*predictors)
	}
	return c
}

func (c *rowCounter) countRows(rows pass.Rows) {
	w, n := c.whitener, rows.X.Rows
	c.count(block{rows: w.whiten(rows), ends: c.ends[:n], weights: w.weights[:n]})
	floats.Add(c.Noise, w.noise[:])
	c.Units += rows.Counted()
	for i, weight := range w.weights[:n] {
		if weight == 0 {
			continue
		}
		residual := w.slopes.At(0, i) / math.Sqrt(weight)
		c.Order.push(entry{Residual: residual, Target: w.y[i]})
		if w.Classes > 0 {
			c.addEvents(int(w.y[i]), weight)
		} else if rows.Weights != nil {
			c.Weighing.push(residual, weight)
		}
	}
}
