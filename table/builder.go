package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
)

// A builder joins parts into a table.
type builder struct {
	*source
	layout
	values  []float64
	origins []origin
	tallies []tally
	solid   int // as for a part
}

func newBuilder(s *source, l layout) *builder {
	l.columns = slices.Clone(l.columns)
	return &builder{source: s, layout: l, tallies: make([]tally, l.width)}
}

func (b *builder) add(p *part) {
	first := len(b.values) / b.width
	for _, run := range p.runs {
		b.origins = append(b.origins, origin{first + run.row, b.name, run.line, b.rowsBefore + first + run.row})
	}
	for j := range p.tallies {
		own, all := &p.tallies[j], &b.tallies[j]
		all.missing += own.missing
		if len(own.words) == 0 {
			continue
		}
		boxes := make([]float64, len(own.words))
		for i, word := range own.words {
			boxes[i] = all.box(word, own.lines[i])
		}
		for at := j; at < len(p.values); at += b.width {
			if index, ok := unboxed(p.values[at]); ok {
				p.values[at] = boxes[index]
			}
		}
	}
	if p.solid > 0 {
		b.solid = len(b.values) + p.solid
	}
	b.values = extend(b.values, len(p.values), 1<<62)
	copy(b.values[first*b.width:], p.values)
}

// expect makes room for the whole file, unless it comes in batches, given the share of it that has been added.
func (b *builder) expect(share float64) error {
	if share > 1 { // the size is not known
		return b.Admit(float64(len(b.values)))
	}
	b.team.Advance("reading", share)
	total := int(float64(len(b.values)) / share)
	err := b.Admit(float64(total))
	if total > cap(b.values) && b.emit == nil && err == nil {
		b.values = append(dense.Alloc[float64](total + total/8)[:0], b.values...)
	}
	return err
}

func (b *builder) finish() (*Table, error) {
	if empty := (len(b.values) - b.solid) / b.width; !b.exact {
		b.values = b.values[:b.solid]
		for j := range b.tallies {
			b.tallies[j].missing -= empty
		}
	}
	warnings := b.dropTotals()
	t := &Table{warnings: warnings, columns: b.columns, values: dense.Shape(b.values, len(b.values)/b.width, b.width), origins: b.origins}
	if t.values.Rows == 0 && b.rowsBefore > 0 {
		return nil, nil
	}
	if t.values.Rows == 0 {
		return nil, check.Data("the file has no rows")
	}
	for j, name := range b.names {
		if !utf8.ValidString(name) {
			return nil, check.Data("the name of column %d, %q, is not UTF-8: save the file in that encoding", j+1, name)
		}
	}
	for j := range t.columns {
		b.settle(t, j)
	}
	if len(b.titles) > 0 && b.rowsBefore == 0 {
		title := strings.TrimSpace(strings.Join(b.titles[0].cells, " "))
		t.warnings = append(t.warnings, run.Warning{Kind: run.SkippedTitle, File: b.name, Count: len(b.titles), Detail: fmt.Sprintf("%.60q", title)})
	}
	b.dropUnnamed(t)
	return t, nil
}

// settle replaces the words of a column by their levels, or finds it at fault if they stand among numbers.
func (b *builder) settle(t *Table, col int) {
	c, tally := &t.columns[col], &b.tallies[col]
	if c.Missing = tally.missing; len(tally.words) == 0 {
		return
	}
	words, first := 0, -1
	for i := range t.values.Rows {
		if index, ok := unboxed(t.values.At(i, col)); ok {
			if words++; first < 0 {
				first = i
			}
			t.values.Set(i, col, float64(index))
		}
	}
	// A column that was empty throughout the sample can still turn out to be text.
	if c.Kind == Category || words+c.Missing == t.values.Rows && !listed(b.Numbers, c.Name, t.columns) {
		c.Kind, c.Levels = Category, tally.words
		b.settleText(t, col)
		return
	}
	remedy := "correct it, or list the column under categories"
	if listed(b.Numbers, c.Name, t.columns) {
		remedy = "correct it, or leave the cell empty"
	}
	c.Fault = t.Fault(first, col, "%.60q is not a number, in a column of numbers: %s", tally.words[0], remedy)
}

// dropUnnamed removes what spreadsheets and data frames add: empty columns without a name, and a first column
// without one that only labels the rows.
func (b *builder) dropUnnamed(t *Table) {
	var keep []int
	for j, c := range t.columns {
		unnamed := b.names == nil && j == b.width-1 && j > 0 || b.names != nil && b.names[j] == ""
		switch {
		case unnamed && c.Missing == t.values.Rows:
		case unnamed && j == 0 && b.width > 1 && b.distinct(0) == len(b.body):
			if b.rowsBefore == 0 {
				t.warnings = append(t.warnings, run.Warning{Kind: run.SkippedRowNames, File: b.name})
			}
		default:
			keep = append(keep, j)
		}
	}
	if len(keep) == b.width || len(keep) == 0 {
		return
	}
	for i := range t.values.Rows {
		row := t.values.Row(i)
		for to, from := range keep {
			row[to] = row[from]
		}
	}
	for to, from := range keep {
		t.columns[to] = t.columns[from]
	}
	t.columns, t.values = t.columns[:len(keep)], t.values.ColRange(0, len(keep))
}
