package reduce

import (
	"math"
	"math/rand/v2"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

func (a analysis) random() *rand.Rand { return rand.New(rand.NewPCG(a.Seed, 0)) }

// orthonormalize makes the rows from first on orthonormal to each other and to the earlier ones, which already
// are. A row with nothing of its own is replaced by a random one.
func orthonormalize(team parallel.Team, rows dense.Mat, first int, rng *rand.Rand) {
	overlaps, inside := dense.New[float64](1, rows.Rows), dense.New[float64](1, rows.Cols)
	for i := first; i < rows.Rows && team.Err() == nil; i++ {
		row, earlier := rows.Row(i), rows.RowRange(0, i)
		for kept := 0.0; kept < 0.5; { // a pass that removes little leaves little rounding
			if length := dense.SafeNorm(row); length > 1e-300 {
				dense.Scale(row, 1/length)
			}
			dense.MulVectors(team, overlaps.ColRange(0, i), earlier, rows.RowRange(i, i+1))
			dense.MulVectorsT(team, inside, earlier, overlaps.ColRange(0, i))
			dense.Axpy(row, -1, inside.Data)
			if kept = dense.Norm(row); kept < 1e-14 {
				for j := range row {
					row[j] = rng.NormFloat64()
				}
			}
		}
		dense.Scale(row, 1/dense.Norm(row))
	}
}

// byLanczos grows a block Krylov space of GᵀG until its top Ritz vectors have residuals of 1e-8 of their values.
// It returns nil if a whole decomposition is cheaper, or has become so.
func (a analysis) byLanczos() (*Model, error) {
	n, cols, count := float64(a.x.Rows), a.x.Cols, a.Components
	smaller, width := min(n, float64(cols)), (count+11)/8*8
	direct, round := n*float64(cols)*smaller+6*smaller*smaller*smaller, 5*n*float64(cols*max(width, 16))
	if !a.team.Fits(48 * smaller * smaller) {
		direct = 300 * round
	}
	rounds := int(min(direct/round, smaller/2/float64(width)))
	if count == 0 || rounds < 25 {
		return nil, nil
	}
	if rounds = min(rounds, int(float64(a.team.Bytes())/float64(24*cols*width))); rounds < 4 {
		return nil, nil
	}
	if err := check.Finite(a.team, "x", a.x); err != nil {
		return nil, err
	}
	mean, _ := centring.Means(a.x)
	rng, room := a.random(), rounds*width
	basis, images, projected := dense.New[float64](room+width, cols), dense.New[float64](room, cols), dense.New[float64](room, room)
	orthonormalize(a.team, basis.RowRange(0, width), 0, rng)

	for size := width; size <= room && a.team.Err() == nil; size += width {
		newest := images.RowRange(size-width, size)
		total := a.scatterTimes(newest, basis.RowRange(size-width, size), mean)
		if !check.IsFinite(total) {
			break
		}
		dense.Mul(a.team, simd.Set, projected.Slice(size-width, size, 0, size), newest, basis.RowRange(0, size), dense.TransB)
		if round := size / width; round < 8 || round%(round/4) == 0 || size == room {
			spectrum := dense.Eigen(a.team, projected.Slice(0, size, 0, size).Clone())
			mixes, values := spectrum.Vectors(a.team, count), spectrum.Values[:count]
			vectors, residuals := dense.New[float64](count, cols), dense.New[float64](count, cols)
			dense.Mul(a.team, simd.Set, vectors, mixes, basis.RowRange(0, size), dense.Plain)
			dense.Mul(a.team, simd.Set, residuals, mixes, images.RowRange(0, size), dense.Plain)
			worst := 0.0
			for i, value := range values {
				dense.Axpy(residuals.Row(i), -value, vectors.Row(i))
				worst = max(worst, dense.SafeNorm(residuals.Row(i))/max(value, 1e-6*values[0], 1e-300))
			}
			if a.team.Advance("iterating", -math.Log10(worst)/8); worst <= 1e-8 {
				m := a.newModel(values, total, "block Lanczos")
				m.facts.Solver.Iterations, m.facts.Solver.Residual = round, worst
				return m.setComponents(mean, vectors), a.team.Err()
			}
		}
		dense.Copy(basis.RowRange(size, size+width), newest)
		orthonormalize(a.team, basis.RowRange(0, size+width), size, rng)
	}
	return nil, a.team.Err()
}

// scatterTimes sets each row of out to GᵀG times that row of v, in one pass, and returns the trace of GᵀG.
func (a analysis) scatterTimes(out, v dense.Mat, mean []float64) (trace float64) {
	const height = 2 * simd.Block
	type part struct {
		g, scores, sum dense.Mat
		trace          *float64
	}
	alone, turned, chunk := a.team.Alone(), v.Transposed(), height*parallel.Pieces(a.x.Rows, 16*height)
	out.Clear()
	parallel.Fold(a.team, parallel.Pieces(a.x.Rows, chunk),
		func() part {
			return part{dense.NewAligned[float64](height, v.Cols), dense.New[float64](height, v.Rows), dense.New[float64](v.Rows, v.Cols), new(0.0)}
		},
		func(_, i int, p part) {
			p.sum.Clear()
			*p.trace = 0
			for first := i * chunk; first < min(a.x.Rows, (i+1)*chunk) && a.team.Err() == nil; first += height {
				g := p.g.RowRange(0, min(height, a.x.Rows-first))
				centring.Centred(g, a.x, first, mean)
				for row := range g.Rows {
					*p.trace += dense.Dot(g.Row(row), g.Row(row))
				}
				dense.Mul(alone, simd.Set, p.scores.RowRange(0, g.Rows), g, turned, dense.Plain)
				dense.Mul(alone, simd.Add, p.sum, p.scores.RowRange(0, g.Rows), g, dense.TransA)
			}
		},
		func(_ int, p part) {
			dense.Accumulate(out, p.sum)
			trace += *p.trace
		})
	return trace
}
