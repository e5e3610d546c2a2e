package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/run"
)

func (a *app) boundCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "bound",
		Short: "Compute tail bounds, sample sizes, and finite-sample intervals for a mean",
		Example: `  mercer bound samples --epsilon 0.01 --confidence 0.99
  mercer bound tail --samples 1000 --epsilon 0.05 --range 0,1 --mean 0.1
  mercer bound mean ratings.csv --column stars --range 1,5`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(a.meanCommand(), a.inequalityCommand(&cobra.Command{
		Use:     "tail --samples N [--epsilon E]",
		Short:   "Bound the chance that a mean is off by epsilon or more, or without epsilon how far it can be off",
		Example: "  mercer bound tail --samples 1000 --epsilon 0.05 --range 0,1 --mean 0.1",
	}), a.inequalityCommand(&cobra.Command{
		Use:     "samples --epsilon E",
		Short:   "Say how many rows keep a mean within epsilon",
		Example: "  mercer bound samples --epsilon 0.01 --confidence 0.99",
	}))
	return c
}

// A question is one run of bound tail or bound samples.
type question struct {
	bound.Terms
	differences, norm *float64
	chiSquare, vote   bool
	side              bound.Side
	samples, epsilon  float64
	delta             float64
}

func (a *app) inequalityCommand(c *cobra.Command) *cobra.Command {
	q := question{side: bound.Both}
	c.Long = c.Short + ".\nEvery inequality that applies is shown. With nothing said of the terms, they lie from 0 to 1."
	c.Args, c.RunE = cobra.NoArgs, func(*cobra.Command, []string) error { return a.answer(q, c.Name()) }
	f := c.Flags()
	if f.SortFlags = false; c.Name() == "tail" {
		f.VarP(parsed(&q.samples, "count", parseFloat), "samples", "n", "number of terms")
	}
	f.Var(parsed(&q.epsilon, "number", parseFloat), "epsilon", "deviation of the mean from its expectation")
	f.Var(parsed(&q.delta, "number", parseFraction), "delta", "chance of a larger one (default 1 − confidence)")
	f.Var(word(&q.side), "side", "both, above or below (default both)")
	f.Var(optional(&q.Range, "lo,hi", parseRange), "range", "that holds every term")
	f.Var(optional(&q.Mean, "number", parseFloat), "mean", "their expectation; without a range, no term may be negative")
	f.Var(optional(&q.Variance, "number", parseFloat), "variance", "a bound on their variance, known beforehand")
	f.Var(optional(&q.SubGaussian, "number", parseFloat), "sub-gaussian", "their tails are within a normal's of this standard deviation")
	f.Var(optional(&q.SubExponential, "nu,alpha", parsePair), "sub-exponential", "they are sub-exponential with these parameters")
	f.BoolVar(&q.chiSquare, "chi-square", false, "they are squares of standard normals")
	f.Var(optional(&q.differences, "c", parseFloat), "differences", "not a mean, but a function that each input moves by at most c/n")
	f.Var(optional(&q.norm, "a", parseFloat), "norm", "not a mean, but the length of a vector of standardised terms within ±a")
	f.BoolVar(&q.vote, "vote", false, "not a mean, but a majority of runs that are each right with probability ½ + epsilon")
	for _, other := range []string{"range", "mean", "variance", "sub-gaussian", "sub-exponential", "chi-square", "differences"} {
		c.MarkFlagsMutuallyExclusive(other, "norm", "vote")
	}
	return c
}

func (q *question) inequalities() ([]bound.Inequality, error) {
	all, err := q.Inequalities()
	if q.chiSquare {
		all = append(all, bound.ChiSquare())
	}
	if q.differences != nil {
		all = append(all, bound.McDiarmid(*q.differences))
	}
	if q.norm != nil {
		all = append(all, bound.Norm(*q.norm), bound.SharpNorm(*q.norm))
	}
	if q.vote {
		all, q.side = append(all, bound.MajorityVote()), bound.Below
	}
	if q.Range == nil && err == nil && len(all) == 0 {
		q.Range = &bound.Range{Upper: 1}
		return q.inequalities()
	}
	if slices.ContainsFunc(all, func(in bound.Inequality) bool { return in.Covers(q.side) }) { // or the first will say why not
		all = slices.DeleteFunc(all, func(in bound.Inequality) bool { return !in.Covers(q.side) })
	}
	return all, err
}

func (a *app) answer(q question, kind string) error {
	all, err := q.inequalities()
	if err != nil {
		return err
	}
	q.delta = cmp.Or(q.delta, check.Alpha(a.level()))
	off := map[bound.Side]string{bound.Both: "off", bound.Above: "too high", bound.Below: "too low"}[q.side]
	title := fmt.Sprintf("Rows needed for a chance of at most %g of being %s by %g", q.delta, off, q.epsilon)
	compute, text := func(in bound.Inequality) (float64, error) { return in.Samples(q.side, q.epsilon, q.delta) }, wholeOrNone
	switch {
	case kind == "tail" && q.epsilon != 0:
		title, text = fmt.Sprintf("Chance of being %s by %g or more, with %g terms", off, q.epsilon, q.samples), fromLogarithm
		compute = func(in bound.Inequality) (float64, error) { return in.LogTail(q.side, q.samples, q.epsilon) }
	case kind == "tail":
		title, text, kind = fmt.Sprintf("How far %s it can be, except with chance %g, with %g terms", off, q.delta, q.samples), short[float64], "epsilon"
		compute = func(in bound.Inequality) (float64, error) { return in.Deviation(q.side, q.samples, q.delta) }
	}
	values, rows := make([]float64, len(all)), make([]map[string]any, len(all))
	for i, in := range all {
		if values[i], err = compute(in); err != nil {
			return err
		}
		if rows[i] = map[string]any{"name": in.Name, "assumes": in.Assumes, kind: run.Number(values[i])}; kind == "tail" {
			rows[i]["tail"], rows[i]["log_tail"] = math.Exp(values[i]), run.Number(values[i])
		}
	}
	best := slices.Index(values, slices.Min(values))
	return a.show(map[string]any{kind: rows[best][kind], "tightest": all[best].Name, "side": q.side, "bounds": rows}, nil, func(p *page) {
		p.row(title)
		p.row()
		p.row("", "Inequality", "Bound", "Assumes")
		for i, in := range all {
			p.row(map[bool]string{true: "tightest"}[i == best], in.Name, text(values[i]), in.Assumes)
		}
	})
}

func wholeOrNone(n float64) string {
	switch {
	case math.IsInf(n, 1):
		return "never"
	case n > 1e15:
		return short(n)
	}
	return whole(n)
}

// fromLogarithm writes a probability that may be too small to hold.
func fromLogarithm(logarithm float64) string {
	if logarithm > -700 || math.IsInf(logarithm, -1) {
		return short(math.Exp(logarithm))
	}
	return fmt.Sprintf("1e%.0f", math.Ceil(logarithm/math.Ln10))
}
