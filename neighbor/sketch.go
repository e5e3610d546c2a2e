package neighbor

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// repaysBasis reports whether principal directions are worth looking for, with that many bytes to spare.
func (f *filter) repaysBasis(queries int, spare float64) bool {
	const (
		leastColumns = 64   // under which whole rows are scanned about as fast
		mostColumns  = 2500 // beyond which the eigenvalues take too long
		leastRows    = 2000 // under which the scan is short anyway
		pairsPerCell = 60   // of queries and rows, that repay the work on one cell of the scatter matrix
		cellBytes    = 40   // for that cell: it, its parts, and the eigensolver's copies
	)
	rows, cols := f.points.Rows, f.points.Cols
	if f.pair != simd.Squared || cols < leastColumns || cols > mostColumns || rows < leastRows {
		return false
	}
	cells := float64(cols * cols)
	return float64(rows)*float64(queries) > pairsPerCell*cells && cellBytes*cells <= spare
}

// chooseBasis takes principal directions, if few of them hold most of the variance. They need only be orthonormal,
// not right, so a sample in float32 will do.
func (f *filter) chooseBasis(team parallel.Team, sample dense.Mat) {
	const (
		heldShare  = 0.88 // of the variance, which makes the short sketch's bound rule out most rows
		leastShort = 13   // with the length of the rest and the two cells that packing adds, that makes 16
		leastGain  = 3    // the factor by which the scan must shorten
		longFactor = 4    // times the short sketch, up to half the row
	)
	scatter := moments.In[float32](team, nil, sample).Scatter
	if !check.AllFinite(scatter) {
		return
	}
	spectrum := dense.Eigen(team, scatter)
	total := floats.Sum(spectrum.Values)
	count := 0
	for held := 0.0; count < sample.Cols && held < heldShare*total; count++ {
		held += spectrum.Values[count]
	}
	count = max(count, leastShort)
	if leastGain*count <= sample.Cols {
		f.short = count
		f.basis = spectrum.Vectors(team, min(longFactor*count, sample.Cols/2)).Transposed()
	}
}

func (f *filter) shortWidth() int {
	if f.short == 0 {
		return f.points.Cols
	}
	return f.short + 1
}

func (f *filter) longWidth() int {
	if f.short == 0 {
		return 0
	}
	return f.basis.Cols + 1
}

// sketches are the two sketches of some rows, and the rows' lengths once centred and scaled.
type sketches struct {
	short   dense.Mat
	long    dense.Matrix[float32]
	lengths []float64
}

// A sketcher sketches blocks of rows, for one goroutine.
type sketcher struct {
	*filter
	alone                parallel.Team
	centred, coordinates dense.Mat
}

func (f *filter) sketcher(rows int) *sketcher {
	return &sketcher{
		filter:      f,
		alone:       parallel.New(context.Background(), run.Budget{Threads: 1}),
		centred:     dense.New[float64](rows, len(f.mean)),
		coordinates: dense.New[float64](rows, f.basis.Cols+1),
	}
}

func (s *sketcher) sketch(out sketches, x dense.Mat) {
	k := simd.For[float64]()
	centred := s.centred.RowRange(0, x.Rows)
	coordinates := s.coordinates.RowRange(0, x.Rows)
	k.Shift(centred.Data, centred.Stride, x.Data, x.Stride, x.Rows, s.mean)
	k.Scale(centred.Data[:x.Rows*x.Cols], s.scale)
	switch {
	case s.short == 0:
		dense.Copy(out.short, centred)
	case x.Rows == 1: // a product would pack the whole basis for one row
		coordinates.Clear()
		k.Combine(coordinates.Data[:s.basis.Cols], s.basis.Data, s.basis.Stride, centred.Row(0))
	default:
		dense.Mul(s.alone, simd.Set, coordinates.ColRange(0, s.basis.Cols), centred, s.basis, dense.Plain)
	}
	for i := range x.Rows {
		squares := k.Dot(centred.Row(i), centred.Row(i))
		out.lengths[i] = math.Sqrt(squares)
		if s.short == 0 {
			continue
		}
		row := coordinates.Row(i)
		rest := func(used int) float64 { return math.Sqrt(max(0, squares-k.Dot(row[:used], row))) }
		copy(out.short.Row(i), row[:s.short])
		out.short.Set(i, s.short, rest(s.short))
		row[s.basis.Cols] = rest(s.basis.Cols)
		dense.Convert(out.long.Row(i), row)
	}
}
