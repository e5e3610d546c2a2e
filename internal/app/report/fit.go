package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mercer-go/mercer"
)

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
		p.Figures = f.errorFigures(caption)
	} else {
		p.Figures = []figure{{Title: "Share of each class that was predicted right", Caption: caption, Bars: f.recalls()}}
	}
	p.addBars(f.importance())
	if len(s.Tuning) > 1 {
		p.Figures = append(p.Figures, f.tuning())
	}
	if c := s.Certificate; c != nil && c.Curve != nil {
		p.Figures = append(p.Figures, complexityFigure(c.Curve))
	}
	return p.write(w)
}

func (f Fit) errorFigures(caption string) []figure {
	var residuals series
	for _, pair := range f.Sample {
		actual, predicted := pair[0], pair[1]
		residuals.points = append(residuals.points, [2]float64{predicted, actual - predicted})
	}
	againstActual := newPlot("actual", "predicted", false, series{points: f.Sample}).withLine(1)
	againstPredicted := newPlot("predicted", "actual − predicted", false, residuals).withLine(0)
	return []figure{
		{Title: "Predicted against actual", Caption: caption, Plot: againstActual},
		{Title: "Residuals", Caption: caption, Plot: againstPredicted},
	}
}

func (f Fit) importance() figure {
	out := figure{Title: "Columns that mattered", Caption: "Each column's share of the fit's squared gradient."}
	for _, s := range firstOf(f.Summary.Importance, mostBars/2) {
		out.Bars = append(out.Bars, shareBar(s.Name, float64(s.Share), 1, false))
	}
	return out
}

func (f Fit) recalls() (bars []bar) {
	for class, name := range firstOf(f.Summary.Classes, mostBars) {
		right, all := 0, 0
		for _, pair := range f.Sample {
			if int(pair[0]) != class {
				continue
			}
			all++
			if pair[1] == pair[0] {
				right++
			}
		}
		percent := 100 * float64(right) / float64(max(all, 1))
		bars = append(bars, bar{Name: name, Text: fmt.Sprintf("%d of %d", right, all), Percent: percent})
	}
	return bars
}

func (f Fit) tuning() figure {
	const mostShown = 4 // times the least error: worse trials would flatten the part that matters
	over := f.Summary.TunedOver
	numbered := over == "trial" // the trials have no setting in common
	least := math.Inf(1)
	for _, t := range f.Summary.Tuning {
		least = min(least, float64(t.Error))
	}
	var all []series
	for _, t := range f.Summary.Tuning {
		name := t.Series
		if numbered { // too many kinds to tell apart by colour
			name, _, _ = strings.Cut(name, " ")
		}
		at := slices.IndexFunc(all, func(s series) bool { return s.Name == name })
		if at < 0 {
			at = len(all)
			all = append(all, series{Name: name, joined: !numbered})
		}
		if float64(t.Error) <= mostShown*least && t.Settings[over] > 0 {
			all[at].points = append(all[at].points, [2]float64{float64(t.Settings[over]), float64(t.Error)})
		}
	}
	for _, s := range all {
		slices.SortFunc(s.points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	}
	return figure{
		Title:   "Tuning",
		Caption: "Error on rows that each trial was not fitted to, up to four times the least.",
		Plot:    newPlot(over, "error", !numbered && over != "neighbors", all...),
	}
}

func complexityFigure(curve [][2]float64) figure {
	square := series{Name: "δ²", joined: true}
	for _, point := range curve {
		square.points = append(square.points, [2]float64{point[0], point[0] * point[0]})
	}
	return figure{
		Title:   "Complexity against radius",
		Caption: "The curves cross at the critical radius.",
		Plot:    newPlot("radius δ", "complexity", false, series{Name: "σ·G(δ)", points: curve, joined: true}, square),
	}
}
