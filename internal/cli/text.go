package cli

import (
	"bytes"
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
type page struct{ bytes.Buffer }

func (p *page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	p.WriteString(strings.Join(cells, "\t") + "\n")
}

func (p *page) field(name, format string, args ...any) { p.row(name, fmt.Sprintf(format, args...)) }

func (p *page) writeTo(w io.Writer) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := aligned.Write(p.Bytes()); err != nil {
		return err
	}
	return aligned.Flush()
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

func whole(n int) string { return humanize.Comma(int64(n)) }

// some lists the first few names.
func some(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), whole(len(names)-most))
	}
	return strings.Join(names, ", ")
}
