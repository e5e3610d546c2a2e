package table

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/file/stream"
)

// A Format reads files of a kind that needs a heavy library, such as those of packages parquet and xlsx.
type Format struct {
	Magic string // what such a file starts with
	Read  func(ctx context.Context, r Reader, content []byte, name string) (*Table, error)
	// Batches, if set, reads a file as consecutive tables of about that many cells, until emit returns an error.
	Batches func(ctx context.Context, r Reader, file *io.SectionReader, name string, cells int, emit func(*Table) error) error
}

// read picks the format by the first bytes.
func (s *source) read() (*Table, error) {
	content, release, err := stream.Unpack(s.in)
	if err != nil {
		return nil, err
	}
	defer release()
	if content != s.in {
		s.in, s.size = content, 0
	}
	for _, format := range s.Formats {
		if stream.StartsWith(s.in, format.Magic) {
			if format.Batches != nil && s.size > 0 {
				return s.inBatches(format)
			}
			content := bytes.NewBuffer(make([]byte, 0, s.size+bytes.MinRead))
			if _, err := content.ReadFrom(s.in); err != nil {
				return nil, err
			}
			return format.Read(s.team.Context(), s.Reader, content.Bytes(), s.name)
		}
	}
	switch {
	case stream.StartsWith(s.in, "\x93NUMPY"):
		return s.readNumPy()
	case stream.StartsWith(s.in, "PAR1"), stream.StartsWith(s.in, "PK\x03\x04"):
		return nil, check.Data("this is a Parquet or xlsx file: add that format to the reader")
	}
	c, err := s.text()
	if err != nil {
		return nil, err
	}
	start := bytes.TrimSpace(c.rest)
	switch at := startsJSON.FindSubmatchIndex(start[:min(len(start), 4096)]); {
	case at != nil:
		c.rest = c.rest[bytes.Index(c.rest, start[:1])+at[2]:]
		return s.readJSON(c.all())
	case isSparse(start):
		return s.readSparse(c.all())
	}
	return s.readDelimited(c)
}

// inBatches reads a file in place, whole or for emit.
func (s *source) inBatches(format Format) (whole *Table, err error) {
	cells, emit := math.MaxInt, func(t *Table) error {
		whole = t
		return nil
	}
	if s.emit != nil {
		cells, emit = batchCells, func(t *Table) error {
			t.origins[0].from = s.rowsBefore
			return s.handOn(t)
		}
	}
	err = format.Batches(s.team.Context(), s.Reader, io.NewSectionReader(s.file, 0, s.size), s.name, cells, emit)
	return whole, err
}

// FromRecords makes a table from rows of text, by the rules for a CSV file. Numbers have a decimal point.
func (r Reader) FromRecords(ctx context.Context, name string, rows iter.Seq2[[]string, error]) (*Table, error) {
	s := &source{Reader: r, team: parallel.New(ctx, r.Budget), name: name}
	var records []record
	line, width := 0, 0
	for cells, err := range rows {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		next := record{line, slices.Clone(cells)}
		for j, cell := range next.cells {
			next.cells[j] = strings.TrimSpace(cell)
		}
		if count, used := next.filled(); count > 0 {
			records, width = append(records, next), max(width, used)
		}
		line++
	}
	for i := range records { // a sheet leaves out the empty cells at the end of a row
		records[i].cells = append(records[i].cells, make([]string, max(0, width-len(records[i].cells)))...)[:width]
	}
	return s.named(s.fromRecords(records))
}

func (s *source) fromRecords(records []record) (*Table, error) {
	l, err := s.layoutOf(records[:min(len(records), 1000)], ',')
	if err != nil {
		return nil, err
	}
	b, p := newBuilder(s, l), &part{layout: &l}
	p.reset()
	for _, r := range records[min(len(records), 1000)-len(l.body):] {
		if p.addRecord(r.line+1, r.cells); p.err != nil {
			return nil, p.err
		}
	}
	b.add(p)
	return b.finish()
}

// FromColumns makes a table that takes values for its own. They are as [Table.Values] gives them. The name is for errors.
func (r Reader) FromColumns(name string, columns []Column, values *mat.Dense) (*Table, error) {
	names := make([]string, len(columns))
	for j, c := range columns {
		names[j] = c.Name
	}
	t, err := FromMatrix(values, names...)
	if err != nil {
		return nil, err
	}
	t.origins[0].file = name
	for j, c := range columns {
		c.Name, c.Missing = t.columns[j].Name, t.countMissing(j)
		for i := 0; i < t.values.Rows && c.Kind == Category; i++ {
			if v := t.values.At(i, j); !IsMissing(v) && !(v >= 0 && v < float64(len(c.Levels))) {
				return nil, t.Fault(i, j, "%v is not the index of a level", v)
			}
		}
		if t.columns[j] = c; c.Kind == Category {
			r.settleText(t, j)
		}
	}
	r.applyCategories(t)
	return t, nil
}

// applyCategories turns the listed columns of numbers into categories, for formats that have no text.
func (r Reader) applyCategories(t *Table) {
	for j, c := range t.columns {
		if c.Kind != Number || !listed(r.Categories, c.Name, t.columns) || c.Name == r.Labels {
			continue
		}
		codes := map[float64]float64{}
		for i := range t.values.Rows {
			v := t.values.At(i, j)
			if r.Verbatim && math.Abs(v) >= 1<<53 && c.Fault == nil {
				c.Fault = t.Fault(i, j, "the number is too large to be told from its neighbours: save the column as text")
			}
			if _, known := codes[v]; !known && check.IsFinite(v) {
				codes[v], c.Levels = float64(len(c.Levels)), append(c.Levels, FormatNumber(v))
			}
			if code, known := codes[v]; known {
				t.values.Set(i, j, code)
			} else if !IsMissing(v) {
				t.values.Set(i, j, MissingValue())
				c.Missing++
			}
		}
		c.Kind = Category
		t.columns[j] = c
	}
}
