package spectral

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// singularValues replaces the decomposition by one from one-sided Jacobi rotations, which find every singular
// value to full relative accuracy however the columns are scaled.
func (p *Path) singularValues(t parallel.Team) {
	cols, targets := p.X.Cols, p.Y.Cols
	p.Form = "SVD"
	p.xMean, _ = p.Means(p.X)
	p.yMean, _ = p.Means(p.Y)
	fill := func(dst dense.Mat, first int) {
		p.Centred(dst.ColRange(0, cols), p.X, first, p.xMean)
		p.Centred(dst.ColRange(cols, dst.Cols), p.Y, first, p.yMean)
	}
	if cols > p.X.Rows {
		p.wideSingularValues(t, fill)
		return
	}
	// The rows of the triangle stand for the columns of [G, y]. Rotating them until they are orthogonal gives
	// D·Uᵀ, and the same rotations of the identity give Vᵀ.
	l := moments.Triangle(t, p.X.Rows, cols+targets, fill)
	work := dense.NewAligned[float64](cols, 2*cols)
	dense.Copy(work, l.Slice(0, cols, 0, cols))
	work.ColRange(cols, 2*cols).AddDiagonal(1)
	kept := p.orthogonalize(t, work, cols)
	p.directions, p.components = kept.ColRange(cols, 2*cols), dense.New[float64](targets, kept.Rows)
	for j, value := range p.Values {
		for r := range targets {
			p.components.Set(r, j, dense.Dot(kept.Row(j)[:cols], l.Row(cols+r))/math.Sqrt(value))
		}
	}
}

// wideSingularValues rotates the rows of [G, y] themselves, which gives D·Vᵀ beside Uᵀy.
func (p *Path) wideSingularValues(t parallel.Team, fill func(dst dense.Mat, first int)) {
	cols := p.X.Cols
	work := dense.NewAligned[float64](p.X.Rows, cols+p.Y.Cols)
	fill(work, 0)
	kept := p.orthogonalize(t, work, cols)
	p.directions, p.components = kept.ColRange(0, cols), kept.ColRange(cols, kept.Cols).Transposed()
	for j, value := range p.Values {
		dense.Scale(p.directions.Row(j), 1/math.Sqrt(value))
	}
}

// orthogonalize rotates pairs of rows until their first cols entries are orthogonal. It sets Values to the squared
// lengths of those that stand above their own rounding error, and returns those rows, longest first.
func (p *Path) orthogonalize(t parallel.Team, work dense.Mat, cols int) dense.Mat {
	squares, noise, spare := make([]float64, work.Rows), make([]float64, work.Rows), make([]float64, work.Cols)
	square := func(i int) float64 { return dense.Dot(work.Row(i)[:cols], work.Row(i)) }
	for i := range squares {
		squares[i] = square(i)
		noise[i] = 1e-27 * squares[i]
	}
	for sweep, moved := 0, true; moved && sweep < 60; sweep++ {
		moved = false
		for i := 0; i < work.Rows && t.Err() == nil; i++ {
			for j := range i {
				u, v := work.Row(j), work.Row(i)
				overlap := dense.Dot(u[:cols], v)
				if squares[i] <= noise[i] || squares[j] <= noise[j] || math.Abs(overlap) <= 1e-14*math.Sqrt(squares[i])*math.Sqrt(squares[j]) {
					continue
				}
				cot := (squares[j] - squares[i]) / (2 * overlap)
				tan := 1 / (cot + math.Copysign(math.Hypot(cot, 1), cot))
				cos := 1 / math.Hypot(tan, 1)
				sin := cos * tan
				copy(spare, u)
				dense.Scale(u, cos)
				dense.Axpy(u, sin, v)
				dense.Scale(v, cos)
				dense.Axpy(v, -sin, spare)
				squares[i], squares[j], moved = square(i), square(j), true
				noise[i], noise[j] = cos*cos*noise[i]+sin*sin*noise[j], cos*cos*noise[j]+sin*sin*noise[i]
			}
		}
	}
	var order []int
	for i := range squares {
		if squares[i] > noise[i] {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(squares[j], squares[i]) })
	p.Values = dense.Shape(squares, len(squares), 1).Gather(order).Data
	return work.Gather(order)
}
