package cli

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
)

// A page is text in aligned columns. An empty row ends a group of them.
type page struct{ rows [][]string }

func (p *page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	p.rows = append(p.rows, cells)
}

func (p *page) field(name, format string, args ...any) { p.row(name, fmt.Sprintf(format, args...)) }

func (p *page) writeTo(w io.Writer) error {
	const gap = 2 // spaces between columns
	aligned := tabwriter.NewWriter(w, 0, 0, gap, ' ', 0)
	for _, cells := range p.rows {
		if _, err := fmt.Fprintln(aligned, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return aligned.Flush()
}

// tablesOf returns the groups of rows that describe writes.
func tablesOf(describe func(*page)) [][][]string {
	var p page
	describe(&p)
	tables := [][][]string{nil}
	for _, cells := range p.rows {
		if len(cells) == 0 {
			tables = append(tables, nil)
			continue
		}
		last := len(tables) - 1
		tables[last] = append(tables[last], cells)
	}
	return tables
}

// printable escapes what a terminal would obey instead of showing.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// short writes a number to about four digits.
func short[F ~float64](value F) string {
	const (
		digits = 4
		// Between these sizes a whole number has at least as many digits, and is easier to read than an exponent.
		leastWhole, mostWhole = 1e3, 1e9
	)
	switch v := float64(value); {
	case math.IsNaN(v):
		return "-"
	case math.Abs(v) >= leastWhole && math.Abs(v) < mostWhole:
		return strconv.FormatFloat(v, 'f', 0, 64)
	default:
		return strconv.FormatFloat(v, 'g', digits, 64)
	}
}

func percent(share float64) string { return short(100*share) + "%" }

func whole[N int | int64 | float64](n N) string { return humanize.Comma(int64(n)) }

// some lists the first few names.
func some(names []string) string {
	const most = 12 // which fit a line or two
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), whole(len(names)-most))
	}
	return strings.Join(names, ", ")
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
