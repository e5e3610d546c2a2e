package sparse

import (
	"math"
	"slices"
)

// minimumDegree returns an order of elimination that keeps the fill low. An eliminated node becomes an element that
// stands for the clique of its neighbours, and degrees are the upper bounds of Amestoy, Davis and Duff.
func minimumDegree(n int, entries []Entry) (order []int32) {
	neighbours := adjacency(n, entries)
	elements, members := make([][]int32, n), make([][]int32, n)
	gone, seen, outside := make([]bool, n), make([]int, n), make([]int, n)
	queue := newBuckets(n)
	var crowded []int32 // these would make every step slow, so they go last
	for i, around := range neighbours {
		if gone[i] = float64(len(around)) > 16+10*math.Sqrt(float64(n)); gone[i] {
			crowded = append(crowded, int32(i))
		} else {
			queue.put(int32(i), len(around))
		}
	}
	for left := n - len(crowded); left > 0; left-- {
		pivot, step := queue.least(), len(order)+1
		order, gone[pivot] = append(order, pivot), true
		var clique []int32
		join := func(nodes []int32) {
			for _, i := range nodes {
				if !gone[i] && seen[i] != step {
					seen[i], clique = step, append(clique, i)
				}
			}
		}
		join(neighbours[pivot])
		for _, e := range elements[pivot] {
			join(members[e])
			members[e] = nil
		}
		if members[pivot] = clique; len(clique) == left-1 { // the rest is dense in any order
			order = append(order, clique...)
			break
		}
		for _, i := range clique {
			for _, e := range elements[i] {
				if seen[e] != step {
					seen[e], outside[e] = step, len(members[e])
				}
				outside[e]--
			}
		}
		for _, i := range clique {
			neighbours[i] = slices.DeleteFunc(neighbours[i], func(j int32) bool { return gone[j] || seen[j] == step })
			degree, kept := len(neighbours[i])+len(clique)-1, elements[i][:0]
			for _, e := range elements[i] {
				if outside[e] > 0 { // or the clique has absorbed it
					degree, kept = degree+outside[e], append(kept, e)
				}
			}
			kept = append(kept, pivot)
			elements[i] = kept
			queue.remove(i)
			queue.put(i, min(degree, left-2, queue.degrees[i]+len(clique)-2))
		}
	}
	return append(order, crowded...)
}

func adjacency(n int, entries []Entry) [][]int32 {
	both := make([]Entry, 0, 2*len(entries))
	for _, e := range entries {
		if e.Row != e.Col {
			both = append(both, e, Entry{Row: e.Col, Col: e.Row})
		}
	}
	pattern := New(n, both)
	neighbours := make([][]int32, n)
	for j := range neighbours {
		neighbours[j], _ = pattern.column(j)
	}
	return neighbours
}

// buckets lists the nodes by degree. Index n + d heads the ring of degree d.
type buckets struct {
	next, previous []int32
	degrees        []int
	lowest         int
}

func newBuckets(n int) *buckets {
	b := &buckets{next: make([]int32, 2*n+1), previous: make([]int32, 2*n+1), degrees: make([]int, n)}
	for i := range b.next {
		b.next[i], b.previous[i] = int32(i), int32(i)
	}
	return b
}

func (b *buckets) put(i int32, degree int) {
	degree = min(max(degree, 0), len(b.degrees))
	head := int32(len(b.degrees) + degree)
	b.next[i], b.previous[i], b.degrees[i], b.lowest = b.next[head], head, degree, min(b.lowest, degree)
	b.previous[b.next[head]], b.next[head] = i, i
}

func (b *buckets) remove(i int32) {
	b.next[b.previous[i]], b.previous[b.next[i]] = b.next[i], b.previous[i]
}

// least removes and returns a node of the lowest degree.
func (b *buckets) least() int32 {
	for int(b.next[len(b.degrees)+b.lowest]) >= len(b.degrees) {
		b.lowest++
	}
	i := b.next[len(b.degrees)+b.lowest]
	b.remove(i)
	return i
}
