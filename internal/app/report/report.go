// Package report draws a result as one self-contained HTML page, with inline SVG and no scripts.
package report

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"

	"github.com/mercer-go/mercer/run"
)

//go:embed page.html
var source string

// page escapes every name by its context, so users' text stays text.
type page struct {
	Title    string
	Tables   [][][]string
	Warnings run.Warnings
	Figures  []figure
}

// addBars adds a figure of bars, unless it has none.
func (p *page) addBars(f figure) {
	if f.Bars != nil {
		p.Figures = append(p.Figures, f)
	}
}

func (p *page) write(w io.Writer) error {
	return template.Must(template.New("page").Parse(source)).Execute(w, p)
}

// A figure is a plot, or labelled bars.
type figure struct {
	Title, Caption string
	Plot           *plot
	Bars           []bar
}

type bar struct {
	Name, Text string
	Percent    float64
	Colour     int
}

// mostBars is how many fit in a figure. A list of names takes half as many, to stay readable.
const mostBars = 26

// shareBar returns the bar of a share, on a scale that ends at full. The second colour sets it apart.
func shareBar(name string, share, full float64, second bool) bar {
	b := bar{Name: name, Text: fmt.Sprintf("%.1f%%", 100*share), Percent: 100 * share / full}
	if second {
		b.Colour = 1
	}
	return b
}

// firstOf returns at most that many elements.
func firstOf[T any](all []T, most int) []T { return all[:min(len(all), most)] }
