package compare

import (
	"math/bits"
	"math/rand/v2"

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
// exchangeable. The last two hold what is left of A and of B, and stay.
type deal struct {
	Counts [2]int // of each sample's members
	Moving [2]int // of each sample's units that move
	Each   int    // members in such a unit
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

func (d deal) moving() int { return d.Moving[0] + d.Moving[1] }

func (d deal) units() int { return d.moving() + 2 }

// unit returns that of a member of one sample. A file may be sorted, so the member's place is shuffled first, again
// and again until it lands inside the sample (cycle walking).
func (d deal) unit(side, member int) uint16 {
	place := d.shuffle(side, uint64(member))
	for place >= uint64(d.Counts[side]) {
		place = d.shuffle(side, place)
	}
	if unit := int(place) / d.Each; unit < d.Moving[side] {
		return uint16(side*d.Moving[0] + unit)
	}
	return uint16(d.moving() + side)
}

// shuffle is a Feistel network: a random permutation of the numbers with enough bits to count one sample's members.
func (d deal) shuffle(side int, place uint64) uint64 {
	const (
		rounds    = 6 // four suffice for an ideal round function, and this one is only a quick hash
		leastHalf = 4 // bits: narrower halves reach too few of the permutations
		// Odd multipliers that spread a change of any bit over the product.
		keyStep, firstMix, secondMix = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93, 0xbf58476d1ce4e5b9
	)
	half := max(leastHalf, (bits.Len(uint(d.Counts[side]))+1)/2)
	for round := range uint64(rounds) {
		left, right := place>>half, place&(1<<half-1)
		keyed := (right ^ d.Seed) + (2*round+uint64(side))*keyStep
		high, low := bits.Mul64(keyed, firstMix)
		hash := ((high ^ low) * secondMix) >> (64 - half)
		place = right<<half | (left ^ hash)
	}
	return place
}
