package krr

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// pathOn decomposes the problem with features f in place of the kernel.
func (p *problem) pathOn(f dense.Mat, least float64) (*spectral.Path, error) {
	onFeatures := p.Problem
	onFeatures.X = f
	return spectral.Decompose(p.team, onFeatures, least)
}

// linearSolver works on the columns themselves. Each target's f is the kernel at one point: its coefficients.
func (p *problem) linearSolver() (solver, error) {
	if err := p.team.Reserve(spectral.Memory(p.X.Rows, p.X.Cols), "kernel ridge with the linear kernel", ""); err != nil {
		return nil, err
	}
	path, err := p.pathOn(p.X, p.settings.Lambda)
	return func(lambda float64) (*solution, error) {
		s := &solution{norm: path.Norm(lambda), report: run.Report{Solver: "eigendecomposition", Stop: run.Converged}}
		s.centers, s.intercepts = path.Solve(p.team, lambda)
		s.coefficients = dense.New[float64](p.Y.Cols, p.Y.Cols)
		s.coefficients.AddDiagonal(1)
		return s, nil
	}, err
}

// pivotedSolver is for a K + λI that is singular to rounding, where the dual coefficients would be huge and
// cancel. It factors K up to its numerical rank and solves on the factor, with only the pivots as centres.
func (p *problem) pivotedSolver(free float64) (solver, error) {
	n, factor := p.X.Rows, p.lowRank()
	for rank, complete := 0, false; !complete; {
		rank = min(n, max(2*rank, simd.Block))
		if need := 12*float64(n)*float64(rank) + spectral.Memory(n, rank); need > free {
			allowed := float64(p.team.Bytes())
			return nil, &run.MemoryError{Job: "exact kernel ridge at so small a lambda", Need: allowed - free + need, Allowed: allowed, Remedy: p.centersThatFit()}
		}
		p.team.Advance("factoring", float64(rank)/float64(n))
		if complete = factor.grow(rank); p.team.Err() != nil {
			return nil, p.team.Err()
		}
	}
	if len(factor.pivots) == 0 {
		return p.constantSolver(), nil
	}
	if p.losesDirections(len(factor.pivots)) {
		return nil, check.Data("the columns' scales or offsets are too large for float64 to hold this polynomial kernel: standardise them")
	}
	path, err := p.pathOn(factor.f, math.Inf(1)) // F has only the digits of K
	whitener, centers := factor.whitener(), p.X.Gather(factor.pivots)
	return func(lambda float64) (*solution, error) {
		s := &solution{centers: centers, norm: path.Norm(lambda), report: run.Report{Solver: "pivoted Cholesky", Stop: run.Converged}}
		s.coefficients, s.intercepts = path.Solve(p.team, lambda)
		dense.Backward(p.team, whitener, s.coefficients)
		return s, nil
	}, err
}

// losesDirections reports whether a polynomial kernel of that numerical rank has more, which would outweigh λ.
// Its true rank is the same on standardised columns, where rounding does not hide any.
func (p *problem) losesDirections(rank int) bool {
	k, ok := p.settings.Kernel.(kernel.Polynomial)
	if !ok || rank == p.X.Rows || 1e-9*p.peak < p.settings.Lambda {
		return false
	}
	tame := *p
	means, _ := spectral.Problem{Intercept: k.Offset > 0}.Means(p.X)
	tame.X = dense.New[float64](p.X.Rows, p.X.Cols)
	spectral.Problem{}.Centred(tame.X, p.X, 0, means)
	columns := tame.X.Transposed()
	for j := range columns.Rows {
		dense.Scale(columns.Row(j), math.Sqrt(float64(p.X.Rows)/float64(p.X.Cols))/max(dense.SafeNorm(columns.Row(j)), 1e-290))
	}
	if tame.X = columns.Transposed(); tame.setKernel(kernel.Polynomial{Degree: k.Degree, Offset: min(1, math.Ceil(k.Offset))}) != nil {
		return true
	}
	factor := tame.lowRank()
	factor.grow(rank + 1)
	return len(factor.pivots) > rank
}

// constantSolver is for a kernel that is zero on every row.
func (p *problem) constantSolver() solver {
	means, _ := p.Means(p.Y)
	return func(float64) (*solution, error) {
		return &solution{
			centers: p.X.RowRange(0, 1), coefficients: dense.New[float64](p.Y.Cols, 1), intercepts: means,
			report: run.Report{Solver: "pivoted Cholesky", Stop: run.Converged},
		}, nil
	}
}
