package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
)

// mostGradients is at how many centres a model's gradient is taken.
const mostGradients = 1000

// eachGradient visits, for each target, the gradients of a Laplacian model at some of its centres, one a row.
// With r the distance to centre c, a gradient is Σ a·γ·exp(−γr)/r·(c − x).
func eachGradient(team parallel.Team, model *krr.Model, visit func(gradients dense.Mat)) {
	centers := dense.From(model.Centers())
	defer dense.Discard(team.Budget, centers)
	a := dense.From(model.Coefficients())
	gamma, _ := kernel.Gamma(model.Kernel())
	at := centers.Every(0, parallel.Pieces(centers.Rows, mostGradients))
	slopes := radialSlopes(team, at, centers, gamma)
	defer dense.Discard(team.Budget, slopes)

	width := centers.Cols
	weighted := dense.New[float64](centers.Rows, width+1)
	defer dense.Discard(team.Budget, weighted)
	sums := dense.New[float64](at.Rows, width+1)
	for target := range a.Cols {
		for j := range centers.Rows {
			floats.ScaleTo(weighted.Row(j)[:width], a.At(j, target), centers.Row(j))
			weighted.Set(j, width, a.At(j, target))
		}
		dense.Mul(team, simd.Set, sums, slopes, weighted, dense.Plain)
		for i := range at.Rows {
			dense.Axpy(sums.Row(i)[:width], -sums.At(i, width), at.Row(i))
		}
		visit(sums.ColRange(0, width))
	}
}

// radialSlopes returns exp(−γr)/r between each of the points and each centre.
func radialSlopes(team parallel.Team, points, centers dense.Mat, gamma float64) dense.Mat {
	const atPeak = 1e-9 // the (γr)² under which a point is the centre, where the kernel has no slope
	slopes := dense.New[float64](points.Rows, centers.Rows)
	packed := tile.Pack[float64](team, &tile.Formula{Pair: simd.Squared, Rough: true}, centers)
	tile.Cross(team, points, packed).Each(func(_ int, t tile.Tile[float64]) {
		for i := range t.Rows {
			row := slopes.Row(t.Top + i)[t.Left:][:t.Cols]
			copy(row, t.Row(i))
			simd.For[float64]().ExpRoot(row, -gamma)
			for j, squared := range t.Row(i) {
				if squared*gamma*gamma > atPeak {
					row[j] /= math.Sqrt(squared)
				} else {
					row[j] = 0
				}
			}
		}
	})
	return slopes
}

// negligible is the share of the largest weight under which a direction is dropped.
const negligible = 0.004

// reweighted returns the metric that weighs each column by the root mean square of the model's gradient along
// it, or nil if there is none. The model's own metric must not mix.
func (m *metric) reweighted(team parallel.Team, model *krr.Model) *metric {
	strengths := make([]float64, len(m.Columns))
	eachGradient(team, model, func(gradients dense.Mat) {
		for i := range gradients.Rows {
			for j, g := range gradients.Row(i) {
				strengths[j] += g * g * m.Weights[j] * m.Weights[j]
			}
		}
	})
	largest, next := floats.Max(strengths), &metric{}
	if !(largest > 0 && largest < math.Inf(1)) {
		return nil
	}
	for j, strength := range strengths {
		if weight := math.Sqrt(strength / largest); weight > negligible {
			next.Columns = append(next.Columns, m.Columns[j])
			next.Weights = append(next.Weights, weight)
		}
	}
	return next
}

// remixed returns the metric that is the root of the average outer product of the model's gradients, or nil if
// there is none. That stretches the directions that the fit depends on (Radhakrishnan and others, on recursive
// feature machines).
func (m *metric) remixed(team parallel.Team, model *krr.Model) *metric {
	columns := len(m.Columns)
	product := dense.New[float64](columns, columns)
	eachGradient(team, model, func(gradients dense.Mat) {
		if m.mixing.Rows > 0 {
			unmixed := dense.New[float64](gradients.Rows, columns)
			dense.Mul(team, simd.Set, unmixed, gradients, m.mixing, dense.Plain)
			gradients = unmixed
		}
		for i := range gradients.Rows {
			dense.Multiply(gradients.Row(i), m.Weights)
		}
		dense.Mul(team, simd.Add, product, gradients, gradients, dense.TransA|dense.Lower)
	})
	if !check.AllFinite(product) {
		return nil
	}
	const mostDirections = 64 // more would make each later trial dearer, for little
	spectrum := dense.Eigen(team, product)
	count := 0
	for count < min(columns, mostDirections) && spectrum.Values[count] > negligible*negligible*spectrum.Values[0] {
		count++
	}
	if count == 0 {
		return nil
	}
	next := &metric{m.Columns, slices.Repeat([]float64{1}, columns), spectrum.Vectors(team, count)}
	for i := range count {
		dense.Scale(next.mixing.Row(i), math.Sqrt(spectrum.Values[i]/spectrum.Values[0]))
	}
	return next
}
