package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"iter"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// A record is a row of a text file that is not blank.
type record struct {
	line  int // from 0
	cells []string
}

func (r record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// filled counts the cells that are not empty, and returns the width without any empty ones at the end.
func (r record) filled() (count, width int) {
	for j, cell := range r.cells {
		if cell != "" {
			count++
			width = j + 1
		}
	}
	return count, width
}

func (r record) hasNumber() bool { return slices.ContainsFunc(r.cells, isNumber) }

// onlyNumbers reports whether every cell is a number or empty.
func (r record) onlyNumbers() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) })
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

func trimAll(cells []string) {
	for j, cell := range cells {
		cells[j] = strings.TrimSpace(cell)
	}
}

// padded returns the cells with empty ones after them, if they are fewer than width.
func padded(cells []string, width int) []string {
	return append(cells, make([]string, max(0, width-len(cells)))...)
}

// eachRecord visits the records of text, trimmed, until visit returns false. Lines count from 0.
func eachRecord(text []byte, separator byte, visit func(line int, cells []string) bool) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma = rune(separator)
	r.FieldsPerRecord = -1
	r.LazyQuotes = true
	r.ReuseRecord = true
	r.TrimLeadingSpace = trimsSpace(separator)
	for {
		cells, err := r.Read()
		if err != nil { // with lazy quotes and any number of fields, it can only be the end of the text
			return
		}
		trimAll(cells)
		line, _ := r.FieldPos(0)
		if !visit(line-1, cells) {
			return
		}
	}
}

// FromRecords makes a table from rows of text, by the rules for a CSV file. Numbers have a decimal point.
func (r Reader) FromRecords(ctx context.Context, name string, rows iter.Seq2[[]string, error]) (*Table, error) {
	r.Limit = 0 // these rows could not be read in batches instead
	s := &source{Reader: r, team: parallel.New(ctx, r.Budget), name: name}
	var records []record
	line, width := 0, 0
	for cells, err := range rows {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		next := record{line: line, cells: slices.Clone(cells)}
		trimAll(next.cells)
		if count, used := next.filled(); count > 0 {
			records = append(records, next)
			width = max(width, used)
		}
		line++
	}
	for i := range records { // a sheet leaves out the empty cells at the end of a row
		records[i].cells = padded(records[i].cells, width)[:width]
	}
	return s.named(s.fromRecords(records))
}

// fromRecords parses records of equal width. It empties those past the sample, so that their text can be collected.
func (s *source) fromRecords(records []record) (*Table, error) {
	const partCells = 1 << 15 // about as many as a chunk of text holds
	sampled := min(len(records), sampleRows)
	l, err := s.layoutOf(slices.Clone(records[:sampled]), ',')
	if err != nil {
		return nil, err
	}
	rows := records[sampled-len(l.body):]
	b := newBuilder(s, l)
	b.values = s.move(nil, len(rows)*l.width)
	p := &part{layout: &l}
	for some := range slices.Chunk(rows, max(1, partCells/l.width)) {
		p.reset()
		for _, r := range some {
			p.addRecord(r.line+1, r.cells)
			if p.err != nil {
				return nil, p.err
			}
		}
		clear(some)
		b.add(p)
		if err := b.admit(cap(b.values)); err != nil {
			return nil, err
		}
	}
	return b.finish()
}
