package sandwich

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// overlaps finds a tally's overlap exactly. The influences of two clusters on a contrast c have the covariance −b·b′,
// where b = Uᵀ(I − U·Uᵀ)^(−½)·U·c. The squares of those over all pairs add up to ‖Σ b·bᵀ‖² − Σ‖b‖⁴.
type overlaps struct {
	products []dense.Mat // Σ b·bᵀ for each contrast
	own      []float64   // Σ‖b‖⁴
}

// newOverlaps returns nil if so many parts like some clusters would take long, or more than that much memory. The first
// order is then close, unless there are very many terms.
func newOverlaps(size int, clusters []cluster, parts int, room float64) *overlaps {
	const (
		mostClusters, mostWork = 5000, 8e9 // each is a fraction of a second
		eigenWork              = 30        // how much slower eigenvectors are than a product of their size
	)
	cube := func(side int) float64 { return math.Pow(float64(side), 3) }
	work := 0.0
	for _, c := range clusters[:min(len(clusters), mostClusters)] {
		work += float64(parts) * (cube(size) + eigenWork*cube(min(c.Seen, size)))
	}
	bytes := 8 * cube(size)
	if parts*len(clusters) > mostClusters || work > mostWork || bytes > room {
		return nil
	}
	o := &overlaps{own: make([]float64, size)}
	for range size {
		o.products = append(o.products, dense.New[float64](size, size))
	}
	return o
}

// add takes in a block of rotated clusters, given each whitened row's product with each contrast, and its leverage.
func (o *overlaps) add(team parallel.Team, b block, along dense.Mat, leverages []float64) {
	vectors := dense.New[float64](len(b.ends), len(o.own))
	multiples := make([]float64, along.Rows)
	for j, products := range o.products {
		for k := range multiples {
			multiples[k] = along.At(k, j) / math.Sqrt(1-leverages[k])
		}
		vectors.Clear()
		first := 0
		for unit, end := range b.ends {
			vector := vectors.Row(unit)
			simd.For[float64]().Combine(vector, b.rows.RowRange(first, end).Data, b.rows.Stride, multiples[first:end])
			squared := dense.Dot(vector, vector)
			o.own[j] += squared * squared
			first = end
		}
		dense.Mul(team, simd.Add, products, vectors, vectors, dense.TransA)
	}
}

// write sets the overlap of each contrast.
func (o *overlaps) write(dst []float64) {
	for j, products := range o.products {
		dst[j] = max(0, dense.Dot(products.Data, products.Data)-o.own[j])
	}
}
