// Package feature turns the columns of a table into the matrix that a learner takes.
//
// An [Encoder] learns from training rows alone, and its [Encoding] then treats every later row the same way.
package feature

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/parallel"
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
	// NoFlags fills a missing number, and adds no feature to flag it.
	NoFlags bool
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
	// Span holds the first and the last training date. A kernel forgets all that it learned far beyond them, so others count as the nearer.
	Span     *[2]float64 `json:"span,omitempty"`
	DayFirst *bool       `json:"day_first,omitempty"`
	Flagged  bool        `json:"flagged,omitempty"`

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
	if dst[0] = (v - in.Center) / in.Scale; !in.Calendar {
		return
	}
	const year = 365.2425
	season := v
	if span := in.Span; span != nil {
		seen := min(max(v, span[0]), span[1])
		if dst[0] = (seen - in.Center) / in.Scale; span[1]-span[0] < year {
			season = seen
		}
	}
	for i, turns := range [...]float64{v, (math.Floor(v) + 3.5) / 7, season / year} { // 1970 began on a Thursday
		dst[in.Width()-3+i] = math.Sqrt(12) * (turns - math.Floor(turns) - 0.5)
	}
}

// Fit learns the encoding of the given columns of t.
func (e Encoder) Fit(ctx context.Context, t *table.Table, columns []int) (*Encoding, error) {
	all, err := tallies(parallel.New(ctx, e.Budget), t, columns, e.Standardize || e.NaNIsMissing)
	if err != nil {
		return nil, err
	}
	encoding, err := e.FitTallies(all)
	for i := 0; i < len(columns) && err == nil; i++ {
		if in := &encoding.stored.Inputs[i]; in.Calendar {
			if dates := slices.DeleteFunc(mat.Col(nil, columns[i], t.Values()), math.IsNaN); len(dates) > 0 {
				in.Span = &[2]float64{slices.Min(dates), slices.Max(dates)}
			}
		}
	}
	return encoding, err
}

// FitTallies learns the encoding of the columns that they describe.
func (e Encoder) FitTallies(all []Tally) (*Encoding, error) {
	inputs := make([]Input, len(all))
	for i, t := range all {
		in := &inputs[i]
		switch *in = (Input{Name: t.Name, Kind: t.Kind, DayFirst: t.DayFirst, Calendar: e.Calendar && t.Kind == table.Date}); {
		case t.Kind == table.Category:
			e.setLevels(in, t)
		case e.Open && t.Deviation == 0: // nothing has shown its scale, or perhaps its kind
			*in = Input{Name: t.Name, Kind: table.Category, Levels: []string{"", otherLevel, t.Kind.Format(t.Mean)}, Shares: []float64{0, 1, 0}}
			if t.Count == 0 {
				in.Levels, in.Shares = in.Levels[:2], in.Shares[:2]
			}
		default:
			in.Scale, in.Fill, in.Flagged = 1, t.Mean, e.Open || t.Count < t.Rows && t.Count > 0 && !e.NoFlags
			if e.Standardize {
				in.Center, in.Scale = t.Mean, cmp.Or(t.Deviation, 1)
			}
		}
	}
	return newEncoding(inputs, e.NaNIsMissing)
}

func (e Encoder) setLevels(in *Input, t Tally) {
	labels, counts := t.Labels()
	byLevel := make(map[string]int, len(labels))
	for i, label := range labels {
		byLevel[label] = counts[i]
	}
	if t.Count < t.Rows {
		byLevel[""] = t.Rows - t.Count
	}
	if in.Levels = commonest(byLevel); e.MaxLevels > 0 {
		in.Levels = in.Levels[:min(len(in.Levels), e.MaxLevels)]
	}
	SortLabels(in.Levels)
	for _, level := range in.Levels {
		in.Shares = append(in.Shares, float64(byLevel[level])/float64(t.Rows))
	}
	if e.Open {
		in.Levels, in.Shares = append(in.Levels, otherLevel), append(make([]float64, len(in.Levels)), 1)
	}
	if e.DropFirst {
		in.Dropped = 1
	}
}
