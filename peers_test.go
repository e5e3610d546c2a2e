package mercer_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

// The expected values are from statsmodels and scikit-learn on the example data.
func TestCoefficientsMatchPeers(t *testing.T) {
	data, err := table.Reader{}.Open(t.Context(), "examples/diamonds.csv")
	testkit.Must(t, err)
	mixed, numeric := []string{"carat", "cut", "depth"}, []string{"carat", "depth", "table"}
	type row struct {
		class, name string
		want        []float64 // the estimate, its standard error and its p-value
	}
	for name, c := range map[string]struct {
		mercer.Settings
		rows []row
	}{
		"OLS": {mercer.Settings{Method: mercer.OLS, Target: "price", Columns: mixed}, []row{
			{"", "intercept", []float64{-114.024874317, 721.17973541, 0.874374248278}},
			{"", "cut=Ideal", []float64{1666.26740935, 94.6361632956, 2.32722565977e-68}},
		}},
		"weighted, HC3": {mercer.Settings{Method: mercer.OLS, Target: "price", Columns: mixed, Weights: "table", Robust: true}, []row{
			{"", "intercept", []float64{-95.0424812238, 793.844838898, 0.904703993284}},
			{"", "depth", []float64{-58.6457527679, 12.4233396334, 2.38333286577e-06}},
		}},
		"multinomial": {mercer.Settings{Method: mercer.Logistic, Target: "cut", Columns: numeric[1:]}, []row{
			{"Good", "intercept", []float64{54.002485680144936, 4.175071422659788}},
			{"Good", "table", []float64{-0.1979510054773668, 0.03367148008664191}},
			{"Very Good", "depth", []float64{-1.1213960922027058, 0.05118269333373528}},
		}},
		"standardised ridge": {mercer.Settings{Method: mercer.Ridge, Target: "price", Columns: numeric, Lambda: new(500.0)}, []row{
			{"", "carat", []float64{7431.063692956426}}, {"", "table", []float64{-81.05516515213533}},
		}},
		"penalised multinomial": {mercer.Settings{Method: mercer.Logistic, Target: "cut", Columns: numeric, Lambda: new(20.0)}, []row{
			{"Ideal", "carat", []float64{-0.24658077503153797}}, {"Ideal", "table", []float64{-0.819947109677118}},
		}},
	} {
		m, err := c.Fit(t.Context(), data)
		testkit.Must(t, err)
		s := m.Summary()
		all := slices.Concat(s.Coefficients, s.Intercepts)
		if s.Intercept != nil {
			all = append(all, *s.Intercept)
		}
		for _, r := range c.rows {
			got := all[slices.IndexFunc(all, func(c mercer.Coefficient) bool { return c.Name == r.name && c.Class == r.class })]
			for i, want := range r.want {
				testkit.Near(t, name+": "+r.name, float64([]mercer.Number{got.Estimate, got.StdError, got.PValue}[i]), want, 1e-6*math.Abs(want))
			}
		}
		if name == "OLS" {
			p, err := m.Predict(t.Context(), data)
			testkit.Must(t, err)
			testkit.Near(t, "R²", float64(*s.R2), 0.8557960999485341, 1e-13)
			testkit.Near(t, "prediction interval", p.At(0).Upper, 3795.18408226, 1e-7)
		}
	}
}
