// Package shard runs a computation as passes over data that are in several pieces, none of which need fit in memory.
//
// A [Pass] turns each shard into a [Summary], and those merge in order. A computation is ordinary code that asks a
// [Source] for one pass after another. [Files] makes the passes in this process. A [Plan] has them made elsewhere.
package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A Pass summarises a shard. It travels as JSON, as its summaries do, and must be registered.
type Pass interface {
	Summarize(in *Input) (Summary, error)
}

// A Summary is what a pass keeps of some consecutive shards.
type Summary interface {
	// Merge takes in the summary, of the same type, of the shards that come next.
	Merge(next Summary) error
}

// A Source makes passes over some shards.
type Source interface {
	// Run makes the pass that build returns, and returns it with the summary of all the shards. It need not call
	// build if it has made this pass before.
	Run(ctx context.Context, build func() (Pass, error)) (Pass, Summary, error)
	// Rows counts those of each shard. They are zero until a pass has read them.
	Rows() []int
}

// Run is [Source.Run] for a pass and a summary of known types.
func Run[S Summary, P Pass](ctx context.Context, source Source, build func() (P, error)) (pass P, summary S, err error) {
	p, s, err := source.Run(ctx, func() (Pass, error) { return build() })
	if err != nil {
		return pass, summary, err
	}
	pass, passOK := p.(P)
	summary, summaryOK := s.(S)
	if !passOK || !summaryOK {
		err = check.Data("the plan was made by another version of Mercer")
	}
	return pass, summary, err
}

// Input is one shard, as a pass sees it.
type Input struct {
	Context context.Context
	Budget  run.Budget
	Reader  table.Reader
	Content io.Reader
	Name    string
	Index   int // of the shard

	first, rows int
}

// Batches reads the shard as a table, once. With each batch comes the number of rows before it, in all the shards.
// An error ends the loop, and is left in err.
func (in *Input) Batches(schema Schema, err *error) iter.Seq2[int, *table.Table] {
	return func(yield func(int, *table.Table) bool) {
		for t, failure := range schema.reader(in.Reader).Batches(in.Context, in.Content, in.Name) {
			if *err = failure; failure != nil {
				return
			}
			rows, _ := t.Dims()
			if in.rows += rows; !yield(in.first+in.rows-rows, t) {
				return
			}
		}
	}
}

// Files is a source that reads each file in turn, as a shard.
type Files struct {
	Paths  []string
	Reader table.Reader // its Budget is that of the passes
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
func (f *Files) Run(ctx context.Context, build func() (Pass, error)) (pass Pass, total Summary, err error) {
	if len(f.Paths) == 0 {
		return nil, nil, check.Data("there are no files")
	}
	pass, err = build()
	for i := 0; i < len(f.Paths) && err == nil; i++ {
		var file *os.File
		if file, err = os.Open(f.Paths[i]); err != nil {
			break
		}
		var next Summary
		next, f.Rows()[i], err = summarize(pass, &Input{Context: ctx, Reader: f.Reader, Content: file, Name: f.Paths[i], Index: i}, f.Rows())
		if _ = file.Close(); err == nil && i > 0 { // it was only read
			if err = total.Merge(next); err != nil {
				err = fmt.Errorf("%s: %w", f.Paths[i], err)
			}
		} else {
			total = next
		}
	}
	return pass, total, err
}

// summarize makes a pass over one shard, given the rows that earlier passes found in each.
func summarize(pass Pass, in *Input, known []int) (s Summary, rows int, err error) {
	in.Budget = in.Reader.Budget
	in.Budget.Progress = nil // the reader shows it
	for _, rows := range known[:in.Index] {
		in.first += rows
	}
	s, err = pass.Summarize(in)
	if fault, ok := errors.AsType[*run.DataError](err); ok {
		fault.File = cmp.Or(fault.File, in.Name)
	}
	if before := known[in.Index]; err == nil && before > 0 && in.rows != before {
		err = &run.DataError{File: in.Name, Problem: fmt.Sprintf("it has changed: an earlier pass read %d rows, and this one %d", before, in.rows)}
	}
	return s, in.rows, err
}
