package neighbor

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// A filter scans short float32 sketches of the rows, whose distance is a lower bound on the true one, and
// measures exactly only the rows that the bound cannot rule out.
//
// A sketch is the centred row itself or, where the variance lies in few directions, its coordinates along those
// and the length of the rest. By the triangle inequality no distance grows. A longer sketch then checks the
// survivors of the scan, before they are fetched in full.
type filter struct {
	*Index
	mean  []float64
	scale float64   // a power of two that brings the rows to about length 1
	basis dense.Mat // orthonormal directions, one a column; none if the sketch is the row
	short int       // how many of them the scan uses

	slabs        []slab
	originLength float64 // the largest of any slab
	long         dense.Matrix[float32]
}

// A slab is the short sketches of rows [from, to).
type slab struct {
	from, to int
	points   *tile.Points[float32]
}

const (
	// mostSlabs is how many slabs the rows make when memory is short. Each is sketched in float64 before it is packed.
	mostSlabs = 8
	// filterCellBytes is then the memory for a cell of the rows: its float32, and its share of one slab in float64.
	filterCellBytes = 4 + 8/mostSlabs
	// mostLength is that of the longest scaled row whose squares float32 can hold.
	mostLength = 1e17
)

// newFilter prepares a search for about that many queries. It may use spare bytes beyond filterCellBytes for a cell.
func newFilter(team parallel.Team, x *Index, queries int, spare float64) *structure {
	const (
		sampleRows   = 4000 // enough for the mean, the scale and the leading directions
		mostExponent = 400  // of the scale, whose square float64 must hold with room to spare
	)
	sample := x.points.Every(0, parallel.Pieces(x.points.Rows, sampleRows))
	f := &filter{Index: x, mean: pass.Rows{X: sample}.Means(sample)}
	// The sample sets the scale. A far longer row would overflow, and pack checks for that.
	_, exponent := math.Frexp(radius(sample, f.mean))
	if exponent < -mostExponent || exponent > mostExponent {
		return x.everyRow()
	}
	f.scale = math.Ldexp(1, -exponent)
	if f.repaysBasis(queries, spare) {
		f.chooseBasis(team, sample)
	}
	slabRows := x.points.Rows
	unpacked := 8 * float64(slabRows) * float64(f.shortWidth())
	if unpacked > spare {
		slabRows = parallel.Pieces(slabRows, mostSlabs)
	}
	if !f.pack(team, slabRows) {
		return x.everyRow()
	}
	return &structure{searcher: f.searcher}
}

// radius returns the largest distance of a row from the centre.
func radius(rows dense.Mat, centre []float64) (longest float64) {
	offset := make([]float64, rows.Cols)
	for i := range rows.Rows {
		floats.SubTo(offset, rows.Row(i), centre)
		longest = max(longest, dense.SafeNorm(offset))
	}
	return longest
}

// pack sketches the rows, so many to a slab, and reports whether all are in the range of float32.
func (f *filter) pack(team parallel.Team, slabRows int) bool {
	n := f.points.Rows
	f.long = dense.NewAligned[float32](n, f.longWidth())
	shorts := dense.New[float64](slabRows, f.shortWidth())
	defer dense.Discard(team.Budget, shorts)
	lengths := make([]float64, slabRows)
	height := f.blockRows(team, 0)
	sketchers := make([]*sketcher, team.Threads)
	for first := 0; first < n; first += slabRows {
		count := min(slabRows, n-first)
		team.Ranges(count, height, func(worker, from, to int) {
			if sketchers[worker] == nil {
				sketchers[worker] = f.sketcher(height)
			}
			out := sketches{shorts.RowRange(from, to), f.long.RowRange(first+from, first+to), lengths[from:to]}
			sketchers[worker].sketch(out, f.points.RowRange(first+from, first+to))
		})
		if !(floats.Max(lengths) < mostLength) {
			return false
		}
		points := tile.Pack[float32](team, &tile.Formula{Pair: f.pair, Rough: true}, shorts.RowRange(0, count))
		f.slabs = append(f.slabs, slab{from: first, to: first + count, points: points})
		f.originLength = max(f.originLength, points.OriginLength())
	}
	return true
}

// limit returns what the float32 measure between sketches stays under, for any row within that true measure of a
// query of that length.
//
// With u = 2⁻²⁴, a sum of w products is off by at most w·u times the sum of their sizes, which is at most
// 2(|x|² + |y|²) about the origin of the packed points, and |y|² ≤ 2|x|² + 2d². Rounding the sketches adds a few u
// more. An ℓ1 sum has only relative error, beside that rounding.
func (f *filter) limit(measure, length float64) float32 {
	const (
		u          = 0x1p-24
		extraTerms = 32    // stand for the rounding of the sketches
		underflow  = 1e-30 // covers products too small for float32
	)
	width := max(f.shortWidth(), f.long.Cols)
	relative := float64(width+extraTerms) * 2 * u
	measure *= f.scale
	length += f.originLength
	var absolute float64
	if f.pair == simd.Squared {
		measure *= f.scale
		absolute = 3 * relative * length * length
	} else {
		absolute = 8 * u * length * math.Sqrt(float64(width))
	}
	return float32(min(measure*(1+3*relative)+absolute+underflow, math.MaxFloat32))
}

// A scanner searches through a filter, for one goroutine.
type scanner struct {
	*sketcher
	cursors  []*tile.Cursor[float32] // by slab
	fallback searcher                // for queries beyond the range of float32
	sketches sketches
	limits   []float32 // by query
	gap      []float32 // between two long sketches
	scratch  []float64
}

func (f *filter) searcher(rows int) searcher {
	s := &scanner{
		sketcher: f.sketcher(rows),
		fallback: f.everyRow().searcher(rows),
		sketches: sketches{
			short:   dense.New[float64](rows, f.shortWidth()),
			long:    dense.NewAligned[float32](rows, f.longWidth()),
			lengths: make([]float64, rows),
		},
		limits:  make([]float32, rows),
		gap:     make([]float32, f.longWidth()),
		scratch: make([]float64, f.points.Cols),
	}
	for _, slab := range f.slabs {
		s.cursors = append(s.cursors, slab.points.Cursor(rows))
	}
	return s.search
}

func (s *scanner) search(lists []list, queries dense.Mat) {
	out := s.sketches
	out.short = out.short.RowRange(0, queries.Rows)
	s.sketch(out, queries)
	if !(floats.Max(out.lengths[:queries.Rows]) < mostLength) {
		s.fallback(lists, queries)
		return
	}
	for i := range lists {
		s.limits[i] = math.MaxFloat32
	}
	for at, slab := range s.slabs {
		s.cursors[at].Load(out.short)
		s.cursors[at].Walk(0, slab.to-slab.from, nil, func(t tile.Tile[float32]) {
			s.sift(lists, queries, t, slab.from+t.Left)
		})
	}
}

// sift offers each query the rows of a tile, from the first on, that neither sketch rules out.
func (s *scanner) sift(lists []list, queries dense.Mat, t tile.Tile[float32], first int) {
	k := simd.For[float32]()
	f, limits, gap := s.filter, s.limits, s.gap
	for i := t.Top; i < t.Top+t.Rows; i++ {
		bounds := t.Row(i - t.Top)
		for j := k.Below(bounds, limits[i]); j < len(bounds); j += 1 + k.Below(bounds[j+1:], limits[i]) {
			row := first + j
			if len(gap) > 0 {
				k.Shift(gap, 0, f.long.Row(row), 0, 1, s.sketches.long.Row(i))
				if k.Dot(gap, gap) >= limits[i] {
					continue
				}
			}
			if lists[i].offer(row, f.measure(queries.Row(i), row, s.scratch)) {
				limits[i] = f.limit(lists[i].worst(), s.sketches.lengths[i])
			}
		}
	}
}
