package simulate

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/svm"
)

func duality(l *lab) {
	const n, d = 60, 3
	x := random(n, d, l.rng.NormFloat64)
	y := valuesOf(x, func(row []float64) float64 { return math.Copysign(1, row[0]+l.rng.NormFloat64()) })
	l.Columns, l.LogX, l.LogY = []string{"cost", "primal, by interior point", "dual, by the SVM's own solver"}, true, true
	for _, cost := range []float64{0.01, 0.1, 1, 10, 100} {
		// The variables are w, b, and a slack for each row.
		p, free := &convex.Program{Linear: make([]float64, d+1)}, convex.Interval{Lower: math.Inf(-1), Upper: math.Inf(1)}
		for j := range d {
			p.P, p.Bounds = append(p.P, convex.Entry{Row: j, Col: j, Value: 1}), append(p.Bounds, free)
		}
		p.Bounds = append(p.Bounds, free)
		for i := range n {
			for j, v := range append(mat.Row(nil, i, x), 1) {
				p.A = append(p.A, convex.Entry{Row: i, Col: j, Value: v * y.At(i, 0)})
			}
			p.A, p.Linear = append(p.A, convex.Entry{Row: i, Col: d + 1 + i, Value: 1}), append(p.Linear, cost)
			p.Rows, p.Bounds = append(p.Rows, convex.Interval{Lower: 1, Upper: free.Upper}), append(p.Bounds, convex.Interval{Upper: free.Upper})
		}
		primal := float64(must(convex.Solver{}.Solve(l.ctx, p)).Objective)
		dual := must(svm.Classifier{Kernel: kernel.Linear{}, Cost: cost, Tolerance: 1e-7}.Fit(l.ctx, x, y)).Pairs()[0].Dual
		l.expect(math.Abs(primal-dual) <= 1e-6*primal)
		l.row(cost, primal, dual)
	}
}

// representer writes out the space of the kernel ⟨x, y⟩²: the 64 products of two of 8 columns, against 15 rows.
func representer(l *lab) {
	products := func(x *mat.Dense) *mat.Dense {
		z := mat.NewDense(x.RawMatrix().Rows, 64, nil)
		z.Apply(func(i, j int, _ float64) float64 { return x.At(i, j/8) * x.At(i, j%8) }, z)
		return z
	}
	x, y, fresh := random(15, 8, l.rng.NormFloat64), random(15, 1, l.rng.NormFloat64), random(50, 8, l.rng.NormFloat64)
	l.Columns, l.LogX = []string{"λ", "norm over the whole space", "norm over the span", "distance between their predictions"}, true
	for _, lambda := range []float64{0.01, 1, 10, 100, 1000} {
		whole := must(linear.Ridge{Lambda: lambda}.Fit(l.ctx, products(x), y))
		span := must(krr.Ridge{Kernel: kernel.Polynomial{Degree: 2}, Lambda: lambda}.Fit(l.ctx, x, y))
		distance := math.Sqrt(meanSquare(must(whole.Predict(l.ctx, products(fresh))), must(span.Predict(l.ctx, fresh))))
		l.expect(distance < 1e-6)
		l.row(lambda, whole.Coefficients().Norm(2), span.Norm(), distance)
	}
}
