package compare

import (
	"math/bits"
	"math/rand/v2"

	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// A deal puts the rows, or the groups, of each sample into units at random. Any row's unit can be found alone, so
// shards need share nothing.
type deal struct {
	Counts, Moving [2]int // of each sample's rows, and of its units that move
	Each           int    // rows in such a unit
	Seed           uint64
}

func newDeal(counts [2]int, seed uint64) deal {
	small := 0
	if counts[1] < counts[0] {
		small = 1
	}
	// A far smaller sample still gets enough units to be permuted.
	each := max(1, min(parallel.Pieces(counts[0]+counts[1], mostUnits), counts[small]/32))
	moving := [2]int{counts[0] / each, counts[1] / each}
	moving[1-small] = min(moving[1-small], mostUnits-moving[small])
	return deal{counts, moving, each, rand.NewPCG(seed, unitStream).Uint64()}
}

func (d deal) units() int { return d.Moving[0] + d.Moving[1] + 2 }

// unit returns that of a pooled row. A file may be sorted, so the row's place is shuffled first, by a Feistel network
// that is repeated until it lands inside the sample.
func (d deal) unit(row int) uint16 {
	side := min(row/d.Counts[0], 1)
	place, half := uint64(row-side*d.Counts[0]), max(4, (bits.Len(uint(d.Counts[side]))+1)/2)
	for first := true; first || place >= uint64(d.Counts[side]); first = false {
		for round := range uint64(6) {
			low := place & (1<<half - 1)
			high, rest := bits.Mul64(low^d.Seed+(2*round+uint64(side))*0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
			place = low<<half | (place>>half ^ (high^rest)*0xbf58476d1ce4e5b9>>(64-half))
		}
	}
	if unit := int(place) / d.Each; unit < d.Moving[side] {
		return uint16(side*d.Moving[0] + unit)
	}
	return uint16(d.units() - 2 + side)
}
