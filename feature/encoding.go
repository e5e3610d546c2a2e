package feature

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// An Encoding maps named columns to features. It is immutable and safe for concurrent use.
type Encoding struct {
	stored stored
	starts []int // of each input's features, and then their total
	levels []Labels
}

type stored struct {
	Inputs       []Input `json:"inputs"`
	NaNIsMissing bool    `json:"nan_is_missing,omitempty"`
}

func newEncoding(inputs []Input, nanIsMissing bool) (*Encoding, error) {
	e := &Encoding{stored: stored{inputs, nanIsMissing}, starts: []int{0}}
	for i, in := range inputs {
		if in.Kind == table.Category && (len(in.Shares) != len(in.Levels) || in.Dropped < 0 || in.Width() < 0) ||
			in.Kind != table.Category && !(in.Scale > 0 && check.IsFinite(in.Scale) && check.IsFinite(in.Center)) {
			return nil, &run.DataError{Column: in.Name, Problem: "its values are out of range"}
		}
		e.starts, e.levels = append(e.starts, e.starts[i]+in.Width()), append(e.levels, NewLabels(in.Levels))
	}
	if e.Width() == 0 {
		return nil, check.Data("there are no columns to learn from")
	}
	return e, nil
}

// MarshalJSON writes the encoding exactly.
func (e *Encoding) MarshalJSON() ([]byte, error) { return json.Marshal(e.stored) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Encoding) UnmarshalJSON(text []byte) error {
	var s stored
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	read, err := newEncoding(s.Inputs, s.NaNIsMissing)
	if err == nil {
		*e = *read
	}
	return err
}

// Inputs describes the columns, in the order of their features. What it refers to must not be changed.
func (e *Encoding) Inputs() []Input { return slices.Clone(e.stored.Inputs) }

// Columns names the columns that the encoding reads.
func (e *Encoding) Columns() (names []string) {
	for _, in := range e.stored.Inputs {
		names = append(names, in.Name)
	}
	return names
}

// Width returns the number of features.
func (e *Encoding) Width() int { return e.starts[len(e.starts)-1] }

// Names names the features: "carat", "cut=Ideal", "depth missing".
func (e *Encoding) Names() (names []string) {
	for _, in := range e.stored.Inputs {
		if in.Kind != table.Category {
			for _, suffix := range append([]string{""}, in.extras()...) {
				names = append(names, in.Name+suffix)
			}
			continue
		}
		for _, level := range in.Levels[in.Dropped:] {
			if level == "" {
				names = append(names, in.Name+" missing")
			} else {
				names = append(names, in.Name+"="+level)
			}
		}
	}
	return names
}

// Unscaled returns the same encoding without its centring and scaling, and what each feature would be divided by.
func (e *Encoding) Unscaled() (raw *Encoding, units []float64) {
	raw, units = new(*e), slices.Repeat([]float64{1}, e.Width())
	raw.stored.Inputs = e.Inputs()
	for i := range raw.stored.Inputs {
		if in := &raw.stored.Inputs[i]; in.Kind != table.Category {
			units[e.starts[i]], in.Center, in.Scale = in.Scale, 0, 1
		}
	}
	return raw, units
}

// Reader returns r set to read each input as the kind that it had in training.
func (e *Encoding) Reader(r table.Reader) table.Reader {
	r.KeepEmptyRows = true
	r.Categories, r.Numbers = slices.Clone(r.Categories), slices.Clone(r.Numbers)
	for _, in := range e.stored.Inputs {
		switch in.Kind {
		case table.Category:
			r.Categories = append(r.Categories, in.Name)
		case table.Number:
			r.Numbers = append(r.Numbers, in.Name)
		case table.Date:
			r.DayFirst = cmp.Or(r.DayFirst, in.DayFirst)
		}
	}
	return r
}

// locate finds each input among the columns of t.
func (e *Encoding) locate(t *table.Table) ([]int, error) {
	columns := make([]int, len(e.stored.Inputs))
	for i, in := range e.stored.Inputs {
		j, err := t.Find(in.Name)
		if err != nil {
			return nil, err
		}
		c := t.Column(j)
		if rows, _ := t.Dims(); c.Fault == nil && c.Kind != in.Kind && in.Kind != table.Category && c.Missing < rows {
			c.Fault = &run.DataError{Column: c.Name, Problem: fmt.Sprintf("it holds a %s, but in training it held a %s", c.Kind, in.Kind)}
		}
		if columns[i] = j; c.Fault != nil {
			return nil, c.Fault
		}
	}
	return columns, nil
}

// View returns the features without copying or checking them, if they are just some adjacent columns of t.
func (e *Encoding) View(t *table.Table) (x *mat.Dense, ok bool) {
	columns, err := e.locate(t)
	if err != nil || e.stored.NaNIsMissing {
		return nil, false
	}
	for i, in := range e.stored.Inputs {
		if in.Kind == table.Category || in.Width() > 1 || in.Center != 0 || in.Scale != 1 || columns[i] != columns[0]+i || t.Column(columns[i]).Missing > 0 {
			return nil, false
		}
	}
	return dense.Gonum(dense.From(t.Values()).ColRange(columns[0], columns[0]+len(columns))), true
}

// Apply returns the features of every row of t, whose columns it finds by name. The warnings count the cells that
// were missing, or held a level that training never saw.
func (e *Encoding) Apply(ctx context.Context, t *table.Table, budget run.Budget) (x *mat.Dense, warnings run.Warnings, err error) {
	columns, err := e.locate(t)
	if err != nil {
		return nil, nil, err
	}
	team, values := parallel.New(ctx, budget), dense.From(t.Values())
	if err := e.reserve(budget, values.Rows); err != nil {
		return nil, nil, err
	}
	codes := make([][]int, len(columns)) // each column's levels as the input's
	for i, j := range columns {
		for _, level := range t.Column(j).Levels {
			codes[i] = append(codes[i], e.levels[i].Index(level))
		}
	}

	const chunk = 1024
	out, faults := dense.New[float64](values.Rows, e.Width()), make([]error, parallel.Pieces(values.Rows, chunk))
	guessed := make([]atomic.Int64, len(columns))
	team.Worth(30*float64(len(out.Data))).Ranges(values.Rows, chunk, func(_, from, to int) {
		for row := from; row < to; row++ {
			cells, features := values.Row(row), out.Row(row)
			for i, j := range columns {
				in, v, dst := &e.stored.Inputs[i], cells[j], features[e.starts[i]:]
				if in.Levels == nil && check.IsFinite(v) {
					in.set(dst, v)
					continue
				}
				known := false
				switch {
				case in.Levels == nil:
					if problem := e.fill(dst, in, v); problem != "" {
						faults[from/chunk] = t.Fault(row, j, "%s", problem)
						return
					}
				case codes[i] != nil && !table.IsMissing(v):
					known = in.setLevel(dst, codes[i][int(v)])
				default:
					known = in.setLevel(dst, e.levels[i].Index(t.Text(row, j)))
				}
				if !known {
					guessed[i].Add(1)
				}
			}
		}
	})
	if err := cmp.Or(team.Err(), cmp.Or(faults...)); err != nil {
		return nil, nil, err
	}
	for i, in := range e.stored.Inputs {
		if count := guessed[i].Load(); count > 0 && in.Kind == table.Category {
			warnings = append(warnings, run.Warning{Kind: run.UnseenLevels, Column: in.Name, Count: int(count)})
		} else if count > 0 {
			warnings = append(warnings, run.Warning{Kind: run.FilledCells, Column: in.Name, Count: int(count)})
		}
	}
	return dense.Gonum(out), warnings, nil
}

// reserve refuses features that outgrow the budget. Those that only replace their columns count as the data.
func (e *Encoding) reserve(budget run.Budget, rows int) error {
	return budget.Reserve(8*float64(rows)*float64(e.Width()-len(e.stored.Inputs)), "encoding the categories", e.Narrower())
}

// Narrower says how best to have fewer features.
func (e *Encoding) Narrower() string {
	if widest := slices.MaxFunc(e.stored.Inputs, func(a, b Input) int { return a.Width() - b.Width() }); widest.Levels != nil {
		return fmt.Sprintf("drop column %q, which has %d levels", widest.Name, len(widest.Levels))
	}
	return "use fewer columns"
}

// fill encodes a number that is not finite, or says why it cannot.
func (e *Encoding) fill(dst []float64, in *Input, v float64) (problem string) {
	switch {
	case math.IsInf(v, 0):
		return "the value is infinite, or too large to hold"
	case !table.IsMissing(v) && !e.stored.NaNIsMissing:
		return "NaN is not a finite number; leave the cell empty if the value is missing"
	}
	if in.set(dst, in.Fill); in.Flagged {
		dst[1] = 1
	}
	return ""
}

// setLevel encodes a level's index into zeroed features, and reports whether it is one that training saw.
func (in *Input) setLevel(dst []float64, index int) bool {
	if index < 0 {
		copy(dst, in.Shares[in.Dropped:])
	} else if index >= in.Dropped {
		dst[index-in.Dropped] = 1
	}
	return index >= 0
}
