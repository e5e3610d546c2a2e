package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A design deals the rows of a pool into units, and lists the ways to split those between the samples.
type design struct {
	deal
	layout     *layout
	unitOf     []uint16  // by pooled row
	rows       []float64 // of the pool that the test uses, by unit
	count      int       // of the splits
	enumerated bool
	// splits has a row for each, with 1 for the units in A. The first is the observed one. They are listed once the
	// kernels have been summed, which takes the most memory.
	splits dense.Mat
}

func (t Test) design(team parallel.Team, p pool, l *layout) (*design, error) {
	d := &design{deal: l.Deal, layout: l}
	splits := float64(t.Permutations) + 1
	if all := d.allSplits(); all <= splits {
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
	var idle [2]int
	for row := range d.unitOf {
		side, number := locate(sizes, p.inWhole(row))
		switch {
		case p.groups != nil:
			d.unitOf[row] = d.layout.unit(&p.groups.index, side, p.groups.held[row])
		case d.layout.leftOut != nil && d.layout.leftOut[row]:
			d.unitOf[row] = uint16(d.idle(side))
			idle[side]++
		default:
			d.unitOf[row] = d.unit(side, number-idle[side])
		}
		d.rows[d.unitOf[row]]++
	}
	clear(d.rows[d.active():])
}

// testedRows lists those of the pool that are not idle, or returns nil if that is all of them, or none.
func (d *design) testedRows() (rows []int) {
	if int(floats.Sum(d.rows)) == len(d.unitOf) {
		return nil
	}
	for row, unit := range d.unitOf {
		if int(unit) < d.active() {
			rows = append(rows, row)
		}
	}
	return rows
}

// listSplits sets the splits.
func (d *design) listSplits(seed uint64) {
	rng := rand.New(rand.NewPCG(seed, splitStream))
	d.splits = dense.New[float64](d.count, d.units())
	order := dense.Indexes(d.moving())
	for i := range d.count {
		row := d.splits.Row(i)
		row[d.moving()] = 1 // what is left of A
		row[d.idle(0)] = 1
		for _, unit := range order[:d.Moving[0]] {
			row[unit] = 1
		}
		d.nextSplit(order, i+1, rng)
	}
}

// nextSplit puts first in the order those units that the split with that number has in A.
func (d *design) nextSplit(order []int, number int, rng *rand.Rand) {
	inA := d.Moving[0]
	if d.enumerated && !d.Paired {
		nextCombination(order[:inA], len(order))
		return
	}
	for j := range inA {
		switch {
		case d.enumerated:
			order[j] = j + inA*(number>>j&1)
		case d.Paired:
			order[j] = j + inA*rng.IntN(2)
		default:
			other := j + rng.IntN(len(order)-j)
			order[j], order[other] = order[other], order[j]
		}
	}
}

// sumsInA returns, for every split, the sum over A's units of their rows of a matrix.
func (d *design) sumsInA(team parallel.Team, byUnit dense.Mat) dense.Mat {
	sums := dense.New[float64](d.count, byUnit.Cols)
	dense.Mul(team, simd.Set, sums, d.splits.ColRange(0, d.active()), byUnit.RowRange(0, d.active()), dense.Plain)
	return sums
}

// totals returns the sum of the rows that a matrix has for the active units.
func (d *design) totals(byUnit dense.Mat) []float64 {
	totals := make([]float64, byUnit.Cols)
	for unit := range d.active() {
		dense.Axpy(totals, 1, byUnit.Row(unit))
	}
	return totals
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
