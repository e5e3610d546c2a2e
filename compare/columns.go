package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// describedBytes is about what the description of a column takes, with its bins and its cuts.
const describedBytes = 3 << 9

func codedBytes(p pool) float64 {
	rows, cols := p.table.Dims()
	return float64(cols) * float64(rows+describedBytes)
}

// within returns a team whose threads each have that much memory beside what is kept, or the refusal.
func within(team parallel.Team, kept, each float64) (parallel.Team, error) {
	if err := team.Reserve(kept+each, "the tests of the columns", "set gamma and no-explain"); err != nil {
		return team, err
	}
	team.Threads = int(min(float64(team.Threads), (float64(team.Bytes())-kept)/each))
	return team, nil
}

// describeColumns describes and codes those of a pool's table.
func describeColumns(team parallel.Team, p pool) ([]Column, []coded, error) {
	rows, cols := p.table.Dims()
	team, err := within(team, codedBytes(p), 2*8*float64(rows))
	if err != nil {
		return nil, nil, err
	}
	values := dense.From(p.table.Values())
	columns := make([]Column, cols)
	sets := make([]coded, cols)
	buffers := make([][]float64, team.Threads)
	team.For(cols, func(worker, j int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float64, 2*rows)
		}
		c := column{table: p.table, index: j, values: values.ColRange(j, j+1), sizes: p.sizes}
		sets[j] = c.describe(&columns[j], buffers[worker])
	})
	return columns, sets, team.Err()
}

// teamForColumns returns a team that can test the columns within its memory.
func teamForColumns(team parallel.Team, columns []coded, d *design) (parallel.Team, error) {
	if columns == nil {
		return team, nil
	}
	sets := 0
	for _, c := range columns {
		sets = max(sets, c.sets())
	}
	return within(team, 8*float64(len(columns)*d.count), 8*float64(sets*(d.units()+d.count)))
}

// testColumns tests each column alone, on the splits of the whole test. It returns each split's highest extremity.
func testColumns(team parallel.Team, columns []coded, d *design, r *Result) (extremes []float64, err error) {
	scores := make([][]float64, len(columns))
	team.For(len(columns), func(_, j int) {
		c := &columns[j]
		scores[j] = c.scores(team.Alone(), d)
		if d.Paired && len(c.cuts) > 1 {
			for split, score := range c.shiftScores(team.Alone(), d) {
				scores[j][split] = max(scores[j][split], score)
			}
		}
	})
	if err := team.Err(); err != nil {
		return nil, err
	}
	corrected, extremes := stepDown(scores)
	for j, p := range corrected {
		r.Columns[j].PValue = p
	}
	return extremes, nil
}

// columnTies is the gap within which a column's statistics tie. They are sums of a hundred or so terms near 1, so it
// is far above their rounding.
const columnTies = 1e-9

// scores returns the extremity of each split, by the sum over some sets of the squared standard score of A's share. For
// numbers those are the values up to each cut, as in an Anderson-Darling test.
func (c *coded) scores(team parallel.Team, d *design) []float64 {
	sets := dense.New[float64](d.units(), c.sets())
	for row, unit := range d.unitOf {
		sets.Row(int(unit))[c.codes[row]]++
	}
	for unit := 0; unit < sets.Rows && c.ordered; unit++ {
		counts := sets.Row(unit)[:c.missing]
		floats.CumSum(counts, counts)
	}
	n := floats.Sum(d.rows)
	totals := d.totals(sets)
	inA := d.sumsInA(team, sets)
	statistics := make([]float64, d.count)
	for split := range statistics {
		m := dense.Dot(d.splits.Row(split), d.rows)
		for set, count := range inA.Row(split) {
			if total := totals[set]; total > 0 && total < n && m > 0 && m < n {
				excess := count*n - total*m
				statistics[split] += excess * excess * n / (total * (n - total) * m * (n - m))
			}
		}
	}
	return extremity(statistics, columnTies)
}

// shiftScores returns the extremity of each split by the gap between its means, as in a paired t-test. The shift within
// a pair can be far finer than the cuts. Values beyond the cuts count as the nearest, so that no outlier hides it.
func (c *coded) shiftScores(team parallel.Team, d *design) []float64 {
	low, high := c.cuts[0], c.cuts[len(c.cuts)-1]
	byUnit := dense.New[float64](d.units(), 2) // the count of the values, and their sum
	for row, unit := range d.unitOf {
		if v := c.values.At(row, 0); !math.IsNaN(v) {
			sums := byUnit.Row(int(unit))
			sums[0]++
			sums[1] += (min(max(v, low), high) - low) / (high - low)
		}
	}
	totals := d.totals(byUnit)
	inA := d.sumsInA(team, byUnit)
	gaps := make([]float64, d.count)
	for split := range gaps {
		if m := inA.At(split, 0); m > 0 && m < totals[0] {
			sum := inA.At(split, 1)
			gaps[split] = math.Abs(sum/m - (totals[1]-sum)/(totals[0]-m))
		}
	}
	return extremity(gaps, shiftTies)
}

// shiftTies is far above the rounding of a mean of values from 0 to 1.
const shiftTies = 1e-12

// stepDown returns p-values corrected for all the tests together, by the method of Westfall and Young: each test is
// set against the most extreme of itself and the weaker ones, split by split.
func stepDown(scores [][]float64) (p, extremes []float64) {
	order := dense.Indexes(len(scores))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[i][0], scores[j][0]) })
	extremes = slices.Clone(scores[order[0]])
	p = make([]float64, len(scores))
	for _, j := range order {
		for split, score := range scores[j] {
			extremes[split] = max(extremes[split], score)
		}
		p[j] = pValue(extremes)
	}
	for at := len(order) - 2; at >= 0; at-- {
		p[order[at]] = max(p[order[at]], p[order[at+1]])
	}
	return p, extremes
}
