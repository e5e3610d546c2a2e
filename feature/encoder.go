// Package feature turns the columns of a table into the matrix that a learner takes.
//
// An [Encoder] learns from training rows alone, and its [Encoding] then treats every later row the same way.
package feature

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/dense"
	"github.com/mercer-go/mercer/internal/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Encoder is the settings of an encoding. A number or a date gives one feature. If some training rows lack it, they get its
// mean, and a second feature flags them. A category gives a feature of 0 or 1 for each level, and missing is a level.
type Encoder struct {
	// Standardize centres each number and divides it by its standard deviation, taken over n.
	Standardize bool
	// DropFirst leaves out each category's first level, whose effect an intercept then carries.
	DropFirst bool
	// MaxLevels, if set, keeps only that many of a category's commonest levels. The rest count as never seen.
	MaxLevels int
	// Calendar gives a date three more features: its place in the day, in the week and in the year.
	Calendar bool
	// NaNIsMissing takes NaN for a missing cell. Otherwise it is an error.
	NaNIsMissing bool
	// Open keeps apart what training never saw: every number gets a missing flag, and every category a feature for other levels.
	// A constant number becomes a category.
	Open   bool
	Budget run.Budget
}

const otherLevel = "\x00other"

// An Input is what an encoding learned of one column.
type Input struct {
	Name string     `json:"name"`
	Kind table.Kind `json:"kind"`

	// A number x becomes (x − Center)/Scale.
	Center float64 `json:"center,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	// Fill stands in for a missing number: the mean, or that of a sample of rows when nothing else needs a pass.
	Fill     float64 `json:"fill,omitempty"`
	Calendar bool    `json:"calendar,omitempty"`
	DayFirst *bool   `json:"day_first,omitempty"`
	Flagged  bool    `json:"flagged,omitempty"`

	Levels []string `json:"levels,omitempty"` // sorted; the empty one is missing
	// Shares holds each level's share of the training rows. A level never seen in training is encoded as these.
	Shares  []float64 `json:"shares,omitempty"`
	Dropped int       `json:"dropped,omitempty"` // how many of the first levels have no feature
}

// Width returns how many features the input gives.
func (in *Input) Width() int {
	if in.Kind == table.Category {
		return len(in.Levels) - in.Dropped
	}
	return 1 + len(in.extras())
}

// extras names the features that follow a number's own.
func (in *Input) extras() []string {
	all := []string{" missing", " hour", " weekday", " season"}
	if !in.Calendar {
		all = all[:1]
	}
	if !in.Flagged {
		all = all[1:]
	}
	return all
}

// set encodes a finite number.
func (in *Input) set(dst []float64, v float64) {
	if dst[0] = (v - in.Center) / in.Scale; in.Calendar {
		for i, period := range [...]float64{1, 7, 365.2425} {
			turns := v / period
			if period == 7 { // 1970 began on a Thursday
				turns = (math.Floor(v) + 3.5) / period
			}
			dst[in.Width()-3+i] = math.Sqrt(12) * (turns - math.Floor(turns) - 0.5)
		}
	}
}

// Fit learns the encoding of the given columns of t.
func (e Encoder) Fit(ctx context.Context, t *table.Table, columns []int) (*Encoding, error) {
	team, values := parallel.New(ctx, e.Budget), dense.From(t.Values())
	inputs := make([]Input, len(columns))
	var numeric, picked []int // of the inputs, and of the table's columns
	everyRow := e.Standardize || e.NaNIsMissing
	for i, j := range columns {
		c := t.Column(j)
		if c.Fault != nil {
			return nil, c.Fault
		}
		inputs[i] = Input{Name: c.Name, Kind: c.Kind, DayFirst: c.DayFirst, Calendar: e.Calendar && c.Kind == table.Date}
		if c.Kind == table.Category {
			e.countLevels(&inputs[i], c, values.ColRange(j, j+1))
		} else {
			numeric, picked, everyRow = append(numeric, i), append(picked, j), everyRow || c.Missing > 0
		}
	}
	if !everyRow {
		values = values.Every(0, parallel.Pieces(values.Rows, 1024))
	}
	summaries := summarize(team, values, picked)
	if err := team.Err(); err != nil {
		return nil, err
	}
	for k, s := range summaries {
		in := &inputs[numeric[k]]
		in.Scale, in.Fill, in.Flagged = 1, s.mean, e.Open || s.count < values.Rows && s.count > 0
		if e.Standardize {
			if in.Center = s.mean; s.deviation > 0 {
				in.Scale = s.deviation
			}
		}
		if e.Open && s.deviation == 0 { // nothing has shown its scale, or perhaps its kind
			*in = Input{Name: in.Name, Kind: table.Category, Levels: []string{"", otherLevel}}
			if s.count > 0 {
				in.Levels = append(in.Levels, t.Format(picked[k], s.mean))
			}
			in.Shares = make([]float64, len(in.Levels))
			in.Shares[1] = 1
		}
	}
	return newEncoding(inputs, e.NaNIsMissing)
}

func (e Encoder) countLevels(in *Input, c table.Column, codes dense.Mat) {
	counts, shares := make([]float64, len(c.Levels)), map[string]float64{}
	for i := range codes.Rows {
		if code := codes.At(i, 0); !table.IsMissing(code) {
			counts[int(code)]++
		}
	}
	for code, count := range append(counts, float64(c.Missing)) {
		if count > 0 {
			level := ""
			if code < len(c.Levels) {
				level = c.Levels[code]
			}
			in.Levels, shares[level] = append(in.Levels, level), count/float64(codes.Rows)
		}
	}
	if e.MaxLevels > 0 && len(in.Levels) > e.MaxLevels {
		slices.SortFunc(in.Levels, func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
		in.Levels = in.Levels[:e.MaxLevels]
	}
	SortLabels(in.Levels)
	for _, level := range in.Levels {
		in.Shares = append(in.Shares, shares[level])
	}
	if e.Open {
		in.Levels, in.Shares = append(in.Levels, otherLevel), append(make([]float64, len(in.Levels)), 1)
	}
	if e.DropFirst {
		in.Dropped = 1
	}
}
