package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/mercer-go/mercer"
)

// fit describes how well a linear model fits its training rows.
func (p *page) fit(s *mercer.Summary) {
	if s.R2 != nil {
		p.field("Fit", "R² %s, RSS %s, %s degrees of freedom used", short(*s.R2), short(*s.RSS), short(*s.Freedom))
	} else if s.RSS != nil {
		p.field("Fit", "RSS %s", short(*s.RSS))
	}
	if s.Sigma != nil {
		p.field("Noise", "σ %s, expected excess risk %s", short(*s.Sigma), short(*s.ExcessRisk))
	}
	if s.Clusters > 0 {
		p.field("Errors", "clustered, in %s units", whole(s.Clusters))
	}
	if s.Deviance != nil {
		p.field("Deviance", "%s", short(*s.Deviance))
	}
	if s.Optimal != nil && *s.Optimal {
		p.field("Subset", "%d terms, proven best", len(s.Selected))
	} else if s.Optimal != nil {
		p.field("Subset", "%d terms, within %s of the best RSS", len(s.Selected), percent(float64(*s.Gap)))
	}
}

// coefficients prints the table, with the error bars only if there are any.
func (p *page) coefficients(s *mercer.Summary) {
	const most = 200
	rows := slices.Concat(s.Intercepts, s.Coefficients)
	if s.Intercept != nil {
		rows = slices.Insert(rows, 0, *s.Intercept)
	}
	if len(rows) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(a, b mercer.Coefficient) int {
		return slices.Index(s.Classes, a.Class) - slices.Index(s.Classes, b.Class)
	})
	inferred := slices.ContainsFunc(rows, func(c mercer.Coefficient) bool { return !math.IsNaN(float64(c.StdError)) })
	line := func(class string, cells ...string) {
		if !inferred {
			cells = cells[:2]
		}
		if s.Classes != nil {
			cells = slices.Insert(cells, 0, class)
		}
		p.row(cells...)
	}
	spread := "Std. error"
	if s.Robust {
		spread = "Robust error"
	}
	p.row()
	line("Class", "Term", "Estimate", spread, percent(s.Confidence)+" interval", "p")
	for _, c := range rows[:min(len(rows), most)] {
		switch {
		case slices.Contains(s.Redundant, c.Name):
			line(c.Class, c.Name, "redundant", "", "", "")
		case math.IsNaN(float64(c.StdError)):
			line(c.Class, c.Name, short(c.Estimate), "-", "-", "-")
		default:
			interval := short(c.Lower) + " to " + short(c.Upper)
			line(c.Class, c.Name, short(c.Estimate), short(c.StdError), interval, pValue(c.PValue))
		}
	}
	if len(rows) > most {
		p.row(fmt.Sprintf("and %s more, which --json lists", whole(len(rows)-most)))
	}
}

func pValue(p mercer.Number) string {
	const least = 1e-16 // under which digits would claim more than any model can
	switch {
	case math.IsNaN(float64(p)):
		return "-"
	case p < least:
		return fmt.Sprint("<", least)
	}
	return fmt.Sprintf("%.2g", float64(p))
}
