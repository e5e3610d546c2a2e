package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/glm"
	"github.com/mercer-go/mercer/internal/solver/sandwich"
	"github.com/mercer-go/mercer/run"
)

// OLS is the settings of ordinary least squares. A term that earlier ones determine is left out, and marked redundant.
//
// It takes one pass of centred moments when the problem is large and well conditioned. Otherwise it takes a QR
// factorisation, and refines the solution with residuals of about 32 digits.
type OLS struct {
	Weights     []float64 // one a row; nil for all ones. Classical errors take them for inverse variances.
	NoIntercept bool
	Basis       Basis
	// Robust gives standard errors and prediction intervals that hold whatever the noise of each row, and whatever the
	// weights mean. The errors are HC3, or CR2 for a source with groups or periods. Without it they are R's.
	Robust bool
	Timing Timing // for robust errors
	Budget run.Budget
}

// Fit fits the rows of x to the one column of y.
func (o OLS) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fitMatrices(ctx, o.FitFrom, x, y, o.Weights)
}

// FitFrom is Fit on a source, whose own weights take the place of Weights.
func (o OLS) FitFrom(ctx context.Context, source batch.Source) (*Model, error) {
	const squares = 7 // the moments, two factors, and the roots of the covariance in both units
	p, err := common{o.NoIntercept, o.Basis, o.Budget}.problem(ctx, source)
	if err != nil {
		return nil, err
	}
	if err := p.checkOneTarget(); err != nil {
		return nil, err
	}
	if err := p.useTiming(o.Timing); err != nil {
		return nil, err
	}
	if err := p.reserveSquares(squares, "least squares", "use ridge regression"); err != nil {
		return nil, err
	}
	s, err := p.leastSquares()
	if err != nil {
		return nil, err
	}
	return p.olsModel(s, o.Robust)
}

// A solution is a least-squares fit on the constant and the kept terms. Without an intercept the constant has a
// coefficient of zero and no variance.
type solution struct {
	kept            []int
	coefficients    doubles
	root            dense.Mat // R with R·Rᵀ = (ZᵀWZ)⁻¹
	residual, total float64   // the roots of those sums of squares
	report          run.Report
}

func (p *problem) leastSquares() (*solution, error) {
	const fewCells = 20_000 // on which the accurate way takes no noticeable time
	if p.plain() && p.rows*(len(p.Terms)+2) > fewCells {
		if s, err := p.byMoments(); s != nil || err != nil {
			return s, err
		}
	} else if err := p.checkFinite(); err != nil {
		return nil, err
	}
	return p.byQR()
}

// cancelled is the share of a sum of squares under which a difference from it has kept too few digits.
const cancelled = 1e-6

// byMoments returns nil if the problem is too ill conditioned for it.
func (p *problem) byMoments() (*solution, error) {
	m, err := p.moments()
	if err != nil {
		return nil, err
	}
	cols := len(p.Terms)
	f, conditioned := factorIfConditioned(p.team, m, cols, 0, inflationLimit)
	total := m.Scatter.At(cols, cols)
	if !conditioned || !(total > leastSquares && total < mostSquares) {
		return nil, p.team.Err()
	}
	beta := m.Scatter.Slice(cols, cols+1, 0, cols).Clone()
	dense.Forward(p.team, f.l, beta)
	rss := total - dense.Dot(beta.Data, beta.Data)
	dense.Backward(p.team, f.l, beta)

	p.Center = m.Mean[:cols]
	s := &solution{
		kept:         dense.Indexes(cols),
		coefficients: append(widened(m.Mean[cols]), widened(beta.Data...)...),
		root:         dense.New[float64](cols+1, cols+1),
		residual:     math.Sqrt(max(rss, 0)),
		total:        math.Sqrt(total),
		report:       run.Report{Solver: "centred moments", Stop: run.Converged},
	}
	dense.Copy(s.root.Slice(1, cols+1, 1, cols+1), f.inverse)
	if p.intercept {
		s.root.Set(0, 0, 1/math.Sqrt(m.Weight))
	}
	if rss < cancelled*total {
		s.report.Solver += ", refined"
		return s, p.refine(s)
	}
	return s, nil
}

func (p *problem) olsModel(s *solution, robust bool) (*Model, error) {
	rank := len(s.kept)
	if p.intercept {
		rank++
	}
	sigma := math.NaN()
	if p.counted > rank {
		sigma = s.residual / math.Sqrt(float64(p.counted-rank))
	}
	f := facts{Rank: rank, Robust: robust, Redundant: dense.Complement(len(p.Terms), s.kept), Solver: s.report}
	f.Exact = p.counted <= rank || p.fitsExactly(s)
	f.SigmaWeight = p.meanWeight()
	stated := sigma
	if robust {
		stated, f.SigmaWeight = sigma/math.Sqrt(p.meanWeight()), 0
	}
	m := p.newModel(p.only(s.kept), f, 1)
	for i, coefficient := range s.coefficients {
		m.coefficients.Set(0, i, coefficient.rounded())
	}
	m.sizes = archive.Vector([]float64{s.residual, s.total, stated})
	m.spread = s.root.Clone()
	dense.Scale(m.spread.Data, sigma)
	estimates, errors := p.toRaw(s.kept, s.coefficients, m.spread)
	copy(m.estimates.Data, estimates)
	m.errors = archive.Vector(errors)
	if robust {
		if err := p.makeRobust(m, s, sigma); err != nil {
			return nil, err
		}
	}
	return m.finished(p.team)
}

// fitsExactly reports whether the residual is no more than the rounding of y, and of the sum of the terms.
func (p *problem) fitsExactly(s *solution) bool {
	const lastBit, lastDigits = 0x1p-52, 1e-13 // of y's level, and of its spread
	level := math.Abs(s.coefficients[0].rounded()) * math.Sqrt(p.weight)
	return s.residual <= lastBit*level+lastDigits*s.total
}

// makeRobust gives a model robust errors and intervals. Sigma is at weight 1.
func (p *problem) makeRobust(m *Model, s *solution, sigma float64) (err error) {
	if m.Exact() {
		m.withholdErrors()
		return nil
	}
	if err := m.check(p.team); err != nil {
		return err
	}
	fit := sandwich.Fit{Coefficients: m.coefficients, Root: s.root, MeanWeight: p.meanWeight(), Noise: sigma}
	fit.Design.Value, fit.Loss.Value = m.facts.Fitted, &glm.Squares{}
	if err := p.useSandwich(&m.core, s.kept, fit, math.Sqrt(float64(p.counted)/m.spareRows())); err != nil {
		return err
	}
	m.facts.Misses, err = p.misses(m, s.root)
	return err
}
