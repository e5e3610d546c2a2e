// Package spectral solves ridge regression for every penalty at once, from one decomposition of the design.
//
// With G the centred design and each row scaled by the root of its weight, G = U·D·Vᵀ. The fit at λ shrinks the
// target's component along each column of U by d²/(d² + λ).
package spectral

import (
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Problem is a weighted least-squares problem with one or more targets.
type Problem struct {
	Source    batch.Source
	Intercept bool
	// Moments, if set, spares a pass. They are those of the source, about zero if there is no intercept.
	Moments *moments.Moments
}

// A Path is the solutions of a problem for every λ.
type Path struct {
	Form   string    // names the decomposition
	Values []float64 // d², largest first, without those that are zero to rounding

	problem                 Problem
	rows, features, targets int
	directions              dense.Mat // the rows of Vᵀ
	components              dense.Mat // Uᵀy, a row for each target
	xMean, yMean            []float64 // zero without an intercept
	weight                  float64
	counted                 int     // the rows that have a weight
	weakest                 float64 // the least scatter of a column that is not constant
	least                   float64 // the λ from which on it is accurate, or AnyLambda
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

const (
	// usefulLambda is the share of the weakest column's scatter under which a tuner gains nothing from a smaller λ.
	usefulLambda = 1e-2
	// resolved is the least share of the largest eigenvalue at which squaring leaves a direction about seven digits.
	resolved = 1e-9
	// Rounding is the share of the largest eigenvalue under which another is indistinguishable from zero.
	Rounding = 0x1p-48
)

// Decompose factors GᵀG or GGᵀ, whichever is smaller. Where squaring would lose a direction that matters at the
// least λ to be used, it takes the SVD of G itself.
func Decompose(t parallel.Team, problem Problem, least float64) (*Path, error) {
	p := &Path{problem: problem, weakest: math.Inf(1), least: least}
	p.rows, p.features, p.targets = problem.Source.Dims()
	decompose := p.primal
	if p.wide() {
		decompose = p.dual
	}
	if err := decompose(t); err != nil {
		return nil, err
	}
	rank := len(p.Values)
	if rank == 0 || t.Err() != nil {
		return p, t.Err()
	}
	if least == AnyLambda {
		least = usefulLambda * p.weakest
	}
	if rank == min(p.features, p.freeRows()) {
		least += p.Values[rank-1]
	}
	if least >= resolved*p.Values[0] {
		return p, nil
	}
	return p, p.singularValues(t)
}

func (p *Path) wide() bool { return p.features > p.rows }

// freeRows returns the most that the rank of G can be.
func (p *Path) freeRows() int {
	if p.problem.Intercept {
		return p.rows - 1
	}
	return p.rows
}

func (p *Path) primal(t parallel.Team) (err error) {
	m, cols := p.problem.Moments, p.features
	var gram dense.Mat
	if m != nil {
		gram = m.Scatter.Slice(0, cols, 0, cols).Clone()
	} else {
		if m, err = moments.Over(t, p.problem.Source); err != nil {
			return err
		}
		if !p.problem.Intercept {
			m.Uncentre()
		}
		gram = m.Scatter.Slice(0, cols, 0, cols)
	}
	p.Form = "primal eigendecomposition"
	p.weight, p.counted = m.Weight, m.Rows
	p.xMean, p.yMean = m.Mean[:cols], m.Mean[cols:]
	for j := range cols {
		if m.Varies(j) {
			p.weakest = min(p.weakest, m.Scatter.At(j, j))
		}
	}
	if p.directions, err = p.eigen(t, gram); err != nil {
		return err
	}
	p.components = dense.New[float64](p.targets, len(p.Values))
	dense.MulVectors(t, p.components, p.directions, m.Scatter.Slice(cols, len(m.Mean), 0, cols))
	for r := range p.targets {
		for j, value := range p.Values {
			p.components.Row(r)[j] /= math.Sqrt(value)
		}
	}
	return nil
}

// Centred is the rows of a wide problem, less their means and times the roots of their weights.
type Centred struct {
	G, Y         dense.Mat
	XMean, YMean []float64 // zero without an intercept
}

// Centre returns a centred copy of the rows.
func Centre(rows pass.Rows, intercept bool) Centred {
	c := Centred{XMean: make([]float64, rows.X.Cols), YMean: make([]float64, rows.Y.Cols)}
	if intercept {
		c.XMean = rows.Means(rows.X)
		c.YMean = rows.Means(rows.Y)
	}
	c.G = dense.New[float64](rows.X.Rows, rows.X.Cols)
	c.Y = dense.New[float64](rows.X.Rows, rows.Y.Cols)
	rows.Centred(c.G, rows.X, 0, c.XMean)
	rows.Centred(c.Y, rows.Y, 0, c.YMean)
	return c
}

func (p *Path) dual(t parallel.Team) error {
	rows, t, err := pass.Hold(t, p.problem.Source, "a fit with more columns than rows", "use fewer columns")
	if err != nil {
		return err
	}
	p.problem.Source = rows.Batch()
	c := Centre(rows, p.problem.Intercept)
	p.Form = "dual eigendecomposition"
	p.weight = rows.TotalWeight()
	p.counted = rows.Counted()
	p.xMean, p.yMean = c.XMean, c.YMean
	gram := dense.NewAligned[float64](p.rows, p.rows)
	dense.Mul(t, simd.Set, gram, c.G, c.G, dense.TransB|dense.Lower)
	u, err := p.eigen(t, gram)
	if err != nil {
		return err
	}
	p.components = dense.New[float64](p.targets, u.Rows)
	dense.MulVectors(t, p.components, u, c.Y.Transposed())
	p.directions = dense.New[float64](u.Rows, p.features)
	dense.Mul(t, simd.Set, p.directions, u, c.G, dense.Plain)
	p.divideByValues(p.directions)
	return nil
}

// divideByValues divides each row of m by its singular value.
func (p *Path) divideByValues(m dense.Mat) {
	for j, value := range p.Values {
		dense.Scale(m.Row(j), 1/math.Sqrt(value))
	}
}

// eigen sets Values from a Gram matrix, which it spoils, and returns their eigenvectors.
func (p *Path) eigen(t parallel.Team, gram dense.Mat) (dense.Mat, error) {
	for i := range gram.Rows {
		if !check.IsFinite(gram.At(i, i)) {
			return dense.Mat{}, check.Data("the values are so large that their squares overflow: scale them")
		}
	}
	spectrum := dense.Eigen(t, gram)
	rank := 0
	for rank < gram.Rows && spectrum.Values[rank] > max(0, Rounding*spectrum.Values[0]) {
		rank++
	}
	p.Values = spectrum.Values[:rank]
	return spectrum.Vectors(t, rank), nil
}

// Solve returns the coefficients, a row for each target, and the intercepts. At λ = 0 they have the least norm.
func (p *Path) Solve(t parallel.Team, lambda float64) (coefficients dense.Mat, intercepts []float64) {
	along := p.components.Clone()
	for r := range along.Rows {
		for j, value := range p.Values {
			along.Row(r)[j] *= math.Sqrt(value) / (value + lambda)
		}
	}
	coefficients = dense.New[float64](along.Rows, p.features)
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
