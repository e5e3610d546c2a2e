package compare

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// affordable is the floating-point work that a test may do unasked: a second or two.
const affordable = 1.2e11

// sums holds all that the permutations need of the kernels.
type sums struct {
	method    Method
	rows      []float64   // that were used, by unit
	pairs     []dense.Mat // by kernel: the sum over the pairs of each two units
	diagonals [][]float64 // and over each unit's rows with themselves
	peak      float64     // the largest k(x, x)
	witness   func(kernel int) ([]float64, error)
	notes     run.Warnings
}

// sum takes all pairs if it can afford to, and otherwise a method that is linear in the rows.
func (t Test) sum(team parallel.Team, p pool, f family, d *design) (*sums, error) {
	formulas := make([]*tile.Formula, len(f.kernels))
	for i, k := range f.kernels {
		var err error
		if formulas[i], err = tile.Compile(k, p.width); err != nil {
			return nil, err
		}
	}
	cost := float64(len(formulas)) * formulas[0].Cost(p.width)
	if isExponential(f.kernels[0]) {
		cost = formulas[0].Cost(p.width) + 15*float64(len(formulas)-1)
	}
	fixed, each := 8*float64(len(formulas)*len(d.rows)*(len(d.rows)+4*tile.BlockRows)), 24*float64(p.width+4)
	most := min(math.Sqrt(2*affordable/cost), max((float64(team.Bytes())-fixed)/each, 1000))
	if p.whole == nil && (t.Exact || float64(p.rows()) <= most) {
		if err := team.Reserve(fixed+each*float64(p.rows()), "the test of all pairs", "raise the memory, or do without exact"); err != nil {
			return nil, err
		}
		return sumPairs(team, p, f, formulas, d, dense.Indexes(p.rows()))
	}
	if s, known, err := t.sumFeatures(team, p, f, d); known {
		return s, err
	}
	if p.whole != nil {
		return nil, check.Refuse("kernel", "one with random Fourier features, for rows that are not in memory", f.kernels[0])
	}
	// Each unit that moves keeps the same number of rows, so they stay exchangeable.
	quota, taken, chosen := parallel.Pieces(int(most), len(d.rows)), make([]int, len(d.rows)), []int(nil)
	for _, row := range rand.New(rand.NewPCG(t.Seed, subsampleStream)).Perm(p.rows()) {
		if unit := d.unitOf[row]; taken[unit] < quota {
			taken[unit], chosen = taken[unit]+1, append(chosen, row)
		}
	}
	s, err := sumPairs(team, p, f, formulas, d, chosen)
	if err == nil {
		s.method, s.notes = Subsample, run.Warnings{{Kind: run.RandomRows, Count: len(chosen)}}
	}
	return s, err
}

func (s *sums) margins(k int) []float64 {
	margins := make([]float64, len(s.rows))
	for unit := range margins {
		margins[unit] = floats.Sum(s.pairs[k].Row(unit))
	}
	return margins
}

// spreads returns, for every split, the gap between the samples in their rows' mean kernel with the pooled rows.
// A sample that is more spread out has a lower one, and that shows sooner than in the whole MMD.
func (s *sums) spreads(d *design, k int) []float64 {
	margins, gaps := s.margins(k), make([]float64, d.splits.Rows)
	total, rows := floats.Sum(margins), floats.Sum(s.rows)
	for i := range gaps {
		m, reach := dense.Dot(d.splits.Row(i), s.rows), dense.Dot(d.splits.Row(i), margins)
		gaps[i] = math.Abs(reach/m-(total-reach)/(rows-m)) / rows
	}
	return gaps
}

// statistics returns both estimates of MMD² for every split.
func (s *sums) statistics(team parallel.Team, d *design, k int) (biased, unbiased []float64) {
	pairs, diagonal, margins := s.pairs[k], s.diagonals[k], s.margins(k)
	total, rows, trace := floats.Sum(margins), floats.Sum(s.rows), floats.Sum(diagonal)
	biased, unbiased = make([]float64, d.splits.Rows), make([]float64, d.splits.Rows)
	team.Worth(2*float64(len(biased)*len(pairs.Data))).Ranges(len(biased), 4*simd.Block, func(_, from, to int) {
		products := dense.New[float64](to-from, pairs.Cols)
		dense.Mul(team.Alone(), simd.Set, products, d.splits.RowRange(from, to), pairs, dense.Plain)
		for i := from; i < to; i++ {
			inA := d.splits.Row(i)
			m, aa, reach, own := dense.Dot(inA, s.rows), dense.Dot(inA, products.Row(i-from)), dense.Dot(inA, margins), dense.Dot(inA, diagonal)
			n, ab, bb := rows-m, reach-aa, total-2*reach+aa
			biased[i] = max(0, aa/(m*m)+bb/(n*n)-2*ab/(m*n))
			unbiased[i] = (aa-own)/(m*max(m-1, 1)) + (bb-trace+own)/(n*max(n-1, 1)) - 2*ab/(m*n)
		}
	})
	return biased, unbiased
}

// signs returns each unit's weight in the witness function, the mean embedding of A less that of B.
func (s *sums) signs(d *design) []float64 {
	inA, signs := d.splits.Row(0), make([]float64, len(s.rows))
	m := dense.Dot(inA, s.rows)
	for unit := range signs {
		signs[unit] = inA[unit]/m - (1-inA[unit])/(floats.Sum(s.rows)-m)
	}
	return signs
}
