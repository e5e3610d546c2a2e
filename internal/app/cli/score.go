package cli

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mercer-go/mercer"
)

func (p *page) evaluation(name string, e *mercer.Evaluation) {
	p.score(name, e.Score, e.Confidence)
	for _, m := range e.Metrics {
		class := ""
		if m.Class != "" {
			class = fmt.Sprintf(", of class %q", m.Class)
		}
		interval := ""
		if noInterval(e.Score) == "" {
			interval = fmt.Sprintf(" (%s to %s)", short(m.Lower), short(m.Upper))
		}
		p.field("", "%s %s%s%s", m.Metric, short(m.Value), interval, class)
	}
	if e.NoInterval > 0 {
		p.field("", "%s row(s) were given no interval, and count as neither covered nor missed", whole(e.NoInterval))
	}
}

func (p *page) score(name string, s mercer.Score, confidence float64) {
	kind, trivial := "approximate", "the mean"
	if s.Metric == "accuracy" {
		trivial = "the commonest class"
	}
	if s.Exact {
		kind = "exact"
	} else if s.Folds > 0 {
		kind = fmt.Sprintf("approximate, from %d folds", s.Folds)
	}
	interval := fmt.Sprintf("%s interval %s to %s, %s", percent(confidence), short(s.Lower), short(s.Upper), kind)
	p.field(name, "%s %s on %s (%s)", s.Metric, short(s.Value), scoredRows(s), cmp.Or(noInterval(s), interval))
	p.field("Baseline", "%s %s, from always predicting %s", s.Metric, short(s.Baseline), trivial)
}

// noInterval says why a score has no interval, or nothing if it has one.
func noInterval(s mercer.Score) string {
	switch {
	case s.Units == 1 && s.Rows > 1:
		return "they are all of one period or group, which gives no interval"
	case !math.IsInf(float64(s.Upper), 1):
		return ""
	case s.Units < s.Rows:
		return "too few periods or groups for an interval"
	}
	return "too few for an interval"
}

// scoredRows counts the rows of a score, and their units if those are fewer.
func scoredRows(s mercer.Score) string {
	rows := whole(s.Rows) + " rows"
	switch {
	case s.UnitsEstimated:
		return fmt.Sprintf("%s in about %s units", rows, whole(s.Units))
	case s.Units > 1 && s.Units < s.Rows:
		return fmt.Sprintf("%s in %s units", rows, whole(s.Units))
	}
	return rows
}
