package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/mercer-go/mercer/compare"
)

// Comparison is the page of a two-sample test.
type Comparison struct {
	Result *compare.Result
	Names  [2]string
	Tables [][][]string
}

func (c Comparison) Write(w io.Writer) error {
	p := page{Title: fmt.Sprintf("%s against %s", c.Names[0], c.Names[1]), Tables: c.Tables, Warnings: c.Result.Warnings}
	columns := slices.Clone(c.Result.Columns)
	slices.SortStableFunc(columns, func(a, b compare.Column) int {
		return cmp.Or(cmp.Compare(a.PValue, b.PValue), cmp.Compare(b.Effect, a.Effect))
	})
	effects := figure{Title: "Effect by column", Caption: "The share of rows that would have to change. Orange columns moved."}
	for _, column := range columns[:min(len(columns), mostBars)] {
		effects.Bars = append(effects.Bars, shareBar(column.Name, column.Effect, 1, column.Reject))
	}
	if effects.Bars != nil {
		p.Figures = append(p.Figures, effects)
	}
	for _, column := range columns[:min(len(columns), 7)] {
		f, tallest := figure{Title: column.Name, Caption: fmt.Sprintf("Share of the rows in each bin: A in blue, B in orange. p = %.3g.", column.PValue)}, 0.0
		bins := column.Bins[:min(len(column.Bins), mostBars/2)]
		for _, bin := range bins {
			tallest = max(tallest, bin.Shares[0], bin.Shares[1])
		}
		for _, bin := range bins {
			f.Bars = append(f.Bars, shareBar(bin.Name, bin.Shares[0], tallest, false), shareBar("", bin.Shares[1], tallest, true))
		}
		p.Figures = append(p.Figures, f)
	}
	for side, witnesses := range c.Result.Witness {
		f := figure{Title: fmt.Sprintf("Rows most typical of %c", 'A'+side), Caption: "The witness function, the mean embedding of A less that of B. The rows are listed below."}
		for _, row := range witnesses {
			f.Bars = append(f.Bars, bar{Name: fmt.Sprint("row ", row.Row), Text: fmt.Sprintf("%.3g", row.Value), Percent: 100 * row.Value / witnesses[0].Value, Colour: side})
		}
		if f.Bars != nil {
			p.Figures = append(p.Figures, f)
		}
	}
	return p.write(w)
}

func shareBar(name string, share, full float64, second bool) bar {
	b := bar{Name: name, Text: fmt.Sprintf("%.1f%%", 100*share), Percent: 100 * share / full}
	if second {
		b.Colour = 1
	}
	return b
}
