package shard

import (
	"context"
	"fmt"
	"os"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Tables is a source whose shards are in memory. Each is one batch, and keeps the kinds that it was read with.
type Tables []*table.Table

// Rows counts those of each table.
func (tables Tables) Rows() []int {
	rows := make([]int, len(tables))
	for i, t := range tables {
		rows[i], _ = t.Dims()
	}
	return rows
}

// Run makes a pass.
func (tables Tables) Run(ctx context.Context, budget run.Budget, pass Pass) (total Summary, err error) {
	if len(tables) == 0 {
		return nil, check.Data("there are no tables")
	}
	for i, t := range tables {
		in := &Input{Context: ctx, Budget: budget, Index: i, table: t}
		next, _, err := in.summarize(pass, tables.Rows())
		if err != nil {
			return nil, err
		}
		if total, err = merged(total, next); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// Files is a source that reads each file in turn, as a shard.
type Files struct {
	Paths  []string
	Reader table.Reader
	rows   []int
}

// Rows counts those of each file.
func (f *Files) Rows() []int {
	if f.rows == nil {
		f.rows = make([]int, len(f.Paths))
	}
	return f.rows
}

// Run makes a pass.
func (f *Files) Run(ctx context.Context, budget run.Budget, pass Pass) (total Summary, err error) {
	if len(f.Paths) == 0 {
		return nil, check.Data("there are no files")
	}
	budget.Progress = nil // the reader shows it
	for i, path := range f.Paths {
		next, err := f.summarize(&Input{Context: ctx, Budget: budget, Index: i, Name: path, Reader: f.Reader}, pass)
		if err != nil {
			return nil, err
		}
		if total, err = merged(total, next); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return total, nil
}

func (f *Files) summarize(in *Input, pass Pass) (Summary, error) {
	file, err := os.Open(in.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	in.Content = file
	summary, rows, err := in.summarize(pass, f.Rows())
	f.rows[in.Index] = rows
	return summary, err
}
