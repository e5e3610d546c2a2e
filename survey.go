package mercer

import (
	"cmp"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// A filter leaves out the rows that lack a target, and those of weight 0. Either name may be empty.
type filter struct{ Target, Weights string }

// Apply returns the other rows of t, or nil if there are none. Those at the sorted indexes in skip are left out too.
func (f filter) Apply(t *table.Table, skip ...int) (*table.Table, error) {
	values, kept := dense.From(t.Values()), []int(nil)
	columns := [2]int{-1, -1}
	for i, name := range []string{f.Target, f.Weights} {
		if name != "" {
			var err error
			if columns[i], err = t.Find(name); err != nil {
				return nil, err
			}
			if fault := t.Column(columns[i]).Fault; fault != nil {
				return nil, fault
			}
		}
	}
	for i := range values.Rows {
		_, skipped := slices.BinarySearch(skip, i)
		if !skipped && (columns[0] < 0 || !table.IsMissing(values.At(i, columns[0]))) && (columns[1] < 0 || values.At(i, columns[1]) != 0) {
			kept = append(kept, i)
		}
	}
	switch len(kept) {
	case 0:
		return nil, nil
	case values.Rows:
		return t, nil
	}
	return t.Select(kept), nil
}

type filteredCensus struct {
	survey.Census
	LeftOut int
}

func (c *filteredCensus) Merge(next shard.Summary) error {
	c.LeftOut += next.(*filteredCensus).LeftOut
	return c.Census.Merge(&next.(*filteredCensus).Census)
}

type censusPass struct {
	Schema        shard.Schema
	Filter        filter
	Columns, Drop []string
}

func (s *censusPass) Summarize(in *shard.Input) (shard.Summary, error) {
	c := &filteredCensus{}
	for all, err := range in.Batches(s.Schema) {
		if err != nil {
			return nil, err
		}
		own := slices.DeleteFunc([]string{s.Filter.Target, s.Filter.Weights}, func(name string) bool { return name == "" })
		chosen, errChosen := all.Choose(s.Columns, slices.Concat(s.Drop, own))
		t, err := s.Filter.Apply(all.Table)
		if err := cmp.Or(err, errChosen); err != nil {
			return nil, err
		}
		for _, name := range own {
			j, _ := all.Find(name) // the filter found it
			chosen = append(chosen, j)
		}
		rows, _ := all.Dims()
		c.LeftOut += rows + c.Rows
		if t != nil {
			if err := c.Add(parallel.New(in.Context, in.Budget), t, chosen); err != nil {
				return nil, err
			}
		}
		c.LeftOut -= c.Rows
	}
	return c, nil
}

func runPass[S shard.Summary, P shard.Pass](team parallel.Team, source shard.Source, build func() (P, error)) (p P, s S, err error) {
	if p, err = build(); err == nil {
		s, err = survey.Run[S](team, source, p)
	}
	return p, s, err
}

func gatherInOrder(team parallel.Team, c *survey.Census, source shard.Source, rows []int) (*table.Table, error) {
	sorted := slices.Sorted(slices.Values(rows))
	t, err := c.Gather(team, source, sorted)
	if err != nil {
		return nil, err
	}
	places := make([]int, len(rows))
	for i, row := range rows {
		places[i], _ = slices.BinarySearch(sorted, row)
	}
	columns := make([]table.Column, len(c.Tallies))
	for j := range columns {
		columns[j] = t.Column(j)
	}
	return table.Reader{Verbatim: true}.FromColumns("a sample", columns, dense.Gonum(dense.From(t.Values()).Gather(places)))
}
