package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/kernel"
)

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect MODEL",
		Short:   "Describe a saved model",
		Example: "  mercer inspect price.mercer --json",
		Args:    takes("MODEL"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.inspect(args[0]) },
	}
}

func (a *app) inspect(path string) error {
	m, err := a.readModel(path)
	if err == nil {
		result := newFitResult(m)
		return a.show(result, result.Warnings, result.describe)
	}
	reducer, notReducer := mercer.LoadReducerFile(path)
	if notReducer != nil {
		return err
	}
	return a.show(reducer.Summary(), reducer.Summary().Warnings, describeReduction(reducer.Summary()))
}

// fitResult is what fit and inspect print.
type fitResult struct {
	mercer.Summary
	// PredictsAt is the confidence of the model's predictions, if that is not the one of its fit.
	PredictsAt float64            `json:"prediction_confidence,omitempty"`
	Test       *mercer.Evaluation `json:"test,omitempty"`
}

func newFitResult(m *mercer.Model) fitResult {
	result := fitResult{Summary: m.Summary()}
	if m.Confidence() != result.Confidence {
		result.PredictsAt = m.Confidence()
	}
	return result
}

func (r fitResult) describe(p *page) {
	s := &r.Summary
	p.field("Target", "%s (%s)", s.Target, s.Task)
	if s.Classes != nil {
		p.field("Classes", "%s", some(s.Classes))
	}
	p.field("Columns", "%s", some(s.Columns))
	var aside []string
	for _, c := range s.SetAside {
		aside = append(aside, fmt.Sprintf("%s (%s)", c.Name, c.Reason))
	}
	if aside != nil {
		p.field("Set aside", "%s", some(aside))
	}
	p.field("Method", "%s, on %s rows", s.Method, whole(s.Rows))
	p.shares("Average of", s.Members, 3)
	p.settings(s)
	if r := s.Solver; r != nil && r.Iterations > 0 {
		p.field("Solver", "%s: %s step(s), residual %.1e", r.Solver, whole(r.Iterations), r.Residual)
	} else if r != nil {
		p.field("Solver", "%s", r.Solver)
	}
	p.fit(s)
	if s.Holdout != nil {
		p.score("Held out", *s.Holdout, s.Confidence)
	}
	if r.Test != nil {
		p.evaluation("Test", r.Test)
	}
	p.shares("Mattered", s.Importance, 6)
	if s.Guarantee != "" {
		p.field("Error bars", "%s %s", percent(cmp.Or(r.PredictsAt, s.Confidence)), s.Guarantee)
	} else if r.PredictsAt != 0 && s.HasIntervals {
		p.field("Error bars", "predictions have %s intervals", percent(r.PredictsAt))
	}
	if s.Certificate != nil {
		p.certificate(s.Certificate)
	}
	p.coefficients(s)
}

func (p *page) certificate(c *complexity.Certificate) {
	p.field("Certificate", "mean squared error at most %s (RMSE %s), with probability %s",
		short(c.Bound), short(math.Sqrt(c.Bound)), percent(c.Confidence))
	if !math.IsNaN(float64(c.TheoremBound)) {
		p.field("", "the theorem gives %s, from a critical radius of %s", short(c.TheoremBound), short(c.CriticalRadius))
	}
	heading := "Assumes"
	for _, assumption := range c.Assumptions {
		p.row(heading, assumption)
		heading = ""
	}
}

// shares lists the largest few.
func (p *page) shares(name string, shares []mercer.Share, most int) {
	const least = 0.005 // that rounds to 1%
	var texts []string
	for i, s := range shares {
		if i < most && s.Share >= least {
			texts = append(texts, fmt.Sprintf("%s %.0f%%", s.Name, 100*s.Share))
		}
	}
	if texts != nil {
		p.field(name, "%s", strings.Join(texts, ", "))
	}
}

func (p *page) evaluation(name string, e *mercer.Evaluation) {
	p.score(name, e.Score, e.Confidence)
	for _, m := range e.Metrics {
		p.field("", "%s %s (%s to %s)", m.Metric, short(m.Value), short(m.Lower), short(m.Upper))
	}
}

func (p *page) settings(s *mercer.Summary) {
	if k, err := kernel.Parse(s.Kernel); err == nil {
		gamma, _ := parseFloat(short(s.Gamma))
		p.field("Kernel", "%v", kernel.WithGamma(k, gamma))
	}
	if s.Lambda != nil {
		p.field("Lambda", "%s", short(*s.Lambda))
	}
	if s.Norm != nil {
		p.field("Norm", "%s", short(*s.Norm))
	}
	if s.SupportVectors > 0 {
		cost := "infinite: a hard margin"
		if c := float64(*s.Cost); c < math.Inf(1) {
			cost = short(c)
		}
		p.field("Cost", "%s", cost)
		p.field("Margin", "%s, with %s support vectors", short(*s.Margin), whole(s.SupportVectors))
		p.field("Dual", "%s, duality gap %s", short(*s.DualObjective), short(*s.DualityGap))
	}
	if s.Shape != "" {
		p.field("Shape", "%s", s.Shape)
	}
	if s.Lipschitz != nil {
		p.field("Slope", "at most %s", short(*s.Lipschitz))
	}
	if s.Neighbors > 0 {
		p.field("Neighbors", "%d, %s", s.Neighbors, s.Metric)
	}
	if s.Centers > 0 {
		p.field("Centers", "%s", whole(s.Centers))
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
