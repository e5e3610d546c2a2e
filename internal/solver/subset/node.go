package subset

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A node is a set of columns taken, and size more that are undecided.
type node struct {
	chosen []int
	size   int
	ids    []int

	g     dense.Mat // the undecided columns' cross products, after the chosen ones
	c     []float64 // and theirs with the target
	taken float64   // the RSS of the chosen columns alone

	inverted bool      // G is well conditioned, and these three are valid:
	v        dense.Mat // G⁻¹
	beta     []float64 // V·c
	all      float64   // the RSS with every undecided column too
	suspect  int       // otherwise, the id of a column that the others nearly determine, or -1

	bound float64 // on the RSS of anything below
	spare [2][]float64
}

func newNode(capacity int) *node {
	width := dense.PackedSize[float64](capacity, 1)
	vector := func() []float64 { return make([]float64, width) }
	return &node{
		ids: make([]int, capacity), g: dense.NewAligned[float64](width+simd.Block/2, width), v: dense.NewAligned[float64](width+simd.Block/2, width),
		c: vector(), beta: vector(), spare: [2][]float64{vector(), vector()}, suspect: -1,
	}
}

func (n *node) copyFrom(other *node) {
	size := other.size
	n.chosen = append(n.chosen[:0], other.chosen...)
	n.size, n.taken, n.inverted, n.all, n.suspect, n.bound = size, other.taken, other.inverted, other.all, other.suspect, other.bound
	copy(n.ids, other.ids[:size])
	copy(n.c, other.c[:size])
	copy(n.beta, other.beta[:size])
	k, zeros := simd.For[float64](), n.spare[0][:dense.PackedSize[float64](size, 1)]
	clear(zeros)
	if k.Shift(n.g.Data, n.g.Stride, other.g.Data, other.g.Stride, size, zeros); n.inverted {
		k.Shift(n.v.Data, n.v.Stride, other.v.Data, other.v.Stride, size, zeros)
	}
}

// remove puts the last undecided column in place j of a symmetric matrix and its vector.
func remove(m dense.Mat, vector []float64, j, last int) {
	vector[j] = vector[last]
	copy(m.Data[j*m.Stride:][:last], m.Data[last*m.Stride:])
	m.Set(j, j, m.At(last, last))
	for i, v := range m.Data[j*m.Stride:][:last] {
		m.Data[i*m.Stride+j] = v
	}
}

// eliminate is remove, with the rank-one update that sweeps column j out first. It returns vector[j]²/m[j][j].
func (n *node) eliminate(m dense.Mat, vector []float64, j, last int) float64 {
	k := simd.For[float64]()
	pivot, own := m.At(j, j), vector[j]
	row, scaled := n.spare[0], n.spare[1]
	copy(row, m.Data[j*m.Stride:][:last+1])
	row[j] = row[last]
	remove(m, vector, j, last)
	if last == 0 {
		return own * own / pivot
	}
	// Whole tiles are quicker than ragged ones, and the zeros keep their margins as they are.
	rows, panels := parallel.Pieces(last, k.Rows)*k.Rows, parallel.Pieces(last, k.Cols)
	rows = min(rows, len(row))
	clear(row[last:max(rows, panels*k.Cols)])
	copy(scaled, row[:rows])
	k.Scale(scaled[:last], 1/pivot)
	k.Tiles(simd.Dot, simd.Subtract, m.Data, m.Stride, scaled, 1, rows, row, k.Cols, 1, panels)
	k.Axpy(vector[:last], -own, scaled)
	return own * own / pivot
}

// take chooses undecided column j.
func (n *node) take(j int) {
	n.size--
	n.chosen = append(n.chosen, n.ids[j])
	n.ids[j] = n.ids[n.size]
	if n.g.At(j, j) > dependent {
		n.taken -= n.eliminate(n.g, n.c, j, n.size)
	} else {
		remove(n.g, n.c, j, n.size)
	}
	if n.inverted {
		remove(n.v, n.beta, j, n.size)
	}
}

// leave rules out undecided column j.
func (n *node) leave(j int) {
	n.size--
	n.ids[j] = n.ids[n.size]
	if remove(n.g, n.c, j, n.size); n.inverted {
		n.all += n.eliminate(n.v, n.beta, j, n.size)
		n.bound = max(n.bound, n.all)
	}
}

// dropDependent leaves out the columns that the chosen ones determine.
func (n *node) dropDependent() {
	for j := n.size - 1; j >= 0; j-- {
		if n.g.At(j, j) <= dependent {
			n.leave(j)
		}
	}
}

// invert computes V if G allows it, and otherwise names a suspect. Updates to a V of larger entries than
// these would lose the digits that pruning needs.
func (n *node) invert(team parallel.Team, rank int) {
	const inflationLimit = 1e6
	size := n.size
	if n.suspect = -1; size == 0 || size+len(n.chosen) > 2*rank {
		return
	}
	l := dense.NewAligned[float64](size, size)
	dense.Copy(l, n.g.Slice(0, size, 0, size))
	l.AddDiagonal(1e-14)
	if !dense.Cholesky(team, l) {
		dense.Copy(l, n.g.Slice(0, size, 0, size))
		if l.AddDiagonal(dependent); !dense.Cholesky(team, l) {
			return
		}
	}
	root, worst := dense.InverseT(team, l), inflationLimit
	for j := range size {
		if inflation := dense.Dot(root.Row(j), root.Row(j)); !(inflation <= worst) {
			n.suspect, worst = n.ids[j], inflation
		}
	}
	along := dense.Shape(append(n.spare[0][:0], n.c[:size]...), 1, size)
	dense.Forward(team, l, along)
	n.all = n.taken - dense.Dot(along.Data, along.Data)
	if n.suspect >= 0 {
		// The added diagonal is a penalty, which overstates the RSS by at most itself times ‖β‖².
		dense.Backward(team, l, along)
		if size+len(n.chosen) <= rank {
			n.bound = max(n.bound, n.all-100*dependent*dense.Dot(along.Data, along.Data)-math.Sqrt(dependent)*1e-3)
		}
		return
	}
	v := n.v.Slice(0, size, 0, size)
	dense.Mul(team, simd.Set, v, root, root, dense.TransB|dense.Lower)
	v.Mirror()
	dense.Backward(team, l, along)
	copy(n.beta, along.Data)
	n.inverted, n.bound = true, max(n.bound, n.all)
}
