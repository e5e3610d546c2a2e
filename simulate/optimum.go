package simulate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/svm"
)

func duality(l *lab) {
	const (
		n, d      = 60, 3
		agreement = 1e-6 // relative
		tolerance = agreement / 10
	)
	x := random(n, d, l.rng.NormFloat64)
	y := valuesOf(x, func(row []float64) float64 { return math.Copysign(1, row[0]+l.rng.NormFloat64()) })
	l.Columns = []string{"cost", "primal, by interior point", "dual, by the SVM's own solver"}
	l.LogX, l.LogY = true, true
	for _, cost := range []float64{0.01, 0.1, 1, 10, 100} {
		primal := float64(must(convex.Solver{}.Solve(l.ctx, primalSVM(x, y, cost))).Objective)
		classifier := svm.Classifier{Kernel: kernel.Linear{}, Cost: cost, Tolerance: tolerance}
		dual := must(classifier.Fit(l.ctx, x, y)).Pairs()[0].Dual
		l.expect(math.Abs(primal-dual) <= agreement*primal)
		l.row(cost, primal, dual)
	}
}

// primalSVM is to minimise ½‖w‖² + cost·Σξ, where y·(⟨w, x⟩ + b) + ξ ≥ 1 and ξ ≥ 0. The variables are w, b and ξ.
func primalSVM(x, y *mat.Dense, cost float64) *convex.Program {
	n, d := x.Dims()
	free := convex.Interval{Lower: math.Inf(-1), Upper: math.Inf(1)}
	p := &convex.Program{Linear: make([]float64, d+1), Bounds: slices.Repeat([]convex.Interval{free}, d+1)}
	for j := range d {
		p.P = append(p.P, convex.Entry{Row: j, Col: j, Value: 1})
	}
	for i := range n {
		for j, v := range append(mat.Row(nil, i, x), 1) {
			p.A = append(p.A, convex.Entry{Row: i, Col: j, Value: v * y.At(i, 0)})
		}
		p.A = append(p.A, convex.Entry{Row: i, Col: d + 1 + i, Value: 1})
		p.Rows = append(p.Rows, convex.Interval{Lower: 1, Upper: math.Inf(1)})
		p.Linear = append(p.Linear, cost)
		p.Bounds = append(p.Bounds, convex.Interval{Lower: 0, Upper: math.Inf(1)})
	}
	return p
}

// representer writes out the space of the kernel ⟨x, y⟩²: the products of two columns, which outnumber the rows.
func representer(l *lab) {
	const (
		n, d, freshRows = 15, 8, 50
		agreement       = 1e-6 // far above rounding, and far below the predictions
	)
	products := func(x *mat.Dense) *mat.Dense {
		z := mat.NewDense(x.RawMatrix().Rows, d*d, nil)
		z.Apply(func(i, j int, _ float64) float64 { return x.At(i, j/d) * x.At(i, j%d) }, z)
		return z
	}
	x := random(n, d, l.rng.NormFloat64)
	y := random(n, 1, l.rng.NormFloat64)
	fresh := random(freshRows, d, l.rng.NormFloat64)
	l.Columns = []string{"λ", "norm over the whole space", "norm over the span", "distance between their predictions"}
	l.LogX = true
	for _, lambda := range []float64{0.01, 1, 10, 100, 1000} {
		whole := must(linear.Ridge{Lambda: lambda}.Fit(l.ctx, products(x), y))
		span := must(krr.Ridge{Kernel: kernel.Polynomial{Degree: 2}, Lambda: lambda}.Fit(l.ctx, x, y))
		distance := math.Sqrt(meanSquare(must(whole.Predict(l.ctx, products(fresh))), must(span.Predict(l.ctx, fresh))))
		l.expect(distance < agreement)
		l.row(lambda, whole.Coefficients().Norm(2), span.Norm(), distance)
	}
}
