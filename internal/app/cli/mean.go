package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// An averager is one run of bound mean.
type averager struct {
	*app
	bound.Mean
	column   string
	anytime  bool
	every    int
	missing  int
	warnings run.Warnings // of the reader
}

func (a *app) meanCommand() *cobra.Command {
	m := averager{app: a}
	c := &cobra.Command{
		Use:   "mean DATA --range LO,HI",
		Short: "Give an interval for a mean that holds at any sample size",
		Example: `  mercer bound mean ratings.csv --column stars --range 1,5
  tail -n +1 -f errors.txt | mercer bound mean - --range 0,1 --every 1000`,
		Args: takes("DATA"),
		RunE: func(_ *cobra.Command, args []string) error { return m.average(args) },
	}
	f := c.Flags()
	f.SortFlags = false
	f.Var(parsed(&m.Range, "lo,hi", parseRange), "range", "that holds every value that could occur, known beforehand")
	f.StringVar(&m.column, "column", "", "to average, if there are several")
	f.Var(word(&m.Method), "method",
		"betting, empirical-bernstein, hoeffding or clopper-pearson (default betting)")
	f.BoolVar(&m.anytime, "anytime", false,
		"give an interval that stays valid however often you look, in constant memory")
	f.Var(parsed(&m.every, "count", parseCount), "every", "print that interval after each so many values")
	c.MarkFlagsMutuallyExclusive("method", "anytime")
	c.MarkFlagsMutuallyExclusive("method", "every")
	return c
}

func (m *averager) average(paths []string) error {
	if m.Range == (bound.Range{}) {
		const problem = "must give the least and the largest value that could occur, such as 0,1"
		return &run.SettingError{Name: "range", Problem: problem}
	}
	m.Confidence = m.level()
	m.Seed = m.seed
	m.Budget = m.budget
	if err := m.Validate(); err != nil {
		return err
	}
	if m.anytime || m.every > 0 {
		return m.follow(paths)
	}
	return m.once(paths)
}

// numbersIn returns the index of the column to average.
func (m *averager) numbersIn(t *table.Table) (int, error) {
	keep := m.columns
	if m.column != "" {
		keep = []string{m.column}
	}
	chosen, err := t.Choose(keep, m.drop)
	if err != nil {
		return 0, err
	}
	if len(chosen) != 1 {
		return 0, &run.SettingError{Name: "column", Problem: "must name one of " + some(t.Names())}
	}
	c := t.Column(chosen[0])
	if c.Fault == nil && c.Kind != table.Number {
		return 0, t.Fault(0, chosen[0], "it holds a %s, not numbers", c.Kind)
	}
	return chosen[0], c.Fault
}

// each passes add the values of the column that are not missing. It names the place of one that add refuses.
func (m *averager) each(tables iter.Seq2[*table.Table, error], add func(v float64) error) error {
	for t, err := range tables {
		if err != nil {
			return err
		}
		m.warnings = m.warnings.With(t.Warnings()...)
		col, err := m.numbersIn(t)
		if err != nil {
			return err
		}
		values := dense.From(t.Values())
		for i := range values.Rows {
			v := values.At(i, col)
			if table.IsMissing(v) {
				m.missing++
			} else if err := add(v); err != nil {
				return placed(err, t, i, col)
			}
		}
	}
	return nil
}

// placed gives an error about a value the place of its cell.
func placed(err error, t *table.Table, row, col int) error {
	if fault, ok := errors.AsType[*run.DataError](err); ok {
		return t.Fault(row, col, "%s", fault.Problem)
	}
	return err
}

const (
	// A table that is read whole to average one column takes at most this many bytes, and one part in so many of the
	// budget. Reading it whole lets every row decide the columns and their kinds.
	mostAveragedBytes = 256 << 20
	averagedShare     = 16
)

// parts reads the files as one table if that is small, and otherwise in batches.
func (m *averager) parts(paths []string) iter.Seq2[*table.Table, error] {
	if !slices.ContainsFunc(paths, isPipe) {
		reader := m.reader
		reader.Limit = max(1, min(m.budget.Bytes()/averagedShare, mostAveragedBytes))
		t, err := m.readTable(reader, paths...)
		if _, large := errors.AsType[*table.LimitError](err); !large {
			return func(yield func(*table.Table, error) bool) { yield(t, err) }
		}
	}
	return m.batches(m.reader, paths)
}

func (m *averager) once(paths []string) error {
	sample, err := m.Sample()
	if err != nil {
		return err
	}
	if err := m.each(m.parts(paths), sample.Add); err != nil {
		return err
	}
	interval, err := sample.Interval(m.ctx)
	if err != nil {
		return err
	}
	method := cmp.Or(m.Method, bound.ByBetting)
	return m.report(interval, string(method), "independent values from one distribution")
}

func (m *averager) follow(paths []string) error {
	sequence, err := m.Sequence()
	if err != nil {
		return err
	}
	reader := m.reader
	reader.Live = m.every > 0
	seen := 0
	add := func(v float64) error {
		seen++
		if err := sequence.Add(v); err != nil || m.every == 0 || seen%m.every > 0 {
			return err
		}
		in := sequence.Interval()
		return m.show(in, nil, func(p *page) {
			mean, lower, upper := written(in)
			p.field(whole(in.Count), "%s (%s to %s)", mean, lower, upper)
		})
	}
	if err := m.each(m.batches(reader, paths), add); err != nil {
		return err
	}
	const assumes = "values that each have the same expectation, given those before (so not sorted ones)"
	return m.report(sequence.Interval(), "confidence sequence", assumes)
}

// An average is the JSON of bound mean.
type average struct {
	bound.Interval
	Method     string       `json:"method"`
	Confidence float64      `json:"confidence"`
	Assumes    string       `json:"assumes"`
	Warnings   run.Warnings `json:"warnings"`
}

func (m *averager) report(in bound.Interval, method, assumes string) error {
	assumes += fmt.Sprintf(", from %g to %g", m.Range.Lower, m.Range.Upper)
	result := average{Interval: in, Method: method, Confidence: m.Confidence, Assumes: assumes, Warnings: m.warnings}
	if m.missing > 0 {
		result.Warnings = result.Warnings.With(run.Warning{Kind: run.SkippedMissing, Count: m.missing})
	}
	return m.show(result, result.Warnings, func(p *page) {
		mean, lower, upper := written(in)
		p.field("Mean", "%s, of %s values", mean, whole(in.Count))
		p.field("Interval", "%s to %s, with probability at least %s (%s)", lower, upper, percent(m.Confidence), method)
		p.field("Assumes", "%s", assumes)
	})
}

// written gives the mean and the ends enough digits to differ.
func written(in bound.Interval) (mean, lower, upper string) {
	const (
		widthDigits = 4 // beyond those that the ends share
		leastDigits = 5
		mostDigits  = 17     // tell any two float64 apart
		leastWidth  = 1e-300 // keeps the ratio from being 0/0
	)
	shared := math.Log10(math.Abs(in.Mean) / (in.Upper - in.Lower + leastWidth))
	digits := int(min(max(widthDigits+shared, leastDigits), mostDigits))
	text := func(v float64) string { return strconv.FormatFloat(v, 'g', digits, 64) }
	return text(in.Mean), text(in.Lower), text(in.Upper)
}
