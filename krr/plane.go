package krr

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/cg"
	"github.com/mercer-go/mercer/run"
)

// project removes the multiple of along that makes each row of v orthogonal to s, and returns the multiples.
// Without an intercept there is no plane, and it does nothing.
func (e *exact) project(v dense.Mat, along []float64) []float64 {
	multiples := make([]float64, v.Rows)
	for side := 0; side < v.Rows && e.intercept(); side++ {
		multiples[side] = dense.Dot(v.Row(side), e.roots) / dense.Dot(along, e.roots)
		dense.Axpy(v.Row(side), -multiples[side], along)
	}
	return multiples
}

// A plane is the system of an exact fit at one λ.
type plane struct {
	*exact
	lambda float64
	a      dense.Mat // scratch for S·c

	// The latest true residual gives the intercepts and the norm. Its c is kept to tell whether it is the last.
	checked, product dense.Mat
	offsets          []float64
}

// times sets out to (S·K·S + λI)·c on the plane, through a product with K. It returns the multiples of s taken off.
func (p *plane) times(kernelTimes cg.Operator, out, c dense.Mat) (offsets []float64) {
	dense.Copy(p.a, c)
	scaleColumns(p.a, p.roots)
	kernelTimes(out, p.a)
	scaleColumns(out, p.roots)
	for side := range c.Rows {
		dense.Axpy(out.Row(side), p.lambda, c.Row(side))
	}
	return p.project(out, p.roots)
}

func (p *plane) residual(r, c dense.Mat) {
	dense.Copy(p.checked, c)
	p.offsets = p.times(p.gram.Mul, p.product, c)
	dense.Copy(r, p.y)
	for side := range r.Rows {
		dense.Axpy(r.Row(side), -1, p.product.Row(side))
	}
	p.project(r, p.roots)
}

// iterate runs conjugate gradients, on float32 products if those can steer. It returns nil without a preconditioner.
func (e *exact) iterate(lambda float64, inverse preconditioner, steers bool) *solution {
	if inverse.apply == nil {
		return nil
	}
	fresh := func() dense.Mat { return dense.New[float64](e.sides, e.count) }
	p := &plane{exact: e, lambda: lambda, checked: fresh(), product: fresh(), offsets: make([]float64, e.sides)}
	p.a = dense.NewAligned[float64](e.sides, e.count)
	inverseRoots := dense.New[float64](1, e.count)
	if e.intercept() {
		inverse.apply(inverseRoots, dense.Shape(e.roots, 1, e.count))
	}
	system := cg.System{
		Name:          inverse.name,
		Tolerance:     cmp.Or(e.settings.Tolerance, exactTolerance),
		Patience:      inverse.patience,
		Apply:         func(out, v dense.Mat) { p.times(e.gram.Mul, out, v) },
		Residual:      p.residual,
		FirstResidual: func(r, _ dense.Mat) { dense.Copy(r, e.y) },
		Precondition: func(z, r dense.Mat) {
			inverse.apply(z, r)
			e.project(z, inverseRoots.Data)
		},
		Size: func(side int, r, _ []float64) float64 {
			return dense.Norm(r) / max(dense.Norm(e.y.Row(side)), dense.Tiny)
		},
	}
	if steers && e.rough != nil {
		system.Rough = func(out, v dense.Mat) { p.times(e.rough.Mul, out, v) }
	}
	c := fresh()
	return p.solution(c, system.Solve(e.team, c))
}

// solution turns c into the coefficients, in the targets' own units.
func (p *plane) solution(c dense.Mat, report run.Report) *solution {
	if report.Stop == run.Converged && !slices.Equal(c.Data, p.checked.Data) {
		p.offsets = p.times(p.gram.Mul, p.product, c)
	}
	s := &solution{centers: p.X, coefficients: c, report: report}
	for side, scale := range p.Scales {
		own := c.Row(side)
		squaredNorm := dense.Dot(own, p.product.Row(side)) - p.lambda*dense.Dot(own, own)
		s.norm = math.Hypot(s.norm, scale*math.Sqrt(max(0, squaredNorm)))
		s.intercepts = append(s.intercepts, p.Means[side]-scale*p.offsets[side])
		dense.Multiply(own, p.roots)
		dense.Scale(own, scale)
	}
	return s
}
