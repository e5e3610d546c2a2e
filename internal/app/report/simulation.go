package report

import (
	"fmt"
	"io"

	"github.com/mercer-go/mercer/simulate"
)

// Simulation is the page of some experiments.
type Simulation struct {
	Results []*simulate.Result
	Tables  [][][]string
}

func (s Simulation) Write(w io.Writer) error {
	p := page{Title: "Theory against simulation", Tables: s.Tables}
	for _, r := range s.Results {
		f := figure{Title: r.Name, Caption: r.Claim + " " + r.Note}
		if r.Labels == nil {
			f.Plot = plotOf(r)
		} else {
			last := len(r.Columns) - 1
			f.Title += ": " + r.Columns[last]
			f.Bars = barsOf(r, last)
		}
		p.Figures = append(p.Figures, f)
	}
	return p.write(w)
}

// barsOf draws one column of a result whose rows have labels.
func barsOf(r *simulate.Result, column int) (bars []bar) {
	tallest := 0.0
	for _, row := range r.Rows {
		tallest = max(tallest, float64(row[column]))
	}
	for i, label := range r.Labels {
		value := float64(r.Rows[i][column])
		bars = append(bars, bar{Name: label, Text: fmt.Sprintf("%.3g", value), Percent: 100 * value / tallest})
	}
	return bars
}

// plotOf draws every other column against the first.
func plotOf(r *simulate.Result) *plot {
	var all []series
	for j, name := range r.Columns[1:] {
		s := series{Name: name, joined: true}
		for _, row := range r.Rows {
			if row[j+1] > 0 || !r.LogY {
				s.points = append(s.points, [2]float64{float64(row[0]), float64(row[j+1])})
			}
		}
		all = append(all, s)
	}
	return plotOn(axis{Name: r.Columns[0], log: r.LogX}, axis{log: r.LogY}, all...)
}
