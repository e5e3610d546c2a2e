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

// sketchRows returns the size of sketch that makes the whole solve cheapest. All the rows means no sketch at all.
func (s *nystrom) sketchRows(passCost float64, holds bool) int {
	n, m := float64(s.X.Rows), float64(s.centers.Rows)
	rowCost := m * m // to whiten a row and add its products, in float32
	if holds {
		rowCost *= 2
	}
	best, least := n, n*rowCost
	for rows := max(2*m, 2*sketchBuckets); rows < n/2; rows *= 1.5 {
		iterations := 1 + math.Log(1e2)/math.Log(math.Sqrt(2*rows/m)) // if half the directions outweigh λ
		if cost := rows*rowCost + iterations*n*m*passCost; cost < least {
			best, least = rows, cost
		}
	}
	return int(best)
}

// sketch returns the cross products of a random compression of √W·[Φ, y] to about that many rows. Blocks of rows
// are dealt into groups, and within its group each row is added, with random signs, to a few buckets.
func sketch[T simd.Float](s *nystrom, cross *tile.Matrix[T], rows int) dense.Mat {
	const batch = 128 // blocks at a time, which bounds the shares that are held
	n, m, width := s.X.Rows, s.centers.Rows, s.unknowns+s.y.Rows
	groups, height := parallel.Pieces(rows, sketchBuckets), cross.Height()
	products, whitener := dense.NewAligned[T](width, width), dense.As[T](s.whitener)
	k := sketcher[T]{nystrom: s, matrix: cross, buckets: dense.NewAligned[T](sketchBuckets, width), rng: s.random(streamSketch), unmixed: rows == n}

	for group := 0; group < groups && s.team.Err() == nil; group++ {
		s.team.Advance("sketching", float64(group)/float64(groups))
		var starts []int
		for start := group * height; start < n; start += groups * height {
			starts = append(starts, start)
		}
		buckets := k.buckets.RowRange(0, min(sketchBuckets, len(starts)*height))
		if !k.unmixed {
			buckets = k.buckets
		}
		buckets.Clear()
		for starts := range slices.Chunk(starts, batch) {
			k.add(starts)
		}
		dense.SolveRows(s.team, whitener, buckets.ColRange(0, m))
		dense.Mul(s.team, simd.Add, products, buckets, buckets, dense.TransA|dense.Lower)
	}
	return dense.As[float64](products)
}

type sketcher[T simd.Float] struct {
	*nystrom
	matrix  *tile.Matrix[T]
	buckets dense.Matrix[T]
	rng     *rand.Rand
	unmixed bool    // every row has a bucket to itself
	shares  []share // of the rows in hand, in order
}

type share struct {
	bucket int
	weight float64
}

// add adds the blocks that start at the given rows to the buckets.
func (k *sketcher[T]) add(starts []int) {
	const part = sketchBuckets / sketchCopies
	m, copies, kernels := k.centers.Rows, sketchCopies, simd.For[T]()
	if k.unmixed {
		copies = 1
	}
	k.shares = k.shares[:0]
	for _, start := range starts {
		for row := start; row < min(start+k.matrix.Height(), k.X.Rows); row++ {
			root := math.Sqrt(k.Weight(row))
			for c := range copies {
				bucket, sign := len(k.shares), 1.0
				if !k.unmixed {
					draw := k.rng.IntN(2 * part)
					bucket, sign = c*part+draw/2, float64(draw%2*2-1)/math.Sqrt(sketchCopies)
				}
				k.shares = append(k.shares, share{bucket, sign * root})
				to := k.buckets.Row(bucket)
				if k.Intercept {
					to[m] += T(sign * root)
				}
				for side := range k.y.Rows {
					to[k.unknowns+side] += T(sign * k.y.At(side, row))
				}
			}
		}
	}
	k.matrix.EachByColumns(starts, func(t tile.Tile[T]) {
		for i := range t.Rows {
			for _, to := range k.shares[(t.Top+i)*copies:][:copies] {
				kernels.Axpy(k.buckets.Row(to.bucket)[t.Left:][:t.Cols], T(to.weight), t.Row(i))
			}
		}
	})
}
