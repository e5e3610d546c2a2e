package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/internal/simd"
	"github.com/mercer-go/mercer/internal/tile"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
)

// outerProduct returns the average outer product of the gradients of a Laplacian model, over some of its centres,
// with respect to the metric's columns. It is large in the directions that the fit depends on (Radhakrishnan and
// others, on recursive feature machines). With r the distance to centre c, a gradient is Σ a·γ·exp(−γr)/r·(c − x).
func outerProduct(team parallel.Team, model *krr.Model, m *metric) dense.Mat {
	centers, a := dense.From(model.Centers()), dense.From(model.Coefficients())
	gamma, _ := kernel.Gamma(model.Kernel())
	at := centers.Every(0, parallel.Pieces(centers.Rows, 1000))
	pulls := dense.New[float64](at.Rows, centers.Rows)
	tile.Cross(team, at, tile.Pack[float64](team, &tile.Formula{Pair: simd.Squared, Rough: true}, centers)).Each(func(_ int, t tile.Tile[float64]) {
		for i := range t.Rows {
			row := pulls.Row(t.Top + i)[t.Left:][:t.Cols]
			copy(row, t.Row(i))
			simd.For[float64]().ExpRoot(row, -gamma)
			for j, squared := range t.Row(i) {
				if row[j] /= math.Sqrt(squared); !(squared*gamma*gamma > 1e-9) { // the kernel has no slope at its peak
					row[j] = 0
				}
			}
		}
	})
	width := centers.Cols
	weighted, sums := dense.New[float64](centers.Rows, width+1), dense.New[float64](at.Rows, width+1)
	product := dense.New[float64](width, width)
	for target := range a.Cols {
		for j := range centers.Rows {
			floats.ScaleTo(weighted.Row(j)[:width], a.At(j, target), centers.Row(j))
			weighted.Set(j, width, a.At(j, target))
		}
		dense.Mul(team, simd.Set, sums, pulls, weighted, dense.Plain)
		for i := range at.Rows {
			dense.Axpy(sums.Row(i)[:width], -sums.At(i, width), at.Row(i))
		}
		dense.Mul(team, simd.Add, product, sums.ColRange(0, width), sums.ColRange(0, width), dense.TransA)
	}
	if m.mixing.Rows > 0 {
		half, whole := dense.New[float64](width, len(m.Columns)), dense.New[float64](len(m.Columns), len(m.Columns))
		dense.Mul(team, simd.Set, half, product, m.mixing, dense.Plain)
		dense.Mul(team, simd.Set, whole, m.mixing, half, dense.TransA)
		product = whole
	}
	for i, weight := range m.Weights {
		dense.Multiply(product.Row(i), m.Weights)
		dense.Scale(product.Row(i), weight)
	}
	return product
}

// negligible is the share of the largest weight under which a direction is dropped.
const negligible = 0.004

// reweighted returns the metric that stretches each direction by that power of the outer product, or nil if
// that is zero. Unless it is full, it looks only at the diagonal.
func (m *metric) reweighted(team parallel.Team, product dense.Mat, full bool, power float64) *metric {
	strengths := make([]float64, product.Rows)
	for j := range strengths {
		strengths[j] = product.At(j, j)
	}
	largest := floats.Max(strengths)
	if !(largest > 0 && largest < math.Inf(1)) {
		return nil
	}
	next := &metric{}
	for j, strength := range strengths {
		if weight := math.Pow(strength/largest, power); full {
			next.Columns, next.Weights = append(next.Columns, m.Columns[j]), append(next.Weights, 1)
		} else if weight > negligible {
			next.Columns, next.Weights = append(next.Columns, m.Columns[j]), append(next.Weights, weight)
		}
	}
	if full {
		spectrum, count := dense.Eigen(team, product.Clone()), 1
		for count < min(product.Rows, 64) && spectrum.Values[count] > math.Pow(negligible, 1/power)*spectrum.Values[0] {
			count++
		}
		next.mixing = spectrum.Vectors(team, count)
		for i := range count {
			dense.Scale(next.mixing.Row(i), math.Pow(spectrum.Values[i]/spectrum.Values[0], power))
		}
	}
	return next
}
