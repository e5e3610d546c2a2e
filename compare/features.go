package compare

import (
	"math/rand/v2"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

const (
	// bankFrequencies is how many frequencies one task takes. Their sums by unit stay in the L2 cache.
	bankFrequencies = simd.Block
	bankFeatures    = 2 * bankFrequencies

	// The banks of each kernel: a least number however long they take, which only the memory can lower, and a
	// number past which the error of the features no longer costs power.
	leastBanks, mostBanks = 3, 24
	// waveCost is the floating-point work of a cosine and a sine, and of summing them.
	waveCost = 150
)

// A bankSpec is all that it takes to draw a bank again, here or on another machine.
type bankSpec struct {
	Kernel string
	Seed   uint64
	parsed kernel.Kernel // nil after a journey
}

func drawBanks(specs []bankSpec, width int) (banks []bank, err error) {
	banks = make([]bank, len(specs))
	for i, spec := range specs {
		f := kernel.Fourier{Kernel: spec.parsed, Frequencies: bankFrequencies, Seed: spec.Seed}
		if f.Kernel == nil {
			if f.Kernel, err = kernel.Parse(spec.Kernel); err != nil {
				return nil, err
			}
		}
		if banks[i], err = newBank(f, width); err != nil {
			return nil, err
		}
	}
	return banks, nil
}

// featureSums are the sums of some rows' features.
type featureSums struct {
	banks []dense.Mat // with a row for each unit
	rows  []float64   // by unit
}

func newFeatureSums(banks, units int) featureSums {
	s := featureSums{banks: make([]dense.Mat, banks), rows: make([]float64, units)}
	for i := range s.banks {
		s.banks[i] = dense.New[float64](units, bankFeatures)
	}
	return s
}

// add takes in the rows of x, which are in those units.
func (s featureSums) add(team parallel.Team, banks []bank, x dense.Mat, units []uint16) {
	for _, unit := range units {
		s.rows[unit]++
	}
	k := simd.For[float64]()
	team.For(len(banks), func(_, i int) {
		sums := s.banks[i]
		banks[i].each(x, func(row int, features []float64) { k.Axpy(sums.Row(int(units[row])), 1, features) })
	})
}

// passBytes is left, if it can be, for the batches of a pass: one that is being read, and one that is being summed.
const passBytes = 8 << 20

// banksPerKernel returns as many as time and memory allow.
func banksPerKernel(team parallel.Team, p pool, kernels, units int) (int, error) {
	work := float64(kernels*bankFrequencies) * float64(p.wholeRows()) * float64(2*p.width+waveCost)
	inTime := int(max(min(affordable/work, mostBanks), leastBanks))

	sumBytes := 8 * float64(units*bankFeatures)
	if p.whole != nil {
		sumBytes *= 2 // those of a shard, and the total
	}
	each := float64(kernels) * (sumBytes + bankBytes(bankFrequencies, p.width))
	fixed := 8*float64(units*units) + p.chunkBytes(team.Budget)
	if err := team.Reserve(fixed+each, "the test", ""); err != nil {
		return 0, err
	}
	if p.whole != nil {
		fixed += passBytes
	}
	inMemory := max(1, (float64(team.Bytes())-fixed)/each)
	return int(min(float64(inTime), inMemory)), nil
}

// sumFeatures replaces each kernel by the inner product of its random features.
func (t Test) sumFeatures(team parallel.Team, p pool, f family, d *design) (*sums, error) {
	each, err := banksPerKernel(team, p, len(f.kernels), d.units())
	if err != nil {
		return nil, err
	}
	seeds := rand.NewPCG(t.Seed, frequencyStream)
	var specs []bankSpec
	for _, k := range f.kernels {
		for range each {
			specs = append(specs, bankSpec{Kernel: k.String(), Seed: seeds.Uint64(), parsed: k})
		}
	}
	totals, err := p.sumFeatures(team, d, specs)
	if err != nil {
		return nil, err
	}

	s := &sums{method: Fourier, rows: totals.rows, peak: 1}
	s.warnings = run.Warnings{{Kind: run.RandomFeatures, Count: each * bankFrequencies}}
	for range f.kernels {
		s.diagonals = append(s.diagonals, totals.rows) // a row's features have length 1
	}
	pairs := dense.New[float64](d.units(), d.units())
	s.pairs = func(k int) dense.Mat {
		pairs.Clear()
		for _, sums := range totals.banks[k*each:][:each] {
			dense.Mul(team, simd.Add, pairs, sums, sums, dense.TransB)
		}
		dense.Scale(pairs.Data, 1/float64(each))
		return pairs
	}
	s.witness = func(k int, top *leaders) error {
		banks, err := drawBanks(specs[k*each:][:each], p.width)
		if err != nil {
			return err
		}
		directions := dense.New[float64](each, bankFeatures)
		weights := d.witnessWeights(totals.rows)
		for i, sums := range totals.banks[k*each:][:each] {
			simd.For[float64]().Combine(directions.Row(i), sums.Data, sums.Stride, weights)
		}
		return p.project(team, banks, directions, top)
	}
	return s, nil
}

// sumFeatures sums those of all the rows, whether or not the pool holds them.
func (p pool) sumFeatures(team parallel.Team, d *design, specs []bankSpec) (featureSums, error) {
	if p.whole != nil {
		return p.whole.sumFeatures(p.encoding, d.layout, specs)
	}
	banks, err := drawBanks(specs, p.width)
	if err != nil {
		return featureSums{}, err
	}
	totals := newFeatureSums(len(banks), d.units())
	err = p.eachChunk(team, "comparing", func(first int, x dense.Mat) {
		totals.add(team, banks, x, d.unitOf[first:][:x.Rows])
	})
	return totals, err
}

// project passes on, for each row, the mean over the banks of its features' inner product with the bank's direction.
func (p pool) project(team parallel.Team, banks []bank, directions dense.Mat, top *leaders) error {
	k := simd.For[float64]()
	return p.eachChunk(team, "explaining", func(first int, x dense.Mat) {
		create := func() []float64 { return make([]float64, x.Rows) }
		compute := func(_, i int, part []float64) {
			banks[i].each(x, func(row int, features []float64) { part[row] = k.Dot(features, directions.Row(i)) })
		}
		values := create()
		merge := func(_ int, part []float64) { k.Axpy(values, 1/float64(len(banks)), part) }
		parallel.Fold(team, len(banks), create, compute, merge)
		for i, value := range values {
			top.add(first+i, value)
		}
	})
}
