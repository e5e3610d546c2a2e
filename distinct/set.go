package distinct

import "hash/maphash"

// A set keeps its items in an order that depends only on the calls made, which a map does not. Most lookups of a
// CVM miss, and a byte a slot settles those within the cache.
type set[T comparable] struct {
	hash   func(T) uint64
	items  []T
	tags   []uint8 // by slot: zero if it is empty, and otherwise some bits of the hash
	places []int32 // by slot: where its item is
}

func newSet[T comparable]() set[T] {
	seed := maphash.MakeSeed()
	s := set[T]{hash: func(item T) uint64 { return maphash.Comparable(seed, item) }}
	s.index(256)
	return s
}

func tagOf(hash uint64) uint8 { return uint8(hash>>56) | 1 }

func (s *set[T]) mayHold(hash uint64) bool {
	mask, tag := uint64(len(s.tags)-1), tagOf(hash)
	for at := hash & mask; s.tags[at] != 0; at = (at + 1) & mask {
		if s.tags[at] == tag {
			return true
		}
	}
	return false
}

// find returns the item's slot, or the empty one where it would go.
func (s *set[T]) find(item T, hash uint64) uint64 {
	mask, tag := uint64(len(s.tags)-1), tagOf(hash)
	at := hash & mask
	for s.tags[at] != 0 && (s.tags[at] != tag || s.items[s.places[at]] != item) {
		at = (at + 1) & mask
	}
	return at
}

func (s *set[T]) insert(item T, hash uint64) {
	if at := s.find(item, hash); s.tags[at] == 0 {
		s.tags[at], s.places[at], s.items = tagOf(hash), int32(len(s.items)), append(s.items, item)
		if 3*len(s.items) > len(s.tags) {
			s.index(2 * len(s.tags))
		}
	}
}

func (s *set[T]) remove(item T, hash uint64) {
	hole, mask := s.find(item, hash), uint64(len(s.tags)-1)
	if s.tags[hole] == 0 {
		return
	}
	place, last := s.places[hole], s.items[len(s.items)-1]
	s.places[s.find(last, s.hash(last))], s.items[place] = place, last
	for at := (hole + 1) & mask; s.tags[at] != 0; at = (at + 1) & mask { // those that probed past the hole move up
		if home := s.hash(s.items[s.places[at]]); (at-home)&mask >= (at-hole)&mask {
			s.tags[hole], s.places[hole], hole = s.tags[at], s.places[at], at
		}
	}
	s.tags[hole], s.items = 0, s.items[:len(s.items)-1]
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

func (s *set[T]) index(slots int) {
	if clear(s.tags); slots != len(s.tags) {
		s.tags, s.places = make([]uint8, slots), make([]int32, slots)
	}
	for place, item := range s.items {
		hash := s.hash(item)
		at := s.find(item, hash)
		s.tags[at], s.places[at] = tagOf(hash), int32(place)
	}
}
