package table

import (
	"cmp"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// Concat returns the rows of first and then of the others, whose columns it matches by name.
func Concat(first *Table, others ...*Table) (*Table, error) {
	if len(others) == 0 {
		return first, nil
	}
	for _, t := range others {
		if len(t.columns) > len(first.columns) {
			const problem = "it has %d columns, but %s has %d"
			return nil, t.fileFault(problem, len(t.columns), first.origins[0].file, len(first.columns))
		}
	}
	return ConcatColumns(first.Names(), append([]*Table{first}, others...)...)
}

// ConcatColumns returns the named columns of one table or more, with the rows of each in turn.
func ConcatColumns(names []string, all ...*Table) (*Table, error) {
	chosen, err := all[0].findAll(names)
	if err != nil {
		return nil, err
	}
	rows := 0
	for _, t := range all {
		rows += t.values.Rows
	}
	out := &Table{values: dense.New[float64](rows, len(names)), sparseBase: all[0].sparseBase}
	stack := stacker{out: out}
	for _, j := range chosen {
		c := all[0].columns[j]
		c.Levels = nil
		c.Missing = 0
		out.columns = append(out.columns, c)
		stack.codes = append(stack.codes, map[string]float64{})
	}
	for _, t := range all {
		if err := stack.add(t); err != nil {
			return nil, err
		}
	}
	for j, c := range out.columns {
		if c.Kind == Category {
			out.joinSpellings(j)
		}
	}
	return out, nil
}

// A stacker fills a table with the rows of others.
type stacker struct {
	out   *Table
	top   int                  // the first row still to fill
	codes []map[string]float64 // of each column's levels
}

func (s *stacker) add(t *Table) error {
	sources, err := t.findAll(s.out.Names())
	if err != nil {
		return err
	}
	for i := range t.values.Rows {
		to := s.out.values.Row(s.top + i)
		from := t.values.Row(i)
		for j, source := range sources {
			to[j] = from[source]
		}
	}
	for j, source := range sources {
		s.joinColumn(j, t, source)
	}
	for _, o := range t.origins {
		if o.row < t.values.Rows { // or it is that of a row which was skipped
			o.row += s.top
			s.out.origins = append(s.out.origins, o)
		}
	}
	s.out.warnings = append(s.out.warnings, t.warnings...)
	s.top += t.values.Rows
	return nil
}

// joinColumn makes column col describe the cells that it has just had from a column of t, and recodes their levels.
func (s *stacker) joinColumn(col int, t *Table, source int) {
	c, own := &s.out.columns[col], t.columns[source]
	if c.Missing == s.top { // nothing has shown its kind yet
		c.Kind = own.Kind
	}
	if c.Fault == nil && own.Kind != c.Kind && own.Missing < t.values.Rows {
		c.Fault = t.Fault(0, source, "it holds a %s here, but a %s in an earlier file", own.Kind, c.Kind)
	}
	c.Fault = cmp.Or(c.Fault, own.Fault)
	c.Missing += own.Missing
	if c.Kind != Category {
		return
	}
	for i := range t.values.Rows {
		if IsMissing(t.values.At(i, source)) {
			continue
		}
		level := t.Text(i, source)
		code, known := s.codes[col][level]
		if !known {
			code = float64(len(c.Levels))
			s.codes[col][level] = code
			c.Levels = append(c.Levels, level)
		}
		s.out.values.Set(s.top+i, col, code)
	}
}
