package compare

import "slices"

// manyRows is the least size of a large set of equal rows.
const manyRows = 10

// differentRows returns one of each different row of A and of B, and the large sets of equal rows by key.
func differentRows(keys []float64, sizes [2]int) (rows [2][]int, large map[uint64]repeat) {
	kinds := slices.Clone(keys)
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	counts := make([][2]int32, len(kinds))
	large = map[uint64]repeat{}
	for row, key := range keys {
		side, _ := locate(sizes, row)
		kind, _ := slices.BinarySearch(kinds, key)
		count := &counts[kind]
		count[side]++
		if count[side] == 1 {
			rows[side] = append(rows[side], row)
		}
		if count[0]+count[1] >= manyRows {
			large[uint64(key)] = repeat{Counts: [2]int{int(count[0]), int(count[1])}, Chosen: row}
		}
	}
	return rows, large
}

// nextToNone is the most copies that a sample can have, as a share of the other's rate, and count as having none.
const nextToNone = 0.05

// commonRows returns the keys of the very common rows that are no copies, and how many rows the other keys have. A
// change in the share of such a row is a real one. It is in both samples, or has default values, or else is stuck in
// one sample while the other has next to no copies.
func (m *makeup) commonRows(large map[uint64]repeat, sizes [2]int) (common map[uint64]bool, others int) {
	const timesTheMean, leastShare = 10, 0.01
	others = sizes[0] + sizes[1]
	least := float64(others) * max(timesTheMean/float64(m.kinds[0]+m.kinds[1]), leastShare)
	common = map[uint64]bool{}
	copies := [2]int{sizes[0] - m.kinds[0], sizes[1] - m.kinds[1]}
	var lone [2][]uint64
	for key, set := range large {
		a, b := set.Counts[0], set.Counts[1]
		switch {
		case float64(a+b) < least:
		case min(a, b) > 0 || m.ofDefaults(set.Chosen):
			common[key] = true
			copies[0] -= max(a-1, 0)
			copies[1] -= max(b-1, 0)
		default:
			side, _ := locate(sizes, set.Chosen)
			lone[side] = append(lone[side], key)
		}
	}
	for side, keys := range lone {
		for _, key := range keys {
			if float64(copies[1-side]*sizes[side]) <= nextToNone*float64(copies[side]*sizes[1-side]) {
				common[key] = true
			}
		}
	}
	for key := range common {
		others -= large[key].Counts[0] + large[key].Counts[1]
	}
	return common, others
}
