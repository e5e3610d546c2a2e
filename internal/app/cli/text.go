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
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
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
		if last := len(tables) - 1; len(cells) > 0 {
			tables[last] = append(tables[last], cells)
		} else {
			tables = append(tables, nil)
		}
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
	switch v := float64(value); {
	case math.IsNaN(v):
		return "-"
	case math.Abs(v) >= 1e3 && math.Abs(v) < 1e9:
		return strconv.FormatFloat(v, 'f', 0, 64)
	default:
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
}

func percent(share float64) string { return short(100*share) + "%" }

func whole[N int | int64 | float64](n N) string { return humanize.Comma(int64(n)) }

// some lists the first few names.
func some(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), whole(len(names)-most))
	}
	return strings.Join(names, ", ")
}

func yesOrNo(yes bool) string { return map[bool]string{true: "yes", false: "no"}[yes] }
