package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// mostLevels of a category count apart. The rest count as one.
const mostLevels = 64

// Tables is the settings of a test between two tables, whose columns match by name. A category counts as a 0 or 1 for each
// level, and whether a cell is missing is part of its distribution.
type Tables struct {
	Test
	Columns []string // all by default
	Drop    []string
	Group   string // a column that stands in for Groups, and is not compared
	// Scale is by default the standard one, by the pooled standard deviation.
	Scale feature.Scale
}

// Run tests the rows of a against those of b.
func (s Tables) Run(ctx context.Context, a, b *table.Table) (*Result, error) {
	pooled, err := s.pool(a, b)
	if err := cmp.Or(s.Validate(), err); err != nil {
		return nil, err
	}
	columns := dense.Indexes(len(pooled.Names()))
	if s.Group != "" {
		columns = columns[:len(columns)-1]
		if s.Groups, err = groupsOf(pooled, len(columns)); err != nil {
			return nil, err
		}
	}
	encoding, err := s.encoder().Fit(ctx, pooled, columns)
	if err != nil {
		return nil, err
	}
	inA, _ := a.Dims()
	return s.test(ctx, s.poolOf(ctx, pooled, encoding, inA), pooled, pooled.Warnings(columns...))
}

func (s Tables) encoder() feature.Encoder {
	return feature.Encoder{Scale: s.Scale, MaxLevels: mostLevels, NaNIsMissing: true, Budget: s.Budget}
}

func (s Tables) poolOf(ctx context.Context, pooled *table.Table, encoding *feature.Encoding, inA int) pool {
	rows, _ := pooled.Dims()
	p := pool{sizes: [2]int{inA, rows - inA}, width: encoding.Width()}
	p.gather = func(rows []int) (dense.Mat, error) {
		x, _, err := encoding.Apply(ctx, pooled.Select(rows), s.Budget)
		if err != nil {
			return dense.Mat{}, err
		}
		return dense.From(x), nil
	}
	p.columns = func(r *Result, d *design) ([]float64, error) {
		return testColumns(parallel.New(ctx, s.Budget), r, column{table: pooled, sizes: p.sizes, design: d}, len(encoding.Inputs()))
	}
	return p
}

func (s Tables) test(ctx context.Context, p pool, pooled *table.Table, notes run.Warnings) (*Result, error) {
	r, err := s.run(parallel.New(ctx, s.Budget), p)
	if err != nil {
		return nil, err
	}
	if s.Scale != feature.Unscaled || slices.ContainsFunc(dense.Indexes(len(pooled.Names())), func(j int) bool { return pooled.Column(j).Missing > 0 || len(pooled.Column(j).Levels) >= mostLevels }) {
		r.DistributionFree = nil // the encoding, and so the kernel, depended on the data
	}
	if r.Warnings = notes.With(r.Warnings...); s.NoExplain {
		r.Columns = []Column{}
	}
	for side, witnesses := range r.Witness {
		for i, w := range witnesses {
			row := side*p.sizes[0] + w.Row - 1
			for j := range r.Columns {
				witnesses[i].Cells = append(witnesses[i].Cells, pooled.Text(row, j))
			}
			if p.whole != nil {
				witnesses[i].Row = p.whole.rows[row] - side*r.Rows[0] + 1
			}
		}
	}
	return r, nil
}

// pool returns the rows of both tables, with the columns to compare and then the group's.
func (s Tables) pool(a, b *table.Table) (*table.Table, error) {
	both := []*table.Table{a, b}
	var names []string
	for side, t := range both {
		// A column that only one table has can be dropped too.
		drop := slices.DeleteFunc(slices.Clone(s.Drop), func(name string) bool { return !has(t, name) && has(both[1-side], name) })
		if s.Group != "" {
			drop = append(drop, s.Group)
		}
		chosen, err := t.Choose(s.Columns, drop)
		if err != nil {
			return nil, err
		}
		for _, j := range chosen {
			if _, err := both[1-side].Find(t.Column(j).Name); err != nil {
				return nil, fmt.Errorf("%w (the other table has it: drop it to compare the rest)", err)
			}
			if side == 0 {
				names = append(names, t.Column(j).Name)
			}
		}
	}
	if len(names) == 0 {
		return nil, check.Data("there are no columns to compare")
	}
	if s.Group != "" {
		names = append(names, s.Group)
	}
	return table.ConcatColumns(names, a, b)
}

func has(t *table.Table, name string) bool {
	_, err := t.Find(name)
	return err == nil
}

func groupsOf(t *table.Table, col int) ([]int, error) {
	values, numbers := dense.From(t.Values()), map[float64]int{}
	groups := make([]int, values.Rows)
	for i := range groups {
		v := values.At(i, col)
		if math.IsNaN(v) {
			return nil, t.Fault(i, col, "the group is missing")
		}
		if _, known := numbers[v]; !known {
			numbers[v] = len(numbers)
		}
		groups[i] = numbers[v]
	}
	return groups, t.Column(col).Fault
}

func testColumns(team parallel.Team, r *Result, like column, count int) (extremes []float64, err error) {
	rows, _ := like.table.Dims()
	each, held := 16*float64(rows), 8*float64(count*like.splits.Rows)
	if err := team.Reserve(each+held, "the tests of the columns", "raise the memory, or set gamma and no-explain"); err != nil {
		return nil, err
	}
	team = parallel.New(team.Context(), run.Budget{Threads: int(min(float64(team.Threads), (float64(team.Bytes())-held)/each))})
	r.Columns = make([]Column, count)
	scores, buffers := make([][]float64, count), make([][]float64, team.Threads)
	team.For(count, func(worker, j int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float64, rows)
		}
		c := like
		c.index, c.values = j, dense.From(c.table.Values()).ColRange(j, j+1)
		scores[j] = c.scores(team.Alone(), c.describe(&r.Columns[j], buffers[worker]))
	})
	if err := team.Err(); err != nil {
		return nil, err
	}
	corrected, extremes := stepDown(scores)
	for j, p := range corrected {
		c := &r.Columns[j]
		if c.PValue, c.Reject = p, p <= r.Alpha; c.Reject {
			r.Effect = max(r.Effect, c.Effect)
		}
	}
	return extremes, nil
}

// stepDown returns p-values corrected for all the tests together, by the method of Westfall and Young: each test is
// set against the most extreme of itself and the weaker ones, split by split.
func stepDown(scores [][]float64) (p, extremes []float64) {
	order := dense.Indexes(len(scores))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[i][0], scores[j][0]) })
	extremes, p = slices.Clone(scores[order[0]]), make([]float64, len(scores))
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
