package tile

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Points is the right-hand side of a kernel matrix, packed for one CPU path. It is safe for concurrent use.
type Points[T simd.Float] struct {
	kernels         *simd.Kernels[T]
	formula         *Formula
	count, features int
	form            distanceForm
	origin          []float64 // taken from every point on both sides
	originLength    float64
	squaredRadius   float64 // the largest squared distance from the origin
	depth           int     // of the panels
	panels          dense.Panels[T]
	height, width   int // of a tile
	terms           []*Points[T]
	raw             dense.Mat // for a Func
}

// A distanceForm is a way to compute the pairwise quantity.
type distanceForm int

const (
	// direct sums over the coordinates as the definition does.
	direct distanceForm = iota
	// expanded takes |x|² − 2x·y + |y|² about the mean, as one inner product of [−2x, |x|², 1] and [y, 1, |y|²].
	expanded
	// guarded is expanded, and then direct again wherever the terms have cancelled.
	guarded
)

// tilePanels is the width of a tile of shallow points, in panels. Such a tile is no larger than about an L1 cache.
const tilePanels = 24

// Pack prepares the rows of y as the columns of a kernel matrix.
func Pack[T simd.Float](t parallel.Team, f *Formula, y dense.Mat) *Points[T] {
	k := simd.For[T]()
	y = f.mapped(y)
	p := &Points[T]{
		kernels:  k,
		formula:  f,
		count:    y.Rows,
		features: y.Cols,
		depth:    y.Cols,
		origin:   make([]float64, y.Cols),
		height:   k.Rows,
		width:    tilePanels * k.Cols,
	}
	switch {
	case f.Func != nil:
		p.raw = y
	case f.Terms != nil:
		for _, term := range f.Terms {
			packed := Pack[T](t, term, y)
			p.terms = append(p.terms, packed)
			p.height = max(p.height, packed.height)
			p.width = min(p.width, packed.width)
		}
	default:
		p.plan(y)
		p.packPanels(t, y)
	}
	return p
}

// plan chooses the form of the pairwise quantity and the shape of a tile.
func (p *Points[T]) plan(y dense.Mat) {
	if p.formula.Pair != simd.Dot {
		p.chooseForm(y)
	}
	if p.form != direct {
		p.depth += 2
	}
	if p.depth > dense.Depth/2 { // then it is the panels that must fit the cache, as in a matrix product
		p.width = dense.BlockCols[T]()
	}
	if p.depth > dense.Depth { // then tiles are summed in stages, and a tall one shares each stage of the panels
		p.height = BlockRows
	}
}

func (p *Points[T]) packPanels(t parallel.Team, y dense.Mat) {
	const elementCost = 50 // of centring and transposing into fresh memory, in the operations of a matrix product
	p.panels.Data = dense.Alloc[T](dense.PackedSize[T](y.Rows, p.depth))
	p.panels.Step = p.depth * p.kernels.Cols
	t = t.Worth(elementCost * float64(y.Rows*y.Cols))
	staging := dense.New[T](t.Threads*simd.Block, p.depth)
	centred := dense.New[float64](t.Threads, y.Cols)
	t.Ranges(y.Rows, simd.Block, func(worker, from, to int) {
		rows := staging.RowRange(worker*simd.Block, worker*simd.Block+to-from)
		for i := range rows.Rows {
			row := rows.Row(i)
			norm := p.centre(row, y.Row(from+i), centred.Row(worker))
			if p.form != direct {
				row[y.Cols], row[y.Cols+1] = 1, T(norm)
			}
		}
		dense.PackRows(p.panels.Data[from*p.depth:], rows)
	})
}

// The spread of some points is their squared radius over the kernel's squared length scale.
const (
	// maxExpandedSpread holds a smooth kernel's error, about ε times the spread, to a few hundred roundings.
	maxExpandedSpread = 300
	// maxGuardedSpread is where centring alone would round away what the kernel can see.
	maxGuardedSpread = 1e8
	// fewFeatures is how many the direct form sums as quickly as the guarded one, which must also search each tile.
	fewFeatures = 12
)

// chooseForm takes the fastest form whose rounding error, ε·|x|², is harmless. Only a point near one of y can
// cancel against it, so the choice depends on y alone.
func (p *Points[T]) chooseForm(y dense.Mat) {
	k := simd.For[float64]()
	mean := make([]float64, y.Cols)
	for i := range y.Rows {
		k.Axpy(mean, 1/float64(y.Rows), y.Row(i))
	}
	if p.formula.Pair == simd.Squared {
		p.squaredRadius = squaredRadius(y, mean)
		squaredScale, smooth := p.formula.squaredScale()
		spread := p.squaredRadius / squaredScale
		switch {
		case p.formula.Rough, smooth && spread <= maxExpandedSpread:
			p.form = expanded
		case y.Cols > fewFeatures && spread <= maxGuardedSpread:
			p.form = guarded
		}
	}
	if p.form != direct || simd.IsSingle[T]() {
		p.origin = mean
		p.originLength = dense.Norm(mean)
	}
}

// squaredRadius returns the largest squared distance of a row of y from the centre.
func squaredRadius(y dense.Mat, centre []float64) (largest float64) {
	k := simd.For[float64]()
	centred := make([]float64, y.Cols)
	for i := range y.Rows {
		k.Shift(centred, 0, y.Row(i), 0, 1, centre)
		largest = max(largest, k.Dot(centred, centred))
	}
	return largest
}

// maxSquaredNorm is out of every kernel's reach, yet the terms of an expanded distance cannot add up to Inf − Inf.
const maxSquaredNorm = math.MaxFloat64 / 8

// centre writes x less the origin to the start of dst, and returns its squared length if the form needs it.
func (p *Points[T]) centre(dst []T, x, scratch []float64) (norm float64) {
	k := simd.For[float64]()
	k.Shift(scratch, 0, x, 0, 1, p.origin)
	if p.form != direct {
		norm = k.Dot(scratch, scratch)
		if norm > maxSquaredNorm {
			clear(scratch)
			norm = maxSquaredNorm
		}
	}
	dense.Convert(dst, scratch)
	return norm
}

// OriginLength returns the length of the point about which distances are taken.
func (p *Points[T]) OriginLength() float64 { return p.originLength }
