package table

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// FromColumns makes a table that takes values for its own. They are as [Table.Values] gives them.
// The name is for errors.
func (r Reader) FromColumns(name string, columns []Column, values *mat.Dense) (*Table, error) {
	t, err := FromMatrix(values, namesOf(columns)...)
	if err != nil {
		return nil, err
	}
	t.origins[0].file = name
	for j, c := range columns {
		c.Name = t.columns[j].Name // which is made up if it was empty
		c.Missing = t.countMissing(j)
		t.columns[j] = c
		if c.Kind != Category {
			continue
		}
		if err := t.checkCodes(j); err != nil {
			return nil, err
		}
		r.settleText(t, j)
	}
	r.applyCategories(t)
	return t, nil
}

// checkCodes refuses a category with a cell that is neither missing nor one of its levels.
func (t *Table) checkCodes(col int) error {
	levels := float64(len(t.columns[col].Levels))
	for i := range t.values.Rows {
		v := t.values.At(i, col)
		isCode := v >= 0 && v < levels
		if !isCode && !IsMissing(v) {
			return t.Fault(i, col, "%v is not the index of a level", v)
		}
	}
	return nil
}

// applyCategories turns the listed columns of numbers into categories, for formats that have no text.
func (r Reader) applyCategories(t *Table) {
	for j, c := range t.columns {
		if c.Kind == Number && c.Name != r.Labels && listed(r.Categories, c.Name, t.columns) {
			r.makeCategory(t, j)
		}
	}
}

// makeCategory gives each finite number of a column a level, and takes the others as missing.
func (r Reader) makeCategory(t *Table, col int) {
	const exactIntegers = 1 << 53 // from here on, a float64 skips some
	c := &t.columns[col]
	c.Kind = Category
	codes := map[float64]float64{}
	for i := range t.values.Rows {
		v := t.values.At(i, col)
		if r.Verbatim && math.Abs(v) >= exactIntegers && c.Fault == nil {
			c.Fault = t.Fault(i, col, "the number is too large to be told from its neighbours: save the column as text")
		}
		code, known := codes[v]
		switch {
		case known:
		case check.IsFinite(v):
			code = float64(len(c.Levels))
			codes[v] = code
			c.Levels = append(c.Levels, FormatNumber(v))
		case IsMissing(v):
			continue
		default:
			code = MissingValue()
			c.Missing++
		}
		t.values.Set(i, col, code)
	}
}
