package neighbor

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// A filter scans short float32 sketches of the rows, whose distance is a lower bound on the true one, and
// measures exactly only the rows that the bound cannot rule out.
//
// A sketch is the centred row itself or, where the variance lies in few directions, its coordinates along those
// and the length of the rest. By the triangle inequality no distance grows. A longer sketch then checks the
// survivors of the scan, before they are fetched in full.
type filter struct {
	*Index
	mean   []float64
	scale  float64   // a power of two that brings every row within length 1
	basis  dense.Mat // orthonormal directions, one a column; none if the sketch is the row
	short  int       // how many of them the scan uses
	packed *tile.Points[float32]
	long   dense.Matrix[float32]
}

func newFilter(team parallel.Team, x *Index, queries int) *structure {
	n, cols := x.points.Rows, x.points.Cols
	sample := x.points.Every(0, parallel.Pieces(n, 4000))
	f := &filter{Index: x, scale: 1}
	f.mean = pass.Rows{X: sample}.Means(sample)
	// The length of the sample's rows sets the scale. Any far larger would overflow, and is checked for below.
	longest, scratch := 0.0, make([]float64, cols)
	for i := range sample.Rows {
		longest = max(longest, dense.SafeNorm(floats.SubTo(scratch, sample.Row(i), f.mean)))
	}
	_, exponent := math.Frexp(longest)
	if f.scale = math.Ldexp(1, -exponent); exponent < -400 || exponent > 400 {
		return x.everyRow()
	}
	if x.pair == simd.Squared && cols >= 64 && cols <= 2500 && n >= 2000 && float64(n)*float64(queries) > 60*float64(cols*cols) {
		f.chooseBasis(team, sample)
	}

	shorts, lengths := dense.New[float64](n, f.shortWidth()), make([]float64, n)
	f.long = dense.NewAligned[float32](n, f.longWidth())
	sketchers := make([]func(dense.Mat, dense.Matrix[float32], []float64, dense.Mat), team.Threads)
	team.Ranges(n, tile.BlockRows, func(worker, from, to int) {
		if sketchers[worker] == nil {
			sketchers[worker] = f.sketcher(tile.BlockRows)
		}
		sketchers[worker](shorts.RowRange(from, to), f.long.RowRange(from, to), lengths[from:to], x.points.RowRange(from, to))
	})
	if !(floats.Max(lengths) < inRange) {
		return x.everyRow()
	}
	f.packed = tile.Pack[float32](team, &tile.Formula{Pair: x.pair, Rough: true}, shorts)
	return &structure{searcher: f.searcher}
}

// inRange is the longest scaled row whose squares float32 can hold.
const inRange = 1e17

// chooseBasis takes principal directions, if a third of them or fewer hold 88% of the variance. They need only be
// orthonormal, not right, so a sample in float32 will do.
func (f *filter) chooseBasis(team parallel.Team, sample dense.Mat) {
	scatter := moments.In[float32](team, nil, sample).Scatter
	if !check.AllFinite(scatter) {
		return
	}
	spectrum := dense.Eigen(team, scatter)
	total, held, count := floats.Sum(spectrum.Values), 0.0, 0
	for ; count < sample.Cols && held < 0.88*total; count++ {
		held += spectrum.Values[count]
	}
	if count = max(count, 13); 3*count <= sample.Cols {
		f.short, f.basis = count, spectrum.Vectors(team, min(4*count, sample.Cols/2)).Transposed()
	}
}

func (f *filter) shortWidth() int {
	if f.short == 0 {
		return f.points.Cols
	}
	return f.short + 1
}

func (f *filter) longWidth() int { return min(f.short, 1) * (f.basis.Cols + 1) }

// sketcher returns a function that writes the two sketches of up to that many rows, and their lengths.
func (f *filter) sketcher(rows int) func(short dense.Mat, long dense.Matrix[float32], lengths []float64, x dense.Mat) {
	k := simd.For[float64]()
	allCentred, allAlong := dense.New[float64](rows, len(f.mean)), dense.New[float64](rows, f.basis.Cols+1)
	alone := parallel.New(context.Background(), run.Budget{Threads: 1})
	return func(short dense.Mat, long dense.Matrix[float32], lengths []float64, x dense.Mat) {
		centred, along := allCentred.RowRange(0, x.Rows), allAlong.RowRange(0, x.Rows)
		k.Shift(centred.Data, centred.Stride, x.Data, x.Stride, x.Rows, f.mean)
		k.Scale(centred.Data[:x.Rows*x.Cols], f.scale)
		switch {
		case f.short == 0:
			dense.Copy(short, centred)
		case x.Rows == 1: // a product would pack the whole basis for one row
			along.Clear()
			k.Combine(along.Data[:f.basis.Cols], f.basis.Data, f.basis.Stride, centred.Row(0))
		default:
			dense.Mul(alone, simd.Set, along.ColRange(0, f.basis.Cols), centred, f.basis, dense.Plain)
		}
		for i := range x.Rows {
			row, squares := along.Row(i), k.Dot(centred.Row(i), centred.Row(i))
			if lengths[i] = math.Sqrt(squares); f.short > 0 {
				rest := func(used int) float64 { return math.Sqrt(max(0, squares-k.Dot(row[:used], row))) }
				copy(short.Row(i), row[:f.short])
				short.Set(i, f.short, rest(f.short))
				row[f.basis.Cols] = rest(f.basis.Cols)
				dense.Convert(long.Row(i), row)
			}
		}
	}
}

// limit returns what the float32 measure between sketches stays under, for any row within that true measure of a
// query of that length.
//
// With u = 2⁻²⁴, a sum of w products is off by at most w·u times the sum of their sizes, which is at most
// 2(|x|² + |y|²) about the origin of the packed points, and |y|² ≤ 2|x|² + 2d². Rounding the sketches adds a few u more.
// An ℓ1 sum has only relative error, beside that rounding.
func (f *filter) limit(measure, length float64, width int) float32 {
	share := float64(width+32) * 0x1p-23
	measure, length = measure*f.scale, length+f.packed.OriginLength()
	slack := 0x1p-21 * length * math.Sqrt(float64(width))
	if f.pair == simd.Squared {
		measure, slack = measure*f.scale, 3*share*length*length
	}
	return float32(min(measure*(1+3*share)+slack+1e-30, math.MaxFloat32))
}

func (f *filter) searcher(rows int) func([]list, dense.Mat) {
	k, cursor, sketch, whole := simd.For[float32](), f.packed.Cursor(rows), f.sketcher(rows), f.everyRow().searcher(rows)
	shorts, longs := dense.New[float64](rows, f.shortWidth()), dense.NewAligned[float32](rows, f.longWidth())
	lengths, limits, scratch := make([]float64, rows), make([]float32, rows), make([]float64, f.points.Cols)
	gap, width := make([]float32, longs.Cols), max(shorts.Cols, longs.Cols)

	return func(lists []list, queries dense.Mat) {
		short := shorts.RowRange(0, queries.Rows)
		if sketch(short, longs, lengths, queries); !(floats.Max(lengths[:queries.Rows]) < inRange) {
			whole(lists, queries)
			return
		}
		for i := range lists {
			limits[i] = math.MaxFloat32
		}
		cursor.Load(short)
		cursor.Walk(0, f.points.Rows, nil, func(t tile.Tile[float32]) {
			for i := t.Top; i < t.Top+t.Rows; i++ {
				bounds := t.Row(i - t.Top)
				for j := k.Below(bounds, limits[i]); j < len(bounds); j += 1 + k.Below(bounds[j+1:], limits[i]) {
					row := t.Left + j
					if k.Shift(gap, 0, f.long.Row(row), 0, 1, longs.Row(i)); len(gap) > 0 && k.Dot(gap, gap) >= limits[i] {
						continue
					}
					if lists[i].offer(row, f.measure(queries.Row(i), row, scratch)) {
						limits[i] = f.limit(lists[i].worst(), lengths[i], width)
					}
				}
			}
		})
	}
}
