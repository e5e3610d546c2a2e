package spectral

import (
	"iter"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

func init() { pass.Register[*leaveOutPass]() }

// LeaveOneOut returns the exact leave-one-out squared error at each λ, as a weighted mean over rows and targets.
//
// A row's left-out residual is its residual over 1 − leverage. Both are built up from their values at λ = 0, by
// adding what the penalty gives back, λ/(d² + λ) of each component, so neither cancels as λ nears zero.
func (p *Path) LeaveOneOut(t parallel.Team, lambdas []float64) ([]float64, error) {
	// This share of the least eigenvalue stands for a λ of zero, so that a row of leverage 1 takes the limit.
	const nearlyZero = 1e-100
	sum, err := pass.Run(t, p.problem.Source, p.newLeaveOut(lambdas, nearlyZero))
	if err != nil {
		return nil, err
	}
	return p.means(sum.Matrices[0].Data, p.weight), nil
}

// means turns sums over rows of that weight, and over the targets, into means.
func (p *Path) means(sums []float64, weight float64) []float64 {
	dense.Scale(sums, 1/(weight*float64(p.targets)))
	return sums
}

// newLeaveOut returns the pass for some penalties. None counts as less than that share of the least eigenvalue.
func (p *Path) newLeaveOut(lambdas []float64, nearlyZero float64) *leaveOutPass {
	rank := len(p.Values)
	l := &leaveOutPass{
		XMean: p.xMean, YMean: p.yMean,
		ToU: p.directions.Clone(), Components: p.components,
		Shares:       dense.New[float64](len(lambdas)+1, rank),
		Interpolates: rank >= p.freeRows(),
	}
	p.divideByValues(l.ToU)
	if p.problem.Intercept {
		l.InterceptLeverage = 1 / p.weight
	}
	for j, value := range p.Values {
		for i, lambda := range lambdas {
			lambda = max(lambda, nearlyZero*p.Values[rank-1])
			l.Shares.Set(i, j, lambda/(value+lambda))
		}
		l.Shares.Set(len(lambdas), j, -1)
	}
	return l
}

// A leaveOutPass sums the squared leave-one-out errors at each λ.
type leaveOutPass struct {
	XMean, YMean dense.Floats
	ToU          dense.Mat // maps a row of G to its row of U
	Components   dense.Mat
	// Shares holds what each λ gives back of each component, and in a last row −1, which takes the whole fit away.
	Shares            dense.Mat
	InterceptLeverage float64 // at weight 1
	Interpolates      bool    // at λ = 0
}

const (
	leaveOutRows = 8 * simd.Block // that are taken at a time
	// targetGroup is how many targets share a product. More would make its result outgrow the cache.
	targetGroup = 16
)

// A leaveOutBlock is the scratch memory for some rows.
type leaveOutBlock struct {
	g, y, u, squared dense.Mat
	fits             dense.Mat // Shares times the components of each target of a group
	residuals, slack dense.Mat // what each row of Shares adds to a residual, and to 1 − leverage
	errors           []float64
}

func (l *leaveOutPass) newBlock(height int) *leaveOutBlock {
	sized := func(cols int) dense.Mat { return dense.NewAligned[float64](height, cols) }
	rank := l.ToU.Rows
	fits := dense.New[float64](min(targetGroup, len(l.YMean))*l.Shares.Rows, rank)
	return &leaveOutBlock{
		g: sized(len(l.XMean)), y: sized(len(l.YMean)), u: sized(rank), squared: sized(rank),
		fits: fits, residuals: sized(fits.Rows), slack: sized(l.Shares.Rows),
		errors: make([]float64, l.Shares.Rows-1),
	}
}

// blockWidth returns how many numbers a block holds for each row.
func (l *leaveOutPass) blockWidth() int {
	return 3*len(l.XMean) + len(l.YMean) + targetGroup*l.Shares.Rows
}

func (l *leaveOutPass) Summarize(t parallel.Team, batches iter.Seq[pass.Rows]) (*pass.Sum, error) {
	errors := dense.New[float64](1, l.Shares.Rows-1)
	t, _ = t.Sharing(2 * 8 * leaveOutRows * float64(l.blockWidth()))
	for rows := range batches {
		n := rows.X.Rows
		parallel.Fold(t, parallel.Pieces(n, leaveOutRows),
			func() *leaveOutBlock { return l.newBlock(min(leaveOutRows, n)) },
			func(_, i int, b *leaveOutBlock) {
				l.sum(t.Alone(), b, rows.Range(i*leaveOutRows, min(n, (i+1)*leaveOutRows)))
			},
			func(_ int, b *leaveOutBlock) { dense.Axpy(errors.Data, 1, b.errors) })
	}
	return pass.NewSum(errors), nil
}

// project fills the block with the rows of U, and with the centred targets.
func (l *leaveOutPass) project(t parallel.Team, b *leaveOutBlock, rows pass.Rows) {
	n := rows.X.Rows
	g := b.g.RowRange(0, n)
	rows.Centred(g, rows.X, 0, l.XMean)
	rows.Centred(b.y.RowRange(0, n), rows.Y, 0, l.YMean)
	dense.Mul(t, simd.Set, b.u.RowRange(0, n), g, l.ToU, dense.TransB)
}

// sum sets the block's errors to those of the rows.
func (l *leaveOutPass) sum(t parallel.Team, b *leaveOutBlock, rows pass.Rows) {
	n, each := rows.X.Rows, l.Shares.Rows
	l.project(t, b, rows)
	u := b.u.RowRange(0, n)
	copy(b.squared.Data, u.Data)
	dense.Multiply(b.squared.Data, u.Data)
	dense.Mul(t, simd.Set, b.slack.RowRange(0, n), b.squared.RowRange(0, n), l.Shares, dense.TransB)

	clear(b.errors)
	for first := 0; first < rows.Y.Cols; first += targetGroup {
		targets := min(targetGroup, rows.Y.Cols-first)
		fits := b.fits.RowRange(0, targets*each)
		for r := range fits.Rows {
			copy(fits.Row(r), l.Shares.Row(r%each))
			dense.Multiply(fits.Row(r), l.Components.Row(first+r/each))
		}
		dense.Mul(t, simd.Set, b.residuals.Slice(0, n, 0, fits.Rows), u, fits, dense.TransB)
		for i := range n {
			l.addErrors(b.errors, rows.Weight(i), b.y.Row(i)[first:][:targets], b.residuals.Row(i), b.slack.Row(i))
		}
	}
}

// addErrors adds those of one row, for the targets y.
func (l *leaveOutPass) addErrors(errors []float64, weight float64, y, residuals, slack []float64) {
	const noSlack = 1e-11 // the rounding of a leverage of 1
	count := len(errors)
	baseSlack := 1 + slack[count] - weight*l.InterceptLeverage
	interpolated := l.Interpolates || math.Abs(baseSlack) < noSlack
	for r, target := range y {
		residuals := residuals[r*(count+1):]
		base := target + residuals[count]
		if interpolated {
			base, baseSlack = 0, 0
		}
		for i := range errors {
			left := (base + residuals[i]) / (baseSlack + slack[i])
			errors[i] += left * left
		}
	}
}
