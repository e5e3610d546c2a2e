package mercer_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

// A peerCoefficient is a row of a coefficient table, as statsmodels or scikit-learn gives it on the example data.
type peerCoefficient struct {
	class, name string
	want        []float64 // the estimate, and perhaps its standard error and its p-value
}

func (p peerCoefficient) check(t *testing.T, s mercer.Summary) {
	t.Helper()
	all := slices.Concat(s.Coefficients, s.Intercepts)
	if s.Intercept != nil {
		all = append(all, *s.Intercept)
	}
	row := slices.IndexFunc(all, func(c mercer.Coefficient) bool { return c.Name == p.name && c.Class == p.class })
	if row < 0 {
		t.Fatalf("there is no coefficient %q of class %q", p.name, p.class)
	}
	got := []mercer.Number{all[row].Estimate, all[row].StdError, all[row].PValue}
	for i, want := range p.want {
		testkit.Near(t, p.name, float64(got[i]), want, 1e-6*math.Abs(want))
	}
}

func TestCoefficientsMatchPeers(t *testing.T) {
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	mixed := []string{"carat", "cut", "depth"}
	numeric := []string{"carat", "depth", "table"}
	for name, c := range map[string]struct {
		settings mercer.Settings
		rows     []peerCoefficient
	}{
		"OLS": {
			settings: mercer.Settings{Method: mercer.OLS, Target: "price", Columns: mixed},
			rows: []peerCoefficient{
				{name: "intercept", want: []float64{-114.024874317, 721.17973541, 0.874374248278}},
				{name: "cut=Ideal", want: []float64{1666.26740935, 94.6361632956, 2.32722565977e-68}},
			},
		},
		"weighted, HC3": {
			settings: mercer.Settings{Method: mercer.OLS, Target: "price", Columns: mixed, Weights: "table", Robust: true},
			rows: []peerCoefficient{
				{name: "intercept", want: []float64{-95.0424812238, 793.844838898, 0.904703993284}},
				{name: "depth", want: []float64{-58.6457527679, 12.4233396334, 2.38333286577e-06}},
			},
		},
		"multinomial": {
			settings: mercer.Settings{Method: mercer.Logistic, Target: "cut", Columns: numeric[1:]},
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
				row.check(t, m.Summary())
			}
		})
	}
}

// The expected values are from statsmodels.
func TestFitAndIntervalMatchPeers(t *testing.T) {
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	s := mercer.Settings{Method: mercer.OLS, Target: "price", Columns: []string{"carat", "cut", "depth"}}
	m, err := s.Fit(t.Context(), data)
	testkit.Must(t, err)
	p, err := m.Predict(t.Context(), data)
	testkit.Must(t, err)
	testkit.Near(t, "R²", float64(*m.Summary().R2), 0.8557960999485341, 1e-13)
	testkit.Near(t, "prediction interval", p.At(0).Upper, 3795.18408226, 1e-7)
}
