package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/app/report"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// reduceFiles are the files of a reduction, beside its data.
type reduceFiles struct{ output, save, model, report string }

func (a *app) reduceCommand() *cobra.Command {
	var r mercer.Reduction
	var files reduceFiles
	var delta float64
	c := &cobra.Command{
		Use:   "reduce DATA [-o FILE]",
		Short: "Reduce the columns to fewer, by principal components or a random projection",
		Example: `  mercer reduce diamonds.csv --components 0.9 -o scores.csv --save pca.mercer
  mercer reduce new.csv --model pca.mercer -o new-scores.csv`,
		Args: takes("DATA"),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := a.checkReduceFiles(files, args); err != nil {
				return err
			}
			if files.model != "" {
				return a.applyReduction(files.model, args, files.output)
			}
			if delta != 0 && r.Method != mercer.JL {
				return &run.SettingError{Name: "delta", Problem: "does not apply to method pca"}
			}
			if delta != 0 && r.Components != 0 {
				return &run.SettingError{Name: "components", Problem: "takes the place of delta: give one or the other"}
			}
			r.Confidence = a.level()
			if delta != 0 {
				r.Confidence = 1 - delta
			}
			if r.Confidence == 1 {
				return check.Refuse("delta", "at least 1e-15", delta)
			}
			return a.reduce(r, args, files)
		},
	}
	f := c.Flags()
	f.SortFlags = false
	f.StringVarP(&files.output, "output", "o", "", "file for the reduced rows: .csv, .tsv, .xlsx or .npy")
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
	f.Var(parsed(&r.Epsilon, "number", parseFraction), "epsilon",
		"jl: keep squared distances within 1 ± this (default 0.1)")
	f.Var(parsed(&delta, "number", parseFraction), "delta", "jl: chance of failing to (default: 1 − confidence)")
	f.Var(word(&r.Entries), "entries", "jl: gaussian or rademacher (default gaussian)")
	f.StringVar(&files.save, "save", "", "file to save the reduction in")
	f.StringVar(&files.report, "report", "", "HTML file to draw the reduction in")
	f.StringVar(&files.model, "model", "", "apply this saved reduction, and fit none")
	for _, name := range strings.Fields("method components scale whiten epsilon delta entries save report") {
		c.MarkFlagsMutuallyExclusive("model", name)
	}
	return c
}

func (a *app) checkReduceFiles(files reduceFiles, data []string) error {
	if err := a.refuseInPlan("model", files.model); err != nil {
		return err
	}
	if err := a.refuseInPlan("output", files.output); err != nil {
		return err
	}
	inputs := append([]string{files.model}, data...)
	return checkOutputs(inputs,
		outputFile{"output", files.output}, outputFile{"save", files.save}, outputFile{"report", files.report})
}

func (a *app) reduce(r mercer.Reduction, data []string, files reduceFiles) error {
	r.Columns, r.Drop, r.Seed = a.columns, a.drop, a.seed
	if err := r.Validate(); err != nil {
		return err
	}
	source, t, err := a.source(data, func(reader table.Reader) table.Reader { return reader })
	if err != nil {
		return err
	}
	r.Budget = a.beside(t)
	var fitted *mercer.Reducer
	var rows *mat.Dense
	if (files.output != "" || files.report != "") && t != nil && holdsScores(r, t) {
		fitted, rows, err = r.FitApply(a.ctx, t)
	} else {
		fitted, err = r.FitFrom(a.ctx, source)
	}
	if err != nil {
		return err
	}
	tables := only(t, nil)
	if t == nil {
		tables = a.batches(fitted.Reader(a.reader), data)
	}
	if err := a.writeReduction(fitted, tables, rows, files); err != nil {
		return err
	}
	s := fitted.Summary()
	if slices.Contains([]string{files.output, files.save, files.report}, standardStream) { // stdout carries that alone
		a.warn(s.Warnings)
		return nil
	}
	return a.show(s, s.Warnings, describeReduction(s))
}

// holdsScores reports whether the reduced rows of t can be kept whole, beside the work of the fit.
func holdsScores(r mercer.Reduction, t *table.Table) bool {
	const share, usualProjection = 4, 5000 // of the budget; and about the most dimensions that a guarantee asks for
	rows, cols := t.Dims()
	for j := range t.Names() {
		cols += len(t.Column(j).Levels)
	}
	if r.Method == mercer.JL {
		cols = usualProjection
	}
	return r.Budget.Fits(share * 8 * float64(rows) * float64(cmp.Or(r.Components, cols)))
}

// writeReduction writes the files that are asked for. The reduced rows of a single table may be known already.
func (a *app) writeReduction(
	fitted *mercer.Reducer, tables iter.Seq2[*table.Table, error], known *mat.Dense, files reduceFiles,
) error {
	if files.save != "" {
		if err := a.write(files.save, fitted.Save); err != nil {
			return err
		}
	}
	if files.output != "" {
		if _, err := a.writeReduced(fitted, tables, known, files.output); err != nil {
			return err
		}
	}
	if files.report == "" {
		return nil
	}
	s := fitted.Summary()
	return a.write(files.report, report.Reduction{Summary: s, Rows: known, Tables: tablesOf(describeReduction(s))}.Write)
}

func (a *app) applyReduction(model string, data []string, output string) error {
	stop := count(&a.clock.read)
	fitted, err := mercer.LoadReducerFile(model)
	stop()
	if err != nil {
		return err
	}
	warnings, err := a.writeReduced(fitted.WithBudget(a.budget), a.tables(fitted.Reader(a.reader), data), nil, output)
	a.warn(warnings)
	return err
}

// writeReduced writes the reduced rows of the tables, unless those are known already.
func (a *app) writeReduced(
	fitted *mercer.Reducer, tables iter.Seq2[*table.Table, error], known *mat.Dense, output string,
) (run.Warnings, error) {
	prefix := "pc"
	if fitted.Summary().Method == mercer.JL {
		prefix = "jl"
	}
	var names []string
	for j := range fitted.Summary().Components {
		names = append(names, fmt.Sprint(prefix, j+1))
	}
	if known == nil {
		tables = inPieces(tables, len(names))
	}
	s := a.newSheet(names, tables, func(t *table.Table) (fill rowFiller, warnings run.Warnings, err error) {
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
	err := a.writeSheet(s, output, a.json && cmp.Or(output, standardStream) == standardStream)
	return s.warnings, err
}

func describeReduction(s mercer.ReductionSummary) func(*page) {
	return func(p *page) {
		p.field("Columns", "%s", some(s.Columns))
		p.field("Method", "%s, on %s rows (%s)", s.Method, whole(s.Rows), s.Solver.Solver)
		p.field("Components", "%s", whole(s.Components))
		if s.Epsilon > 0 {
			p.field("Guarantee", "with probability %s, every squared distance among these rows is kept within ±%s",
				percent(1-s.Delta), percent(s.Epsilon))
		}
		if d := s.Distortion; d != nil {
			p.field("Observed", "squared distances became %s to %s times what they were, on %s pairs",
				short(d.Least), short(d.Largest), whole(d.Pairs))
		} else {
			p.components(s)
		}
	}
}

// components lists the first principal components, and the last.
func (p *page) components(s mercer.ReductionSummary) {
	p.row()
	p.row("", "Variance", "Share", "Together", "Mostly")
	together := 0.0
	for i, share := range s.Shares {
		together += share
		var mostly []string
		if i < len(s.Leaders) {
			for _, leader := range s.Leaders[i] {
				mostly = append(mostly, fmt.Sprintf("%+.2f %s", leader.Weight, leader.Name))
			}
		} else if i < len(s.Shares)-1 {
			continue
		}
		p.row(fmt.Sprint("pc", i+1), short(s.Variances[i]), percent(share), percent(together), strings.Join(mostly, ", "))
	}
}
