package reduce

import (
	"math"
	"math/rand/v2"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/spectral"
)

const (
	// lanczosTolerance is the largest residual of a Ritz vector, relative to its value, that counts as converged.
	lanczosTolerance = 1e-8
	// worthwhileRounds is the fewest rounds that a whole decomposition must cost for Lanczos to be likely to beat it.
	worthwhileRounds = 25
)

func (a analysis) random() *rand.Rand { return rand.New(rand.NewPCG(a.Seed, 0)) }

// planLanczos returns the width of a block, and how many rounds to allow. Those are none if a whole decomposition is
// cheaper.
func (a analysis) planLanczos() (width, rounds int) {
	const (
		spareVectors   = 4   // widen the gap between the wanted values and those outside the block
		lanes          = 8   // of a SIMD register, which a block should fill
		narrowestBlock = 16  // a narrower one costs as much, because reading the rows dominates
		patientRounds  = 300 // when there is no room for anything else
		fewestRounds   = 4   // a smaller Krylov space has no hope of the tolerance
	)
	if a.Components == 0 {
		return 0, 0
	}
	width = lanes * parallel.Pieces(a.Components+spareVectors, lanes)
	n, smaller := float64(a.rows), float64(min(a.rows, a.cols))
	roundFlops := 5 * n * float64(a.cols*max(width, narrowestBlock))
	directFlops := n*float64(a.cols)*smaller + 6*smaller*smaller*smaller
	if !a.team.Fits(spectral.Memory(min(a.rows, a.cols), min(a.rows, a.cols))) {
		directFlops = patientRounds * roundFlops
	}
	rounds = int(min(directFlops/roundFlops, smaller/2/float64(width)))
	if rounds < worthwhileRounds {
		return 0, 0
	}
	_, scratch := a.productTeam(width)
	for rounds >= fewestRounds && !a.team.Fits(scratch+a.krylovMemory(width, rounds)) {
		rounds--
	}
	if rounds < fewestRounds {
		return 0, 0
	}
	return width, rounds
}

// krylovMemory returns the bytes of a Krylov space of that many blocks, with its Ritz pairs.
func (a analysis) krylovMemory(width, rounds int) float64 {
	const (
		spareBlocks = 5 // the next block, a transposed one, the Ritz vectors, their residuals, and those packed
		squares     = 5 // the projected matrix, a copy, and the rotations that diagonalise it
	)
	size := float64(width * rounds)
	return 8 * (float64(a.cols)*(2*size+float64(spareBlocks*width)) + squares*size*size)
}

// productRows is how many rows stay in the cache from the first product of scatterTimes to the second.
const productRows = 2 * simd.Block

// productTeam returns the threads that have room to run scatterTimes, and the bytes set aside for them.
func (a analysis) productTeam(width int) (parallel.Team, float64) {
	part := 8 * float64(productRows+width) * float64(a.cols+width)
	return a.team.Sharing(2 * part) // a fold keeps two parts for a thread
}

// A krylov is a block Krylov space of GᵀG, one vector a row.
type krylov struct {
	basis     dense.Mat // orthonormal
	images    dense.Mat // of the basis under GᵀG
	projected dense.Mat // GᵀG in that basis, in the lower triangle
}

// byLanczos grows a block Krylov space until its top Ritz vectors converge. It returns nil if a whole decomposition is
// cheaper, or has become so.
func (a analysis) byLanczos() (*Model, error) {
	width, rounds := a.planLanczos()
	if rounds == 0 {
		return nil, nil
	}
	if err := check.Finite(a.team, "x", a.held.X); err != nil {
		return nil, err
	}
	mean := a.held.Means(a.held.X)
	rng := a.random()
	room := rounds * width
	k := krylov{
		basis:     dense.New[float64](room+width, a.cols),
		images:    dense.New[float64](room, a.cols),
		projected: dense.New[float64](room, room),
	}
	defer func() {
		dense.Discard(a.team.Budget, k.basis)
		dense.Discard(a.team.Budget, k.images)
		dense.Discard(a.team.Budget, k.projected)
	}()
	orthonormalize(a.team, k.basis.RowRange(0, width), 0, rng)

	for round := 1; round <= rounds && a.team.Err() == nil; round++ {
		size := round * width
		newest := k.images.RowRange(size-width, size)
		total := a.scatterTimes(newest, k.basis.RowRange(size-width, size), mean)
		if !check.IsFinite(total) {
			break
		}
		dense.Mul(a.team, simd.Set, k.projected.Slice(size-width, size, 0, size), newest, k.basis.RowRange(0, size),
			dense.TransB)
		if checksAt(round) || round == rounds {
			values, vectors, residual := k.ritz(a.team, size, a.Components)
			a.team.Advance("iterating", math.Log10(residual)/math.Log10(lanczosTolerance))
			if residual <= lanczosTolerance {
				m := a.newModel(values, total, "block Lanczos")
				m.facts.Solver.Iterations = round
				m.facts.Solver.Residual = residual
				return m.setComponents(mean, vectors), a.team.Err()
			}
		}
		dense.Copy(k.basis.RowRange(size, size+width), newest)
		orthonormalize(a.team, k.basis.RowRange(0, size+width), size, rng)
	}
	return nil, a.team.Err()
}

// checksAt reports whether to test for convergence in a round. Tests thin out, because each costs more than the last.
func checksAt(round int) bool {
	const thinning = 4 // the gap between tests is the round's number over this
	return round%max(1, round/thinning) == 0
}

// ritz returns the count largest Ritz pairs of the first size vectors, and the largest of their relative residuals.
func (k krylov) ritz(team parallel.Team, size, count int) (values []float64, vectors dense.Mat, residual float64) {
	// A value under this share of the largest is judged against that, whose rounding is in its residual.
	const weak = 1e-6
	projected := k.projected.Slice(0, size, 0, size).Clone()
	defer dense.Discard(team.Budget, projected)
	spectrum := dense.Eigen(team, projected)
	values = spectrum.Values[:count]
	coordinates := spectrum.Vectors(team, count)
	vectors = dense.New[float64](count, k.basis.Cols)
	residuals := dense.New[float64](count, k.basis.Cols)
	dense.Mul(team, simd.Set, vectors, coordinates, k.basis.RowRange(0, size), dense.Plain)
	dense.Mul(team, simd.Set, residuals, coordinates, k.images.RowRange(0, size), dense.Plain)
	for i, value := range values {
		dense.Axpy(residuals.Row(i), -value, vectors.Row(i))
		residual = max(residual, dense.SafeNorm(residuals.Row(i))/max(value, weak*values[0], dense.Tiny))
	}
	return values, vectors, residual
}

// scatterTimes sets each row of out to GᵀG times that row of v, in one pass, and returns the trace of GᵀG.
func (a analysis) scatterTimes(out, v dense.Mat, mean []float64) (trace float64) {
	const chunks = 16 // keep the threads evenly busy, and leave few sums to merge
	type part struct {
		g, scores, sum dense.Mat
		trace          float64
	}
	alone := a.team.Alone()
	turned := v.Transposed()
	chunk := productRows * parallel.Pieces(a.rows, chunks*productRows)
	create := func() *part {
		return &part{
			g:      dense.NewAligned[float64](productRows, v.Cols),
			scores: dense.New[float64](productRows, v.Rows),
			sum:    dense.New[float64](v.Rows, v.Cols),
		}
	}
	compute := func(_, i int, p *part) {
		p.sum.Clear()
		p.trace = 0
		for first := i * chunk; first < min(a.rows, (i+1)*chunk) && a.team.Err() == nil; first += productRows {
			g := p.g.RowRange(0, min(productRows, a.rows-first))
			a.held.Centred(g, a.held.X, first, mean)
			for row := range g.Rows {
				p.trace += dense.Dot(g.Row(row), g.Row(row))
			}
			dense.Mul(alone, simd.Set, p.scores.RowRange(0, g.Rows), g, turned, dense.Plain)
			dense.Mul(alone, simd.Add, p.sum, p.scores.RowRange(0, g.Rows), g, dense.TransA)
		}
	}
	out.Clear()
	team, _ := a.productTeam(v.Rows)
	parallel.Fold(team, parallel.Pieces(a.rows, chunk), create, compute, func(_ int, p *part) {
		dense.Accumulate(out, p.sum)
		trace += p.trace
	})
	return trace
}

// orthonormalize makes the rows from first on orthonormal to each other and to the earlier ones, which already
// are, by repeated Gram-Schmidt. A row with nothing of its own is replaced by a random one.
func orthonormalize(team parallel.Team, rows dense.Mat, first int, rng *rand.Rand) {
	const (
		settled  = 0.5   // a pass that keeps this much of a row's length leaves little rounding
		rounding = 1e-14 // one that keeps less than this has left nothing else
	)
	overlaps := dense.New[float64](1, rows.Rows)
	inside := dense.New[float64](1, rows.Cols)
	for i := first; i < rows.Rows && team.Err() == nil; i++ {
		row := rows.Row(i)
		earlier := rows.RowRange(0, i)
		for kept := 0.0; kept < settled; {
			if length := dense.SafeNorm(row); length > dense.Tiny {
				dense.Scale(row, 1/length)
			}
			dense.MulVectors(team, overlaps.ColRange(0, i), earlier, rows.RowRange(i, i+1))
			dense.MulVectorsT(team, inside, earlier, overlaps.ColRange(0, i))
			dense.Axpy(row, -1, inside.Data)
			kept = dense.Norm(row)
			if kept < rounding {
				for j := range row {
					row[j] = rng.NormFloat64()
				}
			}
		}
		dense.Scale(row, 1/dense.Norm(row))
	}
}
