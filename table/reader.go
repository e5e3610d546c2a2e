package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// Reader is the settings for reading a table. The zero value works everything out from the file's content.
type Reader struct {
	// Categories names columns to keep as text, spelled as in the file, even if they look like numbers.
	Categories []string
	// Numbers names columns in which any other text is a fault, however much of it there is.
	Numbers []string
	Decimal rune  // the decimal mark, '.' or ',', for a file that leaves it in doubt
	Header  *bool // whether a text file names its columns, for one that leaves it in doubt
	// DayFirst says how to read 01/02/2027, in a column where no other date shows it.
	DayFirst *bool
	// Labels names one of Categories that may stay numbers, in a format that gives them no spelling of their own.
	Labels string
	// KeepEmptyRows takes a row of empty cells for one of missing values, unless only such rows follow it.
	KeepEmptyRows bool
	// Formats adds those of packages parquet and xlsx to delimited text, JSON Lines, svmlight and npy.
	Formats []Format
	// SparseBase is the first index of an svmlight file. By default it is 0 if the file has an index 0, and else 1.
	SparseBase *int
	// Verbatim keeps the text of Categories exactly: no spellings are joined, and only an empty cell is missing.
	Verbatim bool
	// Live makes [Reader.Batches] hand on rows as they arrive. The first 100 lines then decide a text's layout.
	Live bool
	// Limit, if set, is the most bytes that a whole table may take. Past it, or as soon as the file's size shows that it
	// will be, reading ends with a [LimitError].
	Limit int64
	// Budget sets the threads. A table is the data itself, so it does not count against the memory.
	Budget run.Budget
}

// Reader returns r set to read further rows as those of t were: each column that has any cells keeps its kind.
func (t *Table) Reader(r Reader) Reader {
	listed := map[string]bool{}
	for _, name := range slices.Concat(r.Numbers, r.Categories) {
		listed[name] = true
	}
	r.Numbers, r.Categories = slices.Clone(r.Numbers), slices.Clone(r.Categories)
	for _, c := range t.columns {
		list := map[Kind]*[]string{Number: &r.Numbers, Category: &r.Categories}[c.Kind]
		if c.Missing < t.values.Rows && list != nil && !listed[c.Name] {
			*list = append(*list, c.Name)
		}
		if c.Fault == nil {
			r.DayFirst = cmp.Or(r.DayFirst, c.DayFirst)
		}
	}
	r.SparseBase = cmp.Or(r.SparseBase, t.sparseBase)
	return r
}

// Open reads the file at path.
func (r Reader) Open(ctx context.Context, path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return r.Read(ctx, file, path)
}

// Read reads a table from in. The name is for errors.
func (r Reader) Read(ctx context.Context, in io.Reader, name string) (*Table, error) {
	s := r.source(ctx, in, name)
	return s.named(s.read())
}

func (r Reader) source(ctx context.Context, in io.Reader, name string) *source {
	s := &source{Reader: r, team: parallel.New(ctx, r.Budget), in: bufio.NewReader(in), name: name}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.size, s.file = info.Size(), file
		}
	}
	return s
}

// named puts the file's name in an error that lacks it.
func (s *source) named(t *Table, err error) (*Table, error) {
	if fault, ok := errors.AsType[*run.DataError](err); ok && fault.File == "" {
		fault.File = s.name
	}
	if err := cmp.Or(s.team.Err(), err); err != nil {
		return nil, err
	}
	return t, nil
}

// A source is one file being read.
type source struct {
	Reader
	team  parallel.Team
	in    *bufio.Reader
	name  string
	exact bool        // the format leaves no doubt about its header and its rows
	size  int64       // in bytes, or zero if it is not known
	file  io.ReaderAt // if it has a size

	// With emit, reading hands on batches, and returns the last, or nil if that has no rows.
	emit       func(*Table) error
	rowsBefore int    // in the batches handed on
	stopped    bool   // by the caller
	column     string // for emitCells
	emitCells  func([][]byte) error
}

func faultAt(line int, format string, args ...any) error {
	return &run.DataError{Line: line, Problem: fmt.Sprintf(format, args...)}
}

// listed reports whether names holds name, by the rule of [Table.Find].
func listed(names []string, name string, columns []Column) bool {
	return slices.Contains(names, name) || slices.ContainsFunc(names, func(other string) bool {
		return sameLoosely(other, name) && !slices.ContainsFunc(columns, func(c Column) bool { return c.Name == other })
	})
}
