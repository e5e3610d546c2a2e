package linear

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/run"
)

// ranges returns the middle of each column of m over the rows that count, or zero without an intercept, and the
// power of two that covers its distance from there. Dividing by that is exact.
func (p *problem) ranges(m dense.Mat) (centers, scales []float64) {
	low, high := slices.Repeat([]float64{math.Inf(1)}, m.Cols), slices.Repeat([]float64{math.Inf(-1)}, m.Cols)
	for i := range m.Rows {
		if p.Weight(i) == 0 {
			continue
		}
		for j, v := range m.Row(i) {
			if v < low[j] {
				low[j] = v
			}
			if v > high[j] {
				high[j] = v
			}
		}
	}
	centers, scales = make([]float64, m.Cols), make([]float64, m.Cols)
	for j := range centers {
		if p.Intercept {
			centers[j] = low[j]/2 + high[j]/2
		}
		_, exponent := math.Frexp(max(high[j]-centers[j], centers[j]-low[j]))
		scales[j] = math.Ldexp(1, min(max(exponent, -1000), 1023))
	}
	return centers, scales
}

// A triangle is Rᵀ from the QR of √W·[1, terms, y], after the redundant terms have been taken out.
type triangle struct {
	l               dense.Mat
	kept            []int
	yCenter, yScale float64
	total           float64 // the length of y, apart from the constant
}

// triangle centres and scales the design's variables, and factors it.
func (p *problem) triangle() triangle {
	p.Center, p.Scale = p.ranges(p.X)
	yCenters, yScales := p.ranges(p.Y)
	t, size := triangle{yCenter: yCenters[0], yScale: yScales[0]}, len(p.Terms)+2
	l := moments.Triangle(p.team, p.X.Rows, size, func(dst dense.Mat, first int) {
		p.filler()(dst.ColRange(1, size-1), p.X.RowRange(first, first+dst.Rows))
		for i := range dst.Rows {
			row := dst.Row(i)
			if row[0], row[size-1] = 0, (p.Y.At(first+i, 0)-t.yCenter)/t.yScale; p.Intercept {
				row[0] = 1
			}
			if w := p.Weight(first + i); w == 0 {
				clear(row)
			} else if w != 1 {
				dense.Scale(row, math.Sqrt(w))
			}
		}
	})
	if !p.Intercept { // the constant becomes a direction of its own that nothing else touches
		l.Set(0, 0, 1)
	}
	t.total = t.yScale * dense.Norm(l.Row(size - 1)[1:])

	// A term's values are known only to their last bit, measured before centring.
	noise, places := make([]float64, 1, size), []int{0}
	for term := 0; term < len(p.Terms) && p.team.Err() == nil; term++ {
		row, at := l.Row(term+1), len(places)
		length, own := dense.Norm(row), 0.0
		for _, j := range p.Terms[term] {
			own += 0x1p-51 * (length + math.Abs(l.At(0, 0)*p.Center[j]/p.Scale[j]))
		}
		// The kept rows move up as they are accepted, so that they stay a triangle.
		packed := l.Row(at)
		for i, place := range places {
			packed[i] = row[place]
		}
		pivot, floor := row[term+1], own+1e-13*length
		if math.Abs(pivot) < 1e-5*length { // it inherits the noise of the terms that explain it
			multiples := dense.Shape(slices.Clone(packed[:at]), 1, at)
			dense.Backward(p.team, l.Slice(0, at, 0, at), multiples)
			for i, multiple := range multiples.Data {
				floor += math.Abs(multiple) * noise[i]
			}
		}
		if math.Abs(pivot) > floor {
			packed[at] = pivot
			clear(packed[at+1:])
			t.kept, places, noise = append(t.kept, term), append(places, term+1), append(noise, own)
		} else { // its direction is arbitrary, so what later terms have along it goes back to them
			dense.Absorb(p.team, l.Slice(term+2, size, term+2, size), l.Slice(term+2, size, term+1, term+2))
		}
	}
	at := len(places)
	for i, place := range append(places, size-1) {
		l.Set(at, i, l.At(size-1, place))
	}
	t.l = l.Slice(0, at+1, 0, at+1)
	return t
}

func (p *problem) byQR() (*solution, error) {
	t := p.triangle()
	if err := p.team.Err(); err != nil {
		return nil, err
	}
	size := len(t.kept) + 1
	l, beta := t.l.Slice(0, size, 0, size), t.l.Slice(size, size+1, 0, size)
	dense.Backward(p.team, l, beta)
	dense.Scale(beta.Row(0), t.yScale)
	s := &solution{
		kept: t.kept, coefficients: widened(beta.Row(0)...), root: dense.InverseT(p.team, l), total: t.total,
		report: run.Report{Solver: "QR, refined", Stop: run.Converged},
	}
	if s.coefficients[0] = exactSum(beta.At(0, 0), t.yCenter); !p.Intercept {
		s.root.Set(0, 0, 0)
	}
	return s, p.refine(s)
}
