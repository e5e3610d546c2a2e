package linear

import (
	"iter"
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

func init() { pass.Register[*lengthsPass]() }

// lengths holds the weighted lengths of a fit's residual, and of y about its mean.
type lengths struct{ Residual, Total run.Number }

func (l *lengths) add(residual, total float64) {
	l.Residual = run.Number(math.Hypot(float64(l.Residual), residual))
	l.Total = run.Number(math.Hypot(float64(l.Total), total))
}

func (l *lengths) Merge(summary batch.Summary) error {
	next := summary.(*lengths)
	l.add(float64(next.Residual), float64(next.Total))
	return nil
}

func (p *problem) lengths(fit ridgeFit) (*lengths, error) {
	if p.summary != nil {
		if l, ok := lengthsFrom(p.summary, fit.beta); ok {
			return l, nil
		}
	}
	return pass.Run(p.team, p.source, &lengthsPass{fit.beta, fit.xMean, fit.yMean})
}

// lengthsFrom spares a pass by expanding the squared residual in the moments, unless the terms of that cancel.
func lengthsFrom(m *moments.Moments, beta dense.Mat) (l *lengths, ok bool) {
	l, cols := &lengths{}, beta.Cols
	for r := range beta.Rows {
		b := beta.Row(r)
		total := m.Scatter.At(cols+r, cols+r)
		rss := total - 2*dense.Dot(b, m.Scatter.Row(cols+r))
		largest := math.Sqrt(total) // a bound on the root of any partial sum
		for j, coefficient := range b {
			rss += coefficient * (2*dense.Dot(b[:j], m.Scatter.Row(j)) + coefficient*m.Scatter.At(j, j))
			largest += math.Abs(coefficient) * math.Sqrt(m.Scatter.At(j, j))
		}
		if !(rss > cancelled*largest*largest && rss > leastSquares && rss < mostSquares) {
			return nil, false
		}
		l.add(math.Sqrt(rss), math.Sqrt(total))
	}
	return l, true
}

// A lengthsPass measures the fit YMean + Beta·(x − XMean).
type lengthsPass struct {
	Beta         dense.Mat
	XMean, YMean dense.Floats
}

type lengthsPart struct {
	lengths
	g, y      dense.Mat
	residuals []float64
}

func (p *lengthsPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*lengths, error) {
	const cellCost = 16 // in floating-point operations
	height := 4 * rowwise.Height(len(p.XMean))
	newPart := func() *lengthsPart {
		return &lengthsPart{
			g:         dense.New[float64](height, len(p.XMean)),
			y:         dense.New[float64](height, len(p.YMean)),
			residuals: make([]float64, height),
		}
	}
	total := &lengths{}
	for rows := range batches {
		n := rows.X.Rows
		parallel.Fold(team.Worth(cellCost*float64(n*rows.X.Cols)), parallel.Pieces(n, height), newPart,
			func(_, i int, part *lengthsPart) { p.measure(part, rows.Range(i*height, min(n, (i+1)*height))) },
			func(_ int, part *lengthsPart) { total.add(float64(part.Residual), float64(part.Total)) })
	}
	return total, nil
}

func (p *lengthsPass) measure(part *lengthsPart, rows pass.Rows) {
	n := rows.X.Rows
	g := part.g.RowRange(0, n)
	y := part.y.RowRange(0, n)
	rows.Centred(g, rows.X, 0, p.XMean)
	rows.Centred(y, rows.Y, 0, p.YMean)
	part.lengths = lengths{Total: run.Number(dense.SafeNorm(y.Data[:n*y.Cols]))}
	residuals := part.residuals[:n]
	for r := range p.Beta.Rows {
		for i := range residuals {
			residuals[i] = -y.At(i, r)
		}
		simd.For[float64]().Dots(residuals, g.Data, g.Stride, p.Beta.Row(r))
		part.add(dense.SafeNorm(residuals), 0)
	}
}
