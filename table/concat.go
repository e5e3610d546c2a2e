package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/run"
)

// Concat returns the rows of first and then of the others, whose columns it matches by name.
func Concat(first *Table, others ...*Table) (*Table, error) {
	if len(others) == 0 {
		return first, nil
	}
	all, rows := append([]*Table{first}, others...), 0
	for _, t := range all {
		rows += t.values.Rows
	}
	out := &Table{values: dense.New[float64](rows, len(first.columns)), sparseBase: first.sparseBase}
	out.columns = slices.Clone(first.columns)
	codes, top := make([]map[string]float64, len(out.columns)), 0
	for j := range out.columns {
		out.columns[j].Levels, out.columns[j].Missing, codes[j] = nil, 0, map[string]float64{}
	}
	for _, t := range all {
		if len(t.columns) > len(out.columns) {
			return nil, &run.DataError{File: t.origins[0].file, Problem: fmt.Sprintf("it has %d columns, but %s has %d", len(t.columns), first.origins[0].file, len(out.columns))}
		}
		for j := range out.columns {
			if err := out.take(t, j, top, codes[j]); err != nil {
				return nil, err
			}
		}
		for _, o := range t.origins {
			o.row += top
			out.origins = append(out.origins, o)
		}
		top, out.notes = top+t.values.Rows, append(out.notes, t.notes...)
	}
	for j, c := range out.columns {
		if c.Kind == Category {
			out.joinSpellings(j)
		}
	}
	return out, nil
}

// take copies the namesake of column j from another table, to the rows from top on.
func (t *Table) take(from *Table, j, top int, codes map[string]float64) error {
	c := &t.columns[j]
	source, err := from.Find(c.Name)
	if err != nil {
		return err
	}
	own := from.columns[source]
	if c.Missing == top { // nothing has shown its kind yet
		c.Kind = own.Kind
	}
	if own.Kind != c.Kind && own.Missing < from.values.Rows {
		c.Fault = cmp.Or(c.Fault, from.Fault(0, source, "it holds a %s here, but a %s in an earlier file", own.Kind, c.Kind))
	}
	c.Missing, c.Fault = c.Missing+own.Missing, cmp.Or(c.Fault, own.Fault)
	for i := range from.values.Rows {
		v := from.values.At(i, source)
		if c.Kind == Category && !IsMissing(v) {
			level := from.Text(i, source)
			if _, known := codes[level]; !known {
				codes[level], c.Levels = float64(len(c.Levels)), append(c.Levels, level)
			}
			v = codes[level]
		}
		t.values.Set(top+i, j, v)
	}
	return nil
}
