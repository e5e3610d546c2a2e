package spectral

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// LeaveOneOut returns the exact leave-one-out squared error at each λ, as a weighted mean over rows and targets.
//
// A row's left-out residual is its residual over 1 − leverage. Both are built up from their values at λ = 0, by
// adding what the penalty gives back, λ/(d² + λ) of each component, so neither cancels as λ nears zero.
func (p *Path) LeaveOneOut(t parallel.Team, lambdas []float64) []float64 {
	const chunk = 8 * simd.Block
	rank, targets, count := len(p.Values), p.Y.Cols, len(lambdas)
	toU := p.directions.Clone()
	// Each matrix has a row for each λ, and a last one that takes the whole fit away.
	giveBack, fits := dense.New[float64](count+1, rank), dense.New[float64](targets*(count+1), rank)
	for j, value := range p.Values {
		dense.Scale(toU.Row(j), 1/math.Sqrt(value))
		for l := range count + 1 {
			share := -1.0
			if l < count {
				lambda := max(lambdas[l], 1e-100*p.Values[rank-1]) // at zero, a row with leverage 1 takes the limit
				share = lambda / (value + lambda)
			}
			giveBack.Set(l, j, share)
			for r := range targets {
				fits.Set(r*(count+1)+l, j, share*p.components.At(r, j))
			}
		}
	}

	type part struct {
		g, y, u, residuals, slack dense.Mat
		errors                    []float64
	}
	errors := make([]float64, count)
	parallel.Fold(t, parallel.Pieces(p.X.Rows, chunk),
		func() part {
			sized := func(cols int) dense.Mat { return dense.NewAligned[float64](min(chunk, p.X.Rows), cols) }
			return part{sized(p.X.Cols), sized(targets), sized(rank), sized(fits.Rows), sized(count + 1), make([]float64, count)}
		},
		func(_, i int, s part) {
			first := i * chunk
			rows := min(chunk, p.X.Rows-first)
			g, y, u := s.g.RowRange(0, rows), s.y.RowRange(0, rows), s.u.RowRange(0, rows)
			p.Centred(g, p.X, first, p.xMean)
			p.Centred(y, p.Y, first, p.yMean)
			dense.Mul(t.Alone(), simd.Set, u, g, toU, dense.TransB)
			dense.Mul(t.Alone(), simd.Set, s.residuals.RowRange(0, rows), u, fits, dense.TransB)
			dense.Multiply(u.Data[:rows*u.Stride], u.Data)
			dense.Mul(t.Alone(), simd.Set, s.slack.RowRange(0, rows), u, giveBack, dense.TransB)
			clear(s.errors)
			for i := range rows {
				p.addErrors(s.errors, first+i, y.Row(i), s.residuals.Row(i), s.slack.Row(i))
			}
		},
		func(_ int, s part) { dense.Axpy(errors, 1/(p.weight*float64(targets)), s.errors) })
	return errors
}

func (p *Path) addErrors(errors []float64, row int, y, residuals, slack []float64) {
	count := len(errors)
	baseSlack := 1 + slack[count]
	if p.Intercept {
		baseSlack -= p.Weight(row) / p.weight
	}
	interpolated := len(p.Values) >= p.freeRows() || math.Abs(baseSlack) < 1e-11
	for r, target := range y {
		residuals := residuals[r*(count+1):]
		base := target + residuals[count]
		if interpolated {
			base, baseSlack = 0, 0
		}
		for l := range errors {
			left := (base + residuals[l]) / (baseSlack + slack[l])
			errors[l] += left * left
		}
	}
}
