package linear

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
)

// OLS is the settings of ordinary least squares. A term that earlier ones determine is left out, and marked redundant.
//
// It takes one pass of centred moments when the problem is large and well conditioned. Otherwise it takes a QR
// factorisation, and refines the solution with residuals of about 32 digits.
type OLS struct {
	Weights     []float64 // one a row, as inverse variances; nil for all ones
	NoIntercept bool
	Basis       Basis
	// Robust gives standard errors that hold when the noise varies from row to row: the HC3 kind.
	Robust bool
	// StandsFor, if set, is the number of observations that the weighted rows summarise, for the standard errors.
	StandsFor int
	Budget    run.Budget
}

// Fit fits the rows of x to the one column of y.
func (o OLS) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	p, err := newProblem(ctx, x, y, o.Weights, o.NoIntercept, o.Basis, o.Budget)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(check.OneTarget(p.Y), p.reserveSquares(7, "least squares", "use ridge regression")); err != nil {
		return nil, err
	}
	s, err := p.leastSquares()
	if err != nil {
		return nil, err
	}
	p.standsFor = o.StandsFor
	return p.olsModel(s, o.Robust)
}

// A solution is a least-squares fit on the constant and the kept terms. Without an intercept the constant has a
// coefficient of zero and no variance.
type solution struct {
	kept         []int
	coefficients []doubled
	root         dense.Mat // R with R·Rᵀ = (ZᵀWZ)⁻¹
	residual     float64   // the roots of the residual and total sums of squares
	total        float64
	report       run.Report
}

func (p *problem) leastSquares() (*solution, error) {
	// Below this size the accurate way takes no noticeable time.
	if p.plain() && p.X.Rows*(p.X.Cols+2) > 20_000 {
		if s, err := p.byMoments(); s != nil || err != nil {
			return s, err
		}
	} else if err := p.finite(); err != nil {
		return nil, err
	}
	return p.byQR()
}

// byMoments returns nil if the problem is too ill conditioned for it.
func (p *problem) byMoments() (*solution, error) {
	m, err := p.moments()
	if err != nil {
		return nil, err
	}
	cols := p.X.Cols
	l, inverse, ok := factorIfConditioned(p.team, m, cols, 0, inflationLimit)
	total := m.Scatter.At(cols, cols)
	if !ok || !(total > 1e-250 && total < 1e250) {
		return nil, p.team.Err()
	}
	beta := m.Scatter.Slice(cols, cols+1, 0, cols)
	dense.Forward(p.team, l, beta)
	rss := total - dense.Dot(beta.Row(0), beta.Row(0))
	dense.Backward(p.team, l, beta)

	p.Center = m.Mean[:cols]
	s := &solution{
		kept: dense.Indexes(cols), coefficients: append(widened(m.Mean[cols]), widened(beta.Row(0)...)...),
		root: dense.New[float64](cols+1, cols+1), residual: math.Sqrt(max(rss, 0)), total: math.Sqrt(total),
		report: run.Report{Solver: "centred moments", Stop: run.Converged},
	}
	if dense.Copy(s.root.Slice(1, cols+1, 1, cols+1), inverse); p.Intercept {
		s.root.Set(0, 0, 1/math.Sqrt(m.Weight))
	}
	if rss < 1e-6*total { // then the subtraction above has cancelled
		s.report.Solver += ", refined"
		return s, p.refine(s)
	}
	return s, nil
}

func (p *problem) olsModel(s *solution, robust bool) (*Model, error) {
	rank := len(s.kept)
	if p.Intercept {
		rank++
	}
	f := facts{Rows: cmp.Or(p.standsFor, p.counted()), Rank: rank, Robust: robust, Solver: s.report}
	sigma := s.residual / math.Sqrt(float64(f.Rows-rank))
	if f.Rows <= rank {
		sigma = math.NaN()
	}
	fitted, spread := p.only(s.kept), s.root.Clone()
	dense.Scale(spread.Data, sigma)
	m := p.newModel(fitted, f, 1)
	for i, c := range s.coefficients {
		m.coefficients.Set(0, i, c.rounded())
	}
	root := spread
	if robust && f.Rows > rank {
		root = p.robustRoot(fitted, m.coefficients.Row(0), s.root)
	}
	estimates, errors := p.toRaw(s.kept, s.coefficients, root)
	copy(m.estimates.Data, estimates)
	m.errors, m.spread, m.sizes = archive.Vector(errors), spread, archive.Vector([]float64{s.residual, s.total, sigma})
	m.facts.Redundant = dense.Complement(len(p.Terms), s.kept)
	return m.finished(p.team)
}

// robustRoot returns a root of the HC3 covariance. With u = √w·Rᵀz, a row's leverage is ‖u‖², and the covariance
// is R·(Σ e²/(1 − ‖u‖²)²·u·uᵀ)·Rᵀ for its weighted residual e.
func (p *problem) robustRoot(fitted *design, coefficients []float64, root dense.Mat) dense.Mat {
	size := root.Rows
	meat := moments.Triangle(p.team, p.X.Rows, size, func(u dense.Mat, first int) {
		z := dense.New[float64](u.Rows, size)
		fitted.filler()(z.ColRange(1, size), p.X.RowRange(first, first+u.Rows))
		for i := range z.Rows {
			z.Set(i, 0, 1)
		}
		dense.Mul(p.team.Alone(), simd.Set, u, z, root, dense.Plain)
		for i := range u.Rows {
			w, factor := p.Weight(first+i), 0.0
			if slack := 1 - w*dense.Dot(u.Row(i), u.Row(i)); slack > 1e-10 { // a row of leverage 1 shows nothing of its noise
				factor = w * (p.Y.At(first+i, 0) - dense.Dot(z.Row(i), coefficients)) / slack
			}
			dense.Scale(u.Row(i), factor)
		}
	})
	out := dense.New[float64](size, size)
	dense.Mul(p.team, simd.Set, out, root, meat, dense.Plain)
	return out
}
