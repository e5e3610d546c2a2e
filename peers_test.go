package mercer_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

// A peerCoefficient is a row of a coefficient table, as R, statsmodels or scikit-learn gives it.
type peerCoefficient struct {
	class, name string
	want        []float64 // the estimate, and perhaps its standard error, its p-value and its degrees of freedom
}

func (p peerCoefficient) check(t *testing.T, s mercer.Summary, tolerance float64) {
	t.Helper()
	all := slices.Concat(s.Coefficients, s.Intercepts)
	if s.Intercept != nil {
		all = append(all, *s.Intercept)
	}
	row := slices.IndexFunc(all, func(c mercer.Coefficient) bool { return c.Name == p.name && c.Class == p.class })
	if row < 0 {
		t.Fatalf("there is no coefficient %q of class %q", p.name, p.class)
	}
	got := []mercer.Number{all[row].Estimate, all[row].StdError, all[row].PValue, mercer.Number(all[row].Freedom)}
	for i, want := range p.want {
		testkit.Near(t, p.name, float64(got[i]), want, tolerance*math.Abs(want))
	}
}

func TestCoefficientsMatchPeers(t *testing.T) {
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	mixed := []string{"carat", "cut", "depth"}
	numeric := []string{"carat", "depth", "table"}
	classical := new(false)
	for name, c := range map[string]struct {
		settings mercer.Settings
		rows     []peerCoefficient
	}{
		"OLS": {
			settings: mercer.Settings{Method: mercer.OLS, Target: "price", Columns: mixed, Robust: classical},
			rows: []peerCoefficient{
				{name: "intercept", want: []float64{-114.024874317, 721.17973541, 0.874374248278}},
				{name: "cut=Ideal", want: []float64{1666.26740935, 94.6361632956, 2.32722565977e-68}},
			},
		},
		"weighted, HC3": {
			settings: mercer.Settings{Method: mercer.OLS, Target: "price", Columns: mixed, Weights: "table"},
			rows: []peerCoefficient{
				{name: "intercept", want: []float64{-95.0424812238, 793.844838898}},
				{name: "depth", want: []float64{-58.6457527679, 12.4233396334}},
			},
		},
		"multinomial": {
			settings: mercer.Settings{Method: mercer.Logistic, Target: "cut", Columns: numeric[1:], Robust: classical},
			rows: []peerCoefficient{
				{class: "Good", name: "intercept", want: []float64{54.002485680144936, 4.175071422659788}},
				{class: "Good", name: "table", want: []float64{-0.1979510054773668, 0.03367148008664191}},
				{class: "Very Good", name: "depth", want: []float64{-1.1213960922027058, 0.05118269333373528}},
			},
		},
		"standardised ridge": {
			settings: mercer.Settings{Method: mercer.Ridge, Target: "price", Columns: numeric, Lambda: new(500.0)},
			rows: []peerCoefficient{
				{name: "carat", want: []float64{7431.063692956426}},
				{name: "table", want: []float64{-81.05516515213533}},
			},
		},
		"penalised multinomial": {
			settings: mercer.Settings{Method: mercer.Logistic, Target: "cut", Columns: numeric, Lambda: new(20.0)},
			rows: []peerCoefficient{
				{class: "Ideal", name: "carat", want: []float64{-0.24658077503153797}},
				{class: "Ideal", name: "table", want: []float64{-0.819947109677118}},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := c.settings.Fit(t.Context(), data)
			testkit.Must(t, err)
			for _, row := range c.rows {
				row.check(t, m.Summary(), 1e-6)
			}
		})
	}
}

// The expected values are from statsmodels.
func TestFitAndIntervalMatchPeers(t *testing.T) {
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	s := mercer.Settings{Method: mercer.OLS, Target: "price", Columns: []string{"carat", "cut", "depth"}}
	s.Robust = new(false)
	m, err := s.Fit(t.Context(), data)
	testkit.Must(t, err)
	p, err := m.Predict(t.Context(), data)
	testkit.Must(t, err)
	testkit.Near(t, "R²", float64(*m.Summary().R2), 0.8557960999485341, 1e-13)
	testkit.Near(t, "prediction interval", p.At(0).Upper, 3795.18408226, 1e-7)
}

// A robustPeer is a fit with robust errors, and the R that gave its numbers.
type robustPeer struct {
	r         string // with sandwich 3.0-2 and clubSandwich 0.5.8; every glm has control=list(epsilon=1e-14)
	settings  mercer.Settings
	rows      []peerCoefficient
	tolerance float64 // if the peer defines the errors in a slightly different way
}

func (p robustPeer) check(t *testing.T, data *table.Table) {
	t.Run(p.r, func(t *testing.T) {
		m, err := p.settings.Fit(t.Context(), data)
		testkit.Must(t, err)
		for _, row := range p.rows {
			row.check(t, m.Summary(), cmp.Or(p.tolerance, 1e-6))
		}
	})
}

// diamondsWithClasses returns the first rows of the example, with columns that say which are Ideal and which Fair.
func diamondsWithClasses(t *testing.T, rows int) *table.Table {
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	const cut = 1
	return read(t, table.Reader{}, lines(strings.Join(data.Names(), ",")+",ideal,fair", rows, func(i int) (cells []any) {
		for j := range data.Names() {
			cells = append(cells, data.Text(i, j))
		}
		return append(cells, data.Text(i, cut) == "Ideal", data.Text(i, cut) == "Fair")
	}))
}

func TestRobustErrorsMatchR(t *testing.T) {
	data := diamondsWithClasses(t, 10_000)
	numeric := []string{"carat", "depth", "table"}
	for _, p := range []robustPeer{
		{
			r:        `vcovHC(lm(price ~ ., d), "HC3")`,
			settings: mercer.Settings{Method: mercer.OLS, Target: "price", Drop: []string{"ideal", "fair"}},
			rows: []peerCoefficient{
				{name: "carat", want: []float64{10982.5330179796, 494.63328647881}},
				{name: "y", want: []float64{17.5757144879, 1084.94349180875}}, // one row has nearly all the leverage
			},
		},
		{
			r:        `vcovHC(glm(ideal ~ carat + depth + table, binomial, d), "HC3")`,
			settings: mercer.Settings{Method: mercer.Logistic, Target: "ideal", Columns: numeric},
			rows: []peerCoefficient{
				{class: "true", name: "intercept", want: []float64{89.314449880053, 2.4558028673993}},
				{class: "true", name: "carat", want: []float64{-0.258057263755, 0.0598515965224}},
			},
		},
		{
			r:        `vcovHC(glm(fair ~ carat + depth + table, quasibinomial, d, 1/ave(carat, fair, FUN=length)), "HC3")`,
			settings: mercer.Settings{Method: mercer.Logistic, Target: "fair", Columns: numeric, Balanced: true},
			rows:     []peerCoefficient{{class: "true", name: "depth", want: []float64{0.584042214600, 0.0722765197381}}},
		},
	} {
		p.check(t, data)
	}
}

func TestClusteredErrorsMatchR(t *testing.T) {
	data := diamondsWithClasses(t, 1200)
	price := func(group, weights string, columns ...string) mercer.Settings {
		return mercer.Settings{Method: mercer.OLS, Target: "price", Group: group, Weights: weights, Columns: columns}
	}
	ideal := mercer.Settings{Method: mercer.Logistic, Target: "ideal", Group: "y"}
	ideal.Columns = []string{"carat", "depth", "table"}
	for _, p := range []robustPeer{
		{
			r:        `coef_test(lm(price ~ carat + cut + depth, d), "CR2", cluster=d$clarity)`,
			settings: price("clarity", "", "carat", "cut", "depth"),
			rows: []peerCoefficient{
				{name: "intercept", want: []float64{-2301.6453455597, 2508.0993275385, 0.413620082362282, 3.77226819656}},
				{name: "cut=Good", want: []float64{1209.5846246669, 610.8613888341, 0.143849590377193, 2.94182975842}},
			},
		},
		{
			r:        `coef_test(lm(price ~ carat + depth, d), "CR2", cluster=d$y)`,
			settings: price("y", "", "carat", "depth"),
			rows: []peerCoefficient{
				{name: "depth", want: []float64{-113.41391906, 43.6441683387, 1.03711302496e-02, 138.804347952}},
			},
		},
		{
			r:        `s <- sqrt(d$table); coef_test(lm(s*price ~ 0 + s + I(s*carat) + I(s*depth), d), "CR2", d$clarity)`,
			settings: price("clarity", "table", "carat", "depth"),
			rows:     []peerCoefficient{{name: "carat", want: []float64{7733.00827385, 416.4480863705}}},
		},
		{
			r:         `coef_test(lm(price ~ carat + depth, d, weights=table), "CR2", cluster=d$clarity)`,
			settings:  price("clarity", "table", "carat", "depth"),
			rows:      []peerCoefficient{{name: "depth", want: []float64{-109.81735768, 33.4420816596, 0.03179, 3.8796}}},
			tolerance: 0.01,
		},
		{
			r:         `coef_test(glm(ideal ~ carat + depth + table, binomial, d), "CR2", cluster=d$y)`,
			settings:  ideal,
			rows:      []peerCoefficient{{class: "true", name: "carat", want: []float64{-0.1763368701, 0.1711668391, 0.30489}}},
			tolerance: 0.01,
		},
	} {
		p.check(t, data)
	}
}

func TestRobustErrorsMatchROnOtherTables(t *testing.T) {
	insurance := openTable(t, table.Reader{}, testkit.Shared(t, "data/tables/healthcare_insurance_expenses.csv.gz"))
	charges := mercer.Settings{Method: mercer.OLS, Target: "charges", Group: "age"}
	charges.Columns = []string{"bmi", "children", "smoker"}
	robustPeer{
		r:        `coef_test(lm(charges ~ bmi + children + smoker, d), "CR2", cluster=d$age)`,
		settings: charges,
		rows: []peerCoefficient{
			{name: "children", want: []float64{597.551433671, 261.7490040859, 2.77895076606e-02, 40.2616110257}},
		},
	}.check(t, insurance)
	robustPeer{
		r:        `vcovHC(glm(TestedPositiveForDiabetes ~ ., binomial, d), "HC3")`,
		settings: mercer.Settings{Method: mercer.Logistic, Target: "TestedPositiveForDiabetes"},
		rows:     []peerCoefficient{{class: "Yes", name: "BMI", want: []float64{0.089700970030947, 0.01652113930013}}},
	}.check(t, openTable(t, table.Reader{}, testkit.Shared(t, "data/tables/diabetes.csv.gz")))
}
