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
	tail := &cobra.Command{
		Use:     "tail --samples N [--epsilon E]",
		Short:   "Bound the chance that a mean is off by epsilon or more, or without epsilon how far it can be off",
		Example: "  mercer bound tail --samples 1000 --epsilon 0.05 --range 0,1 --mean 0.1",
	}
	samples := &cobra.Command{
		Use:     "samples --epsilon E",
		Short:   "Say how many rows keep a mean within epsilon",
		Example: "  mercer bound samples --epsilon 0.01 --confidence 0.99",
	}
	c.AddCommand(a.meanCommand(), a.inequalityCommand(tail, true), a.inequalityCommand(samples, false))
	return c
}

// A question is one run of bound tail or bound samples.
type question struct {
	bound.Terms
	differences, norm *float64
	vote              bool
	side              bound.Side
	givenSamples      bool
	samples, epsilon  float64
	delta             float64
}

func (a *app) inequalityCommand(c *cobra.Command, givenSamples bool) *cobra.Command {
	q := &question{side: bound.Both, givenSamples: givenSamples}
	c.Long = c.Short + ".\nEvery inequality that applies is shown. With nothing said of the terms, they lie from 0 to 1."
	c.Args = cobra.NoArgs
	c.RunE = func(*cobra.Command, []string) error { return a.answer(q) }
	f := c.Flags()
	f.SortFlags = false
	if givenSamples {
		f.VarP(parsed(&q.samples, "count", parseFloat), "samples", "n", "number of terms")
	}
	f.Var(parsed(&q.epsilon, "number", parseFloat), "epsilon", "deviation of the mean from its expectation")
	f.Var(parsed(&q.delta, "number", parseFraction), "delta", "chance of a larger one (default 1 − confidence)")
	f.Var(word(&q.side), "side", "both, above or below (default both)")
	f.Var(optional(&q.Range, "lo,hi", parseRange), "range", "that holds every term")
	f.BoolVar(&q.Binary, "binary", false, "each term is at one end of the range, as a yes or a no is")
	f.Var(optional(&q.Mean, "number", parseFloat), "mean",
		"their expectation; without a range, no term may be negative")
	f.Var(optional(&q.Variance, "number", parseFloat), "variance", "a bound on their variance, known beforehand")
	f.Var(optional(&q.SubGaussian, "number", parseFloat), "sub-gaussian",
		"their tails are within a normal's of this standard deviation")
	f.Var(optional(&q.SubExponential, "nu,alpha", parsePair), "sub-exponential",
		"they are sub-exponential with these parameters")
	f.BoolVar(&q.ChiSquare, "chi-square", false, "they are squares of standard normals")
	f.Var(optional(&q.differences, "c", parseFloat), "differences",
		"not a mean, but a function that each input moves by at most c/n")
	f.Var(optional(&q.norm, "a", parseFloat), "norm",
		"not a mean, but the length of a vector of standardised terms within ±a")
	f.BoolVar(&q.vote, "vote", false,
		"not a mean, but a majority of runs that are each right with probability ½ + epsilon")
	ofTerms := []string{
		"range", "binary", "mean", "variance", "sub-gaussian", "sub-exponential", "chi-square", "differences",
	}
	for _, other := range ofTerms {
		c.MarkFlagsMutuallyExclusive(other, "norm", "vote")
	}
	return c
}

func (q *question) inequalities() ([]bound.Inequality, error) {
	all, err := q.Inequalities()
	if err != nil {
		return nil, err
	}
	if q.differences != nil {
		if q.ChiSquare || q.Binary && *q.differences < q.width() {
			const problem = "is less than one such term can move a mean; for another function, say nothing of the terms"
			return nil, &run.SettingError{Name: "differences", Problem: problem}
		}
		all = append(all, bound.McDiarmid(*q.differences))
	}
	if q.norm != nil {
		all = append(all, bound.Norm(*q.norm), bound.SharpNorm(*q.norm))
	}
	if q.vote {
		if q.side == bound.Above {
			return nil, check.Refuse("side", "below for a vote, which fails when too few runs are right", q.side)
		}
		all = append(all, bound.MajorityVote(), bound.ExactVote())
		q.side = bound.Below
	}
	if len(all) == 0 { // nothing was said of the terms
		q.Range = &bound.Range{Upper: 1}
		return q.inequalities()
	}
	covering := slices.DeleteFunc(slices.Clone(all), func(in bound.Inequality) bool { return !in.Covers(q.side) })
	if len(covering) == 0 { // the first will say why not
		return all, nil
	}
	return covering, nil
}

// width returns that of the range, which is from 0 to 1 by default.
func (q *question) width() float64 {
	r := cmp.Or(q.Range, &bound.Range{Upper: 1})
	return r.Upper - r.Lower
}

// An unknown is what a question asks of each inequality: a tail, a deviation or a number of samples.
type unknown struct {
	field       string // of the JSON
	title       string
	solve       func(bound.Inequality) (float64, error)
	logarithmic bool // solve returns the logarithm
	text        func(float64) string
}

var sideWords = map[bound.Side]string{bound.Both: "off", bound.Above: "too high", bound.Below: "too low"}

func (q *question) unknown() unknown {
	off := sideWords[q.side]
	switch {
	case !q.givenSamples:
		return unknown{
			field: "samples",
			title: fmt.Sprintf("Rows needed for a chance of at most %g of being %s by %g", q.delta, off, q.epsilon),
			solve: func(in bound.Inequality) (float64, error) { return in.Samples(q.side, q.epsilon, q.delta) },
			text:  wholeOrNone,
		}
	case q.epsilon == 0:
		return unknown{
			field: "epsilon",
			title: fmt.Sprintf("How far %s it can be, except with chance %g, with %g terms", off, q.delta, q.samples),
			solve: func(in bound.Inequality) (float64, error) { return in.Deviation(q.side, q.samples, q.delta) },
			text:  short[float64],
		}
	}
	return unknown{
		field:       "tail",
		title:       fmt.Sprintf("Chance of being %s by %g or more, with %g terms", off, q.epsilon, q.samples),
		solve:       func(in bound.Inequality) (float64, error) { return in.LogTail(q.side, q.samples, q.epsilon) },
		logarithmic: true,
		text:        fromLogarithm,
	}
}

// record returns the JSON of one inequality's answer.
func (u unknown) record(in bound.Inequality, value float64) map[string]any {
	record := map[string]any{"name": in.Name, "assumes": in.Assumes, u.field: run.Number(value)}
	if u.logarithmic {
		record[u.field] = math.Exp(value)
		record["log_"+u.field] = run.Number(value)
	}
	return record
}

func (a *app) answer(q *question) error {
	all, err := q.inequalities()
	if err != nil {
		return err
	}
	const rounding = 1e-6 // of a chance that was taken from 1
	alpha := check.Alpha(a.level())
	q.delta = cmp.Or(q.delta, alpha)
	if a.confidence != nil && math.Abs(q.delta/alpha-1) > rounding {
		return check.Refuse("delta", "1 − confidence if both are given", q.delta)
	}
	u := q.unknown()
	values := make([]float64, len(all))
	records := make([]map[string]any, len(all))
	for i, in := range all {
		if values[i], err = u.solve(in); err != nil {
			return err
		}
		records[i] = u.record(in, values[i])
	}
	best := slices.Index(values, slices.Min(values))
	result := map[string]any{
		u.field:    records[best][u.field],
		"tightest": all[best].Name,
		"side":     q.side,
		"bounds":   records,
	}
	exact, offered := q.ifBinary()
	var exactValue float64
	if offered {
		if exactValue, err = u.solve(exact); err != nil {
			return err
		}
		result["if_binary"] = u.record(exact, exactValue)
	}
	return a.show(result, nil, func(p *page) {
		p.row(u.title)
		p.row()
		p.row("", "Inequality", "Bound", "Assumes")
		for i, in := range all {
			mark := ""
			if i == best {
				mark = "tightest"
			}
			p.row(mark, in.Name, u.text(values[i]), in.Assumes)
		}
		if offered {
			p.row("if --binary", exact.Name, u.text(exactValue), exact.Assumes)
		}
	})
}

// ifBinary returns the exact binomial, if it would apply once the user said that the terms are binary. It does not hold
// for all terms within a range, so until then it is only on offer.
func (q *question) ifBinary() (exact bound.Inequality, offered bool) {
	if q.Binary || q.Range == nil || q.differences != nil {
		return exact, false
	}
	binary := q.Terms
	binary.Binary = true
	all, err := binary.Inequalities()
	if err != nil {
		return exact, false
	}
	return all[len(all)-1], true
}

func wholeOrNone(n float64) string {
	const mostWhole = 1e15 // past about this, a float64 does not hold every digit
	switch {
	case math.IsInf(n, 1):
		return "never"
	case n > mostWhole:
		return short(n)
	}
	return whole(n)
}

// fromLogarithm writes a probability that may be too small to hold.
func fromLogarithm(logarithm float64) string {
	const leastHeld = -700 // the logarithm of about the least float64 with all its digits
	if logarithm > leastHeld || math.IsInf(logarithm, -1) {
		return short(math.Exp(logarithm))
	}
	return fmt.Sprintf("1e%.0f", math.Ceil(logarithm/math.Ln10))
}
