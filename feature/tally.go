package feature

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A Tally is all that an [Encoder] needs of a column. Those of different rows merge.
type Tally struct {
	Name     string
	Kind     table.Kind
	DayFirst *bool
	Rows     int
	Count    int // of the cells that hold a level or a finite number

	Mean, Deviation float64        // over Count
	Levels          map[string]int // after a merge, only the 50,000 commonest are sure to be there
}

// Tallies describes the given columns of t.
func Tallies(ctx context.Context, t *table.Table, columns []int, budget run.Budget) ([]Tally, error) {
	return tallies(parallel.New(ctx, budget), t, columns, true)
}

// tallies looks at about 1,000 rows of complete numbers, unless it needs every row.
func tallies(team parallel.Team, t *table.Table, columns []int, everyRow bool) ([]Tally, error) {
	values, all := dense.From(t.Values()), make([]Tally, len(columns))
	var numeric, picked []int // of the tallies, and of the table's columns
	for i, j := range columns {
		c := t.Column(j)
		if c.Fault != nil {
			return nil, c.Fault
		}
		if all[i] = (Tally{Name: c.Name, Kind: c.Kind, DayFirst: c.DayFirst, Rows: values.Rows}); c.Kind == table.Category {
			all[i].countLevels(c.Levels, values.ColRange(j, j+1))
		} else {
			numeric, picked, everyRow = append(numeric, i), append(picked, j), everyRow || c.Missing > 0
		}
	}
	if !everyRow {
		values = values.Every(0, parallel.Pieces(values.Rows, 1024))
	}
	for k, s := range summarize(team, values, picked) {
		t := &all[numeric[k]]
		t.Rows, t.Count, t.Mean, t.Deviation = values.Rows, s.count, s.mean, s.deviation
	}
	return all, team.Err()
}

func (t *Tally) countLevels(levels []string, codes dense.Mat) {
	counts := make([]int, len(levels))
	for i := range codes.Rows {
		if code := codes.At(i, 0); !table.IsMissing(code) {
			counts[int(code)]++
		}
	}
	t.Levels = map[string]int{}
	for code, count := range counts {
		if count > 0 {
			t.Levels[levels[code]], t.Count = count, t.Count+count
		}
	}
}

// commonest returns the levels from the commonest.
func commonest(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// MergeTallies adds the tallies of later rows to those of the same names.
func MergeTallies(total, next []Tally) error {
	places := make(map[string]int, len(total))
	for i, t := range total {
		places[t.Name] = i
	}
	for _, t := range next {
		i, ok := places[t.Name]
		if !ok {
			if i = slices.IndexFunc(total, func(own Tally) bool { return table.Fold(own.Name) == table.Fold(t.Name) }); i < 0 {
				return &run.DataError{Column: t.Name, Problem: "earlier rows do not have this column: drop it"}
			}
		}
		if err := total[i].merge(t); err != nil {
			return err
		}
		delete(places, total[i].Name)
	}
	if len(places) > 0 {
		return &run.DataError{Column: slices.Min(slices.Collect(maps.Keys(places))), Problem: "later rows do not have this column: drop it"}
	}
	return nil
}

func (t *Tally) merge(next Tally) error {
	if t.Count == 0 { // nothing has shown its kind yet
		t.Kind = next.Kind
	}
	if next.Count > 0 && next.Kind != t.Kind {
		return &run.DataError{Column: t.Name, Problem: fmt.Sprintf("it holds a %s here, but a %s in earlier rows: list it under categories", next.Kind, t.Kind)}
	}
	s := summary{t.Count, t.Mean, t.Deviation}
	s.merge(summary{next.Count, next.Mean, next.Deviation})
	t.Rows, t.Count, t.Mean, t.Deviation, t.DayFirst = t.Rows+next.Rows, s.count, s.mean, s.deviation, cmp.Or(t.DayFirst, next.DayFirst)
	if t.Levels == nil && next.Levels != nil {
		t.Levels = map[string]int{}
	}
	for level, count := range next.Levels {
		t.Levels[level] += count
	}
	const most = 50000
	if len(t.Levels) > 2*most { // identifiers would fill the memory
		for _, level := range commonest(t.Levels)[most:] {
			delete(t.Levels, level)
		}
	}
	return nil
}

// Labels returns the levels, sorted, with their counts. Spellings of one label count as the commonest of them.
func (t *Tally) Labels() (labels []string, counts []int) {
	levels, joined := commonest(t.Levels), map[string]int{}
	for _, level := range levels {
		counts = append(counts, t.Levels[level])
	}
	usual, _ := table.Spellings(levels, counts)
	for i, count := range counts {
		joined[levels[usual[i]]] += count
	}
	labels, counts = commonest(joined), counts[:0]
	SortLabels(labels)
	for _, label := range labels {
		counts = append(counts, joined[label])
	}
	return labels, counts
}
