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
	slices.SortStableFunc(columns, CompareColumns)
	p.addBars(effects(c.Result, columns))
	const mostHistograms = 7 // of the columns that moved most; the table lists the rest
	for _, column := range firstOf(columns, mostHistograms) {
		p.Figures = append(p.Figures, histogram(column))
	}
	for side := range c.Result.Witness {
		p.addBars(c.witnesses(side))
	}
	return p.write(w)
}

// CompareColumns orders columns from the one that moved most.
func CompareColumns(a, b compare.Column) int {
	return cmp.Or(
		cmp.Compare(a.PValue, b.PValue), cmp.Compare(b.Effect, a.Effect), cmp.Compare(b.TotalVariation, a.TotalVariation),
	)
}

func effects(r *compare.Result, columns []compare.Column) figure {
	f := figure{
		Title:   "Effect by column",
		Caption: "A lower confidence bound on the share of rows that would have to change. What is orange moved.",
	}
	f.Bars = append(f.Bars, shareBar("(whole rows)", r.Effect, 1, r.Reject))
	for _, pair := range r.Pairs {
		f.Bars = append(f.Bars, shareBar(pair.Names[0]+" and "+pair.Names[1], pair.Effect, 1, true))
	}
	for _, column := range firstOf(columns, mostBars) {
		f.Bars = append(f.Bars, shareBar(column.Name, column.Effect, 1, column.Reject))
	}
	return f
}

func histogram(column compare.Column) figure {
	f := figure{
		Title:   column.Name,
		Caption: fmt.Sprintf("Share of the rows in each bin: A in blue, B in orange. p = %.3g.", column.PValue),
	}
	bins := firstOf(column.Bins, mostBars/2)
	tallest := 0.0
	for _, bin := range bins {
		tallest = max(tallest, bin.Shares[0], bin.Shares[1])
	}
	for _, bin := range bins {
		f.Bars = append(f.Bars, shareBar(bin.Name, bin.Shares[0], tallest, false), shareBar("", bin.Shares[1], tallest, true))
	}
	return f
}

func (c Comparison) witnesses(side int) figure {
	f := figure{
		Title:   fmt.Sprintf("Rows most typical of %c", 'A'+side),
		Caption: "The witness function, the mean embedding of A less that of B. The rows are listed below.",
	}
	rows := c.Result.Witness[side]
	for _, row := range rows {
		f.Bars = append(f.Bars, bar{
			Name:    fmt.Sprint("row ", row.Row),
			Text:    fmt.Sprintf("%.3g", row.Value),
			Percent: 100 * row.Value / rows[0].Value,
			Colour:  side,
		})
	}
	return f
}
