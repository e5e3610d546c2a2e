package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/app/report"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

func (a *app) reduceCommand() *cobra.Command {
	var r mercer.Reduction
	var output, save, model, page string
	c := &cobra.Command{
		Use:   "reduce DATA [-o FILE]",
		Short: "Reduce the columns to fewer, by principal components or a random projection",
		Example: `  mercer reduce diamonds.csv --components 0.9 -o scores.csv --save pca.mercer
  mercer reduce new.csv --model pca.mercer -o new-scores.csv`,
		Args: takes("DATA"),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := cmp.Or(checkOutput(output, append(args, model)), checkOutput(save, args), checkOutput(page, args),
				a.refuseInPlan("model", model), separate("save", save, output), separate("report", page, output), separate("report", page, save)); err != nil {
				return err
			}
			if model != "" {
				return a.applyReduction(model, args, output)
			}
			return a.reduce(r, args, output, save, page)
		},
	}
	f := c.Flags()
	f.SortFlags = false
	f.StringVarP(&output, "output", "o", "", "file for the reduced rows: .csv, .tsv, .xlsx or .npy")
	f.Var(word(&r.Method), "method", "pca or jl (default pca)")
	f.Var(flagValue{"number", func(text string) (err error) {
		if r.Components, err = parseInt(text); err != nil {
			r.Share, err = parseFloat(text)
		}
		if err != nil || r.Components < 1 && !(r.Share > 0 && r.Share <= 1) {
			return errors.New("expected a count, or a share of the variance such as 0.95")
		}
		return nil
	}}, "components", "how many to keep, or the share of the variance, such as 0.95")
	f.Var(word(&r.Scale), "scale", "standard or none (default standard)")
	f.BoolVar(&r.Whiten, "whiten", false, "scale each principal component to variance 1")
	f.Var(parsed(&r.Epsilon, "number", parseFraction), "epsilon", "jl: keep squared distances within 1 ± this (default 0.1)")
	f.Var(parsed(&r.Delta, "number", parseFraction), "delta", "jl: chance of failing to (default 0.05)")
	f.Var(word(&r.Entries), "entries", "jl: gaussian or rademacher (default gaussian)")
	f.StringVar(&save, "save", "", "file to save the reduction in")
	f.StringVar(&page, "report", "", "HTML file to draw the reduction in")
	f.StringVar(&model, "model", "", "apply this saved reduction, and fit none")
	for _, name := range []string{"method", "components", "scale", "whiten", "epsilon", "delta", "entries", "save", "report"} {
		c.MarkFlagsMutuallyExclusive("model", name)
	}
	return c
}

func (a *app) reduce(r mercer.Reduction, data []string, output, save, page string) error {
	r.Columns, r.Drop, r.Seed, r.Budget = a.columns, a.drop, a.seed, a.budget
	if err := r.Validate(); err != nil {
		return err
	}
	var t *table.Table
	var fitted *mercer.Reducer
	var rows *mat.Dense
	source, err := a.load(data, a.refuseInPlan("output", output), func(reader table.Reader) (err error) {
		t, err = a.readTable(reader, data...)
		return err
	})
	switch {
	case err != nil:
	case source != nil:
		fitted, err = r.FitFrom(a.ctx, source)
	case output == "" && page == "":
		fitted, err = r.Fit(a.ctx, t)
	default:
		fitted, rows, err = r.FitApply(a.ctx, t)
	}
	if err == nil && save != "" {
		err = a.write(save, fitted.Save)
	}
	if err == nil && output != "" {
		tables := only(t, nil)
		if source != nil {
			tables = a.batches(fitted.Reader(a.reader), data)
		}
		_, err = a.writeReduced(fitted, tables, rows, output)
	}
	if err == nil && page != "" {
		err = a.write(page, report.Reduction{Summary: fitted.Summary(), Rows: rows, Tables: tablesOf(describeReduction(fitted.Summary()))}.Write)
	}
	if err != nil {
		return err
	}
	if output == standardStream || save == standardStream || page == standardStream {
		a.warn(fitted.Summary().Warnings)
		return nil
	}
	return a.show(fitted.Summary(), fitted.Summary().Warnings, describeReduction(fitted.Summary()))
}

func (a *app) applyReduction(model string, data []string, output string) error {
	stop := count(&a.clock.read)
	fitted, err := mercer.LoadReducerFile(model)
	if stop(); err != nil {
		return err
	}
	warnings, err := a.writeReduced(fitted.WithBudget(a.budget), a.tables(fitted.Reader(a.reader), data), nil, output)
	a.warn(warnings)
	return err
}

// writeReduced writes the reduced rows of the tables. Those of a single one may be known already.
func (a *app) writeReduced(fitted *mercer.Reducer, tables iter.Seq2[*table.Table, error], known *mat.Dense, output string) (warnings run.Warnings, err error) {
	var names []string
	for j := range fitted.Summary().Components {
		names = append(names, fmt.Sprint(strings.TrimSuffix(string(fitted.Summary().Method), "a"), j+1))
	}
	s := a.newSheet(names, tables, func(t *table.Table) (fill func([]any, int) []any, warnings run.Warnings, err error) {
		rows := known
		if rows == nil {
			rows, warnings, err = fitted.Apply(a.ctx, t)
		}
		return func(dst []any, row int) []any {
			for _, v := range rows.RawRowView(row) {
				dst = append(dst, v)
			}
			return dst
		}, warnings, err
	})
	err = a.writeSheet(s, output, a.json && cmp.Or(output, standardStream) == standardStream)
	return s.warnings, err
}

func describeReduction(s mercer.ReductionSummary) func(*page) {
	return func(p *page) {
		p.field("Columns", "%s", some(s.Columns))
		p.field("Method", "%s, on %s rows (%s)", s.Method, whole(s.Rows), s.Solver.Solver)
		p.field("Components", "%s", whole(s.Components))
		if s.Epsilon > 0 {
			p.field("Guarantee", "with probability %s, every squared distance among these rows is kept within ±%s", percent(1-s.Delta), percent(s.Epsilon))
		}
		if d := s.Distortion; d != nil {
			p.field("Observed", "squared distances became %s to %s times what they were, on %s pairs", short(d.Least), short(d.Largest), whole(d.Pairs))
			return
		}
		p.row()
		p.row("", "Variance", "Share", "Together", "Mostly")
		together := 0.0
		for i, share := range s.Shares {
			if together += share; i < len(s.Leaders) || i == len(s.Shares)-1 {
				var mostly []string
				for j := 0; i < len(s.Leaders) && j < len(s.Leaders[i]); j++ {
					mostly = append(mostly, fmt.Sprintf("%+.2f %s", s.Leaders[i][j].Weight, s.Leaders[i][j].Name))
				}
				p.row(fmt.Sprint("pc", i+1), short(s.Variances[i]), percent(share), percent(together), strings.Join(mostly, ", "))
			}
		}
	}
}
