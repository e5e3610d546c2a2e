package shard

import (
	"cmp"
	"context"
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

func init() {
	Register[*Survey, *Census]("survey")
	Register[*gather, *sample]("gather")
}

// A Schema holds every shard to the same kinds of column.
type Schema struct {
	Numbers, Categories []string
	DayFirst            *bool
	SparseBase          *int
}

func (s Schema) reader(r table.Reader) table.Reader {
	r.Numbers, r.Categories = slices.Concat(r.Numbers, s.Numbers), slices.Concat(r.Categories, s.Categories)
	r.DayFirst, r.SparseBase = cmp.Or(r.DayFirst, s.DayFirst), cmp.Or(r.SparseBase, s.SparseBase)
	return r
}

// A Filter leaves out the rows that lack a target, and those of weight 0. Either name may be empty.
type Filter struct{ Target, Weights string }

// Apply returns the other rows of t, or nil if there are none. Those at the sorted indexes in skip are left out too.
func (f Filter) Apply(t *table.Table, skip ...int) (*table.Table, error) {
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

// A Survey is the first pass over a table. It tallies the chosen columns and those of its filter.
type Survey struct {
	Schema        Schema
	Filter        Filter
	Columns, Drop []string
}

// A Census is what a survey found, in the rows that its filter kept.
type Census struct {
	Tallies       []feature.Tally
	Rows, LeftOut int
	Warnings      run.Warnings
	SparseBase    *int
}

// Take makes the survey.
func (s Survey) Take(ctx context.Context, source Source) (*Census, error) {
	_, c, err := Run[*Census](ctx, source, func() (*Survey, error) { return &s, nil })
	if err == nil && c.Rows == 0 {
		err = &run.DataError{Column: s.Filter.Target, Problem: "no row has a target, and a weight above 0"}
	}
	return c, err
}

// Summarize tallies a shard.
func (s *Survey) Summarize(in *Input) (summary Summary, err error) {
	c := &Census{}
	for _, all := range in.Batches(s.Schema, &err) {
		if err = c.add(parallel.New(in.Context, in.Budget), s, all); err != nil {
			break
		}
	}
	return c, err
}

func (c *Census) add(team parallel.Team, s *Survey, all *table.Table) error {
	own := slices.DeleteFunc([]string{s.Filter.Target, s.Filter.Weights}, func(name string) bool { return name == "" })
	chosen, errChosen := all.Choose(s.Columns, slices.Concat(s.Drop, own))
	t, err := s.Filter.Apply(all)
	if err := cmp.Or(err, errChosen); err != nil {
		return err
	}
	for _, name := range own {
		j, _ := all.Find(name) // the filter found it
		chosen = append(chosen, j)
	}
	next := &Census{Warnings: all.Warnings(chosen...), SparseBase: all.SparseBase()}
	if next.LeftOut, _ = all.Dims(); t != nil {
		next.Rows, _ = t.Dims()
		next.LeftOut -= next.Rows
		if next.Tallies, err = feature.Tallies(team.Context(), t, chosen, team.Budget); err != nil {
			return err
		}
	}
	return c.Merge(next)
}

// Merge takes in the census of later rows. Their columns must be the same.
func (c *Census) Merge(summary Summary) error {
	next := summary.(*Census)
	if c.Tallies == nil {
		c.Tallies = next.Tallies
	} else if next.Tallies != nil {
		if err := feature.MergeTallies(c.Tallies, next.Tallies); err != nil {
			return err
		}
	}
	c.Warnings = c.Warnings.With(next.Warnings...)
	c.Rows, c.LeftOut, c.SparseBase = c.Rows+next.Rows, c.LeftOut+next.LeftOut, cmp.Or(c.SparseBase, next.SparseBase)
	return nil
}

// Schema returns the kinds that the columns turned out to have.
func (c *Census) Schema() Schema {
	s := Schema{SparseBase: c.SparseBase}
	for _, t := range c.Tallies {
		switch s.DayFirst = cmp.Or(s.DayFirst, t.DayFirst); t.Kind {
		case table.Number:
			s.Numbers = append(s.Numbers, t.Name)
		case table.Category:
			s.Categories = append(s.Categories, t.Name)
		}
	}
	return s
}
