package convex_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

func affine(offset float64, slopes ...float64) convex.Function {
	return func(x, gradient []float64, _ *mat.SymDense) float64 {
		copy(gradient, slopes)
		return offset + floats.Dot(x, slopes)
	}
}

// disc is the squared distance from (centre, 0), less 1, times sign.
func disc(centre, sign float64) convex.Function {
	return func(x, gradient []float64, hessian *mat.SymDense) float64 {
		gradient[0] = 2 * sign * (x[0] - centre)
		gradient[1] = 2 * sign * x[1]
		if hessian != nil {
			hessian.SetSym(0, 0, 2*sign)
			hessian.SetSym(1, 1, 2*sign)
		}
		return sign * ((x[0]-centre)*(x[0]-centre) + x[1]*x[1] - 1)
	}
}

func entropy(x, gradient []float64, hessian *mat.SymDense) (sum float64) {
	for j, v := range x {
		sum += v * math.Log(v)
		gradient[j] = 1 + math.Log(v)
		if hessian != nil {
			hessian.SetSym(j, j, 1/v)
		}
	}
	return sum
}

func TestSmooth(t *testing.T) {
	twice := mat.NewDense(2, 2, []float64{1, 1, 2, 2})
	under := func(objective convex.Function, inequalities ...convex.Function) convex.Smooth {
		return convex.Smooth{Objective: objective, Inequalities: inequalities}
	}
	onSimplex := under(entropy, affine(-0.1, 1, 0))
	onSimplex.A, onSimplex.B = twice, []float64{1, 2}
	for name, c := range map[string]struct {
		convex.Smooth
		status convex.Status
		want   []float64 // x, or the ray
	}{
		"disc":          {under(affine(0, 3, 4), disc(0, 1)), convex.Optimal, []float64{-0.6, -0.8}},
		"lens":          {under(affine(0, 0, -1e4), disc(0, 1), disc(1.2, 1)), convex.Optimal, []float64{0.6, 0.8}},
		"entropy":       {onSimplex, convex.Optimal, []float64{0.1, 0.9}},
		"free":          {under(entropy), convex.Optimal, []float64{1 / math.E, 1 / math.E}},
		"apart":         {under(affine(0, 1, 1), disc(0, 1), disc(3, 1)), convex.Infeasible, nil},
		"contradiction": {convex.Smooth{Objective: disc(0, 1), A: twice, B: []float64{1, 3}}, convex.Infeasible, nil},
		"half plane":    {under(affine(0, -1, 0), affine(-1, 0, 1), affine(-1, 0, -1)), convex.Unbounded, []float64{1, 0}},
	} {
		for _, c.Start = range [][]float64{{0.5, 0.5}, {40, 0.01}, {1e3, 1e4}} {
			s, err := convex.Solver{}.SolveSmooth(t.Context(), &c.Smooth)
			if err != nil || s.Status != c.status {
				t.Errorf("%s from %v: %+v, %v", name, c.Start, s, err)
				continue
			}
			got := s.X
			if s.Status == convex.Unbounded {
				got = s.Ray
			}
			if got != nil {
				testkit.Close(t, name, testkit.Column(got...), testkit.Column(c.want...), 1e-6)
			}
			if k, err := c.Check(s.X, s.Duals); s.Status == convex.Optimal && (err != nil || k.Relative > 1e-8) {
				t.Errorf("%s: %+v, %v", name, k, err)
			}
		}
	}
	_, err := convex.Solver{}.SolveSmooth(t.Context(), &convex.Smooth{Objective: disc(0, -1), Start: []float64{0, 0}})
	testkit.Fails[*run.DataError](t, err, "not convex")
}
