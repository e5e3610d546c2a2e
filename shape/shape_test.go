package shape_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
)

type fitter interface {
	Fit(ctx context.Context, x, y mat.Matrix) (*shape.Model, error)
}

func fitted(t testing.TB, f fitter, x, y, at mat.Matrix) (*shape.Model, *mat.Dense) {
	t.Helper()
	m, err := f.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	predictions, err := m.Predict(t.Context(), at)
	testkit.Must(t, err)
	return m, predictions
}

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Learner[*shape.Model]{
		Fit: func(ctx context.Context, x, y mat.Matrix, budget run.Budget) (*shape.Model, error) {
			return shape.Lipschitz{L: 1, Budget: budget}.Fit(ctx, x, y)
		},
		Load: shape.Load,
	})
}

func TestThreePoints(t *testing.T) {
	x := testkit.Column(0, 1, 2)
	y := testkit.Column(0, 3, 0)
	at := testkit.Column(-1, 0, 0.5, 1, 2)
	for f, want := range map[fitter][]float64{
		&shape.Convex{}:                   {1, 1, 1, 1, 1},
		&shape.Convex{Concave: true}:      {-3, 0, 1.5, 3, 0},
		&shape.Convex{L: new(0.0)}:        {1, 1, 1, 1, 1},
		&shape.Lipschitz{L: 1}:            {2. / 3, 2. / 3, 7. / 6, 5. / 3, 2. / 3},
		&shape.Isotonic{}:                 {0, 0, 0.75, 1.5, 1.5},
		&shape.Isotonic{Decreasing: true}: {1.5, 1.5, 1.5, 1.5, 0},
	} {
		_, got := fitted(t, f, x, y, at)
		testkit.Close(t, fmt.Sprintf("%+v", f), got, testkit.Column(want...), 1e-14)
	}
}

// program is least squares in the first len(y) variables, under the constraints that add enters.
type program struct{ convex.Program }

func newProgram(y, weights []float64, extra int) *program {
	p := &program{convex.Program{Linear: make([]float64, len(y)+extra)}}
	for i, w := range weights {
		p.P = append(p.P, convex.Entry{Row: i, Col: i, Value: 2 * w})
		p.Linear[i] = -2 * w * y[i]
		p.Constant += w * y[i] * y[i]
	}
	return p
}

// atMost enters f[i] − f[j] + Σ slopes·(variables from first on) ≤ limit.
func (p *program) atMost(limit float64, i, j, first int, slopes ...float64) {
	row := len(p.Rows)
	p.Rows = append(p.Rows, convex.Interval{Lower: math.Inf(-1), Upper: limit})
	p.A = append(p.A, convex.Entry{Row: row, Col: i, Value: 1}, convex.Entry{Row: row, Col: j, Value: -1})
	for c, v := range slopes {
		p.A = append(p.A, convex.Entry{Row: row, Col: first + c, Value: v})
	}
}

// programs returns each fit to the data, with the same problem as a quadratic program.
func programs(x *mat.Dense, y, weights []float64, limit float64) map[fitter]*program {
	n, d := x.Dims()
	lipschitz := newProgram(y, weights, 0)
	monotone := newProgram(y, weights, 0)
	free := newProgram(y, weights, n*d)
	bounded := newProgram(y, weights, n*d)
	for i := range n {
		for j := range n {
			if i == j {
				bounded.atMost(limit, i, i, n+i, 1)
				bounded.atMost(limit, i, i, n+i, -1)
				continue
			}
			offset := floats.SubTo(make([]float64, d), x.RawRowView(j), x.RawRowView(i))
			lipschitz.atMost(limit*floats.Norm(offset, 2), i, j, 0)
			free.atMost(0, i, j, n+i*d, offset...)
			bounded.atMost(0, i, j, n+i*d, offset...)
			if offset[0] >= 0 {
				monotone.atMost(0, i, j, 0)
			}
		}
	}
	cases := map[fitter]*program{
		&shape.Lipschitz{L: limit, Weights: weights}: lipschitz,
		&shape.Convex{Weights: weights}:              free,
	}
	if d == 1 {
		cases[&shape.Isotonic{Weights: weights}] = monotone
		cases[&shape.Convex{L: &limit, Weights: weights}] = bounded
	}
	return cases
}

func TestFitsMatchTheGeneralSolver(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	columns := []int{1, 1, 2, 1, 1, 3}
	for trial := range 90 {
		n := 2 + rng.IntN(30)
		d := columns[trial%len(columns)]
		limit := math.Exp(2*rng.Float64() - 1.5)
		curvature := float64(trial%4 - 1)
		x := mat.NewDense(n, d, nil)
		y := make([]float64, n)
		weights := make([]float64, n)
		for i := range n {
			for c := range d {
				x.Set(i, c, math.Round(8*rng.NormFloat64())/8) // with ties
			}
			y[i] = x.At(i, 0)*x.At(i, 0)*curvature + rng.NormFloat64()/2
			weights[i] = math.Exp(rng.NormFloat64())
		}
		for f, p := range programs(x, y, weights, limit) {
			want, err := convex.Solver{}.Solve(t.Context(), &p.Program)
			testkit.Must(t, err)
			m, got := fitted(t, f, x, testkit.Column(y...), x)
			what := fmt.Sprintf("trial %d, %T", trial, f)
			testkit.Near(t, what, m.RSS(), float64(want.Objective), 1e-6*(1+p.Constant))
			testkit.Close(t, what, got, testkit.Column(want.X[:n]...), 1e-3)
		}
	}
}

// On a line through several columns, the fit must be that of one column.
func TestSeveralColumnsMatchOne(t *testing.T) {
	x, y := testkit.Regression(1, 300, 1, 1)
	var plane mat.Dense
	plane.Mul(x, mat.NewDense(1, 2, []float64{0.6, 0.8}))
	for _, f := range []fitter{
		shape.Lipschitz{L: 0.7}, shape.Convex{L: new(0.7)}, shape.Convex{Concave: true, L: new(0.1)}, shape.Convex{},
	} {
		_, want := fitted(t, f, x, y, x)
		_, got := fitted(t, f, &plane, y, &plane)
		testkit.Close(t, fmt.Sprintf("%+v", f), got, want, 1e-3)
	}
}

func TestAWideColumnDoesNotHideANarrowOne(t *testing.T) {
	x, y := noisy(40, 1, 0.1)
	var both mat.Dense
	wide := testkit.Normal(9, 40, 1)
	wide.Scale(1e6, wide)
	both.Augment(x, wide)
	one, _ := fitted(t, shape.Convex{L: new(3.0)}, x, y, x)
	if two, _ := fitted(t, shape.Convex{L: new(3.0)}, &both, y, &both); two.RSS() > one.RSS() {
		t.Errorf("another column raised the RSS from %g to %g", one.RSS(), two.RSS())
	}
	flat, _ := fitted(t, shape.Convex{L: new(3.0)}, &both, mat.NewDense(40, 1, nil), &both)
	testkit.Near(t, "the RSS of a constant", flat.RSS(), 0, 0)
}

func TestPredictionsKeepTheShape(t *testing.T) {
	for _, d := range []int{1, 3} {
		x, y := testkit.Regression(2, 150, d, 1)
		a := testkit.Normal(3, 500, d)
		b := testkit.Normal(4, 500, d)
		a.Scale(3, a)
		var middle, ends, all mat.Dense
		middle.Add(a, b)
		middle.Scale(0.5, &middle)
		ends.Stack(a, b)
		all.Stack(&ends, &middle)
		for _, f := range []fitter{shape.LipschitzTuner{}, shape.Convex{}, shape.Convex{L: new(0.5)}} {
			m, p := fitted(t, f, x, y, &all)
			_, tuned := f.(shape.LipschitzTuner)
			for i := range 500 {
				distance := floats.Distance(a.RawRowView(i), b.RawRowView(i), 2)
				steep := math.Abs(p.At(i, 0)-p.At(500+i, 0)) > m.L()*distance+1e-12
				concave := 2*p.At(1000+i, 0) > p.At(i, 0)+p.At(500+i, 0)+1e-9
				if steep || concave && !tuned {
					t.Fatalf("%T in %d dimensions loses its shape at pair %d", f, d, i)
				}
			}
		}
	}
}

func noisy(n, d int, noise float64) (x, y *mat.Dense) {
	x = testkit.Normal(1, n, d)
	y = testkit.Normal(2, n, 1)
	y.Apply(func(i, _ int, v float64) float64 { return math.Hypot(1, floats.Norm(x.RawRowView(i), 2)) + noise*v }, y)
	return x, y
}

func TestTunersFindTheSlope(t *testing.T) {
	x, y := noisy(2000, 1, 0.3)
	for _, f := range []fitter{shape.LipschitzTuner{}, shape.ConvexTuner{}} {
		m, _ := fitted(t, f, x, y, x)
		best := slices.IndexFunc(m.Trials(), func(trial run.Trial) bool { return trial.Settings["lipschitz"] == m.L() })
		if best < 1 || m.L() < 0.7 || m.L() > 4 {
			t.Errorf("%T chose %g, of %v", f, m.L(), m.Trials())
		}
	}
}

func TestAFitBeyondTheBudgetIsRefused(t *testing.T) {
	budget := run.Budget{Memory: 4 << 20}
	for _, size := range [][2]int{{110_000, 1}, {1000, 2}} {
		x, y := noisy(size[0], size[1], 0.1)
		for _, f := range []fitter{
			shape.LipschitzTuner{Lipschitz: shape.Lipschitz{Budget: budget}}, shape.Convex{Budget: budget},
		} {
			_, err := f.Fit(t.Context(), x, y)
			testkit.Fails[*run.MemoryError](t, err, "a shape fit")
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, size := range [][2]int{{1e5, 1}, {1e6, 1}, {500, 3}, {2000, 2}, {2000, 5}} {
		for _, noise := range []float64{1e-4, 0.3} {
			x, y := noisy(size[0], size[1], noise)
			fitters := []fitter{
				shape.Lipschitz{L: 1}, shape.Lipschitz{L: 0.05}, shape.LipschitzTuner{},
				shape.Convex{}, shape.Convex{L: new(0.7)},
			}
			if size[1] == 1 {
				fitters = append(fitters, shape.Isotonic{})
			}
			for i, f := range fitters {
				b.Run(fmt.Sprintf("%v/noise=%g/%T%d", size, noise, f, i), func(b *testing.B) {
					for b.Loop() {
						m, err := f.Fit(b.Context(), x, y)
						testkit.Must(b, err)
						b.ReportMetric(float64(m.Report().Iterations), "steps")
					}
				})
			}
		}
	}
}

func ExampleConvex() {
	x := mat.NewDense(4, 1, []float64{0, 1, 2, 3})
	y := mat.NewDense(4, 1, []float64{3, 0, 1, 4})
	m, err := shape.Convex{}.Fit(context.Background(), x, y)
	if err != nil {
		panic(err)
	}
	prediction := make([]float64, 1)
	err = m.PredictRow(prediction, []float64{4})
	fmt.Printf("%.1f %v\n", prediction, err)
	// Output: [7.0] <nil>
}
