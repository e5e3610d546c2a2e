package cli

import (
	"cmp"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"math"
	"path/filepath"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A sheet is rows of results, which are computed as they are written. A cell is a string or a float64.
type sheet struct {
	names    []string
	rows     iter.Seq[[]any]
	err      error // that ended the rows
	warnings run.Warnings
}

// newSheet makes a row from each of the tables' rows. Compute returns the function that appends a row's cells.
func (a *app) newSheet(names []string, tables iter.Seq2[*table.Table, error], compute func(*table.Table) (func(dst []any, row int) []any, run.Warnings, error)) *sheet {
	s := &sheet{names: names}
	s.rows = func(yield func([]any) bool) {
		cells, resume := make([]any, 0, len(names)), discount(&a.clock.write)
		for t, err := range tables {
			if s.err = err; err != nil {
				return
			}
			fill, warnings, err := compute(t)
			if resume(); err != nil {
				s.err = err
				return
			}
			s.warnings = s.warnings.With(warnings...)
			for row := range t.Values().RawMatrix().Rows {
				if !yield(fill(cells, row)) {
					return
				}
			}
			resume = discount(&a.clock.write)
		}
		resume()
	}
	return s
}

// writeSheet writes JSON, or the format that the file's extension names, which is CSV by default.
func (a *app) writeSheet(s *sheet, path string, asJSON bool) error {
	write := map[string]func(io.Writer) error{
		".npy": s.writeNumPy, ".xlsx": s.writeWorkbook, ".tsv": func(w io.Writer) error { return s.writeDelimited(w, '\t') },
	}[strings.ToLower(filepath.Ext(path))]
	return a.write(path, func(w io.Writer) (err error) {
		switch {
		case asJSON:
			err = writeJSON(w, s.byColumn())
		case write != nil:
			err = write(w)
		default:
			err = s.writeDelimited(w, ',')
		}
		return cmp.Or(s.err, err)
	})
}

// writeWorkbook stores text as text, so that a spreadsheet never takes a label for a formula.
func (s *sheet) writeWorkbook(w io.Writer) error {
	book := excelize.NewFile()
	defer func() { _ = book.Close() }() // it only removes its scratch files
	out, err := book.NewStreamWriter("Sheet1")
	if err != nil {
		return err
	}
	header, row := make([]any, len(s.names)), 1
	for j, name := range s.names {
		header[j] = name
	}
	err = out.SetRow("A1", header)
	for cells := range s.rows {
		if row++; err != nil {
			break
		}
		err = out.SetRow(fmt.Sprint("A", row), cells)
	}
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	return book.Write(w)
}

// writeNumPy writes format 1.0 itself, because the header needs the number of rows and the library all their values.
func (s *sheet) writeNumPy(w io.Writer) error {
	rows := 0
	return archive.Spool(func(w io.Writer) error {
		var raw []byte
		for cells := range s.rows {
			raw, rows = raw[:0], rows+1
			for _, cell := range cells {
				v, ok := cell.(float64)
				if !ok {
					if v, ok = table.ParseNumber(cell.(string), '.'); !ok {
						return fmt.Errorf("an npy file holds only numbers, and %q is not one: write CSV", cell)
					}
				}
				raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
			}
			if _, err := w.Write(raw); err != nil {
				return err
			}
		}
		return nil
	}, func(values io.Reader) error {
		header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", rows, len(s.names))
		_, err := io.Copy(w, io.MultiReader(strings.NewReader(fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n", header)), values))
		return err
	})
}

func (s *sheet) writeDelimited(w io.Writer, separator rune) error {
	out, texts := csv.NewWriter(w), make([]string, len(s.names))
	out.Comma = separator
	err := out.Write(s.names)
	for cells := range s.rows {
		for j, cell := range cells {
			if v, ok := cell.(float64); ok {
				texts[j] = table.FormatNumber(v)
			} else {
				texts[j] = cell.(string)
			}
		}
		if err = cmp.Or(err, out.Write(texts)); err != nil {
			break
		}
	}
	out.Flush()
	return cmp.Or(err, out.Error())
}

// byColumn returns the sheet as JSON wants it: a list for each column.
func (s *sheet) byColumn() map[string]any {
	columns := make([][]any, len(s.names))
	for cells := range s.rows {
		for j, cell := range cells {
			if v, ok := cell.(float64); ok {
				cell = mercer.Number(v)
			}
			columns[j] = append(columns[j], cell)
		}
	}
	object := map[string]any{"warnings": s.warnings}
	for j, name := range s.names {
		object[name] = columns[j]
	}
	return object
}
