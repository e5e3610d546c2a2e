package compare

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// A triangle is the pairs of some rows that are in the order of their units.
type triangle struct {
	x      dense.Mat
	units  []uint16 // by row
	starts []int    // by unit, and then the end
}

// sum adds the formula over the pairs of each two units to the first total. Each further total gets the values of the
// one before, to the power gammaRatio.
func (tr triangle) sum(team parallel.Team, formula *tile.Formula, totals []dense.Mat) {
	n := tr.x.Rows
	team = team.Worth(float64(n) * float64(n) * formula.Cost(tr.x.Cols))
	points := tile.Pack[float64](team, formula, tr.x)
	blocks := parallel.Pieces(n, tile.BlockRows)
	create := func() *strip {
		return &strip{triangle: tr, kernels: len(totals), cursor: points.Cursor(min(n, tile.BlockRows))}
	}
	compute := func(_, block int, s *strip) {
		from := (blocks - 1 - block) * tile.BlockRows // the long ones go first
		s.sum(team, from, min(from+tile.BlockRows, n))
	}
	merge := func(_ int, s *strip) {
		s.addTo(totals)
		team.Advance("comparing", 1-float64(s.from)*float64(s.from)/(float64(n)*float64(n)))
	}
	parallel.Fold(team, blocks, create, compute, merge)
	for _, total := range totals {
		addTranspose(total)
	}
}

// addTranspose adds to a square matrix its transpose, in place.
func addTranspose(m dense.Mat) {
	for i := range m.Rows {
		row := m.Row(i)[:i+1]
		for j := range row {
			row[j] += m.At(j, i)
			m.Set(j, i, row[j])
		}
	}
}

// witness returns, at each row, the sum of the formula over all rows, each times the weight of its unit.
func (tr triangle) witness(team parallel.Team, formula *tile.Formula, byUnit []float64) []float64 {
	weights := dense.New[float64](1, tr.x.Rows)
	for i, unit := range tr.units {
		weights.Data[i] = byUnit[unit]
	}
	values := dense.New[float64](1, tr.x.Rows)
	tile.Gram[float64](team, formula, tr.x).Mul(values, weights)
	return values.Row(0)
}

// A strip sums the pairs of a block of rows with those up to the diagonal.
type strip struct {
	triangle
	kernels  int
	cursor   *tile.Cursor[float64]
	from, to int
	weights  []float64 // of the rows, in the tiles at hand
	columns  []float64 // by kernel: the sums down the columns of a tile, over the rows of one unit so far
	sums     []float64 // by unit of the block, kernel, and any unit
}

var (
	ones   = slices.Repeat([]float64{1}, tile.BlockRows)
	halves = slices.Repeat([]float64{0.5}, tile.BlockRows)
)

// walkColumns is how many columns a strip sums between two looks at the context.
const walkColumns = 64 * simd.Block

func (s *strip) unitCount() int { return len(s.starts) - 1 }

// sum makes the strip that of rows [from, to).
func (s *strip) sum(team parallel.Team, from, to int) {
	s.from, s.to = from, to
	ownUnits := int(s.units[to-1]-s.units[from]) + 1
	s.sums = append(s.sums[:0], make([]float64, ownUnits*s.kernels*s.unitCount())...)
	s.cursor.Load(s.x.RowRange(from, to))
	visit := s.add
	s.weights = ones
	for col := 0; col < from && team.Err() == nil; col += walkColumns {
		s.cursor.Walk(col, min(col+walkColumns, from), nil, visit)
	}
	s.weights = halves // the block meets itself both ways round
	s.cursor.Walk(from, to, nil, visit)
}

// add takes in a tile, a unit's rows at a time.
func (s *strip) add(t tile.Tile[float64]) {
	if len(s.columns) < s.kernels*t.Cols {
		s.columns = make([]float64, s.kernels*t.Cols)
	}
	k := simd.For[float64]()
	first, width := int(s.units[s.from]), s.unitCount()
	for top := 0; top < t.Rows; {
		unit := int(s.units[s.from+t.Top+top])
		end := min(s.starts[unit+1], s.to) - s.from - t.Top // the unit may go on in the next tile
		bottom := min(end, t.Rows)
		rows := t.Data[top*t.Stride : bottom*t.Stride]
		for i := range s.kernels {
			if i > 0 {
				k.Power(rows, 0, gammaRatio)
			}
			columns := s.columns[i*t.Cols:][:t.Cols]
			k.Combine(columns, rows, t.Stride, s.weights[:bottom-top])
			if end <= t.Rows {
				s.flush(s.sums[((unit-first)*s.kernels+i)*width:], columns, t.Left)
			}
		}
		top = end
	}
}

// shortRun is the most numbers that a plain loop sums faster than a call of vector code.
const shortRun = 8

// flush moves the sums of the columns from left on into those of their units.
func (tr *triangle) flush(sums, columns []float64, left int) {
	for at := 0; at < len(columns); {
		unit := tr.units[left+at]
		end := min(tr.starts[unit+1]-left, len(columns))
		if end-at > shortRun {
			sums[unit] += floats.Sum(columns[at:end])
			at = end
		}
		for ; at < end; at++ {
			sums[unit] += columns[at]
		}
	}
	clear(columns)
}

// addTo adds the strip's sums to the totals of the kernels.
func (s *strip) addTo(totals []dense.Mat) {
	first, width := int(s.units[s.from]), s.unitCount()
	for row := range len(s.sums) / width {
		unit, k := first+row/s.kernels, row%s.kernels
		dense.Axpy(totals[k].Row(unit), 1, s.sums[row*width:])
	}
}
