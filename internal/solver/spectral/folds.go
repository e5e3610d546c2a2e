package spectral

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// FoldMemory returns about how many bytes [Path.Errors] needs, beside those of the decomposition, for rows that are not
// independent.
func FoldMemory(rows, cols int) float64 {
	const squares = tune.UsualFolds + 3 // the moments of each part and of a fit, and the whole path
	size := float64(min(rows, cols))
	return 8 * squares * size * size
}

// crossValidate returns the error at each λ on the folds. One pass takes the moments of each, and those give both the
// fits and their errors.
func (p *Path) crossValidate(t parallel.Team, f *folding, lambdas []float64) ([]float64, error) {
	need := Memory(p.rows, p.features) + FoldMemory(p.rows, p.features+p.targets)
	if err := t.Reserve(need, "tuning on folds", "give lambda"); err != nil {
		return nil, err
	}
	source := p.narrowSource(t)
	_, features, _ := source.Dims()
	all, err := pass.Run(t, source, &partsPass{f, features + p.targets})
	if err != nil {
		return nil, err
	}
	errors := make([]float64, len(lambdas))
	weight := 0.0
	for fold, held := range all.Parts[:f.Count] {
		problem := Problem{Intercept: p.problem.Intercept}
		if problem.Moments, err = all.training(f, fold); err != nil {
			return nil, err
		}
		if !problem.Intercept {
			problem.Moments.Uncentre()
		}
		if problem.Source, _, err = pass.MapTargets(t, source, &trainingWeights{f, fold}); err != nil {
			return nil, err
		}
		fit, err := Decompose(t, problem, p.least)
		if err != nil {
			return nil, err
		}
		held.Scatter.Mirror()
		for i, lambda := range lambdas {
			errors[i] += fit.errorOn(t, held, lambda)
		}
		weight += held.Weight
	}
	return p.means(errors, weight), t.Err()
}

// narrowSource returns the rows. Those of a wide problem are turned onto its directions, which changes no fit.
func (p *Path) narrowSource(t parallel.Team) batch.Source {
	if !p.wide() {
		return p.problem.Source
	}
	rows, _ := pass.Held(p.problem.Source) // the dual form brought them in
	centred := Centre(pass.Rows{X: rows.X, Y: rows.Y}, p.problem.Intercept).G
	rows.X = dense.New[float64](p.rows, max(len(p.Values), 1))
	dense.Mul(t, simd.Set, rows.X.ColRange(0, len(p.Values)), centred, p.directions, dense.TransB)
	return rows.Batch()
}

// training returns the moments of the rows that the fit for a fold learns from.
func (m *partMoments) training(f *folding, fold int) (*moments.Moments, error) {
	total := moments.New(len(m.Parts[0].Mean))
	for part, own := range m.Parts {
		if !f.learns(fold, part) {
			continue
		}
		if err := total.Merge(own); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// errorOn returns the weighted sum of the squared errors at λ on other rows, from their moments with both triangles. It
// adds a bound on its own rounding, so that huge coefficients which cancel cannot pass for a good fit.
func (p *Path) errorOn(t parallel.Team, m *moments.Moments, lambda float64) (sum float64) {
	beta, _ := p.Solve(t, lambda)
	spread := dense.New[float64](p.targets, p.features)
	dense.MulVectors(t, spread, m.Scatter.Slice(0, p.features, 0, p.features), beta)
	shift := slices.Clone(m.Mean)
	dense.Axpy(shift, -1, slices.Concat(p.xMean, p.yMean))
	for r := range p.targets {
		b, y := beta.Row(r), p.features+r
		bias := shift[y] - dense.Dot(b, shift)
		size := math.Sqrt(m.Scatter.At(y, y))
		for j, coefficient := range b {
			size += math.Abs(coefficient) * math.Sqrt(m.Scatter.At(j, j))
		}
		scatter := m.Scatter.At(y, y) - 2*dense.Dot(b, m.Scatter.Row(y)) + dense.Dot(b, spread.Row(r))
		sum += max(scatter, 0) + m.Weight*bias*bias + Rounding*size*size
	}
	return sum
}
