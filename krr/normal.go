package krr

import (
	"cmp"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/solver/cg"
)

// system returns the normal equations of a Nyström fit, preconditioned by the factor of the sketch's.
func (s *nystrom) system(factor dense.Mat, lambda float64) cg.System {
	// An objective under this share of the targets' would ask for more digits than there are.
	const leastObjective = 1e-10
	var objectives []float64
	floors := make([]float64, s.sides)
	for side := range floors {
		floors[side] = max(leastObjective*dense.Dot(s.y.Row(side), s.y.Row(side)), dense.Tiny)
	}
	system := cg.System{
		Name:      "Nyström",
		Tolerance: cmp.Or(s.settings.Tolerance, nystromTolerance),
		Patience:  s.patience(),
		Apply:     func(out, v dense.Mat) { gradient(s, s.cross, out, v, lambda, false) },
		Residual:  func(r, v dense.Mat) { objectives = residual(s, s.cross, r, v, lambda) },
		Precondition: func(z, r dense.Mat) {
			dense.Copy(z, r)
			dense.SolveFactored(s.team, factor, z)
		},
		Size: func(side int, r, z []float64) float64 {
			return math.Sqrt(math.Abs(dense.Dot(r, z)) / max(objectives[side], floors[side]))
		},
		Steady: true,
	}
	system.FirstResidual = system.Residual
	if s.rough != nil && !s.outright() && s.roughError < steeringError*math.Sqrt(lambda) {
		system.Rough = func(out, v dense.Mat) { gradient(s, s.rough, out, v, lambda, false) }
		system.FirstResidual = func(r, v dense.Mat) { objectives = residual(s, s.rough, r, v, lambda) }
	}
	return system
}

// patience returns how many iterations cost as much as the products of every row in float64, which end the matter.
func (s *nystrom) patience() float64 {
	const fewest = 20 // that show whether they converge
	return max(fewest, 2*float64(s.Basis.size())/(s.formula.Cost(s.features)+2*reductionCost*float64(s.sides)))
}

// residual sets out to Φᵀ·W·(y − Φ·v) − λ·v, and returns each side's objective.
func residual[T simd.Float](s *nystrom, cross *tile.Matrix[T], out, v dense.Mat, lambda float64) []float64 {
	objectives := gradient(s, cross, out, v, lambda, true)
	dense.Scale(out.Data, -1)
	return objectives
}

// gradient sets out to Φᵀ·W·(Φ·v − y) + λ·v, or without y unless withTargets. It returns each side's objective.
func gradient[T simd.Float](
	s *nystrom, cross *tile.Matrix[T], out, v dense.Mat, lambda float64, withTargets bool,
) []float64 {
	const extra = 2 // sums beside those of the centres: the intercept's, and the squared residual
	m := s.Basis.size()
	a := v.ColRange(0, m).Clone()
	dense.Backward(s.team, s.Basis.Whitener, a)
	sums := dense.NewAligned[float64](v.Rows, m+extra)
	cross.Normal(sums, a, extra, func(first int, u dense.Matrix[T], totals dense.Mat) {
		for side := range u.Rows {
			row := u.Row(side)
			total := totals.Row(side)
			offset := 0.0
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
	dense.Forward(s.team, s.Basis.Whitener, sums.ColRange(0, m))
	dense.Copy(out, sums.ColRange(0, s.unknowns()))
	objectives := make([]float64, v.Rows)
	for side := range objectives {
		beta := v.Row(side)[:m]
		dense.Axpy(out.Row(side)[:m], lambda, beta)
		objectives[side] = sums.At(side, m+1) + lambda*dense.Dot(beta, beta)
	}
	return objectives
}
