package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// run tests a pool, with settings that are valid.
func (t Test) run(team parallel.Team, p pool) (r *Result, err error) {
	t = t.withDefaults()
	c := &comparison{Test: t, pool: p}
	_, given, _ := kernel.Choose(t.Kernel, nil) // it has no bandwidth to refuse
	explains := min(p.sizes[0], p.sizes[1]) > 0 && (!given || !t.NoExplain)
	if explains && p.table != nil {
		if c.columns, c.coded, err = describeColumns(team, p); err != nil {
			return nil, err
		}
		team = team.Beside(codedBytes(p))
	}
	for _, l := range c.layouts() {
		c.leftOut = l.leftOut
		next, err := c.permute(team, l)
		if err != nil {
			return nil, err
		}
		r = join(r, next.spending(l.share))
	}
	r.conclude()
	if r.Reject && explains {
		if err := c.boundEffects(team, r); err != nil {
			return nil, err
		}
	}
	r.namePairs()
	r.addCopying(p.copying)
	return r, nil
}

// A comparison is a test at work.
type comparison struct {
	Test
	pool    pool
	columns []Column // of a table, described but not yet tested
	coded   []coded
	// Those of the latest layout.
	family  family
	leftOut []bool
}

// adapt draws the encoding, the bandwidth and the sets of the columns from the rows that a design tests. Idle rows
// resemble the others of their own sample, so with them those choices would depend on the labels.
func (c *comparison) adapt(team parallel.Team, d *design) (err error) {
	tested := d.testedRows()
	if c.pool.table != nil {
		if err := c.pool.fitEncoding(team, tested, c.Seed); err != nil {
			return err
		}
	}
	if tested != nil {
		recode(team, c.pool, c.coded, tested)
	}
	c.family, err = c.Test.family(team, c.pool, tested)
	return err
}

// permute returns the p-values of one layout.
func (c *comparison) permute(team parallel.Team, l *layout) (*Result, error) {
	d, err := c.design(team, c.pool, l)
	if err != nil {
		return nil, err
	}
	team = team.Beside(d.bytes())
	if err := c.adapt(team, d); err != nil {
		return nil, err
	}
	p, f := c.pool, c.family
	// The columns are tested last, in the memory that the kernels leave, but a refusal should come first.
	columnTeam, err := teamForColumns(team, c.coded, d)
	if err != nil {
		return nil, err
	}
	r := &Result{
		Rows:         p.wholeSizes(),
		Kernel:       f.kernels[f.usual].String(),
		Estimator:    c.Estimator,
		Alpha:        c.alpha(),
		Permutations: d.count - 1,
		Enumerated:   d.enumerated,
		Columns:      append([]Column{}, c.columns...),
		Warnings:     f.warnings,
	}
	if p.groups != nil {
		r.Paired = len(p.groups.pairs)
	}
	e, err := c.testKernels(team, r, p, f, d)
	if err != nil {
		return nil, err
	}
	if c.coded != nil {
		if e.columns, err = testColumns(columnTeam, c.coded, d, r); err != nil {
			return nil, err
		}
		r.Pairs, e.pairs = testPairs(team, c.coded, d, c.Seed)
	}
	r.MMD2 = r.Kernels[f.usual].MMD2
	r.PValue = pValue(e.combine(f, d))
	if c.leastP(d.deal) > l.share*r.Alpha {
		tooFew := run.Warning{Kind: run.TooFewSplits, Count: d.count, Detail: fmt.Sprint(r.Alpha)}
		r.Warnings = r.Warnings.With(tooFew)
	}
	return r, team.Err()
}

// evidence holds, for every split, the statistics that a test combines.
type evidence struct {
	kernels   [][]float64 // the extremity of each one's MMD²
	spread    []float64
	columns   []float64 // the highest extremity of any, if they were tested
	pairs     []float64 // the largest change of a correlation, if there are any
	tolerance float64   // within which statistics tie
}

// kernelTies is the share of the kernel's peak within which statistics tie: a thousand or so rounding errors.
const kernelTies = 0x1p-42

// testKernels tests each kernel alone, and fills in all of the result that rests on the kernels.
func (t Test) testKernels(team parallel.Team, r *Result, p pool, f family, d *design) (evidence, error) {
	s, err := t.sum(team, p, f, d)
	if err != nil {
		return evidence{}, err
	}
	if err := team.Err(); err != nil {
		return evidence{}, err
	}
	r.Method = s.method
	r.Warnings = r.Warnings.With(s.warnings...)

	d.listSplits(t.Seed)
	e := evidence{tolerance: kernelTies * s.peak}
	strongest := 0
	for i, k := range f.kernels {
		own := s.ofKernel(i)
		biasedMMD2, mmd2 := own.estimates(d)
		own = own.withoutIdle(d)
		if i == 0 && f.combined() {
			e.spread = own.spreads(d)
		}
		biased, unbiased := own.statistics(team, d)
		statistics := unbiased
		if t.Estimator == Biased {
			statistics, mmd2 = biased, biasedMMD2
		}
		scores := extremity(statistics, e.tolerance)
		e.kernels = append(e.kernels, scores)
		if scores[0] > e.kernels[strongest][0] {
			strongest = i
		}
		r.Kernels = append(r.Kernels, KernelTest{Kernel: k.String(), MMD2: mmd2, PValue: pValue(scores)})
		if !f.combined() && isRadial(k) && s.method == AllPairs && p.groups == nil && p.weights == nil {
			r.DistributionFree = distributionFree(biasedMMD2, r.Rows, r.Alpha)
		}
	}
	if !t.NoExplain {
		top := newLeaders(p.sizes)
		if err := s.witness(strongest, top); err != nil {
			return evidence{}, err
		}
		r.Witness = top.rows
	}
	return e, team.Err()
}

func distributionFree(biased float64, rows [2]int, alpha float64) *DistributionFree {
	mmd := math.Sqrt(biased)
	threshold := Threshold(rows[0], rows[1], 1, alpha)
	return &DistributionFree{MMD: mmd, Threshold: threshold, Reject: mmd >= threshold}
}

// combine returns, for every split, the sum of each statistic's weight over its p-value, more or less.
func (e evidence) combine(f family, d *design) []float64 {
	combined := make([]float64, len(e.kernels[0]))
	add := func(scores []float64, weight float64) {
		for split, score := range scores {
			combined[split] += weight / (0.5 - score)
		}
	}
	if f.combined() {
		add(extremity(e.spread, e.tolerance), spreadWeight)
		if e.columns != nil {
			add(extremity(e.columns, columnTies), columnWeight)
		}
		if e.pairs != nil {
			add(extremity(e.pairs, columnTies), pairWeight)
		}
	}
	for i, scores := range e.kernels {
		add(scores, f.weights[i])
	}
	// Nothing should outvote a clear change in a column or a pair. That moves a given kernel's p-value less than the
	// draw of the splits does, but one from all the splits is left as it is.
	if f.combined() || !d.enumerated {
		putFirst(combined, e.pairs)
		putFirst(combined, e.columns)
	}
	return combined
}

// putFirst ranks the split with the highest statistic, if there are any, above all the others.
func putFirst(combined, statistics []float64) {
	if statistics == nil {
		return
	}
	top := slices.Max(statistics)
	lead := slices.Max(combined)
	for split, statistic := range statistics {
		if statistic >= top-columnTies {
			combined[split] += lead
		}
	}
}
