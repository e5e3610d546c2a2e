// Package lipschitz solves weighted least squares where each two fitted values differ by at most L times their
// distance.
package lipschitz

import (
	"math"
	"slices"
)

// A Chain solves the problem on a line, exactly, in O(n log n). It keeps its memory for the next one.
//
// The least cost of the first i points, as a function of the last fitted value, has a rising piecewise-linear
// derivative. Each point adds a line to that. Each gap cuts it at its zero, and inserts a flat piece there.
// The pieces lie in a splay tree whose root is the last flat one, so the next zero is found near it.
type Chain struct {
	pieces []piece // the first stands for none
	path   []int32
	weight float64 // of the points so far; a piece's slope is this less its weightBefore
}

// A piece is a stretch of the derivative, and a node of the tree.
type piece struct {
	children     [2]int32 // by side: 0 is lower, and 1 higher
	length       float64
	weightBefore float64 // of the points that came before it was made
	span, moment float64 // over its subtree: Σ length, and Σ length·weightBefore
}

// piecesPerPoint is the most that a point adds: the flat one, the far part of a cut, and one beyond all the others.
const piecesPerPoint = 3

// ChainBytes is the most memory that a [Chain] takes for each point.
const ChainBytes = piecesPerPoint * 5 * 8

// Fit sets f to the fit of y at the rising x. Weights may be nil. It returns the degrees of freedom: the number of runs
// of points that are held together by the limit.
func (c *Chain) Fit(f, x, y, weights []float64, limit float64) (freedom int) {
	spread := slices.Max(y) - slices.Min(y)
	gap := func(i int) float64 { return min(limit*(x[i+1]-x[i]), spread) } // more would only cost digits
	if most := piecesPerPoint * len(y); cap(c.pieces) < most {
		c.pieces = make([]piece, 0, most)
	}
	c.pieces = append(c.pieces[:0], piece{}, piece{})
	c.weight = 0
	root := int32(1)
	centre := y[0] // of the root
	for i, target := range y {
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		c.weight += w
		half := c.pieces[root].length / 2
		offset := target - centre
		side, sign := 1, 1.0
		if offset < 0 {
			offset = -offset
			side, sign = 0, -1
		}
		cut := half + offset // how far into the root the zero lies, going to that side
		f[i] = target
		if offset > half {
			var distance float64
			root, distance, cut = c.seek(root, side, w*(offset-half))
			f[i] = centre + sign*(half+distance)
		}
		centre = f[i]
		if i+1 < len(y) {
			root = c.split(root, side, cut, 2*gap(i))
		}
	}
	freedom = 1
	for i := len(y) - 2; i >= 0; i-- {
		if math.Abs(f[i]-f[i+1]) < limit*(x[i+1]-x[i]) {
			freedom++
		}
		f[i] = min(max(f[i], f[i+1]-gap(i)), f[i+1]+gap(i))
	}
	return freedom
}

// seek goes out from the root until the derivative has changed by rise. It makes that piece the root, and returns
// the distance gone, and how much of that was in the piece.
func (c *Chain) seek(root int32, side int, rise float64) (found int32, distance, cut float64) {
	c.path = append(c.path[:0], root)
	turn := side
	for {
		above := c.path[len(c.path)-1]
		at := c.pieces[above].children[turn]
		if at == 0 { // past every piece, where the slope is the whole weight
			cut = rise / c.weight
			at = int32(len(c.pieces))
			c.pieces = append(c.pieces, piece{length: cut})
			c.pieces[above].children[turn] = at
			return c.splay(at), distance + cut, cut
		}
		p := &c.pieces[at]
		inner := &c.pieces[p.children[1-side]]
		innerRise := max(c.weight*inner.span-inner.moment, 0)
		turn = 1 - side
		if rise >= innerRise {
			turn = side
			rise -= innerRise
			distance += inner.span
			slope := c.weight - p.weightBefore
			if rise < slope*p.length {
				cut = rise / slope
				return c.splay(at), distance + cut, cut
			}
			rise -= slope * p.length
			distance += p.length
		}
		c.path = append(c.path, at)
	}
}

// splay lifts the node to the root, along the path.
func (c *Chain) splay(node int32) int32 {
	sideOf := func(parent, child int32) int {
		if c.pieces[parent].children[1] == child {
			return 1
		}
		return 0
	}
	top := node // the node that last stood in this one's place
	for path := c.path; len(path) > 0; {
		parent := path[len(path)-1]
		side := sideOf(parent, top)
		if len(path) == 1 {
			c.rotate(parent, side, node)
			break
		}
		top = path[len(path)-2]
		path = path[:len(path)-2]
		if upper := sideOf(top, parent); upper == side {
			c.rotate(top, side, parent)
			c.rotate(parent, side, node)
		} else {
			c.rotate(parent, side, node)
			c.rotate(top, upper, node)
		}
	}
	return node
}

// rotate puts the child on that side above its parent, and leaves the child's sums for later.
func (c *Chain) rotate(parent int32, side int, child int32) {
	c.pieces[parent].children[side] = c.pieces[child].children[1-side]
	c.pieces[child].children[1-side] = parent
	c.sum(parent)
}

func (c *Chain) sum(at int32) {
	p := &c.pieces[at]
	left, right := &c.pieces[p.children[0]], &c.pieces[p.children[1]]
	p.span = p.length + left.span + right.span
	p.moment = p.length*p.weightBefore + left.moment + right.moment
}

// split cuts the root in two, and returns a new flat root between the parts.
func (c *Chain) split(root int32, side int, cut, length float64) int32 {
	near := &c.pieces[root]
	far := piece{length: max(near.length-cut, 0), weightBefore: near.weightBefore}
	far.children[side] = near.children[side]
	near.children[side] = 0
	near.length = cut
	flat := piece{length: length, weightBefore: c.weight}
	flat.children[side] = int32(len(c.pieces))
	flat.children[1-side] = root
	c.pieces = append(c.pieces, far, flat)
	c.sum(root)
	c.sum(flat.children[side])
	return int32(len(c.pieces) - 1)
}
