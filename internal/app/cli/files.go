package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

const standardStream = "-"

// orStdin stands stdin in for no files.
func orStdin(paths []string) []string {
	if len(paths) == 0 {
		return []string{standardStream}
	}
	return paths
}

// open passes read the file at path, or stdin, and its name for errors.
func (a *app) open(path string, read func(in io.Reader, name string) error) error {
	if info, err := os.Stdin.Stat(); path == standardStream && err == nil && info.Mode().IsRegular() {
		return read(os.Stdin, "stdin")
	} else if path == standardStream {
		return read(interruptible{a.ctx, os.Stdin}, "stdin")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	return read(file, path)
}

// An interruptible gives up on input that may never come, once its context ends.
type interruptible struct {
	ctx context.Context
	in  io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.in.Read(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

// inFile names the file in an error about its content.
func inFile(name string, err error) error {
	if fault, ok := errors.AsType[*run.DataError](err); ok {
		fault.File = cmp.Or(fault.File, name)
	} else if _, ok := errors.AsType[*run.FormatError](err); ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

// readTable reads one file or several as one table.
func (a *app) readTable(reader table.Reader, paths ...string) (t *table.Table, err error) {
	defer count(&a.clock.read)()
	parts := make([]*table.Table, len(paths))
	for i, path := range paths {
		if err := a.open(path, func(in io.Reader, name string) (err error) {
			parts[i], err = reader.Read(a.ctx, in, name)
			return err
		}); err != nil {
			return nil, err
		}
		if rows, cols := parts[i].Dims(); reader.Limit > 0 && len(paths) > 1 { // joining them takes as much again
			reader.Limit = max(reader.Limit-int64(16*rows*cols), 1)
		}
		if base := parts[i].SparseBase(); base != nil && i == 0 { // the later files are at least as wide
			reader.SparseBase, reader.Numbers = base, append(parts[0].Names()[1:], reader.Numbers...)
		}
	}
	if settled, again := dateOrder(parts); again && reader.DayFirst == nil && !slices.ContainsFunc(paths, isPipe) {
		reader.DayFirst, reader.Limit = settled, 0
		defer discount(&a.clock.read)()
		return a.readTable(reader, paths...)
	}
	return table.Concat(parts[0], parts[1:]...)
}

// dateOrder returns the order of dates that one file shows, and whether another's dates were in doubt without it.
func dateOrder(parts []*table.Table) (dayFirst *bool, needed bool) {
	for _, t := range parts {
		for j := range t.Names() {
			if c := t.Column(j); c.Fault == nil {
				dayFirst = cmp.Or(dayFirst, c.DayFirst)
			} else if c.Kind == table.Date {
				needed = true
			}
		}
	}
	return dayFirst, needed && dayFirst != nil && len(parts) > 1
}

// batches reads the files in turn, a few megabytes at a time.
func (a *app) batches(reader table.Reader, paths []string) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		more, stop := true, count(&a.clock.read)
		for i := 0; i < len(paths) && more; i++ {
			if err := a.open(paths[i], func(in io.Reader, name string) error {
				for t, err := range reader.Batches(a.ctx, in, name) {
					if stop(); err == nil {
						reader = t.Reader(reader)
					}
					if more, stop = yield(t, err) && err == nil, count(&a.clock.read); !more {
						break
					}
				}
				return nil
			}); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func (a *app) readModel(path string) (m *mercer.Model, err error) {
	defer count(&a.clock.read)()
	if path == standardStream {
		m, err = mercer.Load(os.Stdin)
	} else {
		m, err = mercer.LoadFile(path)
	}
	if err == nil && a.confidence != nil {
		m, err = m.WithConfidence(*a.confidence)
	}
	if err != nil {
		return nil, err
	}
	return m.WithBudget(a.budget), nil
}

// checkOutput refuses, before any work is done, a path that cannot be written or that would replace an input.
func checkOutput(path string, inputs []string) error {
	if path == "" || path == standardStream {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: its folder does not exist", path)
	}
	existing, _ := os.Stat(path) // nil if there is no such file yet
	if existing != nil && existing.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && existing != nil && info.Mode().IsRegular() && os.SameFile(existing, info) {
			return &run.SettingError{Name: "output", Problem: "would overwrite the input " + input}
		}
	}
	return nil
}

// separate refuses an output that would replace the main one.
func separate(flag, path, output string) error {
	if path != "" && filepath.Clean(path) == filepath.Clean(output) {
		return &run.SettingError{Name: flag, Problem: "names the same file as another output"}
	}
	return nil
}

// write sends what content produces to the file at path, whole or not at all, or to stdout if there is none.
func (a *app) write(path string, content func(io.Writer) error) error {
	defer count(&a.clock.write)()
	a.progress.clear()
	if err := a.ctx.Err(); err != nil {
		return err
	}
	if path != "" && path != standardStream {
		return archive.WriteFile(path, content)
	}
	return archive.Spool(content, func(whole io.Reader) error {
		_, err := io.Copy(os.Stdout, whole)
		return err
	})
}

// show prints a result as JSON or as text, and its warnings on stderr.
func (a *app) show(result any, warnings run.Warnings, text func(*page)) error {
	a.warn(warnings)
	return a.write("", func(w io.Writer) error {
		if a.json {
			return writeJSON(w, result)
		}
		var p page
		text(&p)
		return p.writeTo(w)
	})
}

func writeJSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func (a *app) warn(warnings run.Warnings) {
	a.progress.clear()
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", printable(warning.String()))
	}
}
