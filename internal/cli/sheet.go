package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/xuri/excelize/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
)

// A sheet is rows of results. A cell is a string or a float64.
type sheet struct {
	names []string
	rows  int
	cells func(dst []any, row int) []any
}

// writeAs writes the format that the file's extension names, which is CSV by default.
func (s sheet) writeAs(w io.Writer, path string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npy":
		return s.writeNumPy(w)
	case ".xlsx":
		return s.writeWorkbook(w)
	case ".tsv":
		return s.writeDelimited(w, '\t')
	}
	return s.writeDelimited(w, ',')
}

// writeWorkbook stores text as text, so that a spreadsheet never takes a label for a formula.
func (s sheet) writeWorkbook(w io.Writer) error {
	book := excelize.NewFile()
	defer func() { _ = book.Close() }() // it only removes its scratch files
	out, err := book.NewStreamWriter("Sheet1")
	cells := make([]any, len(s.names))
	for j, name := range s.names {
		cells[j] = name
	}
	for row := 0; row <= s.rows && err == nil; row++ {
		if row > 0 {
			cells = s.cells(cells[:0], row-1)
		}
		err = out.SetRow(fmt.Sprint("A", row+1), cells)
	}
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return err
	}
	return book.Write(w)
}

func (s sheet) writeNumPy(w io.Writer) error {
	values, cells := mat.NewDense(s.rows, len(s.names), nil), make([]any, 0, len(s.names))
	for row := range s.rows {
		for j, cell := range s.cells(cells, row) {
			v, ok := cell.(float64)
			if !ok {
				if v, ok = table.ParseNumber(cell.(string), '.'); !ok {
					return fmt.Errorf("an npy file holds only numbers, and %q is not one: write CSV", cell)
				}
			}
			values.Set(row, j, v)
		}
	}
	return npy.Write(w, values)
}

func (s sheet) writeDelimited(w io.Writer, separator rune) error {
	out := csv.NewWriter(w)
	out.Comma = separator
	err := out.Write(s.names)
	cells, texts := make([]any, 0, len(s.names)), make([]string, len(s.names))
	for row := 0; row < s.rows && err == nil; row++ {
		for j, cell := range s.cells(cells, row) {
			if v, ok := cell.(float64); ok {
				texts[j] = table.FormatNumber(v)
			} else {
				texts[j] = cell.(string)
			}
		}
		err = out.Write(texts)
	}
	out.Flush()
	return out.Error()
}

// byColumn returns the sheet as JSON wants it: a list for each column.
func (s sheet) byColumn(warnings []string) map[string]any {
	columns := make([][]any, len(s.names))
	for row := range s.rows {
		for j, cell := range s.cells(nil, row) {
			if v, ok := cell.(float64); ok {
				cell = mercer.Number(v)
			}
			columns[j] = append(columns[j], cell)
		}
	}
	object := map[string]any{"warnings": append([]string{}, warnings...)}
	for j, name := range s.names {
		object[name] = columns[j]
	}
	return object
}
