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
		f, last := figure{Title: r.Name, Caption: r.Claim + " " + r.Note}, len(r.Columns)-1
		if r.Labels == nil {
			f.Plot = plotOf(r)
		} else {
			f.Title += ": " + r.Columns[last]
		}
		tallest := 0.0
		for _, row := range r.Rows {
			tallest = max(tallest, float64(row[last]))
		}
		for i, label := range r.Labels {
			f.Bars = append(f.Bars, bar{Name: label, Text: fmt.Sprintf("%.3g", r.Rows[i][last]), Percent: 100 * float64(r.Rows[i][last]) / tallest})
		}
		p.Figures = append(p.Figures, f)
	}
	return p.write(w)
}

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
