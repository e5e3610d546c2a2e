// Package report draws a result as one self-contained HTML page, with inline SVG and no scripts.
package report

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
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

func (p page) write(w io.Writer) error {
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

// Fit is the page of a fitted model.
type Fit struct {
	Summary mercer.Summary
	Tables  [][][]string
	Sample  [][2]float64 // actual and predicted
	Rows    string       // says which rows those are
}

func (f Fit) Write(w io.Writer) error {
	s := f.Summary
	p := page{Title: "Predicting " + s.Target, Tables: f.Tables, Warnings: s.Warnings}
	caption := fmt.Sprintf("%d %s.", len(f.Sample), f.Rows)
	if s.Task == mercer.Regress {
		var residuals [][2]float64
		for _, pair := range f.Sample {
			residuals = append(residuals, [2]float64{pair[1], pair[0] - pair[1]})
		}
		p.Figures = []figure{
			{Title: "Predicted against actual", Caption: caption, Plot: newPlot("actual", "predicted", false, series{points: f.Sample}).withLine(1)},
			{Title: "Residuals", Caption: caption, Plot: newPlot("predicted", "actual − predicted", false, series{points: residuals}).withLine(0)},
		}
	} else {
		p.Figures = []figure{{Title: "Share of each class that was predicted right", Caption: caption, Bars: f.recalls()}}
	}
	if bars := barsOf(s.Importance); bars != nil {
		p.Figures = append(p.Figures, figure{Title: "Columns that mattered", Caption: "Each column's share of the fit's squared gradient.", Bars: bars})
	}
	if len(s.Tuning) > 1 {
		p.Figures = append(p.Figures, f.tuning())
	}
	if c := s.Certificate; c != nil && c.Curve != nil {
		square := series{Name: "δ²", joined: true}
		for _, point := range c.Curve {
			square.points = append(square.points, [2]float64{point[0], point[0] * point[0]})
		}
		p.Figures = append(p.Figures, figure{
			Title: "Complexity against radius", Caption: "The curves cross at the critical radius.",
			Plot: newPlot("radius δ", "complexity", false, series{Name: "σ·G(δ)", points: c.Curve, joined: true}, square),
		})
	}
	return p.write(w)
}

const mostBars = 26

func barsOf(shares []mercer.Share) (bars []bar) {
	for _, s := range shares[:min(len(shares), mostBars/2)] {
		bars = append(bars, bar{s.Name, fmt.Sprintf("%.1f%%", 100*s.Share), 100 * float64(s.Share), 0})
	}
	return bars
}

func (f Fit) recalls() (bars []bar) {
	for class, name := range f.Summary.Classes[:min(len(f.Summary.Classes), mostBars)] {
		right, all := 0, 0
		for _, pair := range f.Sample {
			if int(pair[0]) == class {
				if all++; pair[1] == pair[0] {
					right++
				}
			}
		}
		bars = append(bars, bar{name, fmt.Sprintf("%d of %d", right, all), 100 * float64(right) / float64(max(all, 1)), 0})
	}
	return bars
}

func (f Fit) tuning() figure {
	over, least := f.Summary.TunedOver, math.Inf(1)
	for _, t := range f.Summary.Tuning {
		least = min(least, float64(t.Error))
	}
	var all []series
	for _, t := range f.Summary.Tuning {
		name := t.Series
		if over == "trial" { // too many kinds to tell apart by colour
			name, _, _ = strings.Cut(name, " ")
		}
		at := slices.IndexFunc(all, func(s series) bool { return s.Name == name })
		if at < 0 {
			at, all = len(all), append(all, series{Name: name, joined: over != "trial"})
		}
		if float64(t.Error) <= 4*least && t.Settings[over] > 0 {
			all[at].points = append(all[at].points, [2]float64{float64(t.Settings[over]), float64(t.Error)})
		}
	}
	for _, s := range all {
		slices.SortFunc(s.points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	}
	return figure{
		Title: "Tuning", Caption: "Error on rows that each trial was not fitted to, up to four times the least.",
		Plot: newPlot(over, "error", over != "trial" && over != "neighbors", all...),
	}
}

// Reduction is the page of a fitted reduction.
type Reduction struct {
	Summary mercer.ReductionSummary
	Tables  [][][]string
	Rows    *mat.Dense
}

func (r Reduction) Write(w io.Writer) error {
	p := page{Title: "Reduction by " + string(r.Summary.Method), Tables: r.Tables, Warnings: r.Summary.Warnings}
	each, together := series{Name: "each", joined: true}, series{Name: "together", joined: true}
	sum := 0.0
	for i, share := range r.Summary.Shares[:min(len(r.Summary.Shares), 200)] {
		sum += share
		each.points, together.points = append(each.points, [2]float64{float64(i + 1), share}), append(together.points, [2]float64{float64(i + 1), sum})
	}
	if sum > 0 {
		p.Figures = append(p.Figures, figure{Title: "Scree", Plot: newPlot("component", "share of the variance", false, each, together)})
	}
	if r.Rows == nil { // they streamed
		return p.write(w)
	}
	var scatter series
	rows, cols := r.Rows.Dims()
	for i := 0; i < rows && cols > 1; i += 1 + (rows-1)/2000 {
		scatter.points = append(scatter.points, [2]float64{r.Rows.At(i, 0), r.Rows.At(i, 1)})
	}
	if cols > 1 {
		p.Figures = append(p.Figures, figure{Title: "The first two components", Caption: fmt.Sprintf("%d rows.", len(scatter.points)), Plot: newPlot("first", "second", false, scatter)})
	}
	return p.write(w)
}
