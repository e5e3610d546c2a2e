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

// MarkRow is ApplyRow, and appends those of the row's novel cells to marks, unless that is nil.
func (e *Encoding) MarkRow(dst []float64, marks *Marks, row map[string]any) error {
	clear(dst)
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
			mark = e.setCategory(dst, i, v, text)
		default:
			mark, problem = e.setNumber(dst, in, v, text)
		}
		if problem != "" {
			return &run.DataError{Column: in.Name, Problem: problem}
		}
		if mark.Kind != 0 && marks != nil {
			mark.Input = int32(i)
			*marks = append(*marks, mark)
		}
	}
	return nil
}

func (e *Encoding) setCategory(dst []float64, input int, v float64, text string) Mark {
	var index int
	isNumber := text == "" && !math.IsNaN(v)
	if isNumber {
		index = e.levels[input].IndexOfNumber(v)
	} else {
		index = e.levels[input].Index(text)
	}
	if e.stored.Inputs[input].setLevel(dst, index) {
		return Mark{}
	}
	return markGuess(!isNumber && table.MeansMissing(text, table.Category))
}

func (e *Encoding) setNumber(dst []float64, in *Input, v float64, text string) (mark Mark, problem string) {
	if !table.MeansMissing(text, in.Kind) {
		var ok bool
		if in.Kind == table.Date {
			v, ok = table.Reader{DayFirst: in.DayFirst}.ParseDate(text)
		} else if v, ok = labels.Truth(text); !ok {
			v, ok = table.ParseNumber(text, '.')
		}
		if !ok {
			return mark, fmt.Sprintf("%.60q is not a %s", text, in.Kind)
		}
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
