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
	radius          float64 // the largest squared distance from the origin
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

// Pack prepares the rows of y as the columns of a kernel matrix.
func Pack[T simd.Float](t parallel.Team, f *Formula, y dense.Mat) *Points[T] {
	k, y := simd.For[T](), f.mapped(y)
	p := &Points[T]{kernels: k, formula: f, count: y.Rows, features: y.Cols, depth: y.Cols, origin: make([]float64, y.Cols)}
	if p.height, p.width = k.Rows, 24*k.Cols; f.Func != nil {
		p.raw = y
		return p
	}
	if f.Terms != nil {
		for _, term := range f.Terms {
			packed := Pack[T](t, term, y)
			p.terms, p.height, p.width = append(p.terms, packed), max(p.height, packed.height), min(p.width, packed.width)
		}
		return p
	}
	if f.Pair != simd.Dot {
		p.chooseForm(y)
	}
	if p.form != direct {
		p.depth += 2
	}
	if p.depth > dense.Depth/2 {
		p.width = 3 * simd.Block * 8 / dense.Size[T]()
	}
	if p.depth > dense.Depth { // then tiles are summed in stages, and a tall one shares each stage of the panels
		p.height = BlockRows
	}

	p.panels = dense.Panels[T]{Data: dense.Alloc[T](dense.PackedSize[T](y.Rows, p.depth)), Step: p.depth * k.Cols}
	t = t.Worth(50 * float64(y.Rows*y.Cols))
	staging, centred := dense.New[T](t.Threads*simd.Block, p.depth), dense.New[float64](t.Threads, y.Cols)
	t.Ranges(y.Rows, simd.Block, func(worker, from, to int) {
		rows := staging.RowRange(worker*simd.Block, worker*simd.Block+to-from)
		for i := range rows.Rows {
			row := rows.Row(i)
			if norm := p.centre(row, y.Row(from+i), centred.Row(worker)); p.form != direct {
				row[y.Cols], row[y.Cols+1] = 1, T(norm)
			}
		}
		dense.PackRows(p.panels.Data[from*p.depth:], rows)
	})
	return p
}

// chooseForm takes the fastest form whose rounding error, ε·|x|², is harmless. Only a point near one of y can
// cancel against it, so the choice depends on y alone.
func (p *Points[T]) chooseForm(y dense.Mat) {
	k, mean := simd.For[float64](), make([]float64, y.Cols)
	for i := range y.Rows {
		k.Axpy(mean, 1/float64(y.Rows), y.Row(i))
	}
	narrow := dense.Size[T]() == 4
	if p.formula.Pair == simd.Squared {
		radius, centred := 0.0, make([]float64, y.Cols)
		for i := range y.Rows {
			k.Shift(centred, 0, y.Row(i), 0, 1, mean)
			radius = max(radius, k.Dot(centred, centred))
		}
		p.radius = radius
		reach, smooth := p.formula.reach()
		switch spread := radius / reach; {
		case smooth && spread <= 300, p.formula.Rough:
			p.form = expanded
		case y.Cols > 12 && spread <= 1e8: // past that, centring alone would round away what the kernel can see
			p.form = guarded
		}
	}
	if p.form != direct || narrow {
		p.origin, p.originLength = mean, dense.Norm(mean)
	}
}

// centre writes x less the origin to the start of dst, and returns its squared length if the form needs it.
func (p *Points[T]) centre(dst []T, x, scratch []float64) (norm float64) {
	k := simd.For[float64]()
	k.Shift(scratch, 0, x, 0, 1, p.origin)
	if p.form != direct {
		if norm = k.Dot(scratch, scratch); norm > math.MaxFloat64/8 { // out of every kernel's reach: keep Inf − Inf out
			clear(scratch)
			norm = math.MaxFloat64 / 8
		}
	}
	dense.Convert(dst, scratch)
	return norm
}

// OriginLength returns the length of the point about which distances are taken.
func (p *Points[T]) OriginLength() float64 { return p.originLength }
