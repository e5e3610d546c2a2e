package distinct

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// A set keeps its items in an order that depends only on the calls made, which a map does not. Most lookups of a
// CVM miss, and a byte a slot settles those within the cache.
type set[T comparable] struct {
	hash   func(T) uint64
	items  []T
	tags   []uint8 // by slot: zero if it is empty, and otherwise some bits of the hash
	places []int32 // by slot: where its item is
}

// slotsPerItem keeps a set so empty that most misses end at their first slot.
const slotsPerItem = 3

func newSet[T comparable]() set[T] {
	seed := maphash.MakeSeed()
	s := set[T]{hash: func(item T) uint64 { return maphash.Comparable(seed, item) }}
	s.index(firstSlots)
	return s
}

// tagOf takes the top byte, which the choice of slot does not use, and is never zero.
func tagOf(hash uint64) uint8 { return uint8(hash>>56) | 1 }

// mayHold reports false only if the set has no item with that hash.
func (s *set[T]) mayHold(hash uint64) bool {
	mask := uint64(len(s.tags) - 1)
	tag := tagOf(hash)
	for at := hash & mask; s.tags[at] != 0; at = (at + 1) & mask {
		if s.tags[at] == tag {
			return true
		}
	}
	return false
}

// find returns the item's slot, or the empty one where it would go.
func (s *set[T]) find(item T, hash uint64) uint64 {
	mask := uint64(len(s.tags) - 1)
	tag := tagOf(hash)
	at := hash & mask
	for s.tags[at] != 0 && (s.tags[at] != tag || s.items[s.places[at]] != item) {
		at = (at + 1) & mask
	}
	return at
}

func (s *set[T]) insert(item T, hash uint64) {
	at := s.find(item, hash)
	if s.tags[at] != 0 {
		return
	}
	s.tags[at] = tagOf(hash)
	s.places[at] = int32(len(s.items))
	s.items = append(s.items, item)
	if slotsPerItem*len(s.items) > len(s.tags) {
		s.index(2 * len(s.tags))
	}
}

func (s *set[T]) remove(item T, hash uint64) {
	hole := s.find(item, hash)
	if s.tags[hole] == 0 {
		return
	}
	// The last item takes the place of the removed one.
	place := s.places[hole]
	last := s.items[len(s.items)-1]
	s.places[s.find(last, s.hash(last))] = place
	s.items[place] = last
	s.items = s.items[:len(s.items)-1]

	// Backward-shift deletion: those that probed past the hole move up.
	mask := uint64(len(s.tags) - 1)
	for at := (hole + 1) & mask; s.tags[at] != 0; at = (at + 1) & mask {
		home := s.hash(s.items[s.places[at]])
		if (at-home)&mask >= (at-hole)&mask {
			s.tags[hole] = s.tags[at]
			s.places[hole] = s.places[at]
			hole = at
		}
	}
	s.tags[hole] = 0
}

// keep asks about each item in order.
func (s *set[T]) keep(wanted func() bool) {
	kept := s.items[:0]
	for _, item := range s.items {
		if wanted() {
			kept = append(kept, item)
		}
	}
	s.items = kept
	s.index(len(s.tags))
}

// reserve makes room for that many items.
func (s *set[T]) reserve(items int) {
	s.items = slices.Grow(s.items, items)
	s.index(1 << bits.Len(uint(slotsPerItem*items)))
}

// index enters every item anew, in that many slots.
func (s *set[T]) index(slots int) {
	if slots == len(s.tags) {
		clear(s.tags)
	} else {
		s.tags = make([]uint8, slots)
		s.places = make([]int32, slots)
	}
	for place, item := range s.items {
		hash := s.hash(item)
		at := s.find(item, hash)
		s.tags[at] = tagOf(hash)
		s.places[at] = int32(place)
	}
}
