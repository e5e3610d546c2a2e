package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// mostUnits bounds the cost of a permutation. Beyond it rows move in bins, which keeps the level exact, and changes
// a p-value by about as much as another draw of 999 permutations would.
const mostUnits = 512

// A design deals the rows into units, and lists the ways to split those between the samples. The units that move
// hold equally many rows or groups, so they are exchangeable. The last two hold what is left of A and of B, and stay.
type design struct {
	deal
	unitOf     []uint16  // by pooled row
	rows       []float64 // by unit
	splits     dense.Mat // a row for each, with 1 for the units in A; the first is the observed one
	enumerated bool
}

func (t Test) design(sizes [2]int, held bool) (*design, error) {
	members, counts := t.members(sizes)
	d := &design{deal: newDeal(counts, t.Seed)}
	d.rows = append(slices.Repeat([]float64{float64(d.Each)}, d.units()-2), float64(counts[0]-d.Moving[0]*d.Each), float64(counts[1]-d.Moving[1]*d.Each))
	if held {
		d.hold(sizes[0]+sizes[1], func(row int) int {
			if members == nil {
				return row
			}
			return min(row/sizes[0], 1)*counts[0] + int(members[row])
		})
	}
	return d, d.split(t, d.Moving[0], d.units()-2)
}

// hold finds the units of the rows that are in memory, given the place of each in the deal.
func (d *design) hold(rows int, place func(row int) int) {
	d.unitOf, d.rows = make([]uint16, rows), make([]float64, d.units())
	for row := range d.unitOf {
		d.unitOf[row] = d.unit(place(row))
		d.rows[d.unitOf[row]]++
	}
}

// members numbers the groups from zero in each sample, and counts them. Without groups it counts rows.
func (t Test) members(sizes [2]int) (groups []int32, counts [2]int) {
	if t.Groups == nil {
		return nil, sizes
	}
	for side, size := range sizes {
		numbers := map[int]int32{}
		for _, group := range t.Groups[side*sizes[0]:][:size] {
			if _, known := numbers[group]; !known {
				numbers[group] = int32(len(numbers))
			}
			groups = append(groups, numbers[group])
		}
		counts[side] = len(numbers)
	}
	return groups, counts
}

func (d *design) split(t Test, inA, units int) error {
	count := float64(t.Permutations) + 1
	if all := math.Round(math.Exp(combin.LogGeneralizedBinomial(float64(units), float64(inA)))); all <= count {
		count, d.enumerated = all, true
	}
	if err := t.Budget.Reserve(8*count*float64(units+32), "the permutations", "ask for fewer"); err != nil {
		return err
	}
	d.splits = dense.New[float64](int(count), units+2)
	order, rng := dense.Indexes(units), rand.New(rand.NewPCG(t.Seed, splitStream))
	for i := range d.splits.Rows {
		row := d.splits.Row(i)
		row[units] = 1
		for _, unit := range order[:inA] {
			row[unit] = 1
		}
		if d.enumerated {
			nextCombination(order[:inA], units)
			continue
		}
		for j := range inA {
			other := j + rng.IntN(units-j)
			order[j], order[other] = order[other], order[j]
		}
	}
	return nil
}

// nextCombination steps through the rising lists of numbers below n. That of gonum overflows when they are long.
func nextCombination(chosen []int, n int) {
	for i := len(chosen) - 1; i >= 0; i-- {
		if chosen[i] < n-len(chosen)+i {
			for next := chosen[i] + 1; i < len(chosen); i, next = i+1, next+1 {
				chosen[i] = next
			}
			return
		}
	}
}

// extremity scores each split by minus the number of statistics that reach its own, where those within the tolerance
// tie. A fraction, under ½ in size, orders equal ranks of different statistics by their standard scores. It treats
// all splits alike, so any function of the scores still gives an exact test.
func extremity(statistics []float64, tolerance float64) []float64 {
	order := dense.Indexes(len(statistics))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(statistics[i], statistics[j]) })
	mean, deviation := stat.PopMeanStdDev(statistics, nil)
	scores, score := make([]float64, len(order)), 0.0
	for rank, split := range order {
		if v := statistics[split]; rank == 0 || v-statistics[order[rank-1]] > tolerance {
			score = float64(rank-len(order)) + (v-mean)/max(deviation, tolerance, 1e-300)/math.Sqrt(4*float64(len(order)))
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
