package lipschitz

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// Distances returns the Euclidean distances between the rows of x.
func Distances(t parallel.Team, x dense.Mat) (dense.Mat, error) {
	if err := t.Reserve(8*float64(x.Rows)*float64(x.Rows), "the distances between all rows", "use fewer rows"); err != nil {
		return dense.Mat{}, err
	}
	d := dense.New[float64](x.Rows, x.Rows)
	tile.Store(d, tile.Gram[float64](t, &tile.Formula{Pair: simd.Squared}, x))
	t.For(d.Rows, func(_, i int) {
		for j, v := range d.Row(i)[:i+1] {
			d.Set(i, j, math.Sqrt(v))
		}
	})
	d.Mirror()
	return d, t.Err()
}

// An edge is a constraint f[from] − f[to] ≤ L·distance that holds with equality. Its multiplier is a flow.
type edge struct {
	from, to int
	flow     float64
}

// A visit is a node of a tree, with the edge to its parent, where that is in the walk, and its subtree's weight.
type visit struct {
	node, parent int
	edge         *edge
	weight       float64
}

// along returns +1 if the edge leads to the parent, and −1 if it leads from it.
func (v visit) along() float64 {
	if v.edge.from == v.node {
		return 1
	}
	return -1
}

type forest struct {
	f, weights []float64
	edges      [][]*edge // by node
	walks      [2][]visit
}

// Fit solves the problem for any metric, by a dual active set: it adds violated constraints until there are none, and
// the active ones form a forest. It returns the fit, and Σ flow·L·distance, which is at least ⟨w∘(y − f), g⟩ for every
// L-Lipschitz g. Weights may be nil.
func Fit(t parallel.Team, distances dense.Mat, y, weights []float64, limit float64) (f []float64, support float64) {
	n := len(y)
	if weights == nil {
		weights = slices.Repeat([]float64{1}, n)
	}
	s := &forest{f: slices.Clone(y), weights: weights, edges: make([][]*edge, n)}
	tolerance := 1e-11*(slices.Max(y)-slices.Min(y)) + 1e-14*math.Abs(y[0])
	t = t.Worth(10 * float64(n*n))
	k, rooms := simd.For[float64](), dense.New[float64](t.Threads, n+16-n%16)
	lowest := make([]int, n)
	for settled := false; !settled && t.Err() == nil; {
		t.Ranges(n, 64, func(worker, from, to int) {
			for i, room := from, rooms.Row(worker); i < to; i++ {
				for j := copy(room, s.f); j < len(room); j++ {
					room[j] = math.MaxFloat64
				}
				k.Axpy(room[:n], limit, distances.Row(i))
				_, lowest[i] = k.Least(room)
			}
		})
		settled = true
		for i, j := range lowest {
			if gap := limit * distances.At(i, j); t.Err() == nil && s.f[i]-s.f[j] > gap+tolerance {
				s.enforce(&edge{from: i, to: j}, gap)
				settled = false
			}
		}
	}
	for _, edges := range s.edges {
		for _, e := range edges {
			support += e.flow * limit * distances.At(e.from, e.to) / 2
		}
	}
	return s.f, support
}

// enforce raises the flow of a new edge until its constraint holds, and drops each edge whose flow reaches 0 on the way.
func (s *forest) enforce(added *edge, gap float64) {
	for {
		upper := s.walk(0, added.from)
		if at := slices.IndexFunc(upper, func(v visit) bool { return v.node == added.to }); at >= 0 {
			if !s.circulate(added, upper, at) {
				return
			}
			continue
		}
		// The upper tree sinks, and the lower rises. Each edge carries the share of its subtree.
		trees := [2][]visit{upper, s.walk(1, added.to)}
		step := (s.f[added.from] - s.f[added.to] - gap) / (1/upper[0].weight + 1/trees[1][0].weight)
		var spent *edge
		for side, tree := range trees {
			for _, v := range tree[1:] {
				if rate := float64(1-2*side) * v.along() * v.weight / tree[0].weight; v.edge.flow+rate*step < 0 {
					step, spent = -v.edge.flow/rate, v.edge
				}
			}
		}
		for side, tree := range trees {
			move := float64(1-2*side) * step / tree[0].weight
			s.f[tree[0].node] -= move
			for _, v := range tree[1:] {
				s.f[v.node] -= move
				v.edge.flow = max(v.edge.flow+move*v.along()*v.weight, 0)
			}
		}
		if added.flow += step; spent == nil {
			s.edges[added.from], s.edges[added.to] = append(s.edges[added.from], added), append(s.edges[added.to], added)
			return
		}
		s.drop(spent)
	}
}

// circulate sends flow round the cycle that the edge would close, until that breaks. By the triangle inequality it
// does, unless the violation was only rounding.
func (s *forest) circulate(added *edge, tree []visit, end int) bool {
	var spent *edge
	for v := tree[end]; v.edge != nil; v = tree[v.parent] {
		if v.along() < 0 && (spent == nil || v.edge.flow < spent.flow) {
			spent = v.edge
		}
	}
	if spent == nil {
		return false
	}
	step := spent.flow
	for v := tree[end]; v.edge != nil; v = tree[v.parent] {
		v.edge.flow += step * v.along()
	}
	added.flow += step
	s.drop(spent)
	return true
}

func (s *forest) drop(e *edge) {
	for _, node := range []int{e.from, e.to} {
		s.edges[node] = slices.DeleteFunc(s.edges[node], func(other *edge) bool { return other == e })
	}
}

// walk lists the tree of a node, parents first.
func (s *forest) walk(buffer, root int) []visit {
	tree := s.walks[buffer][:0]
	tree = append(tree, visit{node: root, weight: s.weights[root]})
	for at := 0; at < len(tree); at++ {
		node, up := tree[at].node, tree[at].edge
		for _, e := range s.edges[node] {
			if child := e.from + e.to - node; e != up {
				tree = append(tree, visit{child, at, e, s.weights[child]})
			}
		}
	}
	for at := len(tree) - 1; at > 0; at-- {
		tree[tree[at].parent].weight += tree[at].weight
	}
	s.walks[buffer] = tree
	return tree
}
