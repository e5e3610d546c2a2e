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

type fitter interface {
	Fit(ctx context.Context, x, y mat.Matrix) (*linear.Model, error)
}

func TestConformance(t *testing.T) {
	for name, with := range map[string]func(run.Budget) fitter{
		"OLS": func(b run.Budget) fitter { return linear.OLS{Budget: b} },
		"powers": func(b run.Budget) fitter {
			return linear.OLS{Budget: b, Basis: linear.Basis{Degree: 3, Interactions: true}, Robust: true}
		},
		"ridge": func(b run.Budget) fitter { return linear.Ridge{Budget: b, Lambda: 1} },
		"tuned": func(b run.Budget) fitter { return linear.RidgeTuner{Ridge: linear.Ridge{Budget: b}} },
		"subset": func(b run.Budget) fitter {
			return linear.SubsetTuner{Subset: linear.Subset{Budget: b, Basis: linear.Basis{Degree: 3, Interactions: true}}}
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

func TestNIST(t *testing.T) {
	files, _ := filepath.Glob(testkit.Shared(t, "data/nist") + "/*.dat")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			testkit.Must(t, err)
			number := func(s string) float64 {
				v, err := strconv.ParseFloat(s, 64)
				testkit.Must(t, err)
				return v
			}
			var values []float64
			lines := strings.Split(strings.TrimSpace(string(text)), "\n")[60:]
			for field := range strings.FieldsSeq(strings.Join(lines, " ")) {
				values = append(values, number(field))
			}
			data := mat.NewDense(len(lines), len(values)/len(lines), values)
			rows, cols := data.Dims()
			certified := regexp.MustCompile(`(?m)^\s+B(\d+)\s+(\S+)\s+(\S+)`).FindAllStringSubmatch(string(text), -1)
			settings := linear.OLS{NoIntercept: certified[0][1] != "0"}
			if cols == 2 {
				settings.Basis.Degree = int(number(certified[len(certified)-1][1]))
			}
			_, table := tableOf(t, settings, data.Slice(0, rows, 1, cols), data.Slice(0, rows, 0, 1))
			for i, c := range certified {
				testkit.Near(t, "B"+c[1], table[i].Estimate, number(c[2]), 1e-13*math.Abs(number(c[2])))
				testkit.Near(t, "its error", table[i].StdError, number(c[3]), 1e-11*number(c[3])+1e-13)
			}
		})
	}
}

func TestScalesDoNotDropDirections(t *testing.T) {
	x, y := columns([]float64{1e9, 2e9, 3e9, 4e9, 5e9, 6e9}, []float64{1e-9, -1e-9, 0, 2e-9, -2e-9, 1e-9}), testkit.Column(6, 2, 7, 15, 5, 16)
	for _, f := range []fitter{linear.OLS{}, linear.Ridge{}, linear.Ridge{Radius: new(1e12)}, linear.Subset{Size: 2}} {
		_, table := tableOf(t, f, x, y)
		estimatesAre(t, table, 1e-12, 1, 2e-9, 3e9)
	}
	x.Apply(func(_, j int, v float64) float64 { return v * []float64{1e200, 1e-200}[j] }, x)
	_, table := tableOf(t, linear.OLS{}, x, y)
	estimatesAre(t, table, 1e-12, 1, 2e-209, 3e209)
}

func TestRedundantColumns(t *testing.T) {
	x := columns([]float64{1, 2, 3, 4, 5}, []float64{2, 4, 6, 8, 10}, make([]float64, 5), slices.Repeat([]float64{0.7}, 5))
	m, table := tableOf(t, linear.OLS{}, x, testkit.Column(3, 5, 8, 9, 10))
	estimatesAre(t, table, 1e-15, 1.6, 1.8, 0, 0, 0)
	testkit.Near(t, "RSS", m.RSS(), 1.6, 1e-14)
	for i, c := range table {
		if c.Redundant != (i > 1) || math.IsNaN(c.PValue) != (i > 1) {
			t.Errorf("row %d is %+v", i, c)
		}
	}
	// A duration is its end less its start, but only to the rounding of those large numbers.
	x, y := testkit.Regression(1, 30_000, 60, 1)
	for i := range 30_000 {
		row := x.RawRowView(i)
		row[1] = 1.7e9 + 1e4*row[1]
		row[2] = row[1] + row[3]
		row[40] = row[39] - row[0]
	}
	_, table = tableOf(t, linear.OLS{}, x, y)
	for i, c := range table {
		if c.Redundant != (i == 4 || i == 41) {
			t.Errorf("row %d is %+v", i, c)
		}
	}
}

func TestTallExactFit(t *testing.T) {
	x, y := mat.NewDense(200_000, 2, nil), mat.NewDense(200_000, 1, nil)
	for i := range 200_000 {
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
	share := func(covered bool) float64 { return map[bool]float64{true: 1.0 / trials}[covered] }
	for seed := range uint64(trials) {
		x, noise := testkit.Normal(2*seed, 81, 2), testkit.Normal(2*seed+1, 81, 1)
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
	x, y := mat.NewDense(5, 1, []float64{1, 2, 3, 4, 5}), mat.NewVecDense(5, []float64{3, 5, 8, 9, 10})
	model, err := linear.OLS{}.Fit(context.Background(), x, y)
	if err != nil {
		panic(err)
	}
	table, _ := model.Table(0.95)
	fmt.Printf("slope %.1f, from %.2f to %.2f\n", table[1].Estimate, table[1].Lower, table[1].Upper)
	// Output: slope 1.8, from 1.07 to 2.53
}
