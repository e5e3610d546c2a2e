package svm

import "math"

// leaders keeps the rows with the largest scores.
type leaders struct {
	entries []entry
	count   int
	floor   float64 // a score must pass it to matter
}

type entry struct {
	row   int
	score float64
}

func newLeaders(count int) *leaders { return &leaders{make([]entry, 0, count), count, math.Inf(-1)} }

// add keeps a heap with the least score at its root.
func (l *leaders) add(row int, score float64) {
	at, heap := 0, l.entries
	if len(heap) < l.count {
		heap = append(heap, entry{})
		for at = len(heap) - 1; at > 0 && heap[(at-1)/2].score > score; at = (at - 1) / 2 {
			heap[at] = heap[(at-1)/2]
		}
	} else {
		at = sink(heap, score)
	}
	if heap[at], l.entries = (entry{row, score}), heap; len(heap) == l.count {
		l.floor = heap[0].score
	}
}

// sink drops the root of a heap, and returns the place that it has made for an entry of that score.
func sink(heap []entry, score float64) (at int) {
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].score < heap[child].score {
			child++
		}
		if heap[child].score >= score {
			break
		}
		heap[at] = heap[child]
	}
	return at
}

// rows empties the heap, and returns its rows from the largest score down.
func (l *leaders) rows() []int {
	rows := make([]int, len(l.entries))
	for last := len(rows) - 1; last >= 0; last-- {
		rows[last] = l.entries[0].row
		l.entries[sink(l.entries[:last], l.entries[last].score)] = l.entries[last]
	}
	return rows
}
