package linear_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
)

// robustTable returns the coefficients of least squares or of logistic regression, and the number of clusters.
func robustTable(t *testing.T, classifies bool, source batch.Source, b run.Budget) ([]linear.Coefficient, int) {
	t.Helper()
	var m interface {
		tabulated
		Clusters() int
	}
	var err error
	if classifies {
		m, err = linear.Logistic{Robust: true, Budget: b}.FitFrom(t.Context(), source)
	} else {
		m, err = linear.OLS{Robust: true, Budget: b}.FitFrom(t.Context(), source)
	}
	testkit.Must(t, err)
	table, err := m.Table(0.95)
	testkit.Must(t, err)
	return table, m.Clusters()
}

func sameInference(t *testing.T, got, want []linear.Coefficient, relative float64) {
	t.Helper()
	for i, c := range want {
		sameNumber(t, fmt.Sprint("standard error ", i), got[i].StdError, c.StdError, relative)
		sameNumber(t, fmt.Sprint("degrees of freedom ", i), got[i].Freedom, c.Freedom, relative)
		sameNumber(t, fmt.Sprint("width ", i), got[i].Upper-got[i].Lower, c.Upper-c.Lower, relative)
	}
}

// randomRows returns rows of a regression or of three classes, with uneven weights, in so many groups in no order.
func randomRows(classifies bool, count, cols, groups int) batch.Rows {
	var rows batch.Rows
	rows.X, rows.Y = testkit.Regression(1, count, cols, 1)
	if classifies {
		rows.X, rows.Y = testkit.Classification(1, count, cols, 3)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range count {
		rows.Weights = append(rows.Weights, float64(rng.IntN(4)))
		if groups > 0 {
			rows.Groups = append(rows.Groups, float64(rng.IntN(groups)))
		}
	}
	return rows
}

// derivatives returns the gradient and the Hessian of the loss of each unit, by the textbook's formulas.
func derivatives(rows batch.Rows, table []linear.Coefficient) (map[float64]*mat.VecDense, map[float64]*mat.Dense) {
	gradients, hessians := map[float64]*mat.VecDense{}, map[float64]*mat.Dense{}
	count, cols := rows.X.Dims()
	size, unknowns := cols+1, len(table)
	for i := range count {
		z := append([]float64{1}, rows.X.RawRowView(i)...)
		eta := make([]float64, 1+unknowns/size)
		for j, c := range table {
			eta[1+j/size] += c.Estimate * z[j%size]
		}
		slope := func(int) float64 { return eta[1] - rows.Y.At(i, 0) }
		curvature := func(_, _ int) float64 { return 1 }
		if unknowns > size {
			p := func(k int) float64 { return math.Exp(eta[k+1] - floats.LogSumExp(eta)) }
			is := func(a, b int) float64 { return float64(1 - min(1, (a-b)*(a-b))) }
			slope = func(k int) float64 { return p(k) - is(k+1, int(rows.Y.At(i, 0))) }
			curvature = func(k, l int) float64 { return p(k) * (is(k, l) - p(l)) }
		}
		unit := float64(i)
		if rows.Groups != nil {
			unit = rows.Groups[i]
		}
		if gradients[unit] == nil {
			gradients[unit] = mat.NewVecDense(unknowns, nil)
			hessians[unit] = mat.NewDense(unknowns, unknowns, nil)
		}
		for j := range unknowns {
			gradients[unit].RawVector().Data[j] += rows.Weights[i] * slope(j/size) * z[j%size]
			for k := range unknowns {
				hessians[unit].RawRowView(j)[k] += rows.Weights[i] * curvature(j/size, k/size) * z[j%size] * z[k%size]
			}
		}
	}
	return gradients, hessians
}

// power returns a power of a symmetric matrix, with its zero eigenvalues left at zero.
func power(m *mat.Dense, p float64) *mat.Dense {
	size, _ := m.Dims()
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(size, m.RawMatrix().Data), true)
	values := eigen.Values(nil)
	for i, v := range values {
		values[i] = 0
		if v > 1e-8 {
			values[i] = math.Pow(v, p)
		}
	}
	var vectors, out mat.Dense
	eigen.VectorsTo(&vectors)
	out.Product(&vectors, mat.NewDiagDense(size, values), vectors.T())
	return &out
}

// textbookErrors sums the squares of H^−½·(I − H^−½·Hᵤ·H^−½)⁻ᵖ·H^−½·gᵤ over the units u.
func textbookErrors(rows batch.Rows, table []linear.Coefficient, p float64) []float64 {
	gradients, hessians := derivatives(rows, table)
	total := mat.NewDense(len(table), len(table), nil)
	for _, h := range hessians {
		total.Add(total, h)
	}
	root := power(total, -0.5)
	errors := make([]float64, len(table))
	for unit, g := range gradients {
		var rest, influence mat.Dense
		rest.Sub(total, hessians[unit])
		rest.Product(root, mat.DenseCopyOf(&rest), root)
		influence.Product(root, power(&rest, -p), root, g)
		for j := range errors {
			errors[j] = math.Hypot(errors[j], influence.At(j, 0))
		}
	}
	return errors
}

func TestRobustErrorsFollowTheirDefinition(t *testing.T) {
	for _, c := range []struct {
		classifies         bool
		rows, cols, groups int
	}{
		{false, 80, 3, 0}, {false, 600, 3, 9}, {false, 300, 60, 40}, {false, 16_000, 2, 8000},
		{true, 700, 3, 0}, {true, 600, 3, 30},
	} {
		rows := randomRows(c.classifies, c.rows, c.cols, c.groups)
		table, _ := robustTable(t, c.classifies, rows, run.Budget{})
		p := 1.0
		if c.groups > 0 {
			p = 0.5
		}
		for j, want := range textbookErrors(rows, table, p) {
			sameNumber(t, fmt.Sprint(c, " error ", j), table[j].StdError, want, 1e-5)
		}
	}
}

// Each group's own intercept takes all that the group could say of its noise, but the slope has an error.
func TestGroupFixedEffects(t *testing.T) {
	const groups = 7
	rows := randomRows(false, 200, groups, groups)
	for i, group := range rows.Groups {
		dummies := rows.X.RawRowView(i)[1:]
		clear(dummies)
		if group > 0 {
			dummies[int(group)-1] = 1
		}
	}
	table, _ := robustTable(t, false, rows, run.Budget{})
	sameNumber(t, "the slope's error", table[1].StdError, textbookErrors(rows, table, 0.5)[1], 1e-8)
	expectUnsupported(t, table, 0, 2, 3, 4, 5, 6, 7)
}

func TestClustersAreTheSameFromEverySource(t *testing.T) {
	for _, classifies := range []bool{false, true} {
		for _, inTime := range []bool{false, true} {
			rows := randomRows(classifies, 3000, 3, 100)
			rows.InTime = inTime
			want, clusters := robustTable(t, classifies, rows, run.Budget{Threads: 1})
			if inTime && clusters != 8 || !inTime && clusters != 100 {
				t.Errorf("there are %d clusters", clusters)
			}
			got, _ := robustTable(t, classifies, rows, run.Budget{Threads: 2})
			sameInference(t, got, want, 0)
			for _, memory := range []int64{0, 1_000_000} { // in which the groups take several passes
				got, _ = robustTable(t, classifies, &conformance.Shards{Rows: rows}, run.Budget{Memory: memory})
				sameInference(t, got, want, 1e-4)
			}
		}
	}
}

func TestGroupsPastTheBudgetAreMerged(t *testing.T) {
	rows := randomRows(false, 40_000, 2, 20_000)
	rows.Weights = nil
	want, _ := robustTable(t, false, rows, run.Budget{})
	shards := &conformance.Shards{Rows: rows}
	got, clusters := robustTable(t, false, shards, run.Budget{Memory: 1_000_000})
	if clusters < 64 || clusters > 1000 || shards.Passes > 12 {
		t.Errorf("%d clusters in %d passes", clusters, shards.Passes)
	}
	for j, c := range want {
		sameNumber(t, "error", got[j].StdError, c.StdError, 4/math.Sqrt(2*float64(clusters)))
	}
}

func TestTheUnitsOfTheWeightsChangeNothing(t *testing.T) {
	for _, groups := range []int{0, 40} {
		for _, classifies := range []bool{false, true} {
			rows := randomRows(classifies, 400, 3, groups)
			want, _ := robustTable(t, classifies, rows, run.Budget{})
			for _, factor := range []float64{1e-12, 1e-6, 1e6, 1e12} {
				scaled := rows
				scaled.Weights = floats.ScaleTo(make([]float64, 400), factor, rows.Weights)
				got, _ := robustTable(t, classifies, scaled, run.Budget{})
				sameInference(t, got, want, 1e-7)
				if !classifies {
					sameNoise(t, scaled, rows)
				}
			}
		}
	}
}

// sameNoise compares σ, the excess risks and the prediction intervals of two regressions.
func sameNoise(t *testing.T, got, want batch.Rows) {
	t.Helper()
	var numbers [2][]float64
	for i, rows := range []batch.Rows{got, want} {
		m, err := linear.OLS{Robust: true}.FitFrom(t.Context(), rows)
		testkit.Must(t, err)
		classical, err := linear.OLS{}.FitFrom(t.Context(), rows)
		testkit.Must(t, err)
		intervals, err := m.Intervals(0.9)
		testkit.Must(t, err)
		ends := make([]float64, 3)
		testkit.Must(t, intervals.PredictRow(ends, rows.X.RawRowView(0)))
		numbers[i] = append(ends, m.Sigma(), m.ExcessRisk(), classical.ExcessRisk())
	}
	testkit.Close(t, "noise", testkit.Column(numbers[0]...), testkit.Column(numbers[1]...), 1e-9)
}

func TestSeparationIsFoundAtAnyWeight(t *testing.T) {
	x := testkit.Column(0, 0, 0, 0, 1, 1, 1)
	y := testkit.Column(0, 0, 1, 1, 1, 1, 1)
	for _, weight := range []float64{1e-12, 1e12} {
		_, err := linear.Logistic{Weights: slices.Repeat([]float64{weight}, 7)}.Fit(t.Context(), x, y)
		testkit.Fails[*linear.SeparationError](t, err, "x1")
	}
}

// expectUnsupported fails unless just those rows of the table lack an error, an interval and a p-value.
func expectUnsupported(t *testing.T, table []linear.Coefficient, rows ...int) {
	t.Helper()
	for j, c := range table {
		for _, v := range []float64{c.StdError, c.Lower, c.Upper, c.PValue} {
			if math.IsNaN(v) != slices.Contains(rows, j) {
				t.Errorf("row %d is %+v", j, c)
				break
			}
		}
	}
}

func TestNoErrorsWhereTheDataSupportNone(t *testing.T) {
	const count = 300
	mark := func(m *mat.Dense, col int, value func(i int) int) {
		for i := range count {
			m.Set(i, col, float64(value(i)))
		}
	}
	first := func(rows int) func(int) int { return func(i int) int { return 1 - min(1, i/rows) } }
	allButFirst := func(i int) int { return min(i, 1) }
	inGroupsOf := func(r *batch.Rows, size int) {
		for i := range count {
			r.Groups = append(r.Groups, float64(i/size))
		}
	}
	for name, c := range map[string]struct {
		classifies  bool
		change      func(r *batch.Rows)
		unsupported []int
	}{
		"a level of one row":     {false, func(r *batch.Rows) { mark(r.X, 1, first(1)) }, []int{2}},
		"a level of two rows":    {false, func(r *batch.Rows) { mark(r.X, 1, first(2)) }, []int{2}},
		"a level of five rows":   {false, func(r *batch.Rows) { mark(r.X, 1, first(5)) }, nil},
		"a reference of one row": {false, func(r *batch.Rows) { mark(r.X, 1, allButFirst) }, []int{0, 2}},
		"one far row":            {false, func(r *batch.Rows) { r.X.Set(0, 1, 200) }, nil},
		"one group":              {false, func(r *batch.Rows) { inGroupsOf(r, count) }, []int{0, 1, 2}},
		"two groups":             {false, func(r *batch.Rows) { inGroupsOf(r, count/2) }, []int{0, 1, 2}},
		"one treated group":      {false, func(r *batch.Rows) { inGroupsOf(r, 10); mark(r.X, 1, first(10)) }, []int{2}},
		"two treated groups":     {false, func(r *batch.Rows) { inGroupsOf(r, 10); mark(r.X, 1, first(20)) }, []int{2}},
		"a perfect fit":          {false, func(r *batch.Rows) { r.Y.Scale(0.1, r.X.ColView(0)) }, []int{0, 1, 2}},
		"a constant target":      {false, func(r *batch.Rows) { mark(r.Y, 0, func(int) int { return 7 }) }, []int{0, 1, 2}},
		"four events":            {true, func(r *batch.Rows) { mark(r.Y, 0, first(4)) }, []int{0, 1, 2}},
		"twenty events":          {true, func(r *batch.Rows) { mark(r.Y, 0, first(20)) }, nil},
		"two groups' events":     {true, func(r *batch.Rows) { inGroupsOf(r, 10); mark(r.Y, 0, first(20)) }, []int{0, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			var rows batch.Rows
			rows.X, rows.Y = testkit.Regression(1, count, 2, 1)
			c.change(&rows)
			table, _ := robustTable(t, c.classifies, rows, run.Budget{})
			expectUnsupported(t, table, c.unsupported...)
		})
	}
}

// Without terms the sandwich has a closed form: HC3 for a mean is s/√(n − 1).
func TestRobustErrorsWithoutTerms(t *testing.T) {
	x := mat.NewDense(20, 1, nil)
	y := testkit.Column(slices.Repeat([]float64{0, 1}, 10)...)
	table, _ := robustTable(t, false, batch.Rows{X: x, Y: y}, run.Budget{})
	sameNumber(t, "error of the mean", table[0].StdError, math.Sqrt(5.0/19/19), 1e-12)
	table, _ = robustTable(t, true, batch.Rows{X: x, Y: y}, run.Budget{})
	sameNumber(t, "error of the log odds", table[0].StdError, 4*math.Sqrt(5.0/19/19), 1e-9)
}

func TestRobustIntervalsGrowWithLeverageAndConfidence(t *testing.T) {
	x, y := testkit.Regression(1, 200, 2, 1)
	m, err := linear.OLS{Robust: true}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	slopes := m.Coefficients()
	width := func(confidence, distance float64) float64 {
		intervals, err := m.Intervals(confidence)
		testkit.Must(t, err)
		ends := make([]float64, 3)
		row := []float64{distance * slopes.At(1, 0), -distance * slopes.At(0, 0)} // whose prediction is the intercept
		testkit.NoAllocations(t, func() { _ = intervals.PredictRow(ends, row) })
		return ends[2] - ends[1]
	}
	widths := []float64{width(0.5, 0), width(0.95, 0), width(0.99, 0), width(0.9999, 0), width(0.9999, 1000) / 2}
	if !slices.IsSorted(widths) || math.IsInf(widths[4], 1) {
		t.Errorf("the widths are %v", widths)
	}
}
