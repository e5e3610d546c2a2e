package compare

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// affordable is the floating-point work that a test may do unasked: a second or two.
const affordable = 1.2e11

// sums holds all that the permutations need of the kernels.
type sums struct {
	method    Method
	rows      []float64   // that were used, by unit
	diagonals [][]float64 // by kernel: the sum over each unit's rows with themselves
	peak      float64     // the largest k(x, x)
	warnings  run.Warnings
	// pairs returns a kernel's sum over the pairs of each two units, which lasts until the next call.
	pairs func(kernel int) dense.Mat
	// witness passes on the values of a kernel's witness function at the rows of the pool.
	witness func(kernel int, top *leaders) error
}

// sum takes all pairs if it can afford to, and otherwise a method that is linear in the rows.
func (t Test) sum(team parallel.Team, p pool, f family, d *design) (*sums, error) {
	plan, err := planPairs(team, p, f, d)
	if err != nil {
		return nil, err
	}
	affords := float64(p.rows()) <= min(plan.rowsInTime(), plan.rowsInMemory())
	switch {
	case p.whole == nil && (t.Exact || affords):
		if err := plan.reserve(p.rows(), exactRemedy); err != nil {
			return nil, err
		}
		return plan.sum(dense.Indexes(p.rows()))
	case hasFeatures(f.kernels[0], p.width):
		return t.sumFeatures(team, p, f, d)
	}
	return t.sumSubsample(plan)
}

// leastSampled is the fewest rows that a sample of the rows must have of A and of B, for no split to leave one empty.
const leastSampled = 30

// sumSubsample sums over the pairs of some random rows. Every unit has the same quota, so they stay exchangeable.
func (t Test) sumSubsample(plan *pairPlan) (*sums, error) {
	p, d := plan.pool, plan.design
	if p.whole != nil && min(p.sizes[0], p.sizes[1]) < leastSampled {
		const must = "one with random Fourier features, for samples too large to hold and so unequal in size"
		return nil, check.Refuse("kernel", must, plan.kernels[0])
	}
	quota := min(parallel.Pieces(int(plan.rowsInTime()), d.units()), int(plan.rowsInMemory())/d.units())
	quota = max(quota, 1)
	taken := make([]int, d.units())
	var chosen []int
	for _, row := range rand.New(rand.NewPCG(t.Seed, subsampleStream)).Perm(p.rows()) {
		if unit := d.unitOf[row]; taken[unit] < quota {
			taken[unit]++
			chosen = append(chosen, row)
		}
	}
	if err := plan.reserve(len(chosen), ""); err != nil {
		return nil, err
	}
	s, err := plan.sum(chosen)
	if err != nil {
		return nil, err
	}
	s.method = Subsample
	s.warnings = run.Warnings{{Kind: run.RandomRows, Count: len(chosen)}}
	return s, nil
}

// kernelSums are those of one kernel, by unit.
type kernelSums struct {
	pairs    dense.Mat
	margins  []float64 // of pairs
	diagonal []float64
	rows     []float64
}

func (s *sums) ofKernel(k int) kernelSums {
	own := kernelSums{pairs: s.pairs(k), margins: make([]float64, len(s.rows)), diagonal: s.diagonals[k], rows: s.rows}
	for unit := range own.margins {
		own.margins[unit] = floats.Sum(own.pairs.Row(unit))
	}
	return own
}

// estimates returns both estimates of MMD² from all the rows.
func (s kernelSums) estimates(d *design) (biased, unbiased float64) {
	inA := d.splits.Row(0)
	aa := 0.0
	for unit, weight := range inA {
		aa += weight * dense.Dot(inA, s.pairs.Row(unit))
	}
	return s.splitter()(inA, aa)
}

// withoutIdle returns the sums of the rows that the test uses. It overwrites the pairs.
func (s kernelSums) withoutIdle(d *design) kernelSums {
	active := d.active()
	if floats.Sum(s.rows[active:]) == 0 {
		return s
	}
	for unit := range s.margins {
		row := s.pairs.Row(unit)
		clear(row[active:])
		if unit >= active {
			clear(row)
		}
		s.margins[unit] = floats.Sum(row)
	}
	s.diagonal = slices.Clone(s.diagonal)
	s.rows = slices.Clone(s.rows)
	clear(s.diagonal[active:])
	clear(s.rows[active:])
	return s
}

// splitter returns a function that gives both estimates for a split, from its sum over the pairs within A.
func (s kernelSums) splitter() func(inA []float64, aa float64) (biased, unbiased float64) {
	total := floats.Sum(s.margins)
	rows := floats.Sum(s.rows)
	trace := floats.Sum(s.diagonal)
	return func(inA []float64, aa float64) (biased, unbiased float64) {
		m := dense.Dot(inA, s.rows)
		n := rows - m
		if m == 0 || n == 0 { // a subsample can miss a few small units
			return 0, 0
		}
		marginA := dense.Dot(inA, s.margins)
		traceA := dense.Dot(inA, s.diagonal)
		// The sums over the pairs between the samples, and within B.
		ab := marginA - aa
		bb := total - 2*marginA + aa
		biased = max(0, aa/(m*m)+bb/(n*n)-2*ab/(m*n))
		unbiased = (aa-traceA)/(m*max(m-1, 1)) + (bb-trace+traceA)/(n*max(n-1, 1)) - 2*ab/(m*n)
		return biased, unbiased
	}
}

// spreads returns, for every split, the gap between the samples in their rows' mean kernel with the pooled rows.
// A sample that is more spread out has a lower one, and that shows sooner than in the whole MMD.
func (s kernelSums) spreads(d *design) []float64 {
	total := floats.Sum(s.margins)
	rows := floats.Sum(s.rows)
	gaps := make([]float64, d.splits.Rows)
	for i := range gaps {
		m := dense.Dot(d.splits.Row(i), s.rows)
		marginA := dense.Dot(d.splits.Row(i), s.margins)
		gaps[i] = math.Abs(marginA/m-(total-marginA)/(rows-m)) / rows
	}
	return gaps
}

// splitBlock is how many splits share one product with the sums.
const splitBlock = 4 * simd.Block

// statistics returns both estimates of MMD² for every split.
func (s kernelSums) statistics(team parallel.Team, d *design) (biased, unbiased []float64) {
	estimate := s.splitter()
	biased = make([]float64, d.splits.Rows)
	unbiased = make([]float64, d.splits.Rows)
	team, _ = team.Sharing(2 * 8 * splitBlock * float64(s.pairs.Cols)) // the products, and packed operands
	team = team.Worth(2 * float64(len(biased)*len(s.pairs.Data)))
	team.Ranges(len(biased), splitBlock, func(_, from, to int) {
		products := dense.New[float64](to-from, s.pairs.Cols)
		dense.Mul(team.Alone(), simd.Set, products, d.splits.RowRange(from, to), s.pairs, dense.Plain)
		for i := from; i < to; i++ {
			inA := d.splits.Row(i)
			biased[i], unbiased[i] = estimate(inA, dense.Dot(inA, products.Row(i-from)))
		}
	})
	return biased, unbiased
}

// witnessWeights returns the weight of each unit's rows in the witness function, the mean embedding of A less that
// of B, given how many rows each has.
func (d *design) witnessWeights(rows []float64) []float64 {
	inA := d.splits.Row(0)
	m := dense.Dot(inA, rows)
	n := floats.Sum(rows) - m
	weights := make([]float64, len(rows))
	for unit := range weights {
		weights[unit] = inA[unit]/m - (1-inA[unit])/n
	}
	return weights
}
