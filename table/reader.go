package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mercer-go/mercer/internal/parallel"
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
	// Budget sets the threads. A table is the data itself, so it does not count against the memory.
	Budget run.Budget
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
	s := &source{Reader: r, team: parallel.New(ctx, r.Budget), in: bufio.NewReader(in), name: name}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.size = info.Size()
		}
	}
	t, err := s.read()
	if fault := (*run.DataError)(nil); errors.As(err, &fault) && fault.File == "" {
		fault.File = name
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return t, err
}

// A source is one file being read.
type source struct {
	Reader
	team parallel.Team
	in   *bufio.Reader
	name string
	size int64 // in bytes, or zero if it is not known
}

func (s *source) startsWith(magic string) bool {
	start, _ := s.in.Peek(len(magic)) // a failed read fails again when the format's reader makes it
	return bytes.Equal(start, []byte(magic))
}

func (s *source) read() (*Table, error) {
	if s.startsWith("\x93NUMPY") {
		return s.readNumPy()
	}
	return s.readDelimited()
}

func faultAt(line int, format string, args ...any) error {
	return &run.DataError{Line: line, Problem: fmt.Sprintf(format, args...)}
}

// listed reports whether names holds name, by the rule of [Table.Find].
func listed(names []string, name string, columns []Column) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return other == name || looseName(other) == looseName(name) &&
			!slices.ContainsFunc(columns, func(c Column) bool { return c.Name == other })
	})
}
