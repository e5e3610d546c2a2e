package convex_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

var inf = math.Inf(1)

func solve(t *testing.T, p *convex.Program, want convex.Status) *convex.Solution {
	t.Helper()
	s, err := convex.Solver{}.Solve(t.Context(), p)
	if testkit.Must(t, err); s.Status != want {
		t.Fatalf("%s, want %s: %+v", s.Status, want, p)
	}
	return s
}

func parse(t *testing.T, text string) *convex.Program {
	t.Helper()
	p, err := convex.ReadMPS(strings.NewReader(text))
	testkit.Must(t, err)
	return p
}

func TestMarosMeszaros(t *testing.T) {
	list, err := table.Reader{}.Open(t.Context(), testkit.Shared(t, "data/qp/objectives.csv"))
	testkit.Must(t, err)
	for i := range list.Values().RawMatrix().Rows {
		t.Run(list.Text(i, 0), func(t *testing.T) {
			text, err := os.ReadFile(testkit.Shared(t, "data/qp/"+list.Text(i, 0)+".mps"))
			testkit.Must(t, err)
			p, want := parse(t, string(text)), list.Values().At(i, 1)
			s := solve(t, p, convex.Optimal)
			testkit.Near(t, "objective", float64(s.Objective), want, 1e-7*max(math.Abs(want), 0.1))
			k, err := p.Check(s.X, s.Duals)
			testkit.Must(t, err)
			testkit.Near(t, "KKT", k.Relative, 0, 1e-6)
			t.Log(s.Report)
		})
	}
}

const surplus = "NAME\nROWS\n N c\n E a\n E b\n E d\nCOLUMNS\n x c 1 a 1\n x b 1 d 2\n y c 2 a 1\n y b -1\nRHS\n r a 3 b 1\n r d %d\nENDATA\n"

func TestSurplusEqualitiesAndSaddles(t *testing.T) {
	p := parse(t, fmt.Sprintf(surplus, 4))
	s := solve(t, p, convex.Optimal)
	testkit.Close(t, "x", testkit.Column(s.X...), testkit.Column(2, 1), 1e-8)
	if k, _ := p.Check([]float64{2, 1.5}, s.Duals); k.Primal != 0.5 {
		t.Errorf("a wrong point has %+v", k)
	}
	solve(t, parse(t, fmt.Sprintf(surplus, 5)), convex.Infeasible)
	for _, saddle := range [][]convex.Entry{{{Row: 0, Col: 0, Value: 6}, {Row: 1, Col: 1, Value: -4}}, {{Row: 0, Col: 1, Value: 1}}, {{Row: 0, Col: 0, Value: 1}, {Row: 1, Col: 1, Value: 1}, {Row: 1, Col: 0, Value: 1.01}}, {{Row: 0, Col: 0, Value: 1e9}, {Row: 1, Col: 1, Value: -1e-9}}} {
		_, err := convex.Solver{}.Solve(t.Context(), &convex.Program{Linear: []float64{0, 0}, P: saddle})
		testkit.Fails[*run.DataError](t, err, "not convex")
	}
}

func TestScalesDoNotDecideTheStatus(t *testing.T) {
	positive := convex.Interval{Upper: inf}
	s := solve(t, &convex.Program{Linear: []float64{-1}, P: []convex.Entry{{Value: 1e-8}}, Bounds: []convex.Interval{positive}}, convex.Optimal)
	testkit.Near(t, "a far optimum", s.X[0], 1e8, 10)
	solve(t, &convex.Program{Linear: []float64{1e9, -1}, Bounds: []convex.Interval{{Lower: 1, Upper: inf}, positive}}, convex.Unbounded)
	if s = solve(t, &convex.Program{Linear: []float64{1}, Bounds: []convex.Interval{{Lower: 3, Upper: 2}}}, convex.Infeasible); s.Conflict == "" {
		t.Error("crossed bounds were not named")
	}
}

// Random small programs of every status, at many scales. Each answer is checked by its own certificate.
func TestCertificates(t *testing.T) {
	rng, seen := rand.New(rand.NewPCG(1, 1)), map[convex.Status]int{}
	whole := func() float64 { return float64(rng.IntN(7) - 3) }
	interval := func(scale float64) convex.Interval {
		low := whole() * scale
		return []convex.Interval{{low, inf}, {-inf, low}, {low, low}, {low, low + 2*scale}, {-inf, inf}}[rng.IntN(5)]
	}
	for trial := range 2000 {
		n, p := 1+rng.IntN(5), &convex.Program{Maximize: rng.IntN(2) == 0}
		sense, cost := map[bool]float64{false: 1, true: -1}[p.Maximize], math.Pow(10, whole())
		for j := range n {
			if p.Linear, p.Bounds = append(p.Linear, cost*whole()), append(p.Bounds, interval(1)); rng.IntN(4) == 0 {
				p.P = append(p.P, convex.Entry{Row: j, Col: j, Value: sense * cost})
			}
		}
		for i := range rng.IntN(5) {
			scale := math.Pow(10, whole())
			p.Rows = append(p.Rows, interval(scale))
			for j := range n {
				p.A = append(p.A, convex.Entry{Row: i, Col: j, Value: scale * whole()})
			}
		}
		s, err := convex.Solver{}.Solve(t.Context(), p)
		if err != nil {
			t.Errorf("trial %d: %v", trial, err)
			continue
		}
		seen[s.Status]++
		what := fmt.Sprint("trial ", trial, " ", s.Status)
		switch s.Status {
		case convex.Optimal:
			k, _ := p.Check(s.X, s.Duals)
			testkit.Near(t, what, k.Relative, 0, 1e-5)
		case convex.Infeasible:
			sum, all := 0.0, append(append([]convex.Interval{}, p.Rows...), p.Bounds...)
			for i, dual := range append(s.Duals, s.BoundDuals...) {
				if dual != 0 {
					sum += min(dual*all[i].Lower, dual*all[i].Upper)
				}
			}
			for _, e := range p.A {
				s.BoundDuals[e.Col] += e.Value * s.Duals[e.Row]
			}
			testkit.Near(t, what, floats.Norm(s.BoundDuals, 2)+max(0, 1-sum), 0, 1e-5)
		case convex.Unbounded:
			start, _ := p.Check(s.X, make([]float64, len(p.Rows)))
			length := 1000 / floats.Norm(s.Ray, 2)
			floats.AddScaled(s.X, length, s.Ray)
			far, _ := p.Check(s.X, make([]float64, len(p.Rows)))
			testkit.Near(t, what, start.Primal+far.Primal/1e3, 0, 1e-4)
			testkit.Near(t, what, sense*(start.Objective-far.Objective)/length, 1, 1e-3)
		}
	}
	if min(seen[convex.Optimal], seen[convex.Infeasible], seen[convex.Unbounded]) < 200 {
		t.Errorf("statuses: %v", seen)
	}
}

const fixed = `NAME          SPACES
OBJSENSE
    MAX
ROWS
 N  the cost
 G  row one
 E  row two
COLUMNS
    x one     the cost  1.0D0          row one   1
    x two     row two   1
RHS
              row one   1              the cost  -10
RANGES
    r         row one   2              row two   -4
BOUNDS
 UP b         x two     -1
QMATRIX
    x one     x one     -0.2
    x one     x two     0.1
    x two     x one     0.1
    x two     x two     -2
ENDATA
`

func TestMPS(t *testing.T) {
	for _, text := range []string{fixed, strings.ToLower(strings.NewReplacer(" one", "1", " two", "2", "the cost", "c", "\n", "\r\n").Replace(fixed))} {
		s := solve(t, parse(t, text), convex.Optimal)
		testkit.Close(t, "x", testkit.Column(s.X...), testkit.Column(3, -1), 1e-7)
		testkit.Near(t, "objective", float64(s.Objective), 10.8, 1e-7)
		testkit.Close(t, "duals", testkit.Column(s.Duals...), testkit.Column(0.3, 0), 1e-7)
	}
	for _, c := range [][3]string{
		{"ENDATA", "", "cut short"}, {"1.0D0", "1,5  ", `line 9: "1,5" is not a number`}, {"row two   1", "row six   1", "not been declared"},
		{" UP", " BV", "integer"}, {"QMATRIX", "QUADOBJ", "both ways"}, {"QMATRIX", "QCMATRIX  r", "quadratic constraints"},
	} {
		_, err := convex.ReadMPS(strings.NewReader(strings.Replace(fixed, c[0], c[1], 1)))
		testkit.Fails[*run.DataError](t, err, c[2])
	}
}

func FuzzMPS(f *testing.F) {
	f.Add(fixed)
	f.Add(fmt.Sprintf(surplus, 4))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := convex.ReadMPS(strings.NewReader(text)); err == nil {
			if s, err := (convex.Solver{}).Solve(t.Context(), p); err == nil && s.Status == convex.Optimal && math.IsNaN(float64(s.Objective)) {
				t.Error("the optimum is NaN")
			}
		}
	})
}

func affine(offset float64, slopes ...float64) convex.Function {
	return func(x, gradient []float64, _ *mat.SymDense) float64 {
		copy(gradient, slopes)
		return offset + floats.Dot(x, slopes)
	}
}

// disc is the squared distance from (centre, 0), less 1, times sign.
func disc(centre, sign float64) convex.Function {
	return func(x, gradient []float64, hessian *mat.SymDense) float64 {
		if gradient[0], gradient[1] = 2*sign*(x[0]-centre), 2*sign*x[1]; hessian != nil {
			hessian.SetSym(0, 0, 2*sign)
			hessian.SetSym(1, 1, 2*sign)
		}
		return sign * ((x[0]-centre)*(x[0]-centre) + x[1]*x[1] - 1)
	}
}

func entropy(x, gradient []float64, hessian *mat.SymDense) (sum float64) {
	for j, v := range x {
		if sum, gradient[j] = sum+v*math.Log(v), 1+math.Log(v); hessian != nil {
			hessian.SetSym(j, j, 1/v)
		}
	}
	return sum
}

func TestSmooth(t *testing.T) {
	twice := mat.NewDense(2, 2, []float64{1, 1, 2, 2})
	for name, c := range map[string]struct {
		convex.Smooth
		status convex.Status
		want   []float64 // x, or the ray
	}{
		"disc":          {convex.Smooth{Objective: affine(0, 3, 4), Inequalities: []convex.Function{disc(0, 1)}}, convex.Optimal, []float64{-0.6, -0.8}},
		"lens":          {convex.Smooth{Objective: affine(0, 0, -1e4), Inequalities: []convex.Function{disc(0, 1), disc(1.2, 1)}}, convex.Optimal, []float64{0.6, 0.8}},
		"entropy":       {convex.Smooth{Objective: entropy, Inequalities: []convex.Function{affine(-0.1, 1, 0)}, A: twice, B: []float64{1, 2}}, convex.Optimal, []float64{0.1, 0.9}},
		"free":          {convex.Smooth{Objective: entropy}, convex.Optimal, []float64{1 / math.E, 1 / math.E}},
		"apart":         {convex.Smooth{Objective: affine(0, 1, 1), Inequalities: []convex.Function{disc(0, 1), disc(3, 1)}}, convex.Infeasible, nil},
		"contradiction": {convex.Smooth{Objective: disc(0, 1), A: twice, B: []float64{1, 3}}, convex.Infeasible, nil},
		"half plane":    {convex.Smooth{Objective: affine(0, -1, 0), Inequalities: []convex.Function{affine(-1, 0, 1), affine(-1, 0, -1)}}, convex.Unbounded, []float64{1, 0}},
	} {
		for _, c.Start = range [][]float64{{0.5, 0.5}, {40, 0.01}, {1e3, 1e4}} {
			s, err := convex.Solver{}.SolveSmooth(t.Context(), &c.Smooth)
			if err != nil || s.Status != c.status {
				t.Errorf("%s from %v: %+v, %v", name, c.Start, s, err)
				continue
			}
			if got := map[convex.Status][]float64{convex.Optimal: s.X, convex.Unbounded: s.Ray}[s.Status]; got != nil {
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

func ExampleSolver_Solve() {
	// The point of the line x + y = 2 that is nearest the origin.
	s, err := convex.Solver{}.Solve(context.Background(), &convex.Program{
		Linear: []float64{0, 0},
		P:      []convex.Entry{{Row: 0, Col: 0, Value: 2}, {Row: 1, Col: 1, Value: 2}},
		A:      []convex.Entry{{Row: 0, Col: 0, Value: 1}, {Row: 0, Col: 1, Value: 1}},
		Rows:   []convex.Interval{{2, 2}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s at %.3f, dual %.3f\n", s.Status, s.X, s.Duals)
	// Output: optimal at [1.000 1.000], dual [2.000]
}
