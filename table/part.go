package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mercer-go/mercer/run"
)

// A part is some consecutive rows, parsed apart from the rest of their file.
type part struct {
	*layout
	text    []byte
	values  []float64
	cells   [][]byte // of one column, in place of the values
	runs    []origin // rows count from the part's first
	tallies []tally
	solid   int // how many values there are up to the end of the last row that is not empty
	err     error
	done    sync.WaitGroup
}

// A tally is what a part met in one column besides numbers.
type tally struct {
	words   []string // in the order met; a cell that holds one is a boxed index
	indexes map[string]int
	lines   []int // where each was first met
	missing int
}

// wordBits marks a NaN whose low bits index a word.
const wordBits = 0x7ffc << 48

func boxed(index int) float64 { return math.Float64frombits(wordBits | uint64(index)) }

func unboxed(v float64) (index int, ok bool) {
	bits := math.Float64bits(v)
	return int(bits & (1<<48 - 1)), bits>>48 == wordBits>>48
}

func (t *tally) box(word string, line int) float64 {
	index, ok := t.indexes[word]
	if !ok {
		if t.indexes == nil {
			t.indexes = map[string]int{}
		}
		index, word = len(t.words), strings.Clone(word)
		t.words, t.lines, t.indexes[word] = append(t.words, word), append(t.lines, line), index
	}
	return boxed(index)
}

func cellFault(line int, column, format string, args ...any) error {
	return &run.DataError{Line: line, Column: column, Problem: fmt.Sprintf(format, args...)}
}

func (p *part) reset() {
	p.values, p.runs, p.solid, p.err = p.values[:0], p.runs[:0], 0, nil
	p.tallies = slices.Grow(p.tallies[:0], p.width)[:p.width]
	clear(p.tallies)
}

// read parses the text, whose first line has that number.
func (p *part) read(line int, separator byte) {
	if separator != ' ' && bytes.IndexByte(p.text, '"') < 0 {
		p.split(line, separator)
		return
	}
	eachRecord(p.text, separator, func(offset int, cells []string) bool {
		p.addRecord(line+offset, cells)
		return p.err == nil
	})
}

// newRow makes room for the row on that line.
func (p *part) newRow(line int) []float64 {
	row := len(p.values) / p.width
	if n := len(p.runs); n == 0 || p.runs[n-1].line+row-p.runs[n-1].row != line {
		p.runs = append(p.runs, origin{row: row, line: line})
	}
	p.values = slices.Grow(p.values, p.width)[:len(p.values)+p.width]
	return p.values[row*p.width:]
}

// isRow reports whether a record is a row of the table. One of the wrong length is a fault.
func (p *part) isRow(line int, cells []string) bool {
	count, width := record{cells: cells}.filled()
	if count == 0 && (!p.keepEmpty || len(cells) < p.width || len(cells) == 1 && p.width > 1) {
		return false
	}
	if width > p.width || len(cells) < p.width && (p.names == nil || slices.ContainsFunc(p.names[len(cells):], func(name string) bool { return name != "" })) {
		p.err = faultAt(line, "the row has %d cells, but the table has %d columns", len(cells), p.width)
	}
	return p.err == nil
}

func (p *part) addRecord(line int, cells []string) {
	if !p.isRow(line, cells) {
		return
	}
	row := p.newRow(line)
	if !blank(cells) {
		p.solid = len(p.values)
	}
	for j := range row {
		row[j] = p.parse(line, j, record{cells: cells}.cell(j))
	}
}

// parse reads a trimmed cell.
func (p *part) parse(line, col int, cell string) float64 {
	kind, t := p.columns[col].Kind, &p.tallies[col]
	if kind == Number {
		if v, ok := ParseNumber(cell, p.decimal); ok {
			return v
		}
	}
	if cell == "" || !p.verbatim && MeansMissing(cell, kind) {
		t.missing++
		return MissingValue()
	}
	if !utf8.ValidString(cell) && p.err == nil {
		p.err = cellFault(line, p.columns[col].Name, "%q is not UTF-8: save the file in that encoding", cell)
	}
	return t.box(cell, line)
}

// split is the fast path, for text without quotes. A line that is not a plain row goes to addRecord.
func (p *part) split(line int, separator byte) {
	text, last, mark := p.text, p.width-1, p.decimal
	if mark == separator {
		mark = 0
	}
	for at := 0; at < len(text) && p.err == nil; line++ {
		end := at + skipLines(text[at:], 1)
		row := bytes.TrimRight(text[at:end], "\r\n")
		at = end
		if len(row) == 0 {
			continue
		}
		if row[0] <= ' ' || row[0] == separator || bytes.Count(row, []byte{separator}) != last {
			cells := strings.Split(string(row), string(separator))
			for j := range cells {
				cells[j] = strings.TrimSpace(cells[j])
			}
			p.addRecord(line, cells)
			continue
		}
		values, from := p.newRow(line), 0
		p.solid = len(p.values)
		for j := range values {
			v, stop, ok := plainDecimal(row, from, mark)
			if !ok || stop < len(row) && row[stop] != separator || p.textual[j] {
				if stop = len(row); j < last {
					stop = from + bytes.IndexByte(row[from:], separator)
				}
				v = p.parseBytes(line, j, row[from:stop])
			}
			values[j], from = v, stop+1
		}
	}
}

func (p *part) parseBytes(line, col int, cell []byte) float64 {
	if index, ok := p.tallies[col].indexes[string(cell)]; ok {
		return boxed(index)
	}
	return p.parse(line, col, string(bytes.TrimSpace(cell)))
}
