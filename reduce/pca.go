package reduce

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/run"
)

// PCA is the settings of principal component analysis. With neither Components nor Share, it keeps them all.
//
// It decomposes the covariance matrix or the Gram matrix, whichever is smaller, or runs block Lanczos when both are
// large and few components are wanted. Columns are centred, and not scaled.
type PCA struct {
	Components int
	Share      float64 // keeps the fewest components that hold that share of the variance
	Whiten     bool    // scales each output to variance 1, unless it has none
	Seed       uint64  // of the iterative method's start
	Budget     run.Budget
}

// An analysis is a PCA in progress.
type analysis struct {
	PCA
	team parallel.Team
	x    dense.Mat
}

// Fit finds the components of the rows of x.
func (p PCA) Fit(ctx context.Context, x mat.Matrix) (*Model, error) {
	m, _, err := p.fit(ctx, x)
	return m, err
}

// FitPredict is Fit and then Predict on the same rows, and can save a pass over them.
func (p PCA) FitPredict(ctx context.Context, x mat.Matrix) (*Model, *mat.Dense, error) {
	m, scores, err := p.fit(ctx, x)
	if err == nil && scores == nil {
		scores, err = m.Predict(ctx, x)
	}
	return m, scores, err
}

func (p PCA) fit(ctx context.Context, x mat.Matrix) (m *Model, scores *mat.Dense, err error) {
	a := analysis{PCA: p, team: parallel.New(ctx, p.Budget)}
	if a.x, err = check.View("x", x); err != nil {
		return nil, nil, err
	}
	n, cols := float64(a.x.Rows), float64(a.x.Cols)
	smaller := min(a.x.Rows, a.x.Cols)
	switch {
	case p.Components < 0 || p.Share != 0 && (p.Components != 0 || !(p.Share > 0 && p.Share <= 1)):
		return nil, nil, check.Refuse("components", "a count, or a share of the variance from 0 to 1", cmp.Or(p.Share, float64(p.Components)))
	case a.x.Rows < 2:
		return nil, nil, check.Data("principal components need at least 2 rows")
	case p.Components > smaller:
		return nil, nil, check.Data("%d rows of %d columns have at most %d components, not %d", a.x.Rows, a.x.Cols, smaller, p.Components)
	}

	if m, err = a.byLanczos(); m != nil || err != nil {
		return m, nil, err
	}
	if err := a.team.Reserve(spectral.Memory(a.x.Rows, a.x.Cols), "principal components", fmt.Sprint("ask for fewer than ", max(2, smaller/50))); err != nil {
		return nil, nil, err
	}
	if cols > n {
		m, err = a.byGram()
		return m, nil, err
	}
	few := p.Components > 0 && 6*p.Components < a.x.Cols || p.Share > 0 && p.Share <= 0.95
	if few && cols >= 100 && n*cols*cols > 2e9 && a.team.Fits(8*n*cols/4) {
		if m, scores = a.bySingle(); m != nil {
			return m, scores, nil
		}
	}
	m, err = a.byCovariance(moments.Of(a.team, nil, a.x), "covariance")
	return m, nil, err
}

// decompose returns the eigenvectors that are wanted of a scatter matrix, and a model that lacks only its arrays.
func (a analysis) decompose(scatter dense.Mat, solver string) (*Model, dense.Mat, error) {
	total := 0.0
	for j := range scatter.Rows {
		total += scatter.At(j, j)
	}
	if !check.IsFinite(total) {
		return nil, scatter, cmp.Or(check.Finite(a.team, "x", a.x), check.Data("the values are so large that their squares overflow: scale them"))
	}
	spectrum := dense.Eigen(a.team, scatter)
	count := cmp.Or(a.Components, scatter.Rows)
	if a.Share > 0 {
		held := spectrum.Values[0]
		for count = 1; count < scatter.Rows && held < a.Share*total*(1-1e-12); count++ {
			held += spectrum.Values[count]
		}
	}
	return a.newModel(spectrum.Values[:count], total, solver), spectrum.Vectors(a.team, count), a.team.Err()
}

// newModel takes sums of squares, and treats those at the level of rounding as zero.
func (a analysis) newModel(squares []float64, total float64, solver string) *Model {
	degrees := float64(a.x.Rows - 1)
	m := &Model{budget: a.Budget, facts: facts{Total: total / degrees, Whiten: a.Whiten, Solver: run.Report{Solver: solver, Stop: run.Converged}}}
	for _, square := range squares {
		if square <= 0x1p-48*squares[0] {
			square = 0
		}
		m.facts.Variances = append(m.facts.Variances, square/degrees)
	}
	return m
}

func (m *Model) setComponents(mean []float64, components dense.Mat) *Model {
	for i := range components.Rows {
		if row := components.Row(i); -floats.Min(row) > floats.Max(row)*(1+1e-9) {
			dense.Scale(row, -1)
		}
	}
	m.mean, m.components = archive.Vector(mean), components
	return m.prepare()
}

func (a analysis) byCovariance(summary *moments.Moments, solver string) (*Model, error) {
	for j, mean := range summary.Mean {
		if summary.Scatter.At(j, j) <= 1e-28*summary.Weight*mean*mean { // a constant, whose mean was rounded
			clear(summary.Scatter.Row(j))
			summary.Scatter.Slice(j, a.x.Cols, j, j+1).Clear()
		}
	}
	m, vectors, err := a.decompose(summary.Scatter, solver)
	if err != nil {
		return nil, err
	}
	return m.setComponents(summary.Mean, vectors), nil
}

// bySingle takes the covariance in float32, and then the variances of the scores in float64. Those are exact for
// the components found, and right to second order for the true ones. It returns nil unless the two agree.
func (a analysis) bySingle() (*Model, *mat.Dense) {
	whiten := a.Whiten
	a.Whiten = false
	m, err := a.byCovariance(moments.In[float32](a.team, nil, a.x), "covariance in float32, checked")
	if err != nil {
		return nil, nil
	}
	out, err := m.Predict(a.team.Context(), dense.Gonum(a.x))
	if err != nil {
		return nil, nil
	}
	scores := dense.From(out)
	exact, report := moments.Of(a.team, nil, scores).Scatter, &m.facts.Solver
	for i, rough := range m.facts.Variances {
		m.facts.Variances[i] = exact.At(i, i) / float64(a.x.Rows-1)
		report.Residual = max(report.Residual, math.Abs(rough/m.facts.Variances[i]-1))
		for j := range i { // true components are uncorrelated
			report.Residual = max(report.Residual, math.Abs(exact.At(i, j))/math.Sqrt(exact.At(i, i)*exact.At(j, j)))
		}
	}
	if !(report.Residual <= 1e-6) || a.team.Err() != nil {
		return nil, nil
	}
	if m.facts.Whiten = whiten; whiten {
		return m.prepare(), nil
	}
	return m, out
}

// centring is an unweighted problem with an intercept, for its means.
var centring = spectral.Problem{Intercept: true}

func (a analysis) byGram() (*Model, error) {
	mean, _ := centring.Means(a.x)
	g := dense.New[float64](a.x.Rows, a.x.Cols)
	centring.Centred(g, a.x, 0, mean)
	gram := dense.NewAligned[float64](g.Rows, g.Rows)
	dense.Mul(a.team, simd.Set, gram, g, g, dense.TransB|dense.Lower)
	m, u, err := a.decompose(gram, "Gram matrix")
	if err != nil {
		return nil, err
	}
	components := dense.New[float64](u.Rows, g.Cols)
	dense.Mul(a.team, simd.Set, components, u, g, dense.Plain)
	// A weak component has the strong ones' rounding in it, and one without variance is nothing else.
	strong := 0
	for ; strong < u.Rows && m.facts.Variances[strong] > 1e-6*m.facts.Variances[0]; strong++ {
		dense.Scale(components.Row(strong), 1/dense.SafeNorm(components.Row(strong)))
	}
	orthonormalize(a.team, components, strong, a.random())
	return m.setComponents(mean, components), a.team.Err()
}
