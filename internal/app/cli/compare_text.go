package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/app/report"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/table"
)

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
