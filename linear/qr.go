package linear

import (
	"iter"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/run"
)

func init() { pass.Register[*trianglePass]() }

// A trianglePass factors √W·[1, terms, y], with y centred and scaled.
type trianglePass struct {
	Design          *design
	Intercept       bool
	YCenter, YScale float64
}

func (p *trianglePass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*moments.Triangle, error) {
	total := moments.NewTriangle(len(p.Design.Terms) + 2)
	for rows := range batches {
		total.Add(team, rows.X.Rows, func(dst dense.Mat, first int) { p.fill(dst, rows.Range(first, first+dst.Rows)) })
	}
	return total, nil
}

func (p *trianglePass) fill(dst dense.Mat, rows pass.Rows) {
	last, constant := dst.Cols-1, 0.0
	if p.Intercept {
		constant = 1
	}
	p.Design.Filler()(dst.ColRange(1, last), rows.X)
	for i := range dst.Rows {
		row := dst.Row(i)
		row[0] = constant
		row[last] = (rows.Y.At(i, 0) - p.YCenter) / p.YScale
		if weight := rows.Weight(i); weight == 0 {
			clear(row)
		} else if weight != 1 {
			dense.Scale(row, math.Sqrt(weight))
		}
	}
}

// A triangle is Rᵀ from that QR, after the redundant terms have been taken out.
type triangle struct {
	l               dense.Mat
	kept            []int
	yCenter, yScale float64
	total           float64 // the length of y, apart from the constant
}

// triangle centres and scales the design's variables, and factors it.
func (p *problem) triangle() (*triangle, error) {
	cols := len(p.Center)
	ranges, err := pass.Run(p.team, p.source, &extentPass{Cols: cols + 1})
	if err != nil {
		return nil, err
	}
	if ranges.Counted == 0 {
		return nil, check.Data("every weight is 0")
	}
	p.counted, p.weight = ranges.Counted, ranges.Weight
	centers, scales := ranges.normalised(p.intercept)
	p.Center, p.Scale = centers[:cols], scales[:cols]
	t := &triangle{yCenter: centers[cols], yScale: scales[cols]}

	factoring := &trianglePass{Design: p.design, Intercept: p.intercept, YCenter: t.yCenter, YScale: t.yScale}
	factored, err := pass.Run(p.team, p.source, factoring)
	if err != nil {
		return nil, err
	}
	l := factored.L
	if !p.intercept { // the constant becomes a direction of its own that nothing else touches
		l.Set(0, 0, 1)
	}
	t.total = t.yScale * dense.Norm(l.Row(l.Rows - 1)[1:])
	t.l, t.kept = p.dropRedundant(l)
	return t, p.team.Err()
}

// dropRedundant takes out of the triangle each term whose pivot is no larger than its rounding error.
func (p *problem) dropRedundant(l dense.Mat) (packed dense.Mat, kept []int) {
	const (
		factorRounding = 1e-13 // of a pivot, over the length of its term
		smallPivot     = 1e-5  // under which the errors of earlier terms could explain a pivot
	)
	size := l.Rows
	places := []int{0}    // in l, of the constant and the kept terms
	noise := []float64{0} // and their rounding errors
	for term := 0; term < len(p.Terms) && p.team.Err() == nil; term++ {
		row, at := l.Row(term+1), len(places)
		length := dense.Norm(row)
		own := p.rounding(term, length, l.At(0, 0))
		pivot := row[term+1]
		// The kept rows move up as they are accepted, so that they stay a triangle.
		moved := l.Row(at)
		for i, place := range places {
			moved[i] = row[place]
		}
		floor := own + factorRounding*length
		if math.Abs(pivot) < smallPivot*length {
			multiples := dense.Shape(slices.Clone(moved[:at]), 1, at)
			dense.Backward(p.team, l.Slice(0, at, 0, at), multiples)
			for i, multiple := range multiples.Data {
				floor += math.Abs(multiple) * noise[i]
			}
		}
		if math.Abs(pivot) <= floor {
			// Its direction is arbitrary, so what later terms have along it goes back to them.
			dense.Absorb(p.team, l.Slice(term+2, size, term+2, size), l.Slice(term+2, size, term+1, term+2))
			continue
		}
		moved[at] = pivot
		clear(moved[at+1:])
		kept = append(kept, term)
		places = append(places, term+1)
		noise = append(noise, own)
	}
	at := len(places)
	for i, place := range append(places, size-1) {
		l.Set(at, i, l.At(size-1, place))
	}
	return l.Slice(0, at+1, 0, at+1), kept
}

// rounding returns the length of the error in a term's values, which are known only to their last bit before centring.
func (p *problem) rounding(term int, length, constantLength float64) (sum float64) {
	const lastBits = 0x1p-51
	for _, j := range p.Terms[term] {
		sum += lastBits * (length + math.Abs(constantLength*p.Center[j]/p.Scale[j]))
	}
	return sum
}

func (p *problem) byQR() (*solution, error) {
	t, err := p.triangle()
	if err != nil {
		return nil, err
	}
	size := len(t.kept) + 1
	l := t.l.Slice(0, size, 0, size)
	beta := t.l.Slice(size, size+1, 0, size)
	dense.Backward(p.team, l, beta)
	dense.Scale(beta.Row(0), t.yScale)
	s := &solution{
		kept:         t.kept,
		coefficients: widened(beta.Row(0)...),
		root:         dense.InverseT(p.team, l),
		total:        t.total,
		report:       run.Report{Solver: "QR, refined", Stop: run.Converged},
	}
	s.coefficients[0] = exactSum(beta.At(0, 0), t.yCenter)
	if !p.intercept {
		s.root.Set(0, 0, 0)
	}
	return s, p.refine(s)
}
