package table

import (
	"bytes"
	"context"
	"io"
	"iter"
)

// Cells reads one column of a table of any length, as runs of consecutive cells that last until the next run.
// A cell is its text in the file, without quotes or the space around it.
func (r Reader) Cells(ctx context.Context, in io.Reader, name, column string) iter.Seq2[[][]byte, error] {
	r.Categories = []string{column}
	r.Verbatim = true
	r.Decimal = '.' // no number is read
	r.Limit = 0
	return func(yield func([][]byte, error) bool) {
		s := r.source(ctx, in, name)
		s.column = column
		s.emitCells = func(cells [][]byte) error { return s.proceed(yield(cells, nil)) }
		// A field of JSON can first appear in any batch.
		var absent error
		found := false
		s.emit = func(t *Table) error {
			col, err := t.Find(column)
			if err != nil {
				absent = err
				return s.emitCells(make([][]byte, t.values.Rows))
			}
			found = true
			if fault := t.columns[col].Fault; fault != nil {
				return fault
			}
			return s.emitCells(t.cellsOf(col))
		}
		err := s.stream()
		if err == nil && !found && !s.stopped {
			err = absent
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (t *Table) cellsOf(col int) [][]byte {
	cells := make([][]byte, t.values.Rows)
	for i := range cells {
		cells[i] = []byte(t.Text(i, col))
	}
	return cells
}

// streamCells hands on one column of delimited text, and parses no other.
func (s *source) streamCells(c *chunker, l *layout) error {
	header := &Table{columns: l.columns, origins: origins{{file: s.name}}}
	col, err := header.Find(s.column)
	if err != nil {
		return err
	}
	pick := func(p *part) { p.pick(col) }
	return s.eachPart(c, l, pick, func(p *part) error { return s.emitCells(p.cells) })
}

// pick finds one column's cells in the text.
func (p *part) pick(col int) {
	if !p.isPlain() {
		p.pickFromRecords(p.text, p.line, col)
		return
	}
	line, separator := p.line, p.separator
	for row := range bytes.Lines(p.text) {
		if bytes.Count(row, []byte{separator}) == p.width-1 {
			for range col {
				row = row[bytes.IndexByte(row, separator)+1:]
			}
			if col < p.width-1 {
				row = row[:bytes.IndexByte(row, separator)]
			}
			p.cells = append(p.cells, bytes.TrimSpace(row))
		} else {
			p.pickFromRecords(row, line, col)
			if p.err != nil {
				return
			}
		}
		line++
	}
}

// pickFromRecords is the general path, for any text that starts on that line.
func (p *part) pickFromRecords(text []byte, line, col int) {
	eachRecord(text, p.separator, func(offset int, cells []string) bool {
		if p.isRow(line+offset, cells) {
			p.cells = append(p.cells, []byte(record{cells: cells}.cell(col)))
		}
		return p.err == nil
	})
}
