package krr

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// nystrom solves ridge regression on the features of a basis, which it never stores. The cross products of all the rows
// give the solution outright. For many rows in memory it is cheaper to take those of a sketch, and to correct their
// solution by conjugate gradients, one fused pass over the rows a step.
type nystrom struct {
	*problem
	*productsPass
	products dense.Mat // of the rows, or of the sketch
	narrow   bool      // they were taken in float32
	sketched int       // the rows that they were taken over

	// These serve the iterations.
	iterates   bool
	y          dense.Mat
	cross      *tile.Matrix[float64]
	rough      *tile.Matrix[float32] // nil if K is held
	roughError float64               // the norm of what float32 changes in √W·Φ
}

const (
	// vectorShare is the part of the budget that the vectors of the iterations may take. Past it the fit does without.
	vectorShare = 1.0 / 8
	// mostScratch is what the threads' scratch memory counts for. It is a little for each, and a machine with many
	// threads has much memory.
	mostScratch = 40e6
)

func (p *problem) vectorBytes() float64 { return 8 * float64(p.count) * float64(2*p.sides+1) }

// nystromMemory returns the bytes that a fit with m centres needs, and the team that they allow. They are the same for
// every kind of source, and so are the most centres.
func (p *problem) nystromMemory(centers int) (float64, parallel.Team) {
	m, d, sides := float64(centers), float64(p.features), float64(p.sides)
	pool := min(float64(p.count), poolFactor*m)
	team, scratch := p.team.Sharing(8 * (tile.BlockRows*(m+2*d) + 2*sides*m))
	squares := m*(pool+m) + (m+sides)*(m+sides+sketchBuckets)
	rows := (d+sides)*pass.GatherCopies*pool + 3*d*m + 10*sides*m
	vectors := min(p.vectorBytes(), vectorShare*float64(p.team.Bytes()))
	return 8*(squares+rows) + vectors + min(scratch, mostScratch), team
}

// mostCenters returns how many centres the budget allows.
func (p *problem) mostCenters() int {
	return sort.Search(p.count, func(m int) bool {
		need, _ := p.nystromMemory(m + 1)
		return !p.team.Fits(need)
	})
}

func (p *problem) centersThatFit() string {
	if most := min(p.mostCenters(), p.count-1); most > 0 {
		return fmt.Sprintf("set centers to %d or fewer", most)
	}
	return "use fewer rows"
}

func (p *problem) nystromSolver() (solver, error) {
	centers := p.settings.Centers
	need, team := p.nystromMemory(centers)
	p.team = team
	if err := team.Reserve(need, fmt.Sprintf("kernel ridge with %d centers", centers), p.centersThatFit()); err != nil {
		return nil, err
	}
	b, pool, err := p.chooseBasis(centers)
	if err != nil {
		return nil, err
	}
	if b.size() == 0 {
		return p.constantSolver(pool.X)
	}
	s := &nystrom{problem: p, productsPass: &productsPass{Basis: b, Intercept: p.intercept(), Scaling: pool.scaling()}}
	if !p.held || !team.Fits(p.vectorBytes()/vectorShare) {
		return s, s.sumEveryRow()
	}
	return s, s.prepareIterations(need, pool)
}

func (s *nystrom) sumEveryRow() error {
	sum, err := pass.Run(s.team, s.source, s.productsPass)
	if err != nil {
		return err
	}
	s.products, s.narrow, s.sketched = sum.Matrices[0], false, s.count
	return nil
}

// prepareIterations chooses how to multiply by K, and takes the sketch. The fit already needs that many bytes.
func (s *nystrom) prepareIterations(need float64, pool *problem) error {
	const smallWork = 1e10 // under which a fit is worth solving outright, in float64
	points, err := s.Basis.packed(s.team)
	if err != nil {
		return err
	}
	s.iterates = true
	s.Scaling = s.scaling()
	s.y = s.Scaling.targets(s.Rows)
	s.cross = tile.Cross(s.team, s.X, points)

	n, m := float64(s.count), float64(s.Basis.size())
	entryCost := s.formula.Cost(s.features)
	held := 8 * n * (m + simd.Block)
	if worthHolding(entryCost, held) && s.team.Fits(need+held) {
		s.sketched = s.sketchRows(heldCost+reductionCost*float64(s.sides), 2*m*m)
		if s.sketched < s.count {
			s.cross.Hold()
			s.products = sketch(s, points, s.cross, s.sketched)
			return s.team.Err()
		}
	} else {
		s.sketched = s.sketchRows(entryCost/2+reductionCost*float64(s.sides), m*m)
	}
	narrowPoints := tile.Pack[float32](s.team, s.formula, s.Basis.Centers)
	s.rough = tile.Cross(s.team, s.X, narrowPoints)
	s.roughError = s.estimateRoughError(pool, points)
	s.narrow = s.roughError < sketchedError*math.Sqrt(s.settings.Lambda) && n*m*m > smallWork
	if s.narrow {
		s.products = sketch(s, narrowPoints, s.rough, s.sketched)
	} else {
		s.products = sketch(s, points, s.cross, s.sketched)
	}
	return s.team.Err()
}

// The penalty hides an error in √W·Φ whose norm is small beside √λ. The operator of the iterations must be that
// accurate. A sketch need not be, since its error only costs iterations.
const (
	steeringError = 0.3
	sketchedError = 10
)

// estimateRoughError returns the norm of the error that float32 leaves in √W·Φ. Rounding gives each entry of K an error
// in proportion to it, those add up over the rows as a random walk does, and whitening magnifies them by ‖L⁻¹‖.
func (s *nystrom) estimateRoughError(pool *problem, points *tile.Points[float64]) float64 {
	const (
		largestEntry = 1e10 // whose products with the coefficients stay in the range of float32
		powerSteps   = 2    // come near enough to the norm, whose singular values are close together
	)
	if s.peak > largestEntry {
		return math.Inf(1)
	}
	some := pool.X.RowRange(0, min(pool.X.Rows, simd.Block))
	entries := dense.New[float64](some.Rows, s.Basis.size())
	tile.Store(entries, tile.Cross(s.team, some, points))
	typicalEntry := dense.Norm(entries.Data) / math.Sqrt(float64(len(entries.Data)))

	v := dense.New[float64](1, s.Basis.size())
	v.Data[v.Cols-1] = 1
	for range powerSteps {
		dense.Scale(v.Data, 1/dense.Norm(v.Data))
		dense.Forward(s.team, s.Basis.Whitener, v)
		dense.Backward(s.team, s.Basis.Whitener, v)
	}
	return singleRounding * typicalEntry * math.Sqrt(s.TotalWeight()*dense.Norm(v.Data))
}

func (s *nystrom) discard() {
	dense.Discard(s.team.Budget, s.products)
	dense.Discard(s.team.Budget, s.Basis.Whitener)
}

// factor returns the Cholesky factor of the normal equations, and the λ in them: at least what rounding in the
// products amounts to, which makes λ = 0 the fit of least norm.
func (s *nystrom) factor(lambda float64) (dense.Mat, float64) {
	const rounding, growth = 1e-15, 100 // of the trace; and of that floor, each time that it proves too low
	m := s.Basis.size()
	normal := s.products.Slice(0, s.unknowns(), 0, s.unknowns())
	trace := 0.0
	for i := range m {
		trace += normal.At(i, i)
	}
	factor := dense.NewAligned[float64](normal.Rows, normal.Rows)
	for floor := rounding * trace; ; floor *= growth {
		if !s.narrow { // whose larger rounding only blunts the preconditioner
			lambda = max(lambda, floor)
		}
		dense.Copy(factor, normal)
		factor.Slice(0, m, 0, m).AddDiagonal(max(lambda, floor))
		if dense.Cholesky(s.team, factor) || s.team.Err() != nil || !(floor < trace) {
			return factor, lambda
		}
	}
}

// solve takes better products for as long as the iterations fail. Those of every row in float64 need none.
func (s *nystrom) solve(lambda float64) (*solution, error) {
	for {
		beta, report := s.attempt(lambda)
		if err := s.team.Err(); err != nil {
			return nil, err
		}
		if report.Stop == run.Converged {
			return s.solution(beta, report), nil
		}
		dense.Discard(s.team.Budget, s.products)
		if s.narrow {
			s.products, s.narrow = sketch(s, s.Basis.points, s.cross, s.sketched), false
		} else if err := s.sumEveryRow(); err != nil {
			return nil, err
		}
	}
}

// outright reports whether the products are those of every row, in float64.
func (s *nystrom) outright() bool { return !s.narrow && s.sketched >= s.count }

func (s *nystrom) attempt(lambda float64) (beta dense.Mat, report run.Report) {
	// Where rounding stalls the iterations, an error of this size is still far under the noise.
	const stalledError = 1e-3
	factor, lambda := s.factor(lambda)
	defer dense.Discard(s.team.Budget, factor)
	beta = s.products.Slice(s.unknowns(), s.width(), 0, s.unknowns()).Clone()
	dense.SolveFactored(s.team, factor, beta)
	if !s.iterates {
		return beta, run.Report{Solver: "Nyström, in one pass", Stop: run.Converged}
	}
	report = s.system(factor, lambda).Solve(s.team, beta)
	// Iterations on the products of every row only polish a solution that is as exact as float64 allows.
	if s.outright() || report.Stop == run.Stalled && report.Residual <= stalledError {
		report.Stop = run.Converged
	}
	return beta, report
}

func (s *nystrom) solution(beta dense.Mat, report run.Report) *solution {
	for side, scale := range s.Scaling.Scales {
		dense.Scale(beta.Row(side), scale)
	}
	out := s.Basis.expand(s.team, beta.ColRange(0, s.Basis.size()))
	out.intercepts, out.report = slices.Clone(s.Scaling.Means), report
	for side := 0; s.Intercept && side < s.sides; side++ {
		out.intercepts[side] += beta.At(side, s.Basis.size())
	}
	return out
}
