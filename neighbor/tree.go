package neighbor

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// leafRows is the most points in a leaf: scanning so many costs about as much as deciding not to.
const leafRows = 2 * simd.Block

// A tree is a k-d tree whose leaves are packed for the micro-kernels.
type tree struct {
	kernels *simd.Kernels[float64]
	pair    simd.Pair
	points  dense.Mat // a copy, in the order of the leaves once it is built
	rows    []int32   // where each of those came from
	root    *branch
}

// A branch holds points [from, to). Unless it is a leaf, the lower part is below cut on the axis and the rest is not.
type branch struct {
	axis         int
	cut          float64
	lower, upper *branch
	from, to     int
	panels       []float64 // of a leaf; of its first point alone, if all are the same
	padded       int       // how many points that has room for
	same         bool
}

// treeBytes returns the memory that building a tree of the points takes.
func treeBytes(points dense.Mat) float64 {
	const (
		cellBytes = 8 + 10 // the copy, and the leaves with their padding
		rowBytes  = 4 + 4  // its number, and its share of the branches
	)
	return float64(points.Rows) * float64(cellBytes*points.Cols+rowBytes)
}

func newTree(team parallel.Team, x *Index) *structure {
	const branchesPerThread = 16 // which evens out their unequal sizes
	t := &tree{
		kernels: simd.For[float64](),
		pair:    x.pair,
		points:  x.points.Clone(),
		rows:    make([]int32, x.points.Rows),
		root:    &branch{to: x.points.Rows},
	}
	for i := range t.rows {
		t.rows[i] = int32(i)
	}
	// The top levels split one at a time, until there are enough branches to keep the threads busy.
	level := []*branch{t.root}
	for len(level) > 0 && len(level) < branchesPerThread*team.Threads && team.Err() == nil {
		team.For(len(level), func(_, i int) { t.split(level[i]) })
		var next []*branch
		for _, b := range level {
			if b.lower != nil {
				next = append(next, b.lower, b.upper)
			}
		}
		level = next
	}
	team.For(len(level), func(_, i int) { t.grow(team, level[i]) })
	cols := t.points.Cols
	dense.Discard(team.Budget, t.points)
	t.points = dense.Mat{}

	return &structure{order: t.leafOf, searcher: func(int) searcher {
		w := walker{tree: t, gaps: make([]float64, cols), measures: make([]float64, leafRows)}
		return func(lists []list, queries dense.Mat) {
			for i := range lists {
				w.list = &lists[i]
				w.query = queries.Row(i)
				w.visit(t.root, 0)
			}
		}
	}}
}

func (t *tree) grow(team parallel.Team, b *branch) {
	t.split(b)
	if b.lower != nil && team.Err() == nil {
		t.grow(team, b.lower)
		t.grow(team, b.upper)
	}
}

// split cuts b in two at about the median of its widest axis, or makes it a leaf.
func (t *tree) split(b *branch) {
	// A sample of this size finds the median nearly enough, at a small part of the cost of partitioning.
	const leastSample, mostSample, rowsPerSample = 7, 63, 24
	points := t.points.RowRange(b.from, b.to)
	if points.Rows > leafRows {
		size := min(mostSample, leastSample+points.Rows/rowsPerSample)
		sample := points.Every(0, points.Rows/size)
		if chooseCut(b, sample) || chooseCut(b, points) {
			middle := t.partition(b)
			b.lower, b.upper = &branch{from: b.from, to: middle}, &branch{from: middle, to: b.to}
			return
		}
		b.same = true
		slices.Sort(t.rows[b.from:b.to])
		points = points.RowRange(0, 1)
	}
	// The last panel is padded with points at infinity.
	width := t.kernels.Leaf
	b.padded = parallel.Pieces(points.Rows, width) * width
	b.panels = slices.Repeat([]float64{math.Inf(1)}, b.padded*points.Cols)
	for first := 0; first < points.Rows; first += width {
		panel := dense.Shape(b.panels[first*points.Cols:], points.Cols, width)
		dense.Transpose(panel, points.RowRange(first, min(first+width, points.Rows)))
	}
}

// chooseCut sets a cut with some of the points on each side, and reports whether there is one.
func chooseCut(b *branch, points dense.Mat) bool {
	var low, high [treeColumns]float64
	copy(low[:], points.Row(0))
	copy(high[:], points.Row(0))
	for i := range points.Rows {
		for j, v := range points.Row(i) {
			low[j], high[j] = min(low[j], v), max(high[j], v)
		}
	}
	for j := range points.Cols {
		if high[j]-low[j] > high[b.axis]-low[b.axis] {
			b.axis = j
		}
	}
	const sampleRoom = 128 // holds any sample on the stack
	values := make([]float64, 0, sampleRoom)
	for i := range points.Rows {
		values = append(values, points.At(i, b.axis))
	}
	slices.Sort(values)
	at := len(values) / 2
	for at < len(values)-1 && values[at] == values[0] {
		at++
	}
	b.cut = values[at]
	return b.cut > values[0]
}

// partition moves the points below the cut to the front, and returns where the rest start.
func (t *tree) partition(b *branch) int {
	cols, data := t.points.Cols, t.points.Data
	i, j := b.from, b.to-1
	for {
		for data[i*cols+b.axis] < b.cut {
			i++
		}
		for data[j*cols+b.axis] >= b.cut {
			j--
		}
		if i > j {
			return i
		}
		u, v := data[i*cols:][:cols], data[j*cols:][:cols]
		for c := range u {
			u[c], v[c] = v[c], u[c]
		}
		t.rows[i], t.rows[j] = t.rows[j], t.rows[i]
	}
}

func (t *tree) leafOf(query []float64) int {
	b := t.root
	for b.lower != nil {
		if query[b.axis] < b.cut {
			b = b.lower
		} else {
			b = b.upper
		}
	}
	return b.from
}

// A walker searches for one query at a time.
type walker struct {
	*tree
	list     *list
	query    []float64
	gaps     []float64 // what each axis adds to the measure from the query to the cell in hand
	measures []float64
}

// visit searches a branch, whose cell is at that measure from the query.
func (w *walker) visit(b *branch, bound float64) {
	const rounding = 1e-12 // of the bound's sum, allowed for so that a tie is never cut off
	if b.lower == nil {
		w.scan(b)
		return
	}
	near, far := b.lower, b.upper
	gap := w.query[b.axis] - b.cut
	if gap >= 0 {
		near, far = far, near
	}
	w.visit(near, bound)
	gap = math.Abs(gap)
	if w.pair == simd.Squared {
		gap *= gap
	}
	before := w.gaps[b.axis]
	farBound := bound + gap - before
	if farBound*(1-rounding) <= w.list.worst() {
		w.gaps[b.axis] = gap
		w.visit(far, farBound)
		w.gaps[b.axis] = before
	}
}

func (w *walker) scan(b *branch) {
	if w.kernels.Distances(w.pair, w.measures[:b.padded], w.query, b.panels) > w.list.worst() {
		return
	}
	rows := w.rows[b.from:b.to]
	if b.same {
		for _, row := range rows { // which are sorted, so no later one can get in after a refusal
			if !w.list.offer(int(row), w.measures[0]) && !w.list.bars(int(row)) {
				break
			}
		}
		return
	}
	worst := w.list.worst()
	for i, measure := range w.measures[:len(rows)] {
		if measure <= worst {
			w.list.offer(int(rows[i]), measure)
			worst = w.list.worst()
		}
	}
}
