package table

import (
	"cmp"
	"fmt"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
)

// Concat returns the rows of first and then of the others, whose columns it matches by name.
func Concat(first *Table, others ...*Table) (*Table, error) {
	if len(others) == 0 {
		return first, nil
	}
	for _, t := range others {
		if len(t.columns) > len(first.columns) {
			return nil, &run.DataError{File: t.origins[0].file, Problem: fmt.Sprintf("it has %d columns, but %s has %d", len(t.columns), first.origins[0].file, len(first.columns))}
		}
	}
	return ConcatColumns(first.Names(), append([]*Table{first}, others...)...)
}

// ConcatColumns returns the named columns of one table or more, with the rows of each in turn.
func ConcatColumns(names []string, all ...*Table) (*Table, error) {
	rows := 0
	for _, t := range all {
		rows += t.values.Rows
	}
	out := &Table{values: dense.New[float64](rows, len(names)), sparseBase: all[0].sparseBase}
	for _, name := range names {
		j, err := all[0].Find(name)
		if err != nil {
			return nil, err
		}
		out.columns = append(out.columns, all[0].columns[j])
	}
	codes, top := make([]map[string]float64, len(out.columns)), 0
	for j := range out.columns {
		out.columns[j].Levels, out.columns[j].Missing, codes[j] = nil, 0, map[string]float64{}
	}
	for _, t := range all {
		sources := make([]int, len(names))
		for j := range out.columns {
			var err error
			if sources[j], err = t.Find(out.columns[j].Name); err != nil {
				return nil, err
			}
		}
		for i := range t.values.Rows {
			to, from := out.values.Row(top+i), t.values.Row(i)
			for j, source := range sources {
				to[j] = from[source]
			}
		}
		for j, source := range sources {
			out.adopt(t, source, j, top, codes[j])
		}
		for _, o := range t.origins {
			if o.row < t.values.Rows { // or it is that of a row which was skipped
				o.row += top
				out.origins = append(out.origins, o)
			}
		}
		top += t.values.Rows
		out.warnings = append(out.warnings, t.warnings...)
	}
	for j, c := range out.columns {
		if c.Kind == Category {
			out.joinSpellings(j)
		}
	}
	return out, nil
}

// adopt joins a column of another table to column j, which holds its cells from row top on.
func (t *Table) adopt(from *Table, source, j, top int, codes map[string]float64) {
	c := &t.columns[j]
	own := from.columns[source]
	if c.Missing == top { // nothing has shown its kind yet
		c.Kind = own.Kind
	}
	if own.Kind != c.Kind && own.Missing < from.values.Rows {
		c.Fault = cmp.Or(c.Fault, from.Fault(0, source, "it holds a %s here, but a %s in an earlier file", own.Kind, c.Kind))
	}
	c.Missing, c.Fault = c.Missing+own.Missing, cmp.Or(c.Fault, own.Fault)
	for i := 0; i < from.values.Rows && c.Kind == Category; i++ {
		if !IsMissing(from.values.At(i, source)) {
			level := from.Text(i, source)
			if _, known := codes[level]; !known {
				codes[level], c.Levels = float64(len(c.Levels)), append(c.Levels, level)
			}
			t.values.Set(top+i, j, codes[level])
		}
	}
}
