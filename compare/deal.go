package compare

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/parallel"
)

const (
	// mostUnits bounds the cost of a permutation. Beyond it rows move in bins, which keeps the level exact, and
	// changes a p-value by about as much as another draw of 999 permutations would.
	mostUnits = 512
	// leastUnits is how many a far smaller sample still gets, so that it can be permuted.
	leastUnits = 32
)

// A deal puts the members of each sample, which are its rows or its groups, into units at random. Any member's unit
// can be found alone, so shards need share nothing. The units that move hold equally many members, so they are
// exchangeable. The next two hold what is left of A and of B, and stay. The last two hold their idle rows, which count
// in the estimates but not in the test.
type deal struct {
	Counts [2]int // of each sample's members
	Moving [2]int // of each sample's units that move
	Each   int    // members in such a unit
	// Paired says that the members are the same groups in both samples, and that a unit swaps only with its partner.
	Paired bool
	Seed   uint64
}

func newDeal(counts [2]int, seed uint64) deal {
	small, large := 0, 1
	if counts[1] < counts[0] {
		small, large = 1, 0
	}
	d := deal{Counts: counts, Seed: rand.NewPCG(seed, unitStream).Uint64()}
	d.Each = max(1, min(parallel.Pieces(counts[0]+counts[1], mostUnits), counts[small]/leastUnits))
	d.Moving[small] = counts[small] / d.Each
	d.Moving[large] = min(counts[large]/d.Each, mostUnits-d.Moving[small])
	return d
}

// pairedDeal returns that of so many pairs. Partners are exchangeable whatever they hold, so nothing is left over.
func pairedDeal(pairs int, seed uint64) deal {
	d := newDeal([2]int{pairs, pairs}, seed)
	d.Paired = true
	d.Moving[0] = min(pairs, mostUnits/2)
	d.Moving[1] = d.Moving[0]
	return d
}

func (d deal) moving() int { return d.Moving[0] + d.Moving[1] }

func (d deal) idle(side int) int { return d.active() + side }

// active counts the units that the test uses, which come first.
func (d deal) active() int { return d.moving() + 2 }

func (d deal) units() int { return d.active() + 2 }

// allSplits counts the ways to split the units between the samples.
func (d deal) allSplits() float64 {
	if d.Paired {
		return math.Ldexp(1, d.Moving[0])
	}
	return math.Round(math.Exp(combin.LogGeneralizedBinomial(float64(d.moving()), float64(d.Moving[0]))))
}

// unit returns that of a member of one sample. A file may be sorted, so the member's place is shuffled first.
func (d deal) unit(side, member int) uint16 {
	first := side * d.Moving[0]
	if d.Paired {
		return uint16(first + shuffled(member, d.Counts[side], d.Seed)%d.Moving[side])
	}
	if unit := shuffled(member, d.Counts[side], mix(d.Seed, uint64(side))) / d.Each; unit < d.Moving[side] {
		return uint16(first + unit)
	}
	return uint16(d.moving() + side)
}

// mix is a quick hash of a number under a key.
func mix(key, number uint64) uint64 {
	// Odd multipliers that spread a change of any bit over the product.
	const step, firstMix, secondMix = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93, 0xbf58476d1ce4e5b9
	high, low := bits.Mul64(key+number*step, firstMix)
	high, low = bits.Mul64(high^low, secondMix)
	return high ^ low
}

// shuffled returns the place of a number in a random order of those below count, which the key chooses.
func shuffled(number, count int, key uint64) (place int) {
	const (
		few    = 64 // for fewer numbers a Feistel network reaches too few of the orders
		rounds = 6  // four suffice for an ideal round function, and this one is only a quick hash
	)
	if count <= few {
		own := mix(key, uint64(number))
		for other := range uint64(count) {
			if mix(key, other) < own {
				place++
			}
		}
		return place
	}
	// A Feistel network permutes the numbers of so many bits, again and again until one lands below the count.
	half := (bits.Len(uint(count-1)) + 1) / 2
	for at := uint64(number); ; {
		for round := range uint64(rounds) {
			left, right := at>>half, at&(1<<half-1)
			at = right<<half | (left ^ mix(key, right*rounds+round)>>(64-half))
		}
		if at < uint64(count) {
			return int(at)
		}
	}
}
