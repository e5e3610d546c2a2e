package linear_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type fitter interface {
	Fit(ctx context.Context, x, y mat.Matrix) (*linear.Model, error)
}

func TestConformance(t *testing.T) {
	cubic := linear.Basis{Degree: 3, Interactions: true}
	for name, with := range map[string]func(run.Budget) fitter{
		"OLS": func(b run.Budget) fitter { return linear.OLS{Budget: b} },
		"powers": func(b run.Budget) fitter {
			return linear.OLS{Budget: b, Basis: cubic, Robust: true}
		},
		"ridge": func(b run.Budget) fitter { return linear.Ridge{Budget: b, Lambda: 1} },
		"tuned": func(b run.Budget) fitter { return linear.RidgeTuner{Ridge: linear.Ridge{Budget: b}} },
		"subset": func(b run.Budget) fitter {
			return linear.SubsetTuner{Subset: linear.Subset{Budget: b, Basis: cubic}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Learner[*linear.Model]{
				Fit: func(ctx context.Context, x, y mat.Matrix, b run.Budget) (*linear.Model, error) {
					return with(b).Fit(ctx, x, y)
				},
				Load: linear.Load,
			})
		})
	}
}

func columns(values ...[]float64) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDense(len(values), len(values[0]), slices.Concat(values...)).T())
}

// scaleColumns multiplies each column of x by its factor.
func scaleColumns(x *mat.Dense, factors ...float64) {
	x.Apply(func(_, j int, v float64) float64 { return v * factors[j] }, x)
}

func tableOf(t *testing.T, f fitter, x, y mat.Matrix) (*linear.Model, []linear.Coefficient) {
	t.Helper()
	m, err := f.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	table, err := m.Table(0.95)
	testkit.Must(t, err)
	return m, table
}

func estimatesAre(t *testing.T, table []linear.Coefficient, relative float64, want ...float64) {
	t.Helper()
	for i, w := range want {
		testkit.Near(t, fmt.Sprint("coefficient ", i), table[i].Estimate, w, relative*math.Abs(w))
	}
}

func parseNumber(t *testing.T, text string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(text, 64)
	testkit.Must(t, err)
	return v
}

// nistData returns the rows of one of NIST's reference files, whose first column is the target.
func nistData(t *testing.T, text string) (x, y mat.Matrix) {
	const headerLines = 60
	lines := strings.Split(strings.TrimSpace(text), "\n")[headerLines:]
	var values []float64
	for field := range strings.FieldsSeq(strings.Join(lines, " ")) {
		values = append(values, parseNumber(t, field))
	}
	rows := len(lines)
	cols := len(values) / rows
	data := mat.NewDense(rows, cols, values)
	return data.Slice(0, rows, 1, cols), data.Slice(0, rows, 0, 1)
}

func TestNIST(t *testing.T) {
	parameter := regexp.MustCompile(`(?m)^\s+B(\d+)\s+(\S+)\s+(\S+)`) // its index, estimate and standard error
	files, _ := filepath.Glob(testkit.Shared(t, "data/nist") + "/*.dat")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			testkit.Must(t, err)
			x, y := nistData(t, string(text))
			certified := parameter.FindAllStringSubmatch(string(text), -1)
			settings := linear.OLS{NoIntercept: certified[0][1] != "0"}
			if _, features := x.Dims(); features == 1 {
				settings.Basis.Degree = int(parseNumber(t, certified[len(certified)-1][1]))
			}
			_, table := tableOf(t, settings, x, y)
			for i, c := range certified {
				estimate := parseNumber(t, c[2])
				stdError := parseNumber(t, c[3])
				testkit.Near(t, "B"+c[1], table[i].Estimate, estimate, 1e-13*math.Abs(estimate))
				testkit.Near(t, "its error", table[i].StdError, stdError, 1e-11*stdError+1e-13)
			}
		})
	}
}

func TestScalesDoNotDropDirections(t *testing.T) {
	x := columns([]float64{1e9, 2e9, 3e9, 4e9, 5e9, 6e9}, []float64{1e-9, -1e-9, 0, 2e-9, -2e-9, 1e-9})
	y := testkit.Column(6, 2, 7, 15, 5, 16)
	for _, f := range []fitter{linear.OLS{}, linear.Ridge{}, linear.Ridge{Radius: new(1e12)}, linear.Subset{Size: 2}} {
		_, table := tableOf(t, f, x, y)
		estimatesAre(t, table, 1e-12, 1, 2e-9, 3e9)
	}
	scaleColumns(x, 1e200, 1e-200)
	_, table := tableOf(t, linear.OLS{}, x, y)
	estimatesAre(t, table, 1e-12, 1, 2e-209, 3e209)
}

func TestRedundantColumns(t *testing.T) {
	constant := slices.Repeat([]float64{0.7}, 5)
	x := columns([]float64{1, 2, 3, 4, 5}, []float64{2, 4, 6, 8, 10}, make([]float64, 5), constant)
	m, table := tableOf(t, linear.OLS{}, x, testkit.Column(3, 5, 8, 9, 10))
	estimatesAre(t, table, 1e-15, 1.6, 1.8, 0, 0, 0)
	testkit.Near(t, "RSS", m.RSS(), 1.6, 1e-14)
	for i, c := range table {
		if c.Redundant != (i > 1) || math.IsNaN(c.PValue) != (i > 1) {
			t.Errorf("row %d is %+v", i, c)
		}
	}
}

// A duration is its end less its start, but only to the rounding of those large numbers.
func TestColumnsRedundantUpToRounding(t *testing.T) {
	x, y := testkit.Regression(1, 30_000, 60, 1)
	for i := range 30_000 {
		row := x.RawRowView(i)
		row[1] = 1.7e9 + 1e4*row[1]
		row[2] = row[1] + row[3]
		row[40] = row[39] - row[0]
	}
	_, table := tableOf(t, linear.OLS{}, x, y)
	for i, c := range table {
		if c.Redundant != (i == 4 || i == 41) {
			t.Errorf("row %d is %+v", i, c)
		}
	}
}

func TestTallExactFit(t *testing.T) {
	const rows = 200_000
	x := mat.NewDense(rows, 2, nil)
	y := mat.NewDense(rows, 1, nil)
	for i := range rows {
		x.SetRow(i, []float64{float64(i % 17), float64(i % 29)})
		y.Set(i, 0, float64(4+2*(i%17)-i%29))
	}
	m, table := tableOf(t, linear.OLS{Budget: run.Budget{Memory: 1e6}}, x, y)
	estimatesAre(t, table, 1e-15, 4, 2, -1)
	testkit.Near(t, "RSS", m.RSS(), 0, 1e-20)
}

// The one-pass solver, the QR solver and gonum must agree, and zero weights must act as absent rows.
func TestSolversAgree(t *testing.T) {
	const n, p = 9000, 30
	x, y := testkit.Regression(1, n, p+1, 1)
	weights := slices.Repeat([]float64{1, 0, 4}, n/3)
	for _, noIntercept := range []bool{false, true} {
		var design, target, want mat.Dense
		design.Apply(func(i, j int, v float64) float64 {
			if j == p {
				v = 1
			}
			return v * math.Sqrt(weights[i])
		}, x)
		target.Apply(func(i, _ int, v float64) float64 { return v * math.Sqrt(weights[i]) }, y)
		used := p + 1
		if noIntercept {
			used = p
		}
		testkit.Must(t, want.Solve(design.Slice(0, n, 0, used), &target))

		settings := linear.OLS{Weights: weights, NoIntercept: noIntercept}
		fast, one := tableOf(t, settings, x.Slice(0, n, 0, p), y)
		x.SetCol(p, mat.Col(nil, 0, x))
		slow, other := tableOf(t, settings, x, y)
		if fast.Report().Solver != "centred moments" || slow.Report().Solver != "QR, refined" {
			t.Fatal(fast.Report(), slow.Report())
		}
		testkit.Close(t, "coefficients", fast.Coefficients(), want.Slice(0, p, 0, 1), 1e-13)
		for i, c := range one {
			testkit.Near(t, "estimate", c.Estimate, other[i].Estimate, 1e-13)
			testkit.Near(t, "standard error", c.StdError, other[i].StdError, 1e-14)
		}
		testkit.Near(t, "R²", fast.R2(), slow.R2(), 1e-13)
	}
}

func TestIntervalsCover(t *testing.T) {
	const trials = 2000
	var slope, future, robust, plain, excess, expected float64
	share := func(covered bool) float64 {
		if covered {
			return 1.0 / trials
		}
		return 0
	}
	for seed := range uint64(trials) {
		x := testkit.Normal(2*seed, 81, 2)
		noise := testkit.Normal(2*seed+1, 81, 1)
		var even, uneven mat.Dense
		even.Apply(func(i, _ int, e float64) float64 { return 1 + 2*x.At(i, 0) + e }, noise)
		uneven.Apply(func(i, _ int, e float64) float64 { return 1 + (2+e)*x.At(i, 0) }, noise)

		m, table := tableOf(t, linear.OLS{}, x.Slice(0, 8, 0, 2), even.Slice(0, 8, 0, 1))
		intervals, err := m.Intervals(0.95)
		testkit.Must(t, err)
		out, err := intervals.Predict(t.Context(), x)
		testkit.Must(t, err)
		slope += share(table[1].Lower < 2 && 2 < table[1].Upper)
		future += share(out.At(80, 1) < even.At(80, 0) && even.At(80, 0) < out.At(80, 2))
		for i := range 8 {
			excess += math.Pow(out.At(i, 0)-1-2*x.At(i, 0), 2) / 8 / trials
		}
		expected += m.ExcessRisk() / trials

		_, table = tableOf(t, linear.OLS{Robust: true}, x, &uneven)
		robust += share(table[1].Lower < 2 && 2 < table[1].Upper)
		_, table = tableOf(t, linear.OLS{}, x, &uneven)
		plain += share(table[1].Lower < 2 && 2 < table[1].Upper)
	}
	testkit.Near(t, "coverage of the slope", slope, 0.95, 0.015)
	testkit.Near(t, "coverage of a new row", future, 0.95, 0.015)
	testkit.Near(t, "robust coverage under uneven noise", robust, 0.95, 0.02)
	testkit.Near(t, "plain coverage under uneven noise", plain, 0.75, 0.05)
	testkit.Near(t, "excess risk", expected, excess, 0.03)
}

func ExampleOLS() {
	x := mat.NewDense(5, 1, []float64{1, 2, 3, 4, 5})
	y := mat.NewVecDense(5, []float64{3, 5, 8, 9, 10})
	model, err := linear.OLS{}.Fit(context.Background(), x, y)
	if err != nil {
		panic(err)
	}
	table, _ := model.Table(0.95)
	fmt.Printf("slope %.1f, from %.2f to %.2f\n", table[1].Estimate, table[1].Lower, table[1].Upper)
	// Output: slope 1.8, from 1.07 to 2.53
}
