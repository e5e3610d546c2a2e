package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// An averager is one run of bound mean.
type averager struct {
	*app
	bound.Mean
	column  string
	anytime bool
	every   int
	missing int
}

func (a *app) meanCommand() *cobra.Command {
	m := averager{app: a}
	c := &cobra.Command{
		Use:   "mean DATA --range LO,HI",
		Short: "Give an interval for a mean that holds at any sample size",
		Example: `  mercer bound mean ratings.csv --column stars --range 1,5
  tail -n +1 -f errors.txt | mercer bound mean - --range 0,1 --every 1000`,
		Args: takes("DATA"),
		RunE: func(_ *cobra.Command, args []string) error {
			if m.Confidence, m.Seed = a.level(), a.seed; m.Range == (bound.Range{}) {
				return &run.SettingError{Name: "range", Problem: "must give the least and the largest value that could occur, such as 0,1"}
			}
			if err := m.Validate(); err != nil {
				return err
			}
			if m.anytime = m.anytime || m.every > 0; m.anytime {
				return m.follow(args)
			}
			return m.once(args)
		},
	}
	f := c.Flags()
	f.SortFlags = false
	f.Var(parsed(&m.Range, "lo,hi", parseRange), "range", "that holds every value that could occur, known beforehand")
	f.StringVar(&m.column, "column", "", "to average, if there are several")
	f.Var(word(&m.Method), "method", "betting, empirical-bernstein, hoeffding or clopper-pearson (default betting)")
	f.BoolVar(&m.anytime, "anytime", false, "give an interval that stays valid however often you look, in constant memory")
	f.Var(parsed(&m.every, "count", parseCount), "every", "print that interval after each so many values")
	c.MarkFlagsMutuallyExclusive("method", "anytime")
	c.MarkFlagsMutuallyExclusive("method", "every")
	return c
}

// each passes add the values of the column that are not missing. It names the place of one that add refuses.
func (m *averager) each(t *table.Table, add func(v float64) error) error {
	keep := m.columns
	if m.column != "" {
		keep = []string{m.column}
	}
	chosen, err := t.Choose(keep, m.drop)
	if err == nil && len(chosen) != 1 {
		err = &run.SettingError{Name: "column", Problem: "must name one of " + some(t.Names())}
	}
	if err != nil {
		return err
	}
	col, values := chosen[0], t.Values()
	if c := t.Column(col); c.Kind != table.Number || c.Fault != nil {
		return cmp.Or(c.Fault, t.Fault(0, col, "it holds a %s, not numbers", c.Kind))
	}
	for i := range values.RawMatrix().Rows {
		if v := values.At(i, col); table.IsMissing(v) {
			m.missing++
		} else if err := add(v); err != nil {
			if fault, ok := errors.AsType[*run.DataError](err); ok {
				return t.Fault(i, col, "%s", fault.Problem)
			}
			return err
		}
	}
	return nil
}

func (m *averager) once(paths []string) error {
	t, err := m.readTable(m.reader, paths...)
	if err != nil {
		return err
	}
	var values []float64
	if err := m.each(t, func(v float64) error {
		values = append(values, v)
		return m.Admit(v)
	}); err != nil {
		return err
	}
	interval, err := m.Of(m.ctx, values)
	if err != nil {
		return err
	}
	return m.report(interval, t.Warnings(), string(cmp.Or(m.Method, bound.ByBetting)), "independent values from one distribution")
}

func (m *averager) follow(paths []string) error {
	sequence, err := m.Sequence()
	if err != nil {
		return err
	}
	reader, seen := m.reader, 0
	reader.Live = m.every > 0
	add := func(v float64) error {
		err := sequence.Add(v)
		if seen++; err != nil || m.every == 0 || seen%m.every > 0 {
			return err
		}
		in := sequence.Interval()
		return m.show(in, nil, func(p *page) { p.field(whole(in.Count), "%s (%s to %s)", written(in)...) })
	}
	var notes run.Warnings
	for t, err := range m.batches(reader, paths) {
		if err == nil {
			notes, err = notes.With(t.Warnings()...), m.each(t, add)
		}
		if err != nil {
			return err
		}
	}
	return m.report(sequence.Interval(), notes, "confidence sequence", "values that each have the same expectation, given those before (so not sorted ones)")
}

func (m *averager) report(in bound.Interval, warnings run.Warnings, method, assumes string) error {
	assumes += fmt.Sprintf(", from %g to %g", m.Range.Lower, m.Range.Upper)
	if m.missing > 0 {
		warnings = append(warnings, run.Warning{Kind: run.SkippedMissing, Count: int(m.missing)})
	}
	return m.show(struct {
		bound.Interval
		Method     string       `json:"method"`
		Confidence float64      `json:"confidence"`
		Assumes    string       `json:"assumes"`
		Warnings   run.Warnings `json:"warnings"`
	}{in, method, m.Confidence, assumes, warnings}, warnings, func(p *page) {
		p.field("Mean", "%s, of %s values", written(in)[0], whole(in.Count))
		p.field("Interval", "%s to %s, with probability at least %s (%s)", written(in)[1], written(in)[2], percent(m.Confidence), method)
		p.field("Assumes", "%s", assumes)
	})
}

// written gives the mean and the ends enough digits to differ.
func written(in bound.Interval) (texts []any) {
	digits := int(min(max(4+math.Log10(math.Abs(in.Mean)/(in.Upper-in.Lower+1e-300)), 5), 17))
	for _, v := range []float64{in.Mean, in.Lower, in.Upper} {
		texts = append(texts, strconv.FormatFloat(v, 'g', digits, 64))
	}
	return texts
}
