package cli

import (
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
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := a.readModel(args[0])
			if r, other := mercer.LoadReducerFile(args[0]); err != nil && other == nil {
				return a.show(r.Summary(), r.Summary().Warnings, describeReduction(r.Summary()))
			} else if err != nil {
				return err
			}
			result := fitResult{Summary: m.Summary()}
			return a.show(result, result.Warnings, result.describe)
		},
	}
}

// fitResult is what fit and inspect print.
type fitResult struct {
	mercer.Summary
	Test *mercer.Evaluation `json:"test,omitempty"`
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
		p.field("Error bars", "%s %s", percent(s.Confidence), s.Guarantee)
	}
	if s.Certificate != nil {
		p.certificate(s.Certificate)
	}
	p.coefficients(s)
}

func (p *page) certificate(c *complexity.Certificate) {
	p.field("Certificate", "mean squared error at most %s (RMSE %s), with probability %s", short(c.Bound), short(math.Sqrt(c.Bound)), percent(c.Confidence))
	if !math.IsNaN(float64(c.TheoremBound)) {
		p.field("", "the theorem gives %s, from a critical radius of %s", short(c.TheoremBound), short(c.CriticalRadius))
	}
	for i, assumption := range c.Assumptions {
		p.row(map[int]string{0: "Assumes"}[i], assumption)
	}
}

// shares lists the largest few.
func (p *page) shares(name string, shares []mercer.Share, most int) {
	var texts []string
	for i, s := range shares {
		if i < most && s.Share >= 0.005 {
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
