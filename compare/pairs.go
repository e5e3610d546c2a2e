package compare

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// sumPairs sums every kernel over the pairs of the chosen rows.
func sumPairs(team parallel.Team, p pool, f family, formulas []*tile.Formula, d *design, chosen []int) (*sums, error) {
	s, starts := &sums{method: AllPairs, rows: make([]float64, len(d.rows))}, make([]int, len(d.rows)+1)
	for _, row := range chosen {
		s.rows[d.unitOf[row]]++
	}
	for unit, count := range s.rows {
		starts[unit+1] = starts[unit] + int(count)
	}
	order, units, next := make([]int, len(chosen)), make([]uint16, len(chosen)), slices.Clone(starts)
	for _, row := range chosen {
		unit := d.unitOf[row]
		order[next[unit]], units[next[unit]] = row, unit
		next[unit]++
	}
	x, err := p.gather(order)
	if err != nil {
		return nil, err
	}
	if _, linear := f.kernels[0].(kernel.Linear); linear { // its MMD does not depend on the origin, but the rounding does
		simd.For[float64]().Shift(x.Data, x.Stride, x.Data, x.Stride, x.Rows, slices.Clone(x.Row(0)))
	}
	for _, formula := range formulas {
		peak, err := formula.Peak(x)
		if fault, ok := errors.AsType[*run.DataError](err); ok {
			row := order[fault.Row-1]
			side := min(row/p.sizes[0], 1)
			return nil, &run.DataError{File: [...]string{"A", "B"}[side], Row: row - side*p.sizes[0] + 1, Problem: fault.Problem}
		}
		diagonal := make([]float64, len(s.rows))
		for i, v := range formula.Diagonal(x) {
			diagonal[units[i]] += v
		}
		s.peak, s.diagonals, s.pairs = max(s.peak, peak), append(s.diagonals, diagonal), append(s.pairs, dense.New[float64](len(s.rows), len(s.rows)))
	}
	together := 1
	if isExponential(f.kernels[0]) {
		together = len(formulas)
	}
	for i := 0; i < len(formulas); i += together {
		triangle{x, units, starts}.sum(team, formulas[i], s.pairs[i:i+together])
	}
	s.witness = func(k int) ([]float64, error) {
		signs, weights, values := s.signs(d), dense.New[float64](1, x.Rows), dense.New[float64](1, x.Rows)
		for i, unit := range units {
			weights.Data[i] = signs[unit]
		}
		tile.Gram[float64](team, formulas[k], x).Mul(values, weights)
		pooled := make([]float64, p.rows())
		for i, row := range order {
			pooled[row] = values.Data[i]
		}
		return pooled, nil
	}
	return s, nil
}

// A triangle is the pairs of some rows that are in the order of their units.
type triangle struct {
	x      dense.Mat
	units  []uint16 // by row
	starts []int    // by unit
}

// sum adds the formula over the pairs of each two units to the first total, and its powers by rung to the others.
func (tr triangle) sum(team parallel.Team, formula *tile.Formula, totals []dense.Mat) {
	n, k := tr.x.Rows, simd.For[float64]()
	team = team.Worth(float64(n) * float64(n) * formula.Cost(tr.x.Cols))
	points, blocks := tile.Pack[float64](team, formula, tr.x), parallel.Pieces(n, tile.BlockRows)
	span := func(block int) (from, to int) { // the long ones go first
		from = (blocks - 1 - block) * tile.BlockRows
		return from, min(from+tile.BlockRows, n)
	}
	type part struct {
		cursor  *tile.Cursor[float64]
		columns []float64 // by kernel: the sums down the columns of a tile, over the rows of one unit so far
		sums    []float64 // by unit of the block, kernel, and any unit
	}
	width := len(tr.starts) - 1
	wholes, halves := slices.Repeat([]float64{1}, tile.BlockRows), slices.Repeat([]float64{0.5}, tile.BlockRows)
	parallel.Fold(team, blocks, func() *part { return &part{cursor: points.Cursor(min(n, tile.BlockRows))} },
		func(_, block int, p *part) {
			from, to := span(block)
			first, weights := int(tr.units[from]), wholes
			p.sums = append(p.sums[:0], make([]float64, (int(tr.units[to-1])-first+1)*len(totals)*width)...)
			visit := func(t tile.Tile[float64]) {
				if len(p.columns) < len(totals)*t.Cols {
					p.columns = make([]float64, len(totals)*t.Cols)
				}
				for top := 0; top < t.Rows; {
					unit := int(tr.units[from+t.Top+top])
					end := min(tr.starts[unit+1], to) - from - t.Top
					rows := t.Data[top*t.Stride : min(end, t.Rows)*t.Stride]
					for i := range totals {
						if i > 0 {
							k.Power(rows, 0, rung)
						}
						columns := p.columns[i*t.Cols:][:t.Cols]
						if k.Combine(columns, rows, t.Stride, weights[:len(rows)/t.Stride]); end <= t.Rows {
							tr.flush(p.sums[((unit-first)*len(totals)+i)*width:], columns, t.Left)
						}
					}
					top = end
				}
			}
			p.cursor.Load(tr.x.RowRange(from, to))
			for col, stretch := 0, 64*simd.Block; col < from && team.Err() == nil; col += stretch {
				p.cursor.Walk(col, min(col+stretch, from), nil, visit)
			}
			weights = halves // the block meets itself both ways round
			p.cursor.Walk(from, to, nil, visit)
		},
		func(block int, p *part) {
			from, _ := span(block)
			for row := range len(p.sums) / width {
				dense.Axpy(totals[row%len(totals)].Row(int(tr.units[from])+row/len(totals)), 1, p.sums[row*width:])
			}
			team.Advance("comparing", 1-float64(from)*float64(from)/(float64(n)*float64(n)))
		})
	for _, total := range totals {
		dense.Accumulate(total, total.Transposed())
	}
}

// flush moves the sums of the columns from left on into those of their units.
func (tr triangle) flush(sums, columns []float64, left int) {
	for at := 0; at < len(columns); {
		unit := tr.units[left+at]
		end := min(tr.starts[unit+1]-left, len(columns))
		if end-at > 8 {
			sums[unit], at = sums[unit]+floats.Sum(columns[at:end]), end
		}
		for ; at < end; at++ {
			sums[unit] += columns[at]
		}
	}
	clear(columns)
}
