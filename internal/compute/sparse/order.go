package sparse

import (
	"math"
	"slices"
)

// A quotientGraph is a graph in the course of elimination. An eliminated node becomes an element, which stands for the
// clique of its neighbours.
type quotientGraph struct {
	neighbours [][]int32 // by node: the nodes that an original edge joins it to
	elements   [][]int32 // by node: the elements that it is a member of
	members    [][]int32 // by element
	gone       []bool    // by node: it is eliminated, or set aside
	seen       []int     // the last step that visited each node or element
	outside    []int     // by element: how many of its members are outside the newest clique
	queue      *buckets
	step       int
}

// minimumDegree returns an order of elimination that keeps the fill low. Degrees are the upper bounds of Amestoy,
// Davis and Duff.
func minimumDegree(n int, entries []Entry) (order []int32) {
	g := &quotientGraph{
		neighbours: adjacency(n, entries),
		elements:   make([][]int32, n),
		members:    make([][]int32, n),
		gone:       make([]bool, n),
		seen:       make([]int, n),
		outside:    make([]int, n),
		queue:      newBuckets(n),
	}
	// A node of more neighbours than leastCrowd + crowdPerRoot·√n would make every step slow, so it goes last.
	const leastCrowd, crowdPerRoot = 16, 10
	var crowded []int32
	for i, around := range g.neighbours {
		if float64(len(around)) > leastCrowd+crowdPerRoot*math.Sqrt(float64(n)) {
			g.gone[i] = true
			crowded = append(crowded, int32(i))
		} else {
			g.queue.put(int32(i), len(around))
		}
	}
	for left := n - len(crowded); left > 0; left-- {
		pivot := g.queue.least()
		order = append(order, pivot)
		clique := g.eliminate(pivot)
		if len(clique) == left-1 { // the rest is dense in any order
			order = append(order, clique...)
			break
		}
		g.countOutside(clique)
		g.updateDegrees(pivot, left)
	}
	return append(order, crowded...)
}

// eliminate makes the pivot an element, which absorbs those that it was a member of, and returns its members.
func (g *quotientGraph) eliminate(pivot int32) (clique []int32) {
	g.step++
	g.gone[pivot] = true
	gone, seen, step := g.gone, g.seen, g.step
	join := func(nodes []int32) {
		for _, i := range nodes {
			if !gone[i] && seen[i] != step {
				seen[i] = step
				clique = append(clique, i)
			}
		}
	}
	join(g.neighbours[pivot])
	for _, e := range g.elements[pivot] {
		join(g.members[e])
		g.members[e] = nil
	}
	g.members[pivot] = clique
	return clique
}

// countOutside sets outside for every element that meets the clique.
func (g *quotientGraph) countOutside(clique []int32) {
	seen, outside, step := g.seen, g.outside, g.step
	for _, i := range clique {
		for _, e := range g.elements[i] {
			if seen[e] != step {
				seen[e] = step
				outside[e] = len(g.members[e])
			}
			outside[e]--
		}
	}
}

// updateDegrees prunes the lists of the pivot's members and queues them anew. That many nodes were left before it.
func (g *quotientGraph) updateDegrees(pivot int32, left int) {
	gone, seen, step := g.gone, g.seen, g.step
	outside := g.outside
	clique := g.members[pivot]
	for _, i := range clique {
		g.neighbours[i] = slices.DeleteFunc(g.neighbours[i], func(j int32) bool { return gone[j] || seen[j] == step })
		degree := len(g.neighbours[i]) + len(clique) - 1
		kept := g.elements[i][:0]
		for _, e := range g.elements[i] {
			if outside[e] > 0 { // or the clique has absorbed it
				degree += outside[e]
				kept = append(kept, e)
			}
		}
		kept = append(kept, pivot)
		g.elements[i] = kept
		g.queue.remove(i)
		g.queue.put(i, min(degree, left-2, g.queue.degrees[i]+len(clique)-2))
	}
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
	b.degrees[i] = degree
	b.lowest = min(b.lowest, degree)
	b.next[i], b.previous[i] = b.next[head], head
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
