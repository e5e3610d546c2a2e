package linear

import (
	"iter"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

func init() { pass.Register[*sandwichPass]() }

// robustRoot returns a root of the HC3 covariance, given an R with R·Rᵀ = (ZᵀWZ)⁻¹. With u = √w·Rᵀz, a row's leverage
// is ‖u‖², and the covariance is R·(Σ e²/(1 − ‖u‖²)²·u·uᵀ)·Rᵀ for its weighted residual e.
func (p *problem) robustRoot(m *Model, root dense.Mat) (dense.Mat, error) {
	meat, err := pass.Run(p.team, p.source, &sandwichPass{m.facts.Fitted, m.coefficients.Row(0), root})
	if err != nil {
		return dense.Mat{}, err
	}
	out := dense.New[float64](root.Rows, root.Rows)
	dense.Mul(p.team, simd.Set, out, root, meat.L, dense.Plain)
	return out, nil
}

// A sandwichPass factors the middle of the sandwich.
type sandwichPass struct {
	Design       *design
	Coefficients dense.Floats
	Root         dense.Mat
}

func (p *sandwichPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*moments.Triangle, error) {
	meat := moments.NewTriangle(p.Root.Rows)
	for rows := range batches {
		meat.Add(team, rows.X.Rows, func(u dense.Mat, first int) {
			p.fill(team.Alone(), u, rows.Range(first, first+u.Rows))
		})
	}
	return meat, nil
}

func (p *sandwichPass) fill(team parallel.Team, u dense.Mat, rows pass.Rows) {
	const noSlack = 1e-10 // the rounding of a leverage of 1, at which a row shows nothing of its noise
	z := dense.New[float64](u.Rows, u.Cols)
	p.Design.filler()(z.ColRange(1, z.Cols), rows.X)
	for i := range z.Rows {
		z.Set(i, 0, 1)
	}
	dense.Mul(team, simd.Set, u, z, p.Root, dense.Plain)
	for i := range u.Rows {
		weight, factor := rows.Weight(i), 0.0
		if slack := 1 - weight*dense.Dot(u.Row(i), u.Row(i)); slack > noSlack {
			factor = weight * (rows.Y.At(i, 0) - dense.Dot(z.Row(i), p.Coefficients)) / slack
		}
		dense.Scale(u.Row(i), factor)
	}
}
