package linear

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/run"
)

// Ridge is the settings of ridge regression, for one target or several. It solves the primal form when there are
// more rows than terms and the dual form otherwise, and takes an SVD when either would lose digits.
type Ridge struct {
	// Lambda is scikit-learn's alpha. Zero gives the least-squares fit of least norm.
	Lambda float64
	// Radius, if set, adds the constraint ‖β‖ ≤ Radius, over all targets. The model's Lambda gives the same fit.
	Radius *float64
	// Units, if set, divides each column before the penalty applies; pass standard deviations to standardise.
	// Coefficients are still reported for the raw columns.
	Units       []float64
	Weights     []float64 // one a row; nil for all ones
	NoIntercept bool
	Basis       Basis
	Budget      run.Budget
}

func (r Ridge) problem(ctx context.Context, x, y mat.Matrix) (*problem, error) {
	if err := check.NonNegative("lambda", r.Lambda); err != nil {
		return nil, err
	}
	p, err := newProblem(ctx, x, y, r.Weights, r.NoIntercept, r.Basis, r.Budget)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.team.Reserve(spectral.Memory(p.X.Rows, len(p.Terms)), "ridge regression", "use fewer columns"), p.useUnits(r.Units)); err != nil {
		return nil, err
	}
	return p, nil
}

// Fit fits the rows of x to the rows of y.
func (r Ridge) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	if r.Radius != nil {
		if err := check.Positive("radius", *r.Radius); err != nil {
			return nil, err
		}
	}
	p, err := r.problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	if r.Radius == nil {
		solve := p.primalRidge
		if p.X.Cols > p.X.Rows {
			solve = p.dualRidge
		}
		if m, err := solve(r.Lambda); m != nil || err != nil {
			return m, err
		}
	}
	path, err := p.path(r.Lambda)
	if err != nil {
		return nil, err
	}
	if r.Radius != nil {
		r.Lambda = path.path.PenaltyFor(*r.Radius, r.Lambda)
	}
	return path.Model(ctx, r.Lambda)
}

// primalRidge solves (GᵀG + λI)β = Gᵀy by Cholesky, or returns nil if that is too ill conditioned.
func (p *problem) primalRidge(lambda float64) (*Model, error) {
	m, err := p.moments()
	if err != nil {
		return nil, err
	}
	cols := p.X.Cols
	l, inverse, ok := factorIfConditioned(p.team, m, cols, lambda, 100*inflationLimit)
	if !ok {
		return nil, p.team.Err()
	}
	beta := m.Scatter.Slice(cols, len(m.Mean), 0, cols).Clone()
	dense.SolveFactored(p.team, l, beta)
	return p.ridgeModel(beta, m.Mean[:cols], m.Mean[cols:], lambda, float64(cols)-lambda*dense.Dot(inverse.Data, inverse.Data), "primal Cholesky")
}

// dualRidge solves (GGᵀ + λI)a = y by Cholesky for β = Gᵀa, or returns nil if that is too ill conditioned.
func (p *problem) dualRidge(lambda float64) (*Model, error) {
	if err := p.finite(); err != nil {
		return nil, err
	}
	n := p.X.Rows
	xMean, _ := p.Means(p.X)
	yMean, _ := p.Means(p.Y)
	g, y := dense.New[float64](n, p.X.Cols), dense.New[float64](n, p.Y.Cols)
	p.Centred(g, p.X, 0, xMean)
	p.Centred(y, p.Y, 0, yMean)
	gram := moments.New(n)
	dense.Mul(p.team, simd.Set, gram.Scatter, g, g, dense.TransB|dense.Lower)
	l, inverse, ok := factorIfConditioned(p.team, gram, n, lambda, 100*inflationLimit)
	if !ok {
		return nil, p.team.Err()
	}
	a, beta := y.Transposed(), dense.New[float64](y.Cols, g.Cols)
	dense.SolveFactored(p.team, l, a)
	dense.MulVectorsT(p.team, beta, g, a)
	return p.ridgeModel(beta, xMean, yMean, lambda, float64(n)-lambda*dense.Dot(inverse.Data, inverse.Data), "dual Cholesky")
}

// ridgeModel makes the model yMean + β·(terms − xMean).
func (p *problem) ridgeModel(beta dense.Mat, xMean, yMean []float64, lambda, freedom float64, solver string) (*Model, error) {
	if p.Intercept {
		freedom++
	}
	all := dense.Indexes(len(p.Terms))
	fitted := p.only(all)
	linear := len(p.Terms) == len(p.Center)
	if linear { // predicting about the mean keeps the digits of columns far from zero
		fitted.Center = floats.MulTo(make([]float64, len(xMean)), xMean, p.Scale)
	}
	m := p.newModel(fitted, facts{Rows: p.counted(), Lambda: lambda, Freedom: freedom, Solver: run.Report{Solver: solver, Stop: run.Converged}}, beta.Rows)
	for r, mean := range yMean {
		row := m.coefficients.Row(r)
		if row[0] = mean; !linear {
			row[0] -= dense.Dot(beta.Row(r), xMean)
		}
		copy(row[1:], beta.Row(r))
		estimates, _ := fitted.toRaw(all, widened(row...), dense.Mat{})
		copy(m.estimates.Row(r), estimates)
	}
	residual, total := p.lengths(beta, xMean, yMean)
	m.sizes = archive.Vector([]float64{residual, total, math.NaN()})
	return m.finished(p.team)
}

// lengths returns the weighted lengths of the residual of that model, and of y about its mean.
func (p *problem) lengths(beta dense.Mat, xMean, yMean []float64) (residual, total float64) {
	height := 4 * rowwise.Height(p.X.Cols)
	type part struct {
		g, y    dense.Mat
		fitted  []float64
		lengths *[2]float64
	}
	parallel.Fold(p.team.Worth(16*float64(p.X.Rows*p.X.Cols)), parallel.Pieces(p.X.Rows, height),
		func() part {
			return part{dense.New[float64](height, p.X.Cols), dense.New[float64](height, p.Y.Cols), make([]float64, height), new([2]float64)}
		},
		func(_, i int, s part) {
			rows := min(height, p.X.Rows-i*height)
			g, y := s.g.RowRange(0, rows), s.y.RowRange(0, rows)
			p.Centred(g, p.X, i*height, xMean)
			p.Centred(y, p.Y, i*height, yMean)
			*s.lengths = [2]float64{0, dense.SafeNorm(y.Data[:rows*y.Cols])}
			for r := range beta.Rows {
				for row := range rows {
					s.fitted[row] = -y.At(row, r)
				}
				simd.For[float64]().Dots(s.fitted[:rows], g.Data, g.Stride, beta.Row(r))
				s.lengths[0] = math.Hypot(s.lengths[0], dense.SafeNorm(s.fitted[:rows]))
			}
		},
		func(_ int, s part) {
			residual, total = math.Hypot(residual, s.lengths[0]), math.Hypot(total, s.lengths[1])
		})
	return residual, total
}
