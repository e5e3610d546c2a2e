package svm

import "math"

// A topHeap keeps the rows with the largest scores, in a heap with the least of them at its root.
type topHeap struct {
	entries []entry
	count   int
	floor   float64 // a score must pass it to matter
}

type entry struct {
	row   int
	score float64
}

func newTopHeap(count int) *topHeap {
	return &topHeap{entries: make([]entry, 0, count), count: count, floor: math.Inf(-1)}
}

// add takes a row whose score is above the floor.
func (h *topHeap) add(row int, score float64) {
	var at int
	heap := h.entries
	if len(heap) < h.count {
		heap = append(heap, entry{})
		for at = len(heap) - 1; at > 0 && heap[(at-1)/2].score > score; at = (at - 1) / 2 {
			heap[at] = heap[(at-1)/2]
		}
	} else {
		at = siftDown(heap, score)
	}
	heap[at] = entry{row, score}
	h.entries = heap
	if len(heap) == h.count {
		h.floor = heap[0].score
	}
}

// siftDown drops the root of a heap, and returns the place that it has made for an entry of that score.
func siftDown(heap []entry, score float64) (at int) {
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1].score < heap[child].score {
			child++
		}
		if heap[child].score >= score {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	return at
}

// rows empties the heap, and returns its rows from the largest score down.
func (h *topHeap) rows() []int {
	rows := make([]int, len(h.entries))
	for last := len(rows) - 1; last >= 0; last-- {
		rows[last] = h.entries[0].row
		at := siftDown(h.entries[:last], h.entries[last].score)
		h.entries[at] = h.entries[last]
	}
	return rows
}
