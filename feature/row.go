package feature

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/labels"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// lastDay is about the year 10000, in days since 1970. A larger number was not meant as such a date.
const lastDay = 3e6

// ApplyRow writes the features of one row to dst, which is Width long. Values are Go numbers, strings, booleans, times,
// or nil for missing, as encoding/json gives them. It allocates nothing for the values that training saw.
func (e *Encoding) ApplyRow(dst []float64, row map[string]any) error {
	return e.MarkRow(dst, nil, row)
}

// MarkRow is ApplyRow, and sets marks to those of the row's novel cells, unless it is nil.
func (e *Encoding) MarkRow(dst []float64, marks *Marks, row map[string]any) error {
	clear(dst)
	if marks != nil {
		*marks = (*marks)[:0]
	}
	for i := range e.stored.Inputs {
		in, dst := &e.stored.Inputs[i], dst[e.starts[i]:]
		cell, ok := row[in.Name]
		if !ok {
			return &run.DataError{Column: in.Name, Problem: "the row does not have it; give nil if the value is missing"}
		}
		v, text, ok := cellValue(cell)
		var mark Mark
		problem := ""
		switch {
		case !ok:
			problem = fmt.Sprintf("a %T is neither a number nor text", cell)
		case in.Kind == table.Category:
			var index int
			index, mark = e.findLevel(i, v, text)
			in.setLevel(dst, index)
		default:
			mark, problem = e.setNumber(dst, in, v, text)
		}
		if problem != "" {
			return &run.DataError{Column: in.Name, Problem: problem}
		}
		if marks != nil {
			*marks = marks.with(mark, i)
		}
	}
	if marks == nil {
		return nil
	}
	*marks = e.markRelations(*marks, func(input int) float64 { return dst[e.starts[input]] })
	for i := len(e.stored.Inputs); i < len(e.watched); i++ {
		if v, text, ok := cellValue(row[e.watched[i].Name]); ok {
			*marks = marks.with(e.markConstant(i, v, text), i)
		}
	}
	return nil
}

// findLevel returns the index of a cell among an input's levels, or -1 and its mark.
func (e *Encoding) findLevel(input int, v float64, text string) (index int, mark Mark) {
	isNumber := text == "" && !math.IsNaN(v)
	if isNumber {
		index = e.levels[input].IndexOfNumber(v)
	} else {
		index = e.levels[input].Index(text)
	}
	if index < 0 {
		mark = markGuess(!isNumber && table.MeansMissing(text, table.Category))
	}
	return index, mark
}

// parse returns the number that a cell stands for.
func (in *Input) parse(v float64, text string) (float64, bool) {
	if table.MeansMissing(text, in.Kind) {
		return v, true
	}
	if in.Kind == table.Date {
		return table.Reader{DayFirst: in.DayFirst}.ParseDate(text)
	}
	if v, ok := labels.Truth(text); ok {
		return v, true
	}
	return table.ParseNumber(text, '.')
}

func (e *Encoding) setNumber(dst []float64, in *Input, v float64, text string) (mark Mark, problem string) {
	v, ok := in.parse(v, text)
	if !ok {
		return mark, fmt.Sprintf("%.60q is not a %s", text, in.Kind)
	}
	if !check.IsFinite(v) {
		return in.markNumber(v), e.fill(dst, in, v)
	}
	if in.Kind == table.Date && math.Abs(v) > lastDay {
		return mark, fmt.Sprintf("%v is not a date in days since 1970: give text, or a time.Time", v)
	}
	in.set(dst, v)
	return in.markNumber(v), ""
}

// cellValue returns a cell as a number, or as text beside a missing number.
func cellValue(cell any) (v float64, text string, ok bool) {
	if t, ok := cell.(time.Time); ok {
		return table.Days(t), "", true
	}
	switch value := reflect.ValueOf(cell); {
	case cell == nil:
		return table.MissingValue(), "", true
	case value.CanFloat():
		return value.Float(), "", true
	case value.CanInt():
		return float64(value.Int()), "", true
	case value.CanUint():
		return float64(value.Uint()), "", true
	case value.Kind() == reflect.String:
		return table.MissingValue(), strings.TrimSpace(value.String()), true
	case value.Kind() == reflect.Bool:
		return table.MissingValue(), strconv.FormatBool(value.Bool()), true
	}
	return 0, "", false
}
