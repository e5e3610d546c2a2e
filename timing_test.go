package mercer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func dayOf(i int) string { return time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

func warningOf(warnings run.Warnings, kind run.WarningKind) run.Warning {
	if i := slices.IndexFunc(warnings, func(w run.Warning) bool { return w.Kind == kind }); i >= 0 {
		return warnings[i]
	}
	return run.Warning{}
}

// inTwo cuts a table with a header into two that have it.
func inTwo(text string) []string {
	all := strings.SplitAfter(text, "\n")
	cut := len(all) / 3
	return []string{strings.Join(all[:cut], ""), all[0] + strings.Join(all[cut:], "")}
}

// A panel has 20 stores on 24 dates. The noise has a part of the store, and so many times a part of the date.
func panelText(ofDate float64) string {
	const stores, dates = 20, 24
	own := testkit.Normal(1, stores*dates, 2)
	store := testkit.Normal(2, stores, 2)
	date := testkit.Normal(3, dates, 2)
	return lines("date,era,store,cell,x,y,up", stores*dates, func(i int) []any {
		s, d := i%stores, i/stores
		x := own.At(i, 0) + store.At(s, 0) + date.At(d, 0)
		y := own.At(i, 1) + store.At(s, 1) + ofDate*date.At(d, 1)
		return []any{dayOf(d), d / 3, s, fmt.Sprint(s, "-", d/3, "c"), x, y, y > 0}
	})
}

func TestAPanelIsClusteredBothWays(t *testing.T) {
	text := panelText(1)
	for target, method := range map[string]mercer.Method{"y": mercer.OLS, "up": mercer.Logistic} {
		s := mercer.Settings{Target: target, Method: method, Columns: []string{"x"}}
		variance := func(group string) float64 {
			own := s
			own.Group = group
			c := fit(t, own, strings.ReplaceAll(text, "2020-", "on ")).Summary().Coefficients[0] // which has no dates
			return float64(c.StdError * c.StdError)
		}
		stores := variance("store")
		eras := variance("era")
		want := math.Sqrt(max(stores+eras-variance("cell"), stores, eras))
		s.Group = "store"
		for _, s.Time = range []string{"date", ""} {
			sharded := onPlan(t, inTwo(text), s.Budget, func(source shard.Source) (*mercer.Model, error) {
				return s.FitFrom(t.Context(), source)
			})
			for _, m := range []*mercer.Model{fit(t, s, text), sharded} {
				got := m.Summary()
				testkit.Near(t, "error", float64(got.Coefficients[0].StdError)/want, 1, 1e-5)
				if found := warningOf(got.Warnings, run.SerialInTime).Column == "date"; found != (s.Time == "") {
					t.Errorf("with the time %q the warnings are %v", s.Time, got.Warnings)
				}
			}
		}
	}
	s := mercer.Settings{Target: "y", Method: mercer.OLS, Columns: []string{"x"}, Group: "store"}
	text = panelText(0)
	dated := fit(t, s, text)
	undated := fit(t, s, strings.ReplaceAll(text, "2020-", "on "))
	got := dated.Summary().Coefficients[0]
	want := undated.Summary().Coefficients[0]
	if got != want {
		t.Errorf("a date without an effect turned %+v into %+v", want, got)
	}
}

func TestASeriesIsToldFromASortedTable(t *testing.T) {
	const rows = 300
	z := testkit.Normal(1, rows, 2)
	walk := make([]float64, rows)
	sorted := make([]float64, rows)
	for i := range rows {
		walk[i] = walk[max(i-1, 0)] + z.At(i, 1)
		sorted[i] = z.At(i, 0)
	}
	slices.Sort(sorted)
	for name, c := range map[string]struct {
		row  func(i int) []any
		want run.WarningKind
	}{
		"a dated walk":    {func(i int) []any { return []any{dayOf(i * 7 % rows), walk[i*7%rows]} }, run.SerialInTime},
		"a numbered walk": {func(i int) []any { return []any{i, walk[i]} }, run.SerialInOrder},
		"dated noise":     {func(i int) []any { return []any{dayOf(i), z.At(i, 1)} }, ""},
		"sorted by y":     {func(i int) []any { return []any{z.At(i, 1), sorted[i]} }, ""},
		"sorted by x":     {func(i int) []any { return []any{sorted[i], sorted[i]*sorted[i] + z.At(i, 1)/50} }, ""},
		"a smooth curve":  {func(i int) []any { return []any{i, i * i} }, ""},
	} {
		text := lines("x,y", rows, c.row)
		s := mercer.Settings{Target: "y", Method: mercer.OLS}
		got := fit(t, s, text).Summary()
		if c.want == "" && got.Clusters > 0 {
			t.Errorf("%s has %d clusters", name, got.Clusters)
		}
		if c.want == "" {
			continue
		}
		if warningOf(got.Warnings, c.want).Kind == "" || !(got.Coefficients[0].PValue > 0.05) {
			t.Errorf("%s gives %+v and %v", name, got.Coefficients[0], got.Warnings)
		}
		s.Budget.Memory = 1 << 20
		streamed, err := s.FitFrom(t.Context(), filesOf(t, inTwo(text)...))
		testkit.Must(t, err)
		testkit.Near(t, name, float64(streamed.Summary().Coefficients[0].PValue), float64(got.Coefficients[0].PValue), 1e-6)
	}
}

func TestThreeWavesLeaveAnErrorToATermThatVariesWithinThem(t *testing.T) {
	z := testkit.Normal(1, 600, 2)
	text := lines("date,x,y", 600, func(i int) []any {
		return []any{dayOf(i % 3), z.At(i, 0), z.At(i, 1) + float64(i%3%2)}
	})
	got := fit(t, mercer.Settings{Target: "y", Method: mercer.OLS, Drop: []string{"date"}}, text).Summary()
	if got.Clusters != 3 || got.Intercept.Freedom > 3 || got.Coefficients[0].Freedom < 100 {
		t.Errorf("%d clusters give %+v and %+v", got.Clusters, got.Intercept, got.Coefficients[0])
	}
}

func TestRowsWithoutATimeAreLeftOut(t *testing.T) {
	z := testkit.Normal(1, 100, 2)
	text := lines("date,x,y", 100, func(i int) []any {
		if i%10 == 0 {
			return []any{"", z.At(i, 0), z.At(i, 1)}
		}
		return []any{dayOf(i), z.At(i, 0), z.At(i, 1)}
	})
	for _, s := range []mercer.Settings{{Method: mercer.OLS}, {Method: mercer.Ridge, Missing: mercer.FillMissing}} {
		s.Target, s.Time = "y", "date"
		got := fit(t, s, text).Summary()
		if got.Rows != 90 || got.Incomplete != 10 || len(got.Warnings) != 1 || got.Warnings[0].Count != 10 {
			t.Errorf("%s has %d rows, %d incomplete, and warns %v", s.Method, got.Rows, got.Incomplete, got.Warnings)
		}
	}
	s := mercer.Settings{Target: "y", Time: "date"}
	_, err := s.Fit(t.Context(), read(t, table.Reader{}, "date,x,y\n,1,2\n,2,3\n"))
	testkit.Fails[*run.DataError](t, err, "the time is missing")
}

func TestAnEvaluationCountsTime(t *testing.T) {
	const rows = 6000 // more times than are kept apart
	z := testkit.Normal(1, rows, 2)
	noisy := func(level float64) string {
		return lines("t,x,y", rows, func(i int) []any {
			at := i * 7 % rows
			return []any{at, z.At(i, 0), z.At(i, 1) + level*math.Sin(float64(at)/1000)}
		})
	}
	m := fit(t, mercer.Settings{Target: "y", Method: mercer.OLS, Time: "t", Drop: []string{"t"}}, noisy(0))
	for level, upper := range map[float64][2]float64{0: {1, 1.15}, 2: {1.5, 5}} {
		e, err := m.Evaluate(t.Context(), read(t, table.Reader{}, noisy(level)))
		testkit.Must(t, err)
		if ratio := float64(e.Upper / e.Value); e.Units != 20 || ratio < upper[0] || ratio > upper[1] {
			t.Errorf("at the level %v the score is %+v", level, e.Score)
		}
		width := slices.IndexFunc(e.Metrics, func(e mercer.Estimate) bool { return e.Metric == "interval_width" })
		testkit.Near(t, "width", float64(e.Metrics[width].Value), 2*1.96, 0.15)
	}
}
