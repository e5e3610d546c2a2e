package krr

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// pathOn decomposes the problem in memory with features f in place of the kernel. They have only the digits of K, so
// squaring them loses nothing that a penalty could resolve.
func (p *problem) pathOn(f dense.Mat) (*spectral.Path, error) {
	rows := p.Rows
	rows.X = f
	return spectral.Decompose(p.team, spectral.Problem{Source: rows.Batch(), Intercept: p.intercept()}, math.Inf(1))
}

// linearSolver works on the columns themselves. Each target's f is the kernel at one point: its coefficients.
func (p *problem) linearSolver() (solver, error) {
	need := spectral.Memory(p.count, p.features+p.sides)
	if err := p.team.Reserve(need, "kernel ridge with the linear kernel", "use fewer columns"); err != nil {
		return nil, err
	}
	problem := spectral.Problem{Source: p.source, Intercept: p.intercept()}
	path, err := spectral.Decompose(p.team, problem, p.settings.Lambda)
	if err != nil {
		return nil, err
	}
	return solverFunc(func(lambda float64) (*solution, error) {
		s := &solution{norm: path.Norm(lambda), report: run.Report{Solver: "eigendecomposition", Stop: run.Converged}}
		s.centers, s.intercepts = path.Solve(p.team, lambda)
		s.coefficients = dense.New[float64](p.sides, p.sides)
		s.coefficients.AddDiagonal(1)
		return s, nil
	}), nil
}

var pivoted = run.Report{Solver: "pivoted Cholesky", Stop: run.Converged}

// pivotedSolver is for a K + λI that is singular to rounding, where the dual coefficients would be huge and
// cancel. It factors K up to its numerical rank and solves on the factor, with only the pivots as centres.
func (p *problem) pivotedSolver(free float64) (solver, error) {
	factor, err := p.completeFactor(free)
	if err != nil {
		return nil, err
	}
	defer factor.discard()
	if len(factor.pivots) == 0 {
		return p.constantSolver(p.X)
	}
	if p.losesDirections(len(factor.pivots)) {
		return nil, check.Data("the columns' scales or offsets are too large for float64 to hold this polynomial " +
			"kernel: standardise them")
	}
	path, err := p.pathOn(factor.f)
	if err != nil {
		return nil, err
	}
	b := &basis{Centers: p.X.Gather(factor.pivots), Whitener: factor.whitener()}
	return solverFunc(func(lambda float64) (*solution, error) {
		beta, intercepts := path.Solve(p.team, lambda)
		s := b.expand(p.team, beta)
		s.intercepts, s.report = intercepts, pivoted
		return s, nil
	}), nil
}

// completeFactor doubles the rank of a factor until nothing of K is left, within that many bytes.
func (p *problem) completeFactor(free float64) (*lowRank, error) {
	const copies = 1.5 // the factor, and the one of half its rank that it grows from
	factor := p.lowRank()
	for rank := min(p.count, simd.Block); ; rank = min(p.count, 2*rank) {
		need := 8*copies*float64(p.count)*float64(rank) + spectral.Memory(p.count, rank)
		taken := float64(p.team.Bytes()) - free
		if err := p.team.Reserve(taken+need, "exact kernel ridge at so small a lambda", p.centersThatFit()); err != nil {
			factor.discard()
			return nil, err
		}
		p.team.Advance("factoring", float64(rank)/float64(p.count))
		if factor.grow(rank) || p.team.Err() != nil {
			return factor, p.team.Err()
		}
	}
}

// losesDirections reports whether a polynomial kernel of that numerical rank has more, which would outweigh λ.
// Its true rank is the same on standardised columns, where rounding does not hide any.
func (p *problem) losesDirections(rank int) bool {
	const hidden = 1e-9 // the share of the largest entry of K that a lost direction could come to
	k, ok := p.settings.Kernel.(kernel.Polynomial)
	if !ok || rank == p.count || hidden*p.peak < p.settings.Lambda {
		return false
	}
	centred := spectral.Centre(pass.Rows{X: p.X, Y: p.Y}, k.Offset > 0)
	columns := centred.G.Transposed()
	for j := range columns.Rows {
		if length := dense.SafeNorm(columns.Row(j)); length > dense.Tiny {
			dense.Scale(columns.Row(j), math.Sqrt(float64(p.count)/float64(p.features))/length)
		}
	}
	standardised := *p
	standardised.X = columns.Transposed()
	k.Offset = min(1, math.Ceil(k.Offset))
	if standardised.setKernel(k) != nil {
		return true
	}
	factor := standardised.lowRank()
	factor.grow(rank + 1)
	return len(factor.pivots) > rank
}

// constantSolver is for a kernel that is zero on the rows of x, one of which becomes the model's idle centre.
func (p *problem) constantSolver(x dense.Mat) (solver, error) {
	means := make([]float64, p.sides)
	if p.intercept() {
		m, err := moments.Over(p.team, p.source)
		if err != nil {
			return nil, err
		}
		means = m.Mean[p.features:]
	}
	s := &solution{centers: x.RowRange(0, 1), coefficients: dense.New[float64](p.sides, 1), intercepts: means}
	s.report = pivoted
	return solverFunc(func(float64) (*solution, error) { return s, nil }), nil
}
