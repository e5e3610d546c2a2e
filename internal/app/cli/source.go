package cli

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"runtime/debug"
	"slices"

	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// holding returns the reader, set to refuse a table that should not be held. One that cannot stream may take the whole
// budget, and by default more, since that is only half the machine's memory.
func (a *app) holding(reader table.Reader, streams bool) table.Reader {
	switch reader.Limit = max(cmp.Or(a.memory, a.budget.Bytes()), 16<<20); {
	case streams:
		reader.Limit /= 4
	case a.budget.Memory == 0:
		reader.Limit += reader.Limit / 2
	}
	return reader
}

func tooLarge(err error) (*run.MemoryError, bool) {
	if refusal, ok := errors.AsType[*table.LimitError](err); ok {
		return refusal.Memory, true
	}
	return nil, false
}

// load calls read with a reader that refuses a table too large to hold. If it does, or if the command is part of a
// plan, load returns a source of the files instead, unless the settings refuse to stream.
func (a *app) load(paths []string, refusal error, read func(reader table.Reader) error) (shard.Source, error) {
	if a.plan != nil {
		return a.plan.source(paths, refusal)
	}
	if err := a.spoolStdin(paths); err != nil {
		return nil, err
	}
	once := slices.ContainsFunc(paths, isPipe)
	err := read(a.holding(a.reader, refusal == nil && !once))
	need, large := tooLarge(err)
	switch {
	case !large:
		return nil, err
	case refusal != nil:
		need.Remedy = "change the settings: --" + refusal.Error()
		return nil, need
	case once:
		need.Remedy = "a pipe can be read only once, so save it to a file, which can stream"
		return nil, need
	}
	debug.FreeOSMemory()
	return &shard.Files{Paths: paths, Reader: a.reader}, nil
}

// spoolStdin copies stdin to a temporary file, if memory is limited, and puts that in its place among the paths.
func (a *app) spoolStdin(paths []string) error {
	at := slices.Index(paths, standardStream)
	if at < 0 || a.budget.Memory == 0 {
		return nil
	}
	defer count(&a.clock.read)()
	file, err := os.CreateTemp("", "stdin-")
	if err != nil {
		return err
	}
	paths[at] = file.Name()
	a.scratch.Store(&paths[at])
	_, err = io.Copy(file, os.Stdin)
	return errors.Join(err, file.Close())
}

// tables reads the files as one table if that fits, and otherwise in batches, for work that needs one pass.
func (a *app) tables(reader table.Reader, paths []string) iter.Seq2[*table.Table, error] {
	if !slices.ContainsFunc(paths, isPipe) {
		t, err := a.readTable(a.holding(reader, true), paths...)
		if _, large := tooLarge(err); !large {
			return only(t, err)
		}
	}
	return a.batches(reader, paths)
}

func only(t *table.Table, err error) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) { yield(t, err) }
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == standardStream || err == nil && !info.Mode().IsRegular()
}
