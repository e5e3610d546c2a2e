package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer"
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
				return a.showReduction(r.Summary())
			} else if err != nil {
				return err
			}
			return a.showModel(m)
		},
	}
}

func (a *app) showModel(m *mercer.Model) error {
	s := m.Summary()
	return a.show(s, s.Warnings, func(p *page) {
		p.field("Target", "%s (%s)", s.Target, s.Task)
		if s.Classes != nil {
			p.field("Classes", "%s", some(s.Classes))
		}
		p.field("Columns", "%s", some(s.Columns))
		p.field("Method", "%s, on %s rows", s.Method, whole(s.Rows))
		p.settings(&s)
		if r := s.Solver; r != nil && r.Iterations > 0 {
			p.field("Solver", "%s: %s step(s), residual %.1e", r.Solver, whole(r.Iterations), r.Residual)
		} else if r != nil {
			p.field("Solver", "%s", r.Solver)
		}
		p.fit(&s)
		if s.Holdout != nil {
			p.score("Held out", *s.Holdout, s.Confidence)
		}
		p.coefficients(&s)
	})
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
	if s.Neighbors > 0 {
		p.field("Neighbors", "%d, %s", s.Neighbors, s.Metric)
	}
	if s.Centers > 0 {
		p.field("Centers", "%s", whole(s.Centers))
	}
}

func (p *page) score(name string, s mercer.Score, confidence float64) {
	kind, trivial := "asymptotic", "the mean"
	if s.Exact {
		kind, trivial = "exact", "the commonest class"
	}
	interval := fmt.Sprintf("%s interval %s to %s, %s", percent(confidence), short(s.Lower), short(s.Upper), kind)
	p.field(name, "%s %s on %s rows (%s)", s.Metric, short(s.Value), whole(s.Rows), interval)
	p.field("Baseline", "%s %s, from always predicting %s", s.Metric, short(s.Baseline), trivial)
}
