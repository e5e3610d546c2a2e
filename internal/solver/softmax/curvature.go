package softmax

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// A shape is how much of the Hessian is kept.
type shape int

const (
	whole   shape = iota
	byClass       // only the blocks on the diagonal
	diagonal
)

// A curvature is the Cholesky factor of a Hessian, or of its blocks, one above the other.
type curvature struct {
	shape
	factors dense.Mat
	// symmetric says that every class has coefficients. The loss then ignores their mean, which stays at zero.
	symmetric bool
	exact     bool // nothing had to be added to make it positive definite
}

// cost returns the floating-point operations that a row adds to a Hessian of this shape.
func (h shape) cost(beta dense.Mat) float64 {
	size := float64(len(beta.Data))
	return [...]float64{whole: size * size, byClass: size * float64(beta.Cols), diagonal: 8 * size}[h]
}

// hessian returns the second derivatives of the loss. Block (r, q) is Σ w·pᵣ(δᵣq − p_q)·z·zᵀ.
func (s sample) hessian(beta dense.Mat, h shape) dense.Mat {
	k, size, functions := simd.For[float64](), beta.Cols, beta.Rows
	rows, cols := functions*size, [...]int{whole: functions * size, byClass: size, diagonal: 1}[h]
	total, alone := dense.NewAligned[float64](rows, cols), s.team.Alone()
	if rows*cols > 1<<21 { // too large to have one for each thread
		s.team, alone = alone, s.team
	}
	s.pass(beta, dense.Depth, h.cost(beta),
		func(b *block) {
			b.sum, b.more = dense.New[float64](rows, cols), dense.NewAligned[float64](b.z.Rows, size)
		},
		func(b *block) {
			b.exponentiate()
			z, scaled, chances := b.z.RowRange(0, b.rows), b.more.RowRange(0, b.rows), b.eta.RowRange(s.Classes-functions, s.Classes)
			for r := range functions {
				for q := r; q >= 0 && (q == r || h == whole); q-- {
					for i := range b.rows {
						_, weight := b.row(i)
						slope := -chances.At(q, i)
						if q == r {
							slope++
						}
						copy(scaled.Row(i), z.Row(i))
						k.Scale(scaled.Row(i), weight*chances.At(r, i)*slope)
					}
					switch h {
					case diagonal:
						for i := range b.rows {
							k.Multiply(scaled.Row(i), z.Row(i))
							k.Axpy(b.sum.Data[r*size:][:size], 1, scaled.Row(i))
						}
					case byClass:
						dense.Mul(alone, simd.Add, b.sum.RowRange(r*size, (r+1)*size), scaled, z, dense.TransA|dense.Lower)
					default:
						dense.Mul(alone, simd.Add, b.sum.Slice(r*size, (r+1)*size, q*size, (q+1)*size), scaled, z, dense.TransA|dense.Lower)
					}
				}
			}
		},
		func(b *block) { dense.Accumulate(total, b.sum) })
	for r := 0; r < functions && h == whole; r++ {
		for q := range r {
			total.Slice(r*size, (r+1)*size, q*size, (q+1)*size).Mirror()
		}
	}
	return total
}

// curvature factors the Hessian of the objective, adding to its diagonal what it takes to be positive definite.
func (s sample) curvature(beta dense.Mat, h shape) *curvature {
	return s.factor(s.hessian(beta, h), beta, h)
}

func (s sample) factor(hessian, beta dense.Mat, h shape) *curvature {
	c := &curvature{h, dense.NewAligned[float64](hessian.Rows, hessian.Cols), beta.Rows == s.Classes, true}
	for from, size := 0, hessian.Cols; from < hessian.Rows; from += size {
		source, factor := hessian.RowRange(from, from+size), c.factors.RowRange(from, from+size)
		for jitter := 0.0; s.team.Err() == nil; jitter = max(1e-14, 100*jitter) {
			dense.Copy(factor, source)
			for i := range size {
				v := source.At(i, i) * (1 + jitter)
				switch {
				case (from+i)%beta.Cols > 0:
					v += 2 * s.Lambda
				case !s.Intercept:
					v = 1
				case c.symmetric:
					v *= 1 + 1e-8
				}
				if !(v > 1e-290) || jitter > 1e6 { // a column that is zero in this sample, or not finite
					clear(factor.Row(i))
					v, c.exact = math.MaxFloat32, false
				}
				factor.Set(i, i, v)
			}
			if dense.Cholesky(s.team, factor) || jitter > 1e6 {
				break
			}
			c.exact = false
		}
	}
	return c
}

// solve replaces v, which is shaped like the coefficients, by the inverse Hessian times v.
func (c *curvature) solve(team parallel.Team, v dense.Mat) {
	c.centre(v)
	for from, size := 0, c.factors.Cols; from < len(v.Data); from += size {
		if c.shape == diagonal {
			v.Data[from] /= c.factors.At(from, 0) * c.factors.At(from, 0)
		} else {
			dense.SolveFactored(team, c.factors.RowRange(from, from+size), dense.Shape(v.Data[from:], 1, size))
		}
	}
	c.centre(v)
}

func (c *curvature) centre(v dense.Mat) {
	if c.symmetric {
		mean := make([]float64, v.Cols)
		for r := range v.Rows {
			dense.Axpy(mean, 1/float64(v.Rows), v.Row(r))
		}
		simd.For[float64]().Shift(v.Data, v.Stride, v.Data, v.Stride, v.Rows, mean)
	}
}
