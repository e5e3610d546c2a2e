package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// A design deals the rows of a pool into units, and lists the ways to split those between the samples.
type design struct {
	deal
	unitOf     []uint16  // by pooled row
	rows       []float64 // of the pool, by unit
	count      int       // of the splits
	enumerated bool
	// splits has a row for each, with 1 for the units in A. The first is the observed one. They are listed once the
	// kernels have been summed, which takes the most memory.
	splits dense.Mat
}

func (t Test) design(team parallel.Team, p pool) (*design, error) {
	members := p.wholeSizes()
	if p.groups != nil {
		members = p.groups.counts
	}
	d := &design{deal: newDeal(members, t.Seed)}
	splits := float64(t.Permutations) + 1
	all := math.Round(math.Exp(combin.LogGeneralizedBinomial(float64(d.moving()), float64(d.Moving[0]))))
	if all <= splits {
		splits, d.enumerated = all, true
	}
	if err := team.Reserve(splits*d.splitBytes(), "the permutations", "ask for fewer"); err != nil {
		return nil, err
	}
	d.count = int(splits)
	d.place(p)
	return d, nil
}

// splitStatistics is more than the numbers that a test keeps for each split, beside the split itself.
const splitStatistics = 30

func (d *design) splitBytes() float64 { return 8 * float64(d.units()+splitStatistics) }

func (d *design) bytes() float64 {
	return float64(d.count)*d.splitBytes() + 2*float64(len(d.unitOf))
}

// place finds the unit of each row of the pool.
func (d *design) place(p pool) {
	d.unitOf = make([]uint16, p.rows())
	d.rows = make([]float64, d.units())
	sizes := p.wholeSizes()
	for row := range d.unitOf {
		side, member := locate(sizes, p.inWhole(row))
		if p.groups != nil {
			member = int(p.groups.held[row])
		}
		unit := d.unit(side, member)
		d.unitOf[row] = unit
		d.rows[unit]++
	}
}

// listSplits sets the splits.
func (d *design) listSplits(seed uint64) {
	rng := rand.New(rand.NewPCG(seed, splitStream))
	inA, moving := d.Moving[0], d.moving()
	d.splits = dense.New[float64](d.count, d.units())
	order := dense.Indexes(moving)
	for i := range d.count {
		row := d.splits.Row(i)
		row[moving] = 1 // what is left of A
		for _, unit := range order[:inA] {
			row[unit] = 1
		}
		if d.enumerated {
			nextCombination(order[:inA], moving)
			continue
		}
		for j := range inA {
			other := j + rng.IntN(moving-j)
			order[j], order[other] = order[other], order[j]
		}
	}
}

// nextCombination steps through the rising lists of numbers below n. That of gonum overflows when they are long.
func nextCombination(chosen []int, n int) {
	for i := len(chosen) - 1; i >= 0; i-- {
		if chosen[i] == n-len(chosen)+i {
			continue
		}
		chosen[i]++
		for j := i + 1; j < len(chosen); j++ {
			chosen[j] = chosen[j-1] + 1
		}
		return
	}
}

// leastDeviation keeps the standard scores of equal statistics from being 0/0.
const leastDeviation = 1e-300

// extremity scores each split by minus the number of statistics that reach its own, where those within the tolerance
// tie. A fraction, under ½ in size, orders equal ranks of different statistics by their standard scores. It treats
// all splits alike, so any function of the scores still gives an exact test.
func extremity(statistics []float64, tolerance float64) []float64 {
	n := len(statistics)
	order := dense.Indexes(n)
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(statistics[i], statistics[j]) })
	mean, deviation := stat.PopMeanStdDev(statistics, nil)
	deviation = max(deviation, tolerance, leastDeviation)
	twiceLargest := math.Sqrt(4 * float64(n)) // no standard score among n reaches √n
	scores := make([]float64, n)
	score := 0.0
	for rank, split := range order {
		if v := statistics[split]; rank == 0 || v-statistics[order[rank-1]] > tolerance {
			score = float64(rank-n) + (v-mean)/deviation/twiceLargest
		}
		scores[split] = score
	}
	return scores
}

// pValue returns the share of the scores that reach the first.
func pValue(scores []float64) float64 {
	reached := 0
	for _, score := range scores {
		if score >= scores[0] {
			reached++
		}
	}
	return float64(reached) / float64(len(scores))
}
