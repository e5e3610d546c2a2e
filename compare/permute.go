package compare

import (
	"fmt"
	"math"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// run tests a pool, with settings that are valid.
func (t Test) run(team parallel.Team, p pool) (*Result, error) {
	t = t.withDefaults()
	f, err := t.family(team, p)
	if err != nil {
		return nil, err
	}
	d, err := t.design(team, p)
	if err != nil {
		return nil, err
	}
	team = team.Beside(d.bytes())
	// The columns are tested last, in the memory that the kernels leave, but a refusal should come first.
	var columns *columnTests
	if p.table != nil && min(p.sizes[0], p.sizes[1]) > 0 && (f.combined() || !t.NoExplain) {
		if columns, err = planColumnTests(team, p, d); err != nil {
			return nil, err
		}
	}

	r := &Result{
		Rows:         p.wholeSizes(),
		Kernel:       f.kernels[f.usual].String(),
		Estimator:    t.Estimator,
		Alpha:        t.alpha(),
		Permutations: d.count - 1,
		Enumerated:   d.enumerated,
		Columns:      []Column{},
		Warnings:     f.warnings,
	}
	e, err := t.testKernels(team, r, p, f, d)
	if err != nil {
		return nil, err
	}
	if columns != nil {
		if e.columns, err = columns.run(r); err != nil {
			return nil, err
		}
	}
	r.MMD2 = r.Kernels[f.usual].MMD2
	r.PValue = pValue(e.combine(f))
	r.Reject = r.PValue <= r.Alpha
	if 1/float64(d.count) > r.Alpha {
		tooFew := run.Warning{Kind: run.TooFewSplits, Count: d.count, Detail: fmt.Sprint(r.Alpha)}
		r.Warnings = r.Warnings.With(tooFew)
	}
	return r, nil
}

// evidence holds, for every split, the statistics that a test combines.
type evidence struct {
	kernels   [][]float64 // the extremity of each one's MMD²
	spread    []float64
	columns   []float64 // the highest extremity of any, if they were tested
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
		if i == 0 && f.combined() {
			e.spread = own.spreads(d)
		}
		biased, unbiased := own.statistics(team, d)
		statistics := unbiased
		if t.Estimator == Biased {
			statistics = biased
		}
		scores := extremity(statistics, e.tolerance)
		e.kernels = append(e.kernels, scores)
		if scores[0] > e.kernels[strongest][0] {
			strongest = i
		}
		r.Kernels = append(r.Kernels, KernelTest{Kernel: k.String(), MMD2: statistics[0], PValue: pValue(scores)})
		r.Effect = max(r.Effect, effectOf(k, unbiased[0], s.peak))
		if !f.combined() && isRadial(k) && s.method == AllPairs && p.groups == nil {
			r.DistributionFree = distributionFree(biased[0], r.Rows, r.Alpha)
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

// effectOf returns the lower bound on the total variation that an MMD² gives.
func effectOf(k kernel.Kernel, mmd2, peak float64) float64 {
	if !(mmd2 > 0) {
		return 0
	}
	// No two points are further apart than this in the kernel's space, squared.
	diameter := 4 * peak
	if isRadial(k) {
		diameter = 2
	}
	return min(math.Sqrt(mmd2/diameter), 1)
}

func distributionFree(biased float64, rows [2]int, alpha float64) *DistributionFree {
	mmd := math.Sqrt(biased)
	threshold := Threshold(rows[0], rows[1], 1, alpha)
	return &DistributionFree{MMD: mmd, Threshold: threshold, Reject: mmd >= threshold}
}

// combine returns, for every split, the sum of each statistic's weight over its p-value, more or less.
func (e evidence) combine(f family) []float64 {
	combined := make([]float64, len(e.kernels[0]))
	add := func(scores []float64, weight float64) {
		for split, score := range scores {
			combined[split] += weight / (0.5 - score)
		}
	}
	if f.combined() {
		add(extremity(e.spread, e.tolerance), spreadWeight)
		if e.columns != nil {
			add(extremity(e.columns, e.tolerance), columnWeight)
		}
	}
	for i, scores := range e.kernels {
		add(scores, f.weights[i])
	}
	return combined
}
