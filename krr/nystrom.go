package krr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// nystrom solves ridge regression on the features Φ = [K(x, centres)·L⁻ᵀ, 1], where L·Lᵀ = K(centres, centres), so
// that ‖f‖ is the norm of the coefficients. Φ is never stored: conjugate gradients run on its normal equations,
// one fused pass over the rows a step, preconditioned by those of a sketch.
type nystrom struct {
	*problem
	y                 dense.Mat
	means, scales     []float64
	centers, whitener dense.Mat
	points            *tile.Points[float64]
	cross             *tile.Matrix[float64]
	rough             *tile.Matrix[float32]
	unknowns          int       // the centres, and one for an intercept
	sketched          dense.Mat // the cross products of the sketch of [Φ, y]
	narrow, whole     bool      // the sketch is in float32; it is no sketch, but every row in float64
}

// nystromMemory returns the bytes that a fit with m centres needs, and the team that they allow.
func (p *problem) nystromMemory(centers int) (float64, parallel.Team) {
	n, m, d, sides := float64(p.X.Rows), float64(centers), float64(p.X.Cols), float64(p.Y.Cols)
	pool := min(n, poolFactor*m)
	team, scratch := p.team.Sharing(8 * (tile.BlockRows*(m+2*d) + 2*sides*m))
	return 8*(m*(pool+2*m+sketchBuckets)+d*(pool+3*m)+n*(2*sides+1)+10*sides*m) + min(scratch, 4e7), team
}

// mostCenters returns how many centres the budget allows.
func (p *problem) mostCenters() int {
	return sort.Search(p.X.Rows, func(m int) bool {
		need, _ := p.nystromMemory(m + 1)
		return !p.team.Fits(need)
	})
}

func (p *problem) centersThatFit() string {
	if most := min(p.mostCenters(), p.X.Rows-1); most > 0 {
		return fmt.Sprintf("set centers to %d or fewer", most)
	}
	return "use fewer rows"
}

// poolFactor is how many rows are drawn for each centre. Pivoted Cholesky picks among them, which spreads the
// centres out and drops those that add nothing.
const poolFactor = 2

// chooseCenters returns up to m centres, and the Cholesky factor of their kernel matrix.
func (p *problem) chooseCenters(m int) (centers, whitener dense.Mat) {
	p.team.Advance("choosing centers", 0)
	factor := p.subset(p.sample(poolFactor*m, streamPool)).lowRank()
	factor.grow(m)
	return factor.X.Gather(factor.pivots), factor.whitener()
}

func (p *problem) nystromSolver() (solver, error) {
	m := p.settings.Centers
	need, team := p.nystromMemory(m)
	p.team = team
	if err := p.team.Reserve(need, fmt.Sprintf("kernel ridge with %d centers", m), p.centersThatFit()); err != nil {
		return nil, err
	}
	s := &nystrom{problem: p}
	s.centers, s.whitener = p.chooseCenters(m)
	if m, s.unknowns = s.centers.Rows, s.centers.Rows; m == 0 || p.team.Err() != nil {
		return p.constantSolver(), p.team.Err()
	}
	if p.Intercept {
		s.unknowns++
	}
	s.y, s.means, s.scales = p.targets()
	s.points = tile.Pack[float64](p.team, p.formula, s.centers)
	s.cross = tile.Cross(p.team, p.X, s.points)

	entry := p.formula.Cost(p.X.Cols)
	holds := worthHolding(entry) && p.team.Fits(need+8*float64(p.X.Rows)*float64(m+simd.Block))
	passCost := entry / 2
	if holds {
		passCost = heldCost
	}
	rows := s.sketchRows(passCost+5*float64(p.Y.Cols), holds)
	if holds && rows < p.X.Rows {
		s.cross.Hold()
	} else {
		s.rough = tile.Cross(p.team, p.X, tile.Pack[float32](p.team, p.formula, s.centers))
	}
	// A small fit is worth solving outright, in float64.
	n := float64(p.X.Rows)
	if s.narrow = s.singleSuffices(p.settings.Lambda) && n*float64(m*m) > 1e10; s.narrow {
		s.sketched = sketch(s, s.rough, rows)
	} else {
		s.sketched, s.whole = sketch(s, s.cross, rows), rows == p.X.Rows
	}
	return s.solve, p.team.Err()
}

// singleSuffices reports whether float32 can steer the solve. Whitening magnifies its rounding by about one over
// the last pivot.
func (s *nystrom) singleSuffices(lambda float64) bool {
	last := s.centers.Rows - 1
	return s.rough != nil && s.peak < 1e10 && 0x1p-23*s.peak/s.whitener.At(last, last) < 0.02*math.Sqrt(lambda)
}

// gradient sets out to Φᵀ·W·(Φ·v − y) + λ·v, or without y unless withTargets. It returns each side's objective.
func gradient[T simd.Float](s *nystrom, cross *tile.Matrix[T], out, v dense.Mat, lambda float64, withTargets bool) []float64 {
	m := s.centers.Rows
	a, sums := v.ColRange(0, m).Clone(), dense.NewAligned[float64](v.Rows, m+2)
	dense.Backward(s.team, s.whitener, a)
	cross.Normal(sums, a, 2, func(first int, u dense.Matrix[T], totals dense.Mat) {
		for side := range u.Rows {
			offset, row, total := 0.0, u.Row(side), totals.Row(side)
			if s.Intercept {
				offset = v.At(side, m)
			}
			for i, fitted := range row {
				root := math.Sqrt(s.Weight(first + i))
				residual := root * (float64(fitted) + offset)
				if withTargets {
					residual -= s.y.At(side, first+i)
				}
				row[i] = T(root * residual)
				total[0] += root * residual
				total[1] += residual * residual
			}
		}
	})
	dense.Forward(s.team, s.whitener, sums.ColRange(0, m))
	dense.Copy(out, sums.ColRange(0, s.unknowns))
	objectives := make([]float64, v.Rows)
	for side := range objectives {
		beta := v.Row(side)[:m]
		dense.Axpy(out.Row(side)[:m], lambda, beta)
		objectives[side] = sums.At(side, m+1) + lambda*dense.Dot(beta, beta)
	}
	return objectives
}

// factor returns the Cholesky factor of the sketch's normal equations, and the λ in them: at least what rounding
// in the sketch amounts to, which makes λ = 0 the fit of least norm.
func (s *nystrom) factor(lambda float64) (dense.Mat, float64) {
	m, l := s.centers.Rows, s.sketched.Slice(0, s.unknowns, 0, s.unknowns)
	trace := 0.0
	for i := range m {
		trace += l.At(i, i)
	}
	factor := dense.NewAligned[float64](l.Rows, l.Rows)
	for floor := 1e-15 * trace; ; floor *= 100 {
		if !s.narrow { // whose larger rounding only blunts the preconditioner
			lambda = max(lambda, floor)
		}
		dense.Copy(factor, l)
		factor.Slice(0, m, 0, m).AddDiagonal(max(lambda, floor))
		if dense.Cholesky(s.team, factor) || s.team.Err() != nil || !(floor < trace) {
			return factor, lambda
		}
	}
}

func (s *nystrom) solve(lambda float64) (*solution, error) {
	sides := s.y.Rows
	factor, lambda := s.factor(lambda)
	beta := s.sketched.Slice(s.unknowns, s.unknowns+sides, 0, s.unknowns).Clone()
	dense.SolveFactored(s.team, factor, beta) // the sketch's own solution is a good start

	var objectives []float64
	floors := make([]float64, sides)
	for side := range floors { // an objective near zero would ask for more digits than there are
		floors[side] = max(1e-10*dense.Dot(s.y.Row(side), s.y.Row(side)), 1e-300)
	}
	sys := system{
		name: "Nyström", tolerance: cmp.Or(s.settings.Tolerance, 1e-2), patience: 300,
		apply: func(out, v dense.Mat) { gradient(s, s.cross, out, v, lambda, false) },
		residual: func(r, v dense.Mat) {
			objectives = gradient(s, s.cross, r, v, lambda, true)
			dense.Scale(r.Data, -1)
		},
		precondition: func(z, r dense.Mat) {
			dense.Copy(z, r)
			dense.SolveFactored(s.team, factor, z)
		},
		size: func(side int, r, z []float64) float64 {
			return math.Sqrt(math.Abs(dense.Dot(r, z)) / max(objectives[side], floors[side]))
		},
	}
	if sys.first = sys.residual; s.singleSuffices(lambda) && !s.whole {
		sys.rough = func(out, v dense.Mat) { gradient(s, s.rough, out, v, lambda, false) }
		sys.first = func(r, v dense.Mat) {
			objectives = gradient(s, s.rough, r, v, lambda, true)
			dense.Scale(r.Data, -1)
		}
	}
	report := sys.solve(s.team, beta)
	if err := s.team.Err(); err != nil {
		return nil, err
	}
	if report.Stop == run.Stalled && report.Residual <= 1e-3 {
		report.Stop = run.Converged
	}
	if report.Stop != run.Converged {
		return nil, &run.ConvergenceError{Report: report, Remedy: "raise lambda, or use fewer centers"}
	}
	for side, scale := range s.scales {
		dense.Scale(beta.Row(side), scale)
	}
	return s.solution(beta, report), nil
}

// solution turns the features' coefficients into those of the centres.
func (s *nystrom) solution(beta dense.Mat, report run.Report) *solution {
	m := s.centers.Rows
	out := &solution{centers: s.centers, coefficients: beta.ColRange(0, m).Clone(), intercepts: slices.Clone(s.means), report: report}
	for side := range beta.Rows {
		if out.norm = math.Hypot(out.norm, dense.Norm(beta.Row(side)[:m])); s.Intercept {
			out.intercepts[side] += beta.At(side, m)
		}
	}
	dense.Backward(s.team, s.whitener, out.coefficients)
	return out
}
