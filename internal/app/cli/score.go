package cli

import (
	"fmt"

	"github.com/mercer-go/mercer"
)

func (p *page) evaluation(name string, e *mercer.Evaluation) {
	p.score(name, e.Score, e.Confidence)
	for _, m := range e.Metrics {
		p.field("", "%s %s (%s to %s)", m.Metric, short(m.Value), short(m.Lower), short(m.Upper))
	}
}

func (p *page) score(name string, s mercer.Score, confidence float64) {
	kind, trivial := "asymptotic", "the mean"
	if s.Metric == "accuracy" {
		trivial = "the commonest class"
	}
	if s.Exact {
		kind = "exact"
	} else if s.Folds > 0 {
		kind = fmt.Sprintf("approximate, from %d folds", s.Folds)
	}
	interval := fmt.Sprintf("%s interval %s to %s, %s", percent(confidence), short(s.Lower), short(s.Upper), kind)
	p.field(name, "%s %s on %s rows (%s)", s.Metric, short(s.Value), whole(s.Rows), interval)
	p.field("Baseline", "%s %s, from always predicting %s", s.Metric, short(s.Baseline), trivial)
}
