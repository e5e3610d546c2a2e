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
	// The last tile of an update may reach past the last row.
	matrix := func() dense.Mat { return dense.NewAligned[float64](width+simd.Block/2, width) }
	return &node{
		ids:     make([]int, capacity),
		g:       matrix(),
		c:       vector(),
		v:       matrix(),
		beta:    vector(),
		suspect: -1,
		spare:   [2][]float64{vector(), vector()},
	}
}

func (n *node) copyFrom(other *node) {
	size := other.size
	n.chosen = append(n.chosen[:0], other.chosen...)
	n.size = size
	n.taken = other.taken
	n.inverted = other.inverted
	n.all = other.all
	n.suspect = other.suspect
	n.bound = other.bound
	copy(n.ids, other.ids[:size])
	copy(n.c, other.c[:size])
	copy(n.beta, other.beta[:size])
	// A shift by zero copies a whole matrix in one call.
	k := simd.For[float64]()
	zeros := n.spare[0][:dense.PackedSize[float64](size, 1)]
	clear(zeros)
	k.Shift(n.g.Data, n.g.Stride, other.g.Data, other.g.Stride, size, zeros)
	if n.inverted {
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
	pivot := m.At(j, j)
	own := vector[j]
	row, scaled := n.spare[0], n.spare[1]
	copy(row, m.Data[j*m.Stride:][:last+1])
	row[j] = row[last]
	remove(m, vector, j, last)
	if last == 0 {
		return own * own / pivot
	}
	// Whole tiles are quicker than ragged ones, and the zeros keep their margins as they are.
	rows := min(parallel.Pieces(last, k.Rows)*k.Rows, len(row))
	panels := parallel.Pieces(last, k.Cols)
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
	remove(n.g, n.c, j, n.size)
	if n.inverted {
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

// cholesky factors G, with a ridge that is as small as will do.
func (n *node) cholesky(team parallel.Team) (l dense.Mat, ok bool) {
	const rounding = 1e-14 // of entries near 1
	l = dense.NewAligned[float64](n.size, n.size)
	for _, ridge := range [...]float64{rounding, dependent} {
		dense.Copy(l, n.g.Slice(0, n.size, 0, n.size))
		l.AddDiagonal(ridge)
		if dense.Cholesky(team, l) {
			return l, true
		}
	}
	return l, false
}

// invert computes V if G allows it, and otherwise names a suspect.
func (n *node) invert(team parallel.Team, rank int) {
	const (
		mostInflation = 1e6  // updates to a V of larger entries would lose the digits that pruning needs
		ridgeSafety   = 100  // the β at hand is the ridge's, which may be much shorter than the true one
		roundingShare = 1e-3 // of the length of a dependent column, which allows for the factor's rounding
	)
	size := n.size
	n.suspect = -1
	if size == 0 || size+len(n.chosen) > 2*rank {
		return
	}
	l, ok := n.cholesky(team)
	if !ok {
		return
	}
	root := dense.InverseT(team, l)
	worst := mostInflation
	for j := range size {
		if inflation := dense.Dot(root.Row(j), root.Row(j)); !(inflation <= worst) {
			n.suspect, worst = n.ids[j], inflation
		}
	}
	beta := dense.Shape(n.spare[0], 1, size)
	copy(beta.Data, n.c[:size])
	dense.Forward(team, l, beta)
	n.all = n.taken - dense.Dot(beta.Row(0), beta.Row(0))
	dense.Backward(team, l, beta)
	if n.suspect >= 0 {
		if size+len(n.chosen) <= rank {
			// The ridge is a penalty, which overstates the RSS by at most itself times ‖β‖².
			overstated := ridgeSafety * dependent * dense.Dot(beta.Row(0), beta.Row(0))
			n.bound = max(n.bound, n.all-overstated-math.Sqrt(dependent)*roundingShare)
		}
		return
	}
	v := n.v.Slice(0, size, 0, size)
	dense.Mul(team, simd.Set, v, root, root, dense.TransB|dense.Lower)
	v.Mirror()
	copy(n.beta, beta.Row(0))
	n.inverted = true
	n.bound = max(n.bound, n.all)
}
