package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/app/report"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// driftFlags are those that compare and watch share.
type driftFlags struct {
	kernel kernel.Kernel
	gamma  *float64
	check  bool
}

func (d *driftFlags) add(f *pflag.FlagSet, scale *feature.Scale, gamma string) {
	f.SortFlags = false
	f.BoolVar(&d.check, "check", false, "exit with code 3 if a difference is found")
	f.Var(parsed(&d.kernel, "text", kernel.Parse), "kernel", "as for fit (default gaussian)")
	f.Var(tunable(&d.gamma, "number", parseFloat), "gamma", "bandwidth of the kernel; larger is narrower (default: "+gamma+")")
	f.Var(word(scale), "scale", "standard or none (default standard)")
}

func (a *app) compareCommand() *cobra.Command {
	var s compare.Tables
	var flags driftFlags
	var minEffect float64
	var page string
	c := &cobra.Command{
		Use:   "compare A B",
		Short: "Test whether two tables come from one distribution, and say what moved",
		Example: `  mercer compare last-week.csv today.csv --drop id,time --report drift.html
  mercer compare last-week.csv today.csv --group user --check --min-effect 0.05`,
		Args: takes("A", "B"),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			s.Columns, s.Drop, s.Confidence, s.Seed, s.Budget = a.columns, a.drop, a.level(), a.seed, a.budget
			s.Kernel, _, err = kernel.Choose(flags.kernel, flags.gamma)
			if !(minEffect >= 0 && minEffect <= 1) {
				err = &run.SettingError{Name: "min-effect", Problem: "must be a share of the rows, from 0 to 1"}
			}
			if err := cmp.Or(err, s.Validate(), checkOutput(page, args)); err != nil {
				return err
			}
			s.NoExplain = s.NoExplain && minEffect == 0 // the effect rests on the columns
			r, err := a.compare(s, args)
			if err != nil {
				return err
			}
			a.found = flags.check && r.Reject && r.Effect >= minEffect
			describe := describeComparison(r, args, minEffect)
			if page != "" {
				if err := a.write(page, report.Comparison{Result: r, Names: [2]string(args), Tables: tablesOf(describe)}.Write); err != nil || page == standardStream {
					return err
				}
			}
			return a.show(r, r.Warnings, describe)
		},
	}
	f := c.Flags()
	flags.add(f, &s.Scale, "several, combined")
	f.Var(parsed(&minEffect, "share", parseFloat), "min-effect", "let --check pass unless at least this share of the rows moved")
	f.StringVar(&s.Group, "group", "", "permute whole groups of this column, such as users or days")
	f.StringVar(&page, "report", "", "HTML file to draw the comparison in")
	f.Var(word(&s.Estimator), "estimator", "unbiased or biased (default unbiased)")
	f.Var(parsed(&s.Permutations, "count", parseCount), "permutations", "how many to draw (default 999)")
	f.BoolVar(&s.Exact, "exact", false, "use all pairs of rows, whatever the size")
	f.BoolVar(&s.NoExplain, "no-explain", false, "skip the tests of the columns and the witness rows")
	return c
}

func (a *app) compare(s compare.Tables, paths []string) (*compare.Result, error) {
	if paths[0] == standardStream && paths[1] == standardStream {
		return nil, errors.New("only one of the tables can come from stdin")
	}
	var first, second *table.Table
	paths = slices.Clone(paths)
	source, err := a.load(paths, s.Streams(), func(reader table.Reader) (err error) {
		if reader.Limit /= 2; s.Group != "" { // long numbers would be rounded into one
			reader.Categories = append(slices.Clone(reader.Categories), s.Group)
		}
		if first, err = a.readTable(reader, paths[0]); err == nil {
			second, err = a.readTable(first.Reader(reader), paths[1])
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case a.plan != nil:
		return s.RunFrom(a.ctx, source, a.plan.first())
	case source != nil:
		return s.RunFrom(a.ctx, source, 1)
	}
	s.Budget = a.beside(first, second)
	return s.Run(a.ctx, first, second)
}

func describeComparison(r *compare.Result, paths []string, minEffect float64) func(*page) {
	return func(p *page) {
		verdict := "no difference found"
		if r.Reject {
			verdict = "the tables differ"
		}
		if r.Reject && r.Effect < minEffect {
			verdict += ", but by less than --min-effect"
		}
		p.field("Result", "%s (p = %s, against %s)", verdict, short(r.PValue), short(r.Alpha))
		if r.Reject {
			p.field("Effect", "%s: an estimated %s of the rows, or more, would have to change", short(r.Effect), percent(r.Effect))
		}
		for side, path := range paths {
			p.field(string(rune('A'+side)), "%s, %s rows", path, whole(r.Rows[side]))
		}
		p.field("MMD²", "%s, %s, with %s", short(r.MMD2), r.Estimator, r.Kernel)
		p.field("Test", "%s permutations, %d kernel(s), %s", whole(r.Permutations), len(r.Kernels), r.Method)
		if d := r.DistributionFree; d != nil {
			p.field("Distribution-free", "the MMD is %s ± %s", short(d.MMD), short(d.Threshold))
		}
		p.field("Assumes", "that rows, or with --group whole groups, are independent")
		describeColumns(p, r)
	}
}

// describeColumns lists the columns from the one that moved most, and the witness rows in the first few.
func describeColumns(p *page, r *compare.Result) {
	if len(r.Columns) == 0 {
		return
	}
	order := dense.Indexes(len(r.Columns))
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(r.Columns[i].PValue, r.Columns[j].PValue), cmp.Compare(r.Columns[j].Effect, r.Columns[i].Effect))
	})
	p.row()
	p.row("Column", "Moved", "p", "Effect", "Change from A to B")
	for at, j := range order {
		if at >= 30 {
			p.row(fmt.Sprintf("and %s more; --json lists all", whole(len(order)-at)))
			break
		}
		c := r.Columns[j]
		p.row(c.Name, yesOrNo(c.Reject), short(c.PValue), short(c.Effect), changeOf(c))
	}
	order = order[:min(len(order), 6)]
	for side := 0; side < 2 && r.Reject && len(r.Witness[side]) > 0; side++ {
		header := []string{fmt.Sprintf("Most typical of %c", 'A'+side)}
		for _, j := range order {
			header = append(header, r.Columns[j].Name)
		}
		p.row()
		p.row(header...)
		for _, w := range r.Witness[side] {
			cells := []string{"row " + whole(w.Row)}
			for _, j := range order {
				cells = append(cells, fmt.Sprintf("%.20s", w.Cells[j]))
			}
			p.row(cells...)
		}
	}
}

func changeOf(c compare.Column) string {
	gap := func(b compare.Bin) float64 { return max(b.Shares[0]-b.Shares[1], b.Shares[1]-b.Shares[0]) }
	bin := slices.MaxFunc(c.Bins, func(a, b compare.Bin) int { return cmp.Compare(gap(a), gap(b)) })
	if c.Distances == nil || bin.Name == "(missing)" {
		return fmt.Sprintf("%.30s: %s to %s", bin.Name, percent(bin.Shares[0]), percent(bin.Shares[1]))
	}
	if c.Kind == table.Date {
		return fmt.Sprintf("mean %s days later, KS %s", short(c.Means[1]-c.Means[0]), short(c.KolmogorovSmirnov))
	}
	return fmt.Sprintf("mean %s to %s, Wasserstein %s, KS %s", short(c.Means[0]), short(c.Means[1]), short(c.Wasserstein), short(c.KolmogorovSmirnov))
}
