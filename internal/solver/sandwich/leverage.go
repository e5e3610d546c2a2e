package sandwich

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// The powers of I − U·Uᵀ that residuals are divided by.
const (
	hc3 = 1.0
	cr2 = 0.5
)

const (
	// fullLeverage is 1, less its rounding.
	fullLeverage = 1 - 1e-9
	// lightLeverage is the total under which a few terms of a series cost less than the eigenvectors. The totals of all
	// units add up to the number of coefficients, so few are above it.
	lightLeverage = 0.2
)

// A corrector makes up for how closely a fit follows a unit's own noise. It is for one goroutine.
type corrector struct {
	team  parallel.Team
	power float64
	// rotates asks for the eigenvectors of light units too.
	rotates bool

	term, score []float64
}

// correct multiplies the residuals of a unit by (I − U·Uᵀ)⁻ᵖ, and writes the leverage of each whitened row. It may
// first rotate the rows to the eigenvectors of U·Uᵀ, which changes no sum over them.
func (c *corrector) correct(rows dense.Mat, leverages []float64) {
	last, total := rows.Cols-1, 0.0
	for k := range leverages {
		u := rows.Row(k)[:last]
		leverages[k] = dense.Dot(u, u)
		total += leverages[k]
	}
	if rows.Rows > 1 && total < lightLeverage && !c.rotates {
		c.bySeries(rows, total)
		leverages[0] = total // which bounds the largest eigenvalue
		return
	}
	if rows.Rows > 1 {
		c.rotate(rows, leverages)
	}
	for k, leverage := range leverages {
		residual := &rows.Row(k)[last]
		switch {
		case leverage > fullLeverage:
			*residual = 0
		case c.power == cr2:
			*residual /= math.Sqrt(1 - leverage)
		default:
			*residual /= 1 - leverage
		}
	}
}

func (c *corrector) rotate(rows dense.Mat, leverages []float64) {
	u := rows.ColRange(0, rows.Cols-1)
	gram := dense.New[float64](u.Rows, u.Rows)
	dense.Mul(c.team, simd.Set, gram, u, u, dense.TransB)
	spectrum := dense.Eigen(c.team, gram)
	vectors := spectrum.Vectors(c.team, u.Rows)
	if c.team.Err() != nil {
		return
	}
	copy(leverages, spectrum.Values)
	dense.Mul(c.team, simd.Set, rows, vectors, rows.Clone(), dense.Plain)
}

// bySeries sums the binomial series, whose terms shrink at least by the total leverage.
func (c *corrector) bySeries(rows dense.Mat, total float64) {
	const negligible = 1e-12
	kernels, last := simd.For[float64](), rows.Cols-1
	c.term = c.term[:0]
	for k := range rows.Rows {
		c.term = append(c.term, rows.At(k, last))
	}
	goal := negligible * negligible * dense.Dot(c.term, c.term)
	for order := 1.0; total*total*dense.Dot(c.term, c.term) > goal; order++ {
		clear(c.score)
		kernels.Combine(c.score, rows.Data, rows.Stride, c.term)
		clear(c.term)
		kernels.Dots(c.term, rows.Data, rows.Stride, c.score)
		for k := range c.term {
			c.term[k] *= (c.power + order - 1) / order
			rows.Row(k)[last] += c.term[k]
		}
	}
}
