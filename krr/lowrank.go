package krr

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// A lowRank is K ≈ F·Fᵀ by randomly pivoted Cholesky: each pivot is a row drawn in proportion to what F still
// misses of its diagonal. F is exact on the pivots' rows and columns.
type lowRank struct {
	*problem
	f       dense.Mat
	pivots  []int
	missing []float64 // the diagonal of K − F·Fᵀ, or zero where that is down to rounding
	floors  []float64
	picked  dense.Mat // room for a block of F's rows
	rng     *rand.Rand
}

func (p *problem) lowRank() *lowRank {
	const rounding = 1e-12 // of a diagonal entry, once many columns have been taken from it
	l := &lowRank{problem: p, f: dense.Mat{Rows: p.count}, missing: p.formula.Diagonal(p.X), rng: p.random(streamPivots)}
	for _, diagonal := range l.missing {
		l.floors = append(l.floors, rounding*diagonal)
	}
	return l
}

// discard gives up F.
func (l *lowRank) discard() { dense.Discard(l.team.Budget, l.f) }

// grow extends F to that rank. It reports whether it stopped early, because nothing of K is left.
func (l *lowRank) grow(rank int) (complete bool) {
	wider := dense.NewAligned[float64](l.count, rank)
	dense.Copy(wider, l.f)
	l.discard()
	l.f = wider.ColRange(0, l.f.Cols)
	l.picked = dense.NewAligned[float64](mostCandidates(rank), rank)
	cumulative := make([]float64, l.count)
	for l.team.Err() == nil {
		known, total := len(l.pivots), 0.0
		for i, d := range l.missing {
			total += l.Weight(i) * d
			cumulative[i] = total
		}
		if total == 0 || known == rank {
			return total == 0
		}
		pivots, block := l.choose(cumulative, rank-known)
		columns := wider.ColRange(known, known+len(pivots))
		l.residual(columns, l.X, l.f, pivots, l.pick(pivots))
		dense.SolveRows(l.team, block, columns)
		l.account(columns, pivots)
		l.f = wider.ColRange(0, len(l.pivots))
	}
	return false
}

// account takes the new columns of some pivots from the missing diagonal.
func (l *lowRank) account(columns dense.Mat, pivots []int) {
	const chunk, entryCost = 1024, 20 // rows, and floating-point operations
	l.team.Worth(entryCost*float64(columns.Rows*columns.Cols)).Ranges(columns.Rows, chunk, func(_, from, to int) {
		for i := from; i < to; i++ {
			l.missing[i] -= dense.Dot(columns.Row(i), columns.Row(i))
			if l.missing[i] <= l.floors[i] {
				l.missing[i] = 0
			}
		}
	})
	for _, row := range pivots {
		l.missing[row] = 0
	}
	l.pivots = append(l.pivots, pivots...)
}

const (
	pivotBlock = 3 * simd.Block // the most candidates at a time
	// The first candidates mostly repeat each other, so a block starts at this size and grows with the rank.
	firstBlock = 32
)

// mostCandidates returns how many are worth drawing for that many more pivots, since about half are rejected.
func mostCandidates(wanted int) int { return min(pivotBlock, firstBlock/2+2*wanted) }

// pick returns the given rows of F, until the next call.
func (l *lowRank) pick(rows []int) dense.Mat {
	for i, row := range rows {
		copy(l.picked.Row(i), l.f.Row(row))
	}
	return l.picked.Slice(0, len(rows), 0, l.f.Cols)
}

// residual sets dst to K − F·Fᵀ, between points x with factors f and the given rows with theirs.
func (l *lowRank) residual(dst, x, f dense.Mat, rows []int, factors dense.Mat) {
	if len(rows) > 0 {
		tile.Store(dst, tile.Cross(l.team, x, tile.Pack[float64](l.team, l.formula, l.X.Gather(rows))))
		dense.Mul(l.team, simd.Subtract, dst, f, factors, dense.TransB)
	}
}

// choose draws a block of candidates at once, and thins it by rejection to the pivots that drawing one at a
// time would give (Epperly, Tropp and Webber). It returns them with the Cholesky factor of their residual.
func (l *lowRank) choose(cumulative []float64, most int) (pivots []int, factor dense.Mat) {
	candidates := make([]int, min(mostCandidates(most), firstBlock+len(l.pivots)))
	for i := range candidates {
		u := l.rng.Float64() * cumulative[len(cumulative)-1]
		candidates[i] = sort.Search(len(cumulative)-1, func(j int) bool { return cumulative[j] > u })
	}
	size := len(candidates)
	h := dense.New[float64](size, size)     // the residual among the candidates
	taken := dense.New[float64](size, size) // and its factor, on those accepted
	factors := l.pick(candidates)
	l.residual(h, l.X.Gather(candidates), factors, candidates, factors)

	var places []int
	column := make([]float64, size)
	for i, row := range candidates {
		count := len(places)
		left := h.At(i, i) - dense.Dot(taken.Row(i)[:count], taken.Row(i)[:count])
		if count == 0 && left <= l.floors[row] {
			l.missing[row] = 0
		}
		if count == most || left <= l.floors[row] || count > 0 && left <= l.rng.Float64()*l.missing[row] {
			continue
		}
		clear(column)
		simd.For[float64]().Dots(column[i:], taken.Data[i*size:], size, taken.Row(i)[:count])
		for j := i; j < size; j++ {
			taken.Set(j, count, (h.At(i, j)-column[j])/math.Sqrt(left))
		}
		places = append(places, i)
		pivots = append(pivots, row)
	}
	return pivots, taken.ColRange(0, len(places)).Gather(places)
}

// whitener returns the L with K(pivots, pivots) = L·Lᵀ. A row of F is L⁻¹ times its kernel with the pivots.
func (l *lowRank) whitener() dense.Mat { return l.f.Gather(l.pivots) }
