package krr

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

const (
	sketchBuckets = 16 * simd.Block // rows of the sketch made at a time
	sketchCopies  = 3               // buckets that each row joins, so that two rare rows seldom collide outright
)

// sketchRows returns the size of sketch that makes the whole solve cheapest, given what an entry of K costs a step and
// what a row costs the sketch. All the rows means no sketch at all.
func (s *nystrom) sketchRows(entryCost, rowCost float64) int {
	const growth = 1.5 // between the sizes that it compares
	n, m := float64(s.count), float64(s.Basis.size())
	best, least := n, n*rowCost
	for rows := max(2*m, 2*sketchBuckets); rows < n/2; rows *= growth {
		contraction := math.Sqrt(2 * rows / m) // of a step, if half the directions outweigh λ
		iterations := 1 - math.Log(nystromTolerance)/math.Log(contraction)
		if cost := rows*rowCost + iterations*n*m*entryCost; cost < least {
			best, least = rows, cost
		}
	}
	return int(best)
}

// sketch returns the cross products of a random compression of √W·[Φ, 1, y] to about that many rows. Blocks of rows
// are dealt into groups, and within its group each row is added, with random signs, to a few buckets.
func sketch[T simd.Float](s *nystrom, points *tile.Points[T], cross *tile.Matrix[T], rows int) dense.Mat {
	const batch = 128 // blocks at a time, which bounds the shares that are held
	adder := newProductsAdder(s.productsPass, points)
	if rows >= s.count {
		adder.add(s.team, s.Rows)
		return adder.finish(s.team.Budget)
	}
	k := sketcher[T]{nystrom: s, matrix: cross, buckets: adder.block, random: s.random(streamSketch)}
	groups := parallel.Pieces(rows, sketchBuckets)
	height := cross.Height()
	for group := 0; group < groups && s.team.Err() == nil; group++ {
		s.team.Advance("sketching", float64(group)/float64(groups))
		var starts []int
		for start := group * height; start < s.count; start += groups * height {
			starts = append(starts, start)
		}
		k.buckets.Clear()
		for starts := range slices.Chunk(starts, batch) {
			k.add(starts)
		}
		adder.addBlock(s.team, k.buckets)
	}
	return adder.finish(s.team.Budget)
}

type sketcher[T simd.Float] struct {
	*nystrom
	matrix  *tile.Matrix[T]
	buckets dense.Matrix[T]
	random  *rand.Rand
	shares  []share // of the rows in hand, in order
}

type share struct {
	bucket int
	weight float64
}

// add adds the blocks that start at the given rows to the buckets.
func (k *sketcher[T]) add(starts []int) {
	k.shares = k.shares[:0]
	for _, start := range starts {
		for row := start; row < min(start+k.matrix.Height(), k.count); row++ {
			k.deal(row)
		}
	}
	kernels := simd.For[T]()
	k.matrix.EachByColumns(starts, func(t tile.Tile[T]) {
		for i := range t.Rows {
			for _, to := range k.shares[(t.Top+i)*sketchCopies:][:sketchCopies] {
				kernels.Axpy(k.buckets.Row(to.bucket)[t.Left:][:t.Cols], T(to.weight), t.Row(i))
			}
		}
	})
}

// deal draws the buckets of a row, one in each part of them, and adds its constant and its targets there.
func (k *sketcher[T]) deal(row int) {
	const part = sketchBuckets / sketchCopies
	root := math.Sqrt(k.Weight(row))
	for c := range sketchCopies {
		draw := k.random.IntN(2 * part)
		bucket := c*part + draw/2
		sign := float64(draw%2*2-1) / math.Sqrt(sketchCopies)
		k.shares = append(k.shares, share{bucket, sign * root})
		to := k.buckets.Row(bucket)
		if k.Intercept {
			to[k.Basis.size()] += T(sign * root)
		}
		for side := range k.sides {
			to[k.unknowns()+side] += T(sign * k.y.At(side, row))
		}
	}
}
