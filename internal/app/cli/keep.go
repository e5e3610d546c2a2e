package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

var errChanged = errors.New("the data changed while they were read")

// keepColumns puts some columns of the files in front of a sheet, which has a row for each of theirs. They are read by
// themselves, so that "007" stays as it is even if the model takes it for a number.
func (a *app) keepColumns(s *sheet, keep []string, reader table.Reader, paths []string) error {
	if len(keep) == 0 {
		return nil
	}
	for i, name := range keep {
		if slices.Contains(s.names, name) || slices.Contains(keep[:i], name) || a.json && name == warningsKey {
			return &run.SettingError{Name: "keep", Problem: fmt.Sprintf("would give the output two columns named %q", name)}
		}
	}
	s.names = slices.Concat(keep, s.names)
	results := s.rows
	s.rows = func(yield func([]any) bool) {
		next, stop := iter.Pull2(a.textColumns(keep, reader, paths))
		defer stop()
		var kept *table.Table
		var columns []int
		var row, rows int
		var cells []any
		for result := range results {
			for row == rows {
				t, err, more := next()
				if err != nil || !more {
					s.err = cmp.Or(err, errChanged)
					return
				}
				if columns, err = findText(t, keep); err != nil {
					s.err = err
					return
				}
				kept, row = t, 0
				rows, _ = t.Dims()
			}
			cells = cells[:0]
			for _, col := range columns {
				cells = append(cells, kept.Text(row, col))
			}
			row++
			if cells = append(cells, result...); !yield(cells) {
				return
			}
		}
	}
	return nil
}

// textColumns reads the files in batches, with some columns exactly as they are written.
func (a *app) textColumns(names []string, reader table.Reader, paths []string) iter.Seq2[*table.Table, error] {
	reader.Verbatim = true
	reader.Categories = slices.Concat(reader.Categories, names)
	return a.batches(reader, paths)
}

// findText returns the index of each named column.
func findText(t *table.Table, names []string) (columns []int, err error) {
	columns = make([]int, len(names))
	for i, name := range names {
		if columns[i], err = t.Find(name); err != nil {
			return nil, err
		}
		if fault := t.Column(columns[i]).Fault; fault != nil {
			return nil, fault
		}
	}
	return columns, nil
}
