package complexity_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

var known = complexity.Settings{Noise: complexity.Noise{Sigma: 2}}

func certify(t *testing.T, s complexity.Settings, class complexity.Class) *complexity.Certificate {
	t.Helper()
	c, err := s.Certify(t.Context(), class)
	testkit.Must(t, err)
	return c
}

func TestDrawsAgreeWithTheClosedFormOfASubspace(t *testing.T) {
	subspace := complexity.Subspace{Rows: 50, Rank: 9}
	exact := certify(t, known, subspace)
	custom := complexity.Custom{Rows: 50, Convex: true, Project: func(dst, v []float64) { copy(dst, v[:9]) }}
	testkit.Near(t, "bound", exact.Bound, 4*distuv.ChiSquared{K: 9}.Quantile(0.95)/50, 1e-9)
	drawn := certify(t, known, custom)
	testkit.Near(t, "drawn bound", drawn.Bound/exact.Bound, 1, 0.08)
	testkit.Near(t, "drawn radius", float64(drawn.CriticalRadius/exact.CriticalRadius), 1.1, 0.1)

	tuned := known
	tuned.Choices = 1000 // too many for an order statistic
	if ratio := certify(t, tuned, custom).Bound / certify(t, tuned, subspace).Bound; ratio < 1 || ratio > 2 {
		t.Errorf("the bound from the mean is %.2f times the exact one", ratio)
	}
	custom.Convex = false
	testkit.Near(t, "without convexity", certify(t, known, custom).Bound, 4*drawn.Bound, 1e-9)
	unknown := certify(t, complexity.Settings{Noise: complexity.Noise{Squares: 82, Freedom: 41}}, subspace)
	testkit.Near(t, "unknown σ", unknown.Bound, 9*2*distuv.F{D1: 9, D2: 41}.Quantile(0.95)/50, 1e-7)
}

// differences returns the program that projects v on the differences of two functions on a grid, whose steps are at
// most limit. The variables are the difference f − g, and g.
func differences(v []float64, limit float64, isConvex bool) *convex.Program {
	n := len(v)
	p := &convex.Program{Linear: make([]float64, 2*n)}
	floats.ScaleTo(p.Linear[:n], -1, v)
	constrain := func(lower, upper float64, at int, weights ...float64) {
		for _, offsets := range [][]int{{n}, {0, n}} {
			for _, offset := range offsets {
				for j, w := range weights {
					p.A = append(p.A, convex.Entry{Row: len(p.Rows), Col: offset + at + j, Value: w})
				}
			}
			p.Rows = append(p.Rows, convex.Interval{Lower: lower, Upper: upper})
		}
	}
	for i := range n {
		p.P = append(p.P, convex.Entry{Row: i, Col: i, Value: 1})
		if i+1 < n {
			constrain(-limit, limit, i, -1, 1)
		}
		if i+2 < n && isConvex {
			constrain(0, math.Inf(1), i, 1, -2, 1)
		}
	}
	return p
}

// The same draws through a general solver's projection give the same bound.
func TestShapesAgreeWithAGeneralProjection(t *testing.T) {
	const n, limit = 12, 3.0
	x := mat.NewDense(n, 1, floats.Span(make([]float64, n), 0, n-1))
	for _, isConvex := range []bool{false, true} {
		custom := complexity.Custom{Rows: n, Convex: true, Project: func(dst, v []float64) {
			s, err := convex.Solver{}.Solve(t.Context(), differences(v, limit/n, isConvex))
			if err != nil {
				t.Error(err)
				return
			}
			copy(dst, s.X)
		}}
		want := certify(t, known, custom)
		got := certify(t, known, complexity.Lipschitz{X: x, L: limit / n, Convex: isConvex})
		testkit.Near(t, "bound", got.Bound/want.Bound, 1.002, 0.0021)
		if !isConvex {
			var plane mat.Dense
			plane.Mul(x, mat.NewDense(1, 2, []float64{0.6, 0.8}))
			inPlane := certify(t, known, complexity.Lipschitz{X: &plane, L: limit / n})
			testkit.Near(t, "in two columns", inPlane.Bound, want.Bound, 1e-6)
		}
	}
}

func TestBudgetDoesNotChangeTheBound(t *testing.T) {
	class := complexity.Lipschitz{X: testkit.Normal(1, 300, 1), L: 1}
	tight := known
	tight.Budget = run.Budget{Memory: 5e4, Threads: 8}
	testkit.Near(t, "bound", certify(t, tight, class).Bound, certify(t, known, class).Bound, 0)
	tight.Budget.Memory = 1e4
	_, err := tight.Certify(t.Context(), class)
	testkit.Fails[*run.MemoryError](t, err, "the certificate")
}

func TestNoiseBoundsCover(t *testing.T) {
	x := testkit.Normal(1, 30, 2)
	var missed [3]int
	for seed := range uint64(800) {
		y := testkit.Normal(seed+2, 30, 1)
		y.Apply(func(_, _ int, v float64) float64 { return 100 + v }, y)
		line, _ := complexity.NeighborNoise(t.Context(), x.ColView(0), y, run.Budget{})
		plane, _ := complexity.NeighborNoise(t.Context(), x, y, run.Budget{})
		_, spectral, err := complexity.Spectrum{Kernel: kernel.Gaussian{Gamma: 0.01}}.Of(t.Context(), x, y)
		testkit.Must(t, err)
		for i, noise := range []complexity.Noise{line, plane, spectral} {
			settings := complexity.Settings{Noise: noise, Confidence: 0.6}
			if certify(t, settings, complexity.Subspace{Rows: 30, Rank: 1}).Sigma < 1 {
				missed[i]++
			}
		}
	}
	for _, count := range missed { // σ takes a quarter of the risk
		testkit.Near(t, "misses", float64(count)/800, 0.1, 0.035)
	}
}

func TestDudleyAndGlobal(t *testing.T) {
	// With entropy c/t, the condition is 32·√(c/n)·(√δ − δ/2) ≤ δ²/4, at σ = 1.
	delta, err := complexity.Dudley(func(t, _ float64) float64 { return 3 / t }, 1e8, 1)
	testkit.Must(t, err)
	testkit.Near(t, "Dudley", 32*math.Sqrt(3e-8)*(math.Sqrt(delta)-delta/2), delta*delta/4, 1e-10)
	if delta, _ = complexity.Dudley(func(t, _ float64) float64 { return 3 / t }, 10, 1); !math.IsInf(delta, 1) {
		t.Errorf("with 10 rows: %v", delta)
	}
	cube := complexity.Global{Rows: 40, Support: func(w []float64) float64 { return floats.Norm(w, 1) }}
	gaussian, _ := cube.Gaussian(t.Context())
	rademacher, _ := cube.Rademacher(t.Context())
	testkit.Near(t, "Gaussian", gaussian.Value, math.Sqrt(2/math.Pi), gaussian.Upper-gaussian.Lower)
	testkit.Near(t, "Rademacher", rademacher.Value, 1, 1e-12)
}

func ExampleSettings_Certify() {
	settings := complexity.Settings{Noise: complexity.Noise{Sigma: 1}}
	c, err := settings.Certify(context.Background(), complexity.Subspace{Rows: 100, Rank: 5})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3f, where the theorem gives %.3f\n", c.Bound, c.TheoremBound)
	// Output: 0.111, where the theorem gives 0.959
}
