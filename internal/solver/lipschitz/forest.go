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
	need := 8 * float64(x.Rows) * float64(x.Rows)
	if err := t.Reserve(need, "the distances between all rows", "use fewer rows"); err != nil {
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

// A forest is the active constraints, with the fit f that they give.
type forest struct {
	f, weights []float64
	edges      [][]*edge  // by node
	walks      [2][]visit // memory for the two trees that an edge joins
}

// A Solution is a fit, with what its active constraints say of it.
type Solution struct {
	F       []float64
	Support float64 // Σ flow·L·distance, which is at least ⟨w∘(y − f), g⟩ for every L-Lipschitz g
	Freedom int     // the number of trees
}

// Fit solves the problem for any metric, by a dual active set: it adds violated constraints until there are none, and
// the active ones form a forest. Weights may be nil.
func Fit(t parallel.Team, distances dense.Mat, y, weights []float64, limit float64) Solution {
	const (
		// A smaller violation than these shares of the spread and of the size of y is rounding.
		spreadShare, sizeShare = 1e-11, 1e-14
		pairCost               = 10 // of reading a distance, in floating-point operations
		lanes                  = 16 // a vector for Least is a multiple of this
	)
	n := len(y)
	if weights == nil {
		weights = slices.Repeat([]float64{1}, n)
	}
	s := &forest{f: slices.Clone(y), weights: weights, edges: make([][]*edge, n)}
	tolerance := spreadShare*(slices.Max(y)-slices.Min(y)) + sizeShare*math.Abs(y[0])
	t = t.Worth(pairCost * float64(n*n))
	scratch := dense.New[float64](t.Threads, n+lanes-n%lanes)
	tightest := make([]int, n)
	for violated := true; violated && t.Err() == nil; {
		s.findTightest(t, tightest, distances, limit, scratch)
		violated = false
		for i, j := range tightest {
			if gap := limit * distances.At(i, j); t.Err() == nil && s.f[i]-s.f[j] > gap+tolerance {
				s.enforce(&edge{from: i, to: j}, gap)
				violated = true
			}
		}
	}
	support, ends := 0.0, 0
	for _, edges := range s.edges {
		ends += len(edges)
		for _, e := range edges { // each is listed at both its ends
			support += e.flow * limit * distances.At(e.from, e.to) / 2
		}
	}
	return Solution{F: s.f, Support: support, Freedom: n - ends/2}
}

// findTightest sets, for each node i, the node j with the least f[j] + limit·distance. Scratch has a padded row for
// each thread.
func (s *forest) findTightest(t parallel.Team, tightest []int, distances dense.Mat, limit float64, scratch dense.Mat) {
	const rowsPerTask = 64
	k := simd.For[float64]()
	n := len(s.f)
	t.Ranges(n, rowsPerTask, func(worker, from, to int) {
		bounds := scratch.Row(worker)
		for j := n; j < len(bounds); j++ {
			bounds[j] = math.MaxFloat64
		}
		for i := from; i < to; i++ {
			copy(bounds, s.f)
			k.Axpy(bounds[:n], limit, distances.Row(i))
			_, tightest[i] = k.Least(bounds)
		}
	})
}

// enforce raises the flow of a new edge until its constraint holds, and drops each edge whose flow reaches 0 on the
// way.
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
		lower := s.walk(1, added.to)
		step := (s.f[added.from] - s.f[added.to] - gap) / (1/upper[0].weight + 1/lower[0].weight)
		step, blocking := ratioTest(upper, 1, step, nil)
		step, blocking = ratioTest(lower, -1, step, blocking)
		s.sink(upper, step)
		s.sink(lower, -step)
		added.flow += step
		if blocking == nil {
			s.edges[added.from] = append(s.edges[added.from], added)
			s.edges[added.to] = append(s.edges[added.to], added)
			return
		}
		s.drop(blocking)
	}
}

// ratioTest shortens a step of flow out of a tree's root, or with a sign of −1 into it, so that no edge's flow turns
// negative. It returns the edge that blocks the step, which is the given one if none of the tree's does.
func ratioTest(tree []visit, sign, step float64, blocking *edge) (float64, *edge) {
	for _, v := range tree[1:] {
		if rate := sign * v.along() * v.weight / tree[0].weight; v.edge.flow+rate*step < 0 {
			step = -v.edge.flow / rate
			blocking = v.edge
		}
	}
	return step, blocking
}

// sink lowers a tree as one, by taking that much flow out of its root.
func (s *forest) sink(tree []visit, flow float64) {
	fall := flow / tree[0].weight
	s.f[tree[0].node] -= fall
	for _, v := range tree[1:] {
		s.f[v.node] -= fall
		v.edge.flow = max(v.edge.flow+fall*v.along()*v.weight, 0)
	}
}

// circulate sends flow round the cycle that the edge would close, until that breaks. By the triangle inequality it
// does, unless the violation was only rounding.
func (s *forest) circulate(added *edge, tree []visit, end int) bool {
	var blocking *edge
	for v := tree[end]; v.edge != nil; v = tree[v.parent] {
		if v.along() < 0 && (blocking == nil || v.edge.flow < blocking.flow) {
			blocking = v.edge
		}
	}
	if blocking == nil {
		return false
	}
	step := blocking.flow
	for v := tree[end]; v.edge != nil; v = tree[v.parent] {
		v.edge.flow += step * v.along()
	}
	added.flow += step
	s.drop(blocking)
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
			if e != up {
				child := e.from + e.to - node
				tree = append(tree, visit{node: child, parent: at, edge: e, weight: s.weights[child]})
			}
		}
	}
	for at := len(tree) - 1; at > 0; at-- {
		tree[tree[at].parent].weight += tree[at].weight
	}
	s.walks[buffer] = tree
	return tree
}
