package compare

import (
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// bankFrequencies is how many frequencies one task takes. Their sums by unit stay in the L2 cache.
const bankFrequencies = simd.Block

// A bank is some random Fourier features of one kernel.
type bank struct {
	block    rowwise.Block
	features dense.Mat // of a few rows
	sums     dense.Mat // by unit
}

// each visits the features of every row of x.
func (b bank) each(x dense.Mat, visit func(row int, features []float64)) {
	for from := 0; from < x.Rows; from += b.features.Rows {
		to := min(from+b.features.Rows, x.Rows)
		b.block(b.features.RowRange(0, to-from), x.RowRange(from, to))
		for row := from; row < to; row++ {
			visit(row, b.features.Row(row-from))
		}
	}
}

func newBank(f kernel.Fourier, width int) (bank, error) {
	const height = 24
	features, err := f.Features(width)
	if err != nil {
		return bank{}, err
	}
	return bank{block: rowwise.Of(features).Block(height), features: dense.New[float64](height, 2*f.Frequencies)}, nil
}

func summingBank(k kernel.Kernel, seed uint64, width, units int) (bank, error) {
	b, err := newBank(kernel.Fourier{Kernel: k, Frequencies: bankFrequencies, Seed: seed}, width)
	b.sums = dense.New[float64](units, 2*bankFrequencies)
	return b, err
}

func addFeatures(team parallel.Team, banks []bank, x dense.Mat, units []uint16) {
	k := simd.For[float64]()
	team.For(len(banks), func(_, i int) {
		sums := banks[i].sums
		banks[i].each(x, func(row int, features []float64) { k.Axpy(sums.Row(int(units[row])), 1, features) })
	})
}

// eachChunk visits the pooled rows in order, a few megabytes at a time.
func (p pool) eachChunk(team parallel.Team, stage string, visit func(first int, x dense.Mat)) error {
	height := max(simd.Block, 1<<18/p.width)
	rows := make([]int, 0, height)
	for first := 0; first < p.rows() && team.Err() == nil; first += height {
		for rows = rows[:0]; len(rows) < min(height, p.rows()-first); {
			rows = append(rows, first+len(rows))
		}
		x, err := p.gather(rows)
		if err != nil {
			return err
		}
		visit(first, x)
		team.Advance(stage, float64(first)/float64(p.rows()))
	}
	return team.Err()
}

// sumFeatures replaces each kernel by the inner product of its random features, if it is known to have any.
func (t Test) sumFeatures(team parallel.Team, p pool, f family, d *design) (s *sums, known bool, err error) {
	kernels, units, n := float64(len(f.kernels)), float64(len(d.rows)), floats.Sum(d.rows)
	fixed, bytes := 8*kernels*units*units, 16*kernels*bankFrequencies*(units+2*float64(p.width))
	each := int(max(min(affordable/(kernels*bankFrequencies*n*float64(2*p.width+150)), 24), 3))
	each = max(1, min(each, int((float64(team.Bytes())-fixed)/bytes)))
	if err := team.Reserve(fixed+bytes*float64(each), "the test", "raise the memory"); err != nil {
		return nil, true, err
	}
	banks, seeds, pass := make([]bank, each*len(f.kernels)), rand.NewPCG(t.Seed, frequencyStream), featurePass{Deal: d.deal}
	for i := range banks {
		pass.Kernels, pass.Seeds = append(pass.Kernels, f.kernels[i/each].String()), append(pass.Seeds, seeds.Uint64())
		banks[i], err = summingBank(f.kernels[i/each], pass.Seeds[i], p.width, d.units())
		if _, unknown := errors.AsType[*run.SettingError](err); err != nil {
			return nil, !unknown, err
		}
	}
	if p.whole == nil {
		err = p.eachChunk(team, "comparing", func(first int, x dense.Mat) { addFeatures(team, banks, x, d.unitOf[first:]) })
	} else {
		var all []dense.Mat
		all, err = p.whole.sum(pass)
		for i := 0; i < len(all) && err == nil; i++ {
			banks[i].sums = all[i]
		}
	}
	s = &sums{method: Fourier, rows: d.rows, peak: 1, notes: run.Warnings{{Kind: run.RandomFeatures, Count: each * bankFrequencies}}}
	for i := range f.kernels {
		pairs := dense.New[float64](len(d.rows), len(d.rows))
		for _, b := range banks[i*each:][:each] {
			dense.Mul(team, simd.Add, pairs, b.sums, b.sums, dense.TransB)
		}
		dense.Scale(pairs.Data, 1/float64(each))
		s.pairs, s.diagonals = append(s.pairs, pairs), append(s.diagonals, d.rows)
	}
	s.witness = func(i int) ([]float64, error) { return witnessOf(team, p, banks[i*each:][:each], s.signs(d)) }
	return s, true, err
}

func witnessOf(team parallel.Team, p pool, banks []bank, signs []float64) ([]float64, error) {
	k, values, directions := simd.For[float64](), make([]float64, p.rows()), dense.New[float64](len(banks), 2*bankFrequencies)
	for i, b := range banks {
		k.Combine(directions.Row(i), b.sums.Data, b.sums.Stride, signs)
	}
	return values, p.eachChunk(team, "explaining", func(first int, x dense.Mat) {
		parallel.Fold(team, len(banks), func() []float64 { return make([]float64, x.Rows) },
			func(_, i int, part []float64) {
				banks[i].each(x, func(row int, features []float64) { part[row] = k.Dot(features, directions.Row(i)) })
			},
			func(_ int, part []float64) { k.Axpy(values[first:][:x.Rows], 1/float64(len(banks)), part) })
	})
}
