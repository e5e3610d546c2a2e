package shape

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// Isotonic is the settings of a fit to one column that never falls, or never rises.
type Isotonic struct {
	Decreasing bool
	Weights    []float64
	Budget     run.Budget
}

// Fit fits the one column of x to that of y.
func (i Isotonic) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	p, err := newPoints(parallel.New(ctx, i.Budget), x, y, i.Weights)
	if err != nil {
		return nil, err
	}
	if p.x.Cols > 1 {
		return nil, check.Data("an isotonic fit takes one column of numbers, but there are %d features", p.x.Cols)
	}
	return p.fit(i, math.Inf(1))
}

func (Isotonic) bytes(rows, _ int) float64 {
	const blockBytes = 3 * 8
	return float64(rows) * (blockBytes + lineBytes)
}

func (i Isotonic) solve(p points, _ float64) (*Model, error) {
	return p.line(pool(p.y, p.weights, i.Decreasing), "pool adjacent violators"), nil
}

// A block is a run of points that share a fitted value.
type block struct {
	mean, weight float64
	end          int
}

// pool merges neighbours into their mean for as long as they are out of order.
func pool(y, weights []float64, decreasing bool) []float64 {
	var blocks []block
	for i, v := range y {
		b := block{mean: v, weight: weights[i], end: i + 1}
		for last := len(blocks) - 1; last >= 0 && (blocks[last].mean > b.mean) != decreasing; last-- {
			b.weight += blocks[last].weight
			b.mean += (blocks[last].mean - b.mean) * blocks[last].weight / b.weight
			blocks = blocks[:last]
		}
		blocks = append(blocks, b)
	}
	f := make([]float64, 0, len(y))
	for _, b := range blocks {
		for len(f) < b.end {
			f = append(f, b.mean)
		}
	}
	return f
}
