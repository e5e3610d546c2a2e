// Package spectral solves ridge regression for every penalty at once, from one decomposition of the design.
//
// With G the centred design and each row scaled by the root of its weight, G = U·D·Vᵀ. The fit at λ shrinks the
// target's component along each column of U by d²/(d² + λ).
package spectral

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Problem is a weighted least-squares problem with one or more targets.
type Problem struct {
	X, Y      dense.Mat
	Weights   []float64 // nil for all ones
	Intercept bool
}

// Weight returns the weight of row i.
func (p Problem) Weight(i int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[i]
}

// Subset returns the problem on a copy of the given rows.
func (p Problem) Subset(rows []int) Problem {
	p.X, p.Y = p.X.Gather(rows), p.Y.Gather(rows)
	if p.Weights != nil {
		p.Weights = dense.Shape(p.Weights, len(p.Weights), 1).Gather(rows).Data
	}
	return p
}

// freeRows returns the most that the rank of G can be.
func (p Problem) freeRows() int {
	if p.Intercept {
		return p.X.Rows - 1
	}
	return p.X.Rows
}

// Means returns the weighted column means of m, or zeros without an intercept, and the total weight.
func (p Problem) Means(m dense.Mat) (means []float64, weight float64) {
	means, offset := make([]float64, m.Cols), make([]float64, m.Cols)
	for i := range m.Rows {
		weight += p.Weight(i)
	}
	// Summing differences from the first row keeps a constant column's mean exact.
	for i := 0; i < m.Rows && p.Intercept; i++ {
		simd.For[float64]().Shift(offset, 0, m.Row(i), 0, 1, m.Row(0))
		dense.Axpy(means, p.Weight(i)/weight, offset)
	}
	if p.Intercept {
		dense.Axpy(means, 1, m.Row(0))
	}
	return means, weight
}

// Centred writes rows of m from first on to dst, less the means and times the roots of their weights.
func (p Problem) Centred(dst, m dense.Mat, first int, means []float64) {
	simd.For[float64]().Shift(dst.Data, dst.Stride, m.Data[first*m.Stride:], m.Stride, dst.Rows, means)
	for i := 0; i < dst.Rows && p.Weights != nil; i++ {
		dense.Scale(dst.Row(i), math.Sqrt(p.Weights[first+i]))
	}
}

// A Path is the solutions of a problem for every λ.
type Path struct {
	Problem
	Form   string    // names the decomposition
	Values []float64 // d², largest first, without those that are zero to rounding

	directions   dense.Mat // the rows of Vᵀ
	components   dense.Mat // Uᵀy, a row for each target
	xMean, yMean []float64
	weight       float64
	weakest      float64 // the least scatter of a column that is not constant
}

// Memory returns about how many bytes Decompose needs.
func Memory(rows, cols int) float64 {
	n, p := float64(rows), float64(cols)
	if cols > rows {
		return 8 * (2*n*p + 5*n*n)
	}
	return 8 * 6 * p * p
}

// AnyLambda tells Decompose that λ is yet to be chosen, and will not be negligible beside every column.
const AnyLambda = -1

// Decompose factors GᵀG or GGᵀ, whichever is smaller. Where squaring would lose a direction that matters at the
// least λ to be used, it takes the SVD of G itself.
func Decompose(t parallel.Team, problem Problem, least float64) (*Path, error) {
	p := &Path{Problem: problem}
	decompose := p.primal
	if problem.X.Cols > problem.X.Rows {
		decompose = p.dual
	}
	if err := decompose(t); err != nil {
		return nil, err
	}
	if least == AnyLambda {
		least = 1e-2 * p.weakest
	}
	if rank := len(p.Values); rank > 0 && t.Err() == nil {
		if rank == min(p.X.Cols, p.freeRows()) {
			least += p.Values[rank-1]
		}
		if least < 1e-9*p.Values[0] {
			p.singularValues(t)
		}
	}
	return p, t.Err()
}

func (p *Path) primal(t parallel.Team) error {
	m, cols := moments.Of(t, p.Weights, p.X, p.Y), p.X.Cols
	if !p.Intercept {
		m.Uncentre()
	}
	p.Form, p.weight, p.xMean, p.yMean = "primal eigendecomposition", m.Weight, m.Mean[:cols], m.Mean[cols:]
	p.weakest = math.Inf(1)
	for j, mean := range p.xMean {
		if scatter := m.Scatter.At(j, j); scatter > 1e-28*m.Weight*mean*mean {
			p.weakest = min(p.weakest, scatter)
		}
	}
	var err error
	if p.directions, err = p.eigen(t, m.Scatter.Slice(0, cols, 0, cols)); err != nil {
		return err
	}
	p.components = dense.New[float64](p.Y.Cols, len(p.Values))
	dense.MulVectors(t, p.components, p.directions, m.Scatter.Slice(cols, len(m.Mean), 0, cols))
	for r := range p.Y.Cols {
		for j, value := range p.Values {
			p.components.Row(r)[j] /= math.Sqrt(value)
		}
	}
	return nil
}

func (p *Path) dual(t parallel.Team) error {
	n := p.X.Rows
	p.Form, p.weakest = "dual eigendecomposition", math.Inf(1)
	p.xMean, p.weight = p.Means(p.X)
	p.yMean, _ = p.Means(p.Y)
	g, y, gram := dense.New[float64](n, p.X.Cols), dense.New[float64](n, p.Y.Cols), dense.NewAligned[float64](n, n)
	p.Centred(g, p.X, 0, p.xMean)
	p.Centred(y, p.Y, 0, p.yMean)
	dense.Mul(t, simd.Set, gram, g, g, dense.TransB|dense.Lower)
	u, err := p.eigen(t, gram)
	if err != nil {
		return err
	}
	p.components, p.directions = dense.New[float64](y.Cols, u.Rows), dense.New[float64](u.Rows, g.Cols)
	dense.MulVectors(t, p.components, u, y.Transposed())
	dense.Mul(t, simd.Set, p.directions, u, g, dense.Plain)
	for j, value := range p.Values {
		dense.Scale(p.directions.Row(j), 1/math.Sqrt(value))
	}
	return nil
}

// eigen sets Values from a Gram matrix, and returns their eigenvectors.
func (p *Path) eigen(t parallel.Team, gram dense.Mat) (dense.Mat, error) {
	for i := range gram.Rows {
		if !check.IsFinite(gram.At(i, i)) {
			return dense.Mat{}, check.Data("the values are so large that their squares overflow: scale them")
		}
	}
	s := dense.Eigen(t, gram)
	rank := 0
	for rank < gram.Rows && s.Values[rank] > max(0, 0x1p-48*s.Values[0]) {
		rank++
	}
	p.Values = s.Values[:rank]
	return s.Vectors(t, rank), nil
}

// Solve returns the coefficients, a row for each target, and the intercepts. At λ = 0 they have the least norm.
func (p *Path) Solve(t parallel.Team, lambda float64) (coefficients dense.Mat, intercepts []float64) {
	along := p.components.Clone()
	for r := range along.Rows {
		for j, value := range p.Values {
			along.Row(r)[j] *= math.Sqrt(value) / (value + lambda)
		}
	}
	coefficients = dense.New[float64](along.Rows, p.X.Cols)
	dense.MulVectorsT(t, coefficients, p.directions, along)
	for r, mean := range p.yMean {
		intercepts = append(intercepts, mean-dense.Dot(coefficients.Row(r), p.xMean))
	}
	return coefficients, intercepts
}

// Origin returns the means about which the problem was centred.
func (p *Path) Origin() (x, y []float64) { return p.xMean, p.yMean }

// Norm returns the norm of the coefficients of all targets together.
func (p *Path) Norm(lambda float64) float64 {
	sum := 0.0
	for r := range p.components.Rows {
		for j, value := range p.Values {
			along := p.components.At(r, j) * math.Sqrt(value) / (value + lambda)
			sum += along * along
		}
	}
	return math.Sqrt(sum)
}

// Freedom returns the effective degrees of freedom, without the intercept's.
func (p *Path) Freedom(lambda float64) (sum float64) {
	for _, value := range p.Values {
		sum += value / (value + lambda)
	}
	return sum
}
