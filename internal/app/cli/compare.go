package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/app/report"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// driftFlags are those that compare and watch share.
type driftFlags struct {
	kernel kernel.Kernel
	gamma  *float64
	check  bool
}

func (d *driftFlags) add(f *pflag.FlagSet, scale *feature.Scale, usualGamma string) {
	f.SortFlags = false
	f.BoolVar(&d.check, "check", false, "exit with code 3 if a difference is found")
	f.Var(parsed(&d.kernel, "text", kernel.Parse), "kernel", "as for fit (default gaussian)")
	f.Var(tunable(&d.gamma, "number", parseFloat), "gamma",
		"bandwidth of the kernel; larger is narrower (default: "+usualGamma+")")
	f.Var(word(scale), "scale", "standard or none (default standard)")
}

// A comparer is one run of compare.
type comparer struct {
	*app
	settings  compare.Tables
	flags     driftFlags
	minEffect float64
	htmlPath  string
}

func (a *app) compareCommand() *cobra.Command {
	r := &comparer{app: a}
	c := &cobra.Command{
		Use:   "compare A B",
		Short: "Test whether two tables come from one distribution, and say what moved",
		Example: `  mercer compare last-week.csv today.csv --drop id,time --report drift.html
  mercer compare last-week.csv today.csv --group user --check --min-effect 0.05`,
		Args: takes("A", "B"),
		RunE: func(_ *cobra.Command, args []string) error { return r.compare(args) },
	}
	f, s := c.Flags(), &r.settings
	r.flags.add(f, &s.Scale, "several, combined")
	f.Var(parsed(&r.minEffect, "share", parseFloat), "min-effect",
		"let --check pass unless at least this share of the rows is shown to have moved")
	f.StringVar(&s.Group, "group", "",
		"permute whole groups of this column, such as users or days, and pair those in both tables")
	f.StringVar(&r.htmlPath, "report", "", "HTML file to draw the comparison in")
	f.Var(word(&s.Estimator), "estimator", "unbiased or biased (default unbiased)")
	f.Var(parsed(&s.Permutations, "count", parseCount), "permutations", "how many to draw (default 999)")
	f.BoolVar(&s.Exact, "exact", false, "use all pairs of rows, whatever the size")
	f.BoolVar(&s.NoExplain, "no-explain", false, "skip the tests of the columns and the witness rows")
	return c
}

func (c *comparer) compare(paths []string) error {
	if err := c.settle(); err != nil {
		return err
	}
	if err := checkOutput(c.htmlPath, paths); err != nil {
		return err
	}
	r, err := c.test(paths)
	if err != nil {
		return err
	}
	c.found = c.flags.check && r.Reject && r.Effect >= c.minEffect
	r.Warnings = r.Warnings.With(tooFewUnits(r, c.minEffect)...)
	describe := func(p *page) {
		describeComparison(p, r, paths, c.minEffect)
		describePairs(p, r)
		describeColumns(p, r)
	}
	if c.htmlPath != "" {
		html := report.Comparison{Result: r, Names: [2]string(paths), Tables: tablesOf(describe)}
		if err := c.write(c.htmlPath, html.Write); err != nil || c.htmlPath == standardStream {
			return err
		}
	}
	return c.show(r, r.Warnings, describe)
}

// tooFewUnits warns if a difference passes the limit where one that is far larger would too.
func tooFewUnits(r *compare.Result, minEffect float64) run.Warnings {
	const wideMargin = 0.1
	if r.Effect >= minEffect || r.Margin() < wideMargin {
		return nil
	}
	needed := "nearly all"
	if share := minEffect + r.Margin(); share < 1-wideMargin {
		needed = fmt.Sprintf("about %.0f%%", 100*share)
	}
	units := int(math.Round(min(r.Units[0], r.Units[1])))
	return run.Warnings{{Kind: run.TooFewUnits, Count: units, Detail: needed}}
}

// settle completes the settings from the flags, and checks them.
func (c *comparer) settle() (err error) {
	if !(c.minEffect >= 0 && c.minEffect <= 1) {
		return &run.SettingError{Name: "min-effect", Problem: "must be a share of the rows, from 0 to 1"}
	}
	s := &c.settings
	s.Columns, s.Drop = c.columns, c.drop
	s.Confidence = c.level()
	s.Seed = c.seed
	s.Budget = c.budget
	if c.minEffect > 0 { // the effect rests on the columns
		s.NoExplain = false
	}
	if s.Kernel, _, err = kernel.Choose(c.flags.kernel, c.flags.gamma); err != nil {
		return err
	}
	return s.Validate()
}

func (c *comparer) test(paths []string) (*compare.Result, error) {
	if paths[0] == standardStream && paths[1] == standardStream {
		return nil, errors.New("only one of the tables can come from stdin")
	}
	paths = slices.Clone(paths) // load may put a temporary file in the place of stdin
	var tables shard.Tables
	source, err := c.load(paths, func(reader table.Reader) (err error) {
		tables, err = c.readBoth(reader, paths)
		return err
	})
	if err != nil {
		return nil, err
	}
	s, inA := c.settings, 1
	if c.plan != nil {
		inA = c.plan.first()
	} else if source == nil {
		source = tables
		s.Budget = c.beside(tables...)
	}
	return s.RunFrom(c.ctx, source, inA)
}

func (c *comparer) readBoth(reader table.Reader, paths []string) (shard.Tables, error) {
	if c.memory > 0 { // the tables come out of the library's part of the memory, and must leave it most of that
		reader.Limit = int64(float64(reader.Limit) * float64(c.budget.Memory) / float64(c.memory))
	}
	reader.Limit /= 2
	if group := c.settings.Group; group != "" { // long numbers would be rounded into one
		reader.Categories = append(slices.Clone(reader.Categories), group)
	}
	first, err := c.readTable(reader, paths[0])
	if err != nil {
		return nil, err
	}
	second, err := c.readTable(first.Reader(reader), paths[1])
	if err != nil {
		return nil, err
	}
	return shard.Tables{first, second}, nil
}

var sampleNames = [2]string{"A", "B"}

func describeComparison(p *page, r *compare.Result, paths []string, minEffect float64) {
	verdict := "no difference found"
	if r.Reject {
		verdict = "the tables differ"
	}
	if r.Reject && r.Effect < minEffect {
		verdict += ", but the change is not shown to reach --min-effect"
	}
	p.field("Result", "%s (p = %s, against %s)", verdict, short(r.PValue), short(r.Alpha))
	if r.Reject {
		describeChange(p, r)
	}
	for side, path := range paths {
		p.field(sampleNames[side], "%s, %s rows", path, whole(r.Rows[side]))
	}
	p.field("MMD²", "%s, %s, with %s", short(r.MMD2), r.Estimator, r.Kernel)
	p.field("Test", "%s permutations, %d kernel(s), %s", whole(r.Permutations), len(r.Kernels), r.Method)
	if r.Paired > 0 {
		p.field("Paired", "%s group(s) that are in both tables", whole(r.Paired))
	}
	if d := r.DistributionFree; d != nil {
		p.field("Distribution-free", "the MMD is %s ± %s", short(d.MMD), short(d.Threshold))
	}
	p.field("Assumes", "that rows, or with --group whole groups, are independent")
}

// describeChange says where two tables differ, and by how much.
func describeChange(p *page, r *compare.Result) {
	const mostNamed = 5
	var parts []string
	for _, j := range byEvidence(r.Columns) {
		if c := r.Columns[j]; c.Reject {
			parts = append(parts, c.Name)
		}
	}
	for _, pair := range r.Pairs {
		parts = append(parts, fmt.Sprintf("how %s goes with %s", pair.Names[0], pair.Names[1]))
	}
	if more := len(parts) - mostNamed; more > 0 {
		parts = append(parts[:mostNamed], fmt.Sprintf("and %s more", whole(more)))
	}
	switch {
	case len(parts) > 0:
		p.field("Changed", "%s", strings.Join(parts, "; "))
	case r.Changed == compare.Jointly:
		p.field("Changed", "the columns jointly: no single column or pair stands out")
	case r.Changed == compare.InCopies:
		p.field("Changed", "only one table has copied rows; no change was found in the values")
	}
	if r.Effect > 0 {
		const effect = "%s: at least %s of the rows would have to change, with %s confidence"
		p.field("Effect", effect, short(r.Effect), percent(r.Effect), percent(1-r.Alpha))
	} else {
		p.field("Effect", "0: no share of the rows can be shown to have changed, with %s confidence", percent(1-r.Alpha))
	}
}

func describePairs(p *page, r *compare.Result) {
	if len(r.Pairs) == 0 {
		return
	}
	p.row()
	p.row("Pair", "p", "Effect", "Change from A to B")
	for _, pair := range r.Pairs {
		change := fmt.Sprintf("correlation %.2f to %.2f", pair.Correlations[0], pair.Correlations[1])
		if pair.Terms != pair.Names {
			change += fmt.Sprintf(", of %.40s with %.40s", pair.Terms[0], pair.Terms[1])
		}
		p.row(pair.Names[0]+" and "+pair.Names[1], short(pair.PValue), short(pair.Effect), change)
	}
}

// byEvidence orders the columns from the one that moved most.
func byEvidence(columns []compare.Column) []int {
	order := dense.Indexes(len(columns))
	slices.SortStableFunc(order, func(i, j int) int { return report.CompareColumns(columns[i], columns[j]) })
	return order
}

const (
	// mostMovedColumns is how many columns a comparison lists, which is about a screenful.
	mostMovedColumns = 30
	// mostWitnessColumns is how many cells of a witness fit on a line.
	mostWitnessColumns = 6
)

// describeColumns lists the columns from the one that moved most, and the witness rows in the first few.
func describeColumns(p *page, r *compare.Result) {
	if len(r.Columns) == 0 {
		return
	}
	order := byEvidence(r.Columns)
	p.row()
	p.row("Column", "Moved", "p", "Effect", "Change from A to B")
	for _, j := range order[:min(len(order), mostMovedColumns)] {
		c := r.Columns[j]
		p.row(c.Name, yesOrNo(c.Reject), short(c.PValue), short(c.Effect), changeOf(c))
	}
	if more := len(order) - mostMovedColumns; more > 0 {
		p.row(fmt.Sprintf("and %s more; --json lists all", whole(more)))
	}
	if r.Reject {
		describeWitnesses(p, r, order[:min(len(order), mostWitnessColumns)])
	}
}

func describeWitnesses(p *page, r *compare.Result, columns []int) {
	for side, witnesses := range r.Witness {
		if len(witnesses) == 0 {
			return
		}
		header := []string{"Most typical of " + sampleNames[side]}
		for _, j := range columns {
			header = append(header, r.Columns[j].Name)
		}
		p.row()
		p.row(header...)
		for _, w := range witnesses {
			cells := []string{"row " + whole(w.Row)}
			for _, j := range columns {
				cells = append(cells, fmt.Sprintf("%.20s", w.Cells[j]))
			}
			p.row(cells...)
		}
	}
}

func changeOf(c compare.Column) string {
	gap := func(b compare.Bin) float64 { return math.Abs(b.Shares[0] - b.Shares[1]) }
	bin := slices.MaxFunc(c.Bins, func(a, b compare.Bin) int { return cmp.Compare(gap(a), gap(b)) })
	if c.Distances == nil || bin.Missing {
		return fmt.Sprintf("%.30s: %s to %s", bin.Name, percent(bin.Shares[0]), percent(bin.Shares[1]))
	}
	ks := short(c.KolmogorovSmirnov)
	if c.Kind == table.Date {
		return fmt.Sprintf("mean %s days later, KS %s", short(c.Means[1]-c.Means[0]), ks)
	}
	means := fmt.Sprintf("mean %s to %s", short(c.Means[0]), short(c.Means[1]))
	return fmt.Sprintf("%s, Wasserstein %s, KS %s", means, short(c.Wasserstein), ks)
}
