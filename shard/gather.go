package shard

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/sampleuv"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/table"
)

// Total returns the number of rows in all the shards.
func Total(source Source) (rows int) {
	for _, count := range source.Rows() {
		rows += count
	}
	return rows
}

// Draw returns up to count different numbers below n, in order.
func Draw(count, n int, random rand.Source) []int {
	drawn := make([]int, min(count, n))
	sampleuv.WithoutReplacement(drawn, n, random)
	slices.Sort(drawn)
	return drawn
}

// Gather makes a pass that returns the census's columns of some different rows, in the order given. Rows count from 0,
// through all the shards and before any filter.
func (c *Census) Gather(ctx context.Context, source Source, rows []int) (*table.Table, error) {
	sorted := slices.Sorted(slices.Values(rows))
	_, s, err := Run[*sample](ctx, source, func() (*gather, error) {
		g := &gather{Schema: c.Schema(), Rows: sorted}
		for _, t := range c.Tallies {
			g.Names = append(g.Names, t.Name)
		}
		return g, nil
	})
	if err != nil {
		return nil, err
	}
	var pieces []*table.Table
	var names []string
	for _, p := range s.Pieces {
		if err := archive.Expect(p.Values.Cols == len(p.Columns) && p.Values.Rows > 0); err != nil {
			return nil, err
		}
		t, err := table.Reader{Verbatim: true}.FromColumns(sampleName, p.Columns, dense.Gonum(p.Values))
		if err != nil {
			return nil, err
		}
		pieces, names = append(pieces, t), t.Names()
	}
	if err := archive.Expect(len(pieces) > 0); err != nil {
		return nil, err
	}
	t, err := table.ConcatColumns(names, pieces...)
	if err != nil {
		return nil, err
	}
	places := make([]int, len(rows))
	for i, row := range rows {
		places[i], _ = slices.BinarySearch(sorted, row)
	}
	columns := make([]table.Column, len(names))
	for j := range columns {
		columns[j] = t.Column(j)
	}
	return table.Reader{Verbatim: true}.FromColumns(sampleName, columns, dense.Gonum(dense.From(t.Values()).Gather(places)))
}

const sampleName = "a sample of the rows"

type gather struct {
	Schema Schema
	Names  []string
	Rows   []int // sorted
}

type sample struct{ Pieces []piece }

type piece struct {
	Columns []table.Column
	Values  dense.Mat
}

// Within returns those of the sorted rows that lie in a batch which starts at first, counted from there.
func Within(sorted []int, first int, batch *table.Table) (rows []int) {
	count, _ := batch.Dims()
	for at, _ := slices.BinarySearch(sorted, first); at < len(sorted) && sorted[at] < first+count; at++ {
		rows = append(rows, sorted[at]-first)
	}
	return rows
}

func (g *gather) Summarize(in *Input) (summary Summary, err error) {
	s := &sample{}
	for first, t := range in.Batches(g.Schema, &err) {
		rows := Within(g.Rows, first, t)
		if rows == nil {
			continue
		}
		if t, err = table.ConcatColumns(g.Names, t.Select(rows)); err != nil {
			break
		}
		p := piece{Values: dense.From(t.Values())}
		for j := range g.Names {
			c := t.Column(j)
			p.Columns = append(p.Columns, table.Column{Name: c.Name, Kind: c.Kind, Levels: c.Levels, DayFirst: c.DayFirst})
		}
		s.Pieces = append(s.Pieces, p)
	}
	return s, err
}

func (s *sample) Merge(next Summary) error {
	s.Pieces = append(s.Pieces, next.(*sample).Pieces...)
	return nil
}

// A Sum is a summary that adds up.
type Sum struct{ Matrices []dense.Mat }

// Merge adds the matrices of another, which must have the same shapes.
func (s *Sum) Merge(summary Summary) error {
	next := summary.(*Sum)
	if !slices.EqualFunc(s.Matrices, next.Matrices, func(a, b dense.Mat) bool { return a.Rows == b.Rows && a.Cols == b.Cols }) {
		return archive.Expect(false)
	}
	for i, m := range next.Matrices {
		dense.Accumulate(s.Matrices[i], m)
	}
	return nil
}
