package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func openInput(t *testing.T, name string) *table.Table {
	data, err := table.Reader{}.Open(t.Context(), testkit.Shared(t, "inputs/"+name))
	testkit.Must(t, err)
	return data
}

func scoreOn(t *testing.T, m *mercer.Model, data *table.Table) map[string]float64 {
	e, err := m.Evaluate(t.Context(), data)
	testkit.Must(t, err)
	scores := map[string]float64{e.Metric: float64(e.Value)}
	for _, further := range e.Metrics {
		scores[further.Metric] = float64(further.Value)
	}
	return scores
}

func TestCopiesDoNotFlatterTheError(t *testing.T) {
	data := openInput(t, "copied-rows.csv.gz")
	rows, _ := data.Dims()
	// A row and its copies have the same first cell, whose last digit therefore parts them from new rows.
	var old, fresh []int
	for row := range rows {
		if int(math.Round(1e4*data.Values().At(row, 0)))%4 == 0 {
			fresh = append(fresh, row)
		} else {
			old = append(old, row)
		}
	}
	m, err := mercer.Settings{Target: "y"}.Fit(t.Context(), data.Select(old))
	testkit.Must(t, err)
	held := m.Summary().Holdout
	truth := scoreOn(t, m, data.Select(fresh))
	testkit.Near(t, "the stated RMSE", float64(held.Value), truth["rmse"], 0.15)
	testkit.Near(t, "the RMSE on new rows", truth["rmse"], 1.05, 0.1)
	testkit.Near(t, "their coverage", truth["coverage"], 0.95, 0.03)
	if !m.Summary().Warnings.Has(run.CopiedRows) {
		t.Errorf("the warnings are %v", m.Summary().Warnings)
	}
}

func TestCopiesWithTheirOwnIdentifiersStayTogetherOnEverySource(t *testing.T) {
	z := testkit.Normal(3, 200, 3)
	shardOf := func(from int) string {
		return lines("id,a,b,y", 300, func(i int) []any {
			unit := (from + i) % 200
			return []any{fmt.Sprint("row", from+i), z.At(unit, 0), z.At(unit, 1), z.At(unit, 2)}
		})
	}
	texts := []string{shardOf(0), shardOf(300)}
	s := mercer.Settings{Target: "y", Gamma: new(100.0), Lambda: new(1e-6), Holdout: new(0.3)}
	want := fit(t, s, texts[0]+texts[1][len("id,a,b,y\n"):]).Summary().Holdout
	if want.Value < 0.8 || want.Rows%3 != 0 {
		t.Errorf("the score on noise is %+v", want)
	}
	m := onPlan(t, texts, run.Budget{}, func(source shard.Source) (*mercer.Model, error) {
		return s.FitFrom(t.Context(), source)
	})
	testkit.Near(t, "the score on shards", float64(m.Summary().Holdout.Value), float64(want.Value), 1e-6)
}

func TestNaturalRepeatsAreNotPenalised(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	text := lines("a,b,y", 1500, func(int) []any {
		a := random.IntN(6)
		b := random.IntN(6)
		isOdd := (a*b+a/2)%2 == 1
		return []any{fmt.Sprint("a", a), fmt.Sprint("b", b), isOdd != (random.Float64() < 0.1)}
	})
	s := fit(t, mercer.Settings{Target: "y", Holdout: new(0.5)}, text).Summary()
	testkit.Near(t, "accuracy", float64(s.Holdout.Value), 0.9, 0.035)
	if s.Warnings != nil || !s.Holdout.Exact {
		t.Errorf("the warnings are %v, and the score is %+v", s.Warnings, s.Holdout)
	}
}

// users returns rows whose first two columns tell the user, and whose class is mostly the user's own.
func users(seed uint64, count, rows int) string {
	own := testkit.Normal(seed, count, 3)
	z := testkit.Normal(seed+1, count*rows, 4)
	return lines("user,a,b,x,y", count*rows, func(i int) []any {
		user := own.RawRowView(i / rows)
		noise := z.RawRowView(i)
		isYes := 2*user[2]+noise[2]+noise[3] > 0
		return []any{fmt.Sprint("u", seed, i/rows), user[0] + noise[0]/50, user[1] + noise[1]/50, noise[2], isYes}
	})
}

func TestTheSearchDoesNotLearnTheUsers(t *testing.T) {
	old := users(1, 100, 15)
	fresh := read(t, table.Reader{}, users(3, 4000, 1))
	automatic := scoreOn(t, fit(t, mercer.Settings{Target: "y", Group: "user"}, old), fresh)
	logistic := scoreOn(t, fit(t, mercer.Settings{Target: "y", Group: "user", Method: mercer.Logistic}, old), fresh)
	if automatic["log_loss"] > logistic["log_loss"]+0.01 || automatic["coverage"] < 0.93 {
		t.Errorf("on new users the automatic fit has %v, and logistic regression %v", automatic, logistic)
	}
}

func TestSetsHoldARareClass(t *testing.T) {
	data := openInput(t, "rare-class.csv")
	rows := dense.Indexes(6000)
	m, err := mercer.Settings{Target: "y"}.Fit(t.Context(), data.Select(rows[:2500]))
	testkit.Must(t, err)
	fresh := data.Select(rows[2500:])
	predictions, err := m.Predict(t.Context(), fresh)
	testkit.Must(t, err)
	counts, held := map[string]float64{}, map[string]float64{}
	for row := range predictions.Len() {
		p := predictions.At(row)
		class := fresh.Text(row, 3)
		if !slices.Contains(p.Set, p.Label) {
			t.Fatalf("the set %v lacks the prediction %s", p.Set, p.Label)
		}
		counts[class]++
		if slices.Contains(p.Set, class) {
			held[class]++
		}
	}
	// The 70 or so rare rows on each side leave a standard error of four points.
	if held["yes"] < 0.87*counts["yes"] || held["no"] < 0.94*counts["no"] {
		t.Errorf("of %v rows, %v are in their sets", counts, held)
	}
}

func TestIntervalsHoldInEveryDecileOfARealTable(t *testing.T) {
	data, err := table.Reader{}.Open(t.Context(), "examples/diamonds.csv")
	testkit.Must(t, err)
	rows := rand.New(rand.NewPCG(1, 1)).Perm(10_000)
	s := mercer.Settings{Target: "price", Columns: []string{"carat", "cut"}, Holdout: new(0.75)}
	m, err := s.Fit(t.Context(), data.Select(rows[:4000]))
	testkit.Must(t, err)
	fresh := data.Select(rows[4000:])
	predictions, err := m.Predict(t.Context(), fresh)
	testkit.Must(t, err)
	price, err := fresh.Find("price")
	testkit.Must(t, err)
	order := dense.Indexes(predictions.Len())
	floats.Argsort(predictions.Values(), order)
	var below, above float64
	for decile := range slices.Chunk(order, len(order)/10) {
		before := below + above
		for _, row := range decile {
			p := predictions.At(row)
			if y := fresh.Values().At(row, price); y < p.Lower {
				below++
			} else if y > p.Upper {
				above++
			}
		}
		testkit.Near(t, "the share of a decile that is missed", (below+above-before)/float64(len(decile)), 0.05, 0.05)
	}
	testkit.Near(t, "the share of the misses that are above", above/(below+above), 0.5, 0.15)
}

func TestATrendGoesOn(t *testing.T) {
	past := openInput(t, "trend.csv")
	next := openInput(t, "trend-next.csv")
	for _, column := range []string{"", "date"} {
		m, err := mercer.Settings{Target: "sales", Time: column}.Fit(t.Context(), past)
		testkit.Must(t, err)
		s := m.Summary()
		truth := scoreOn(t, m, next)
		testkit.Near(t, "the RMSE of next year, for noise of 5", truth["rmse"], 5, 0.5)
		testkit.Near(t, "its coverage", truth["coverage"], 0.96, 0.03)
		isUntold := column == ""
		if s.Rows != 730 || s.Warnings.Has(run.NotAForecast) != isUntold || (s.Forecast != nil) != isUntold {
			t.Errorf("time %q: %d rows, the forecast %v, and the warnings %v", column, s.Rows, s.Forecast, s.Warnings)
		}
	}
}

func TestTheErrorAmongTheDatesIsNotThatOfAForecast(t *testing.T) {
	steps := testkit.Normal(2, 300, 1)
	level := 0.0
	text := lines("day,y", 300, func(i int) []any {
		level += steps.At(i, 0)
		return []any{time.Date(2026, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), level}
	})
	s := fit(t, mercer.Settings{Target: "y"}, text).Summary()
	if s.Forecast == nil || s.Forecast.Value < 2*s.Holdout.Value {
		t.Errorf("a random walk has the score %+v, and the forecast %+v", s.Holdout, s.Forecast)
	}
}

func TestAFitInTimeLearnsFromTheLatestRows(t *testing.T) {
	text := lines("week,shop,y", 200, func(i int) []any {
		if i >= 190 {
			return []any{i, "new", 50 + i%3}
		}
		return []any{i, fmt.Sprint("old", i%2), 10*(i%2) + i%3}
	})
	for _, method := range []mercer.Method{mercer.Auto, mercer.Ridge, mercer.OLS} {
		s := mercer.Settings{Target: "y", Method: method, Task: mercer.Regress, Time: "week", Drop: []string{"week"}}
		m := fit(t, s, text)
		if held := m.Summary().Holdout; held.Rows != 40 || held.Value < 15 {
			t.Errorf("%s scores %+v on the latest rows", method, held)
		}
		testkit.Near(t, string(method), predict(t, m, "shop\nnew\n").At(0).Value, 51, 5)
	}
}

func TestIncompleteRows(t *testing.T) {
	const text = "a,b,blank,y\n1,x,,1\n2,y,,3\n,x,,9\n4,,,9\n5,x,,5\n6,y,,7\n7,x,,7.5\n"
	for missing, want := range map[string][2]int{"": {5, 2}, "drop": {5, 2}, "fill": {7, 0}} {
		s := mercer.Settings{Target: "y", Method: mercer.OLS, Missing: mercer.Missing(missing)}
		m, err := s.FitFrom(t.Context(), filesOf(t, text))
		testkit.Must(t, err)
		if got := m.Summary(); got.Rows != want[0] || got.Incomplete != want[1] {
			t.Errorf("missing %q: %d rows, and %d left out", missing, got.Rows, got.Incomplete)
		}
	}
	if s := fit(t, mercer.Settings{Target: "y", Method: mercer.Ridge}, text).Summary(); s.Rows != 7 {
		t.Errorf("ridge learns from %d rows", s.Rows)
	}
	gapped := read(t, table.Reader{}, "a,b,y\n1,,1\n,2,2\n,3,3\n")
	_, err := mercer.Settings{Target: "y", Method: mercer.OLS}.Fit(t.Context(), gapped)
	testkit.Fails[*run.DataError](t, err, `column "a": no row is complete`)
}

func TestOtherColumnsAndCopies(t *testing.T) {
	z := testkit.Normal(5, 100, 2)
	text := lines("x,id,item,y", 300, func(i int) []any { return []any{z.At(i/3, 0), i * 11 % 301, i % 3, z.At(i/3, 1)} })
	for _, columns := range [][]string{{"x"}, {"x", "id"}} {
		s := fit(t, mercer.Settings{Target: "y", Method: mercer.OLS, Columns: columns}, text).Summary()
		if s.Clusters != 100 {
			t.Errorf("on %v there are %d clusters", columns, s.Clusters)
		}
	}
	// Stones of one lot share a weight and a price, but differ in the rest.
	stones, err := table.Reader{}.Open(t.Context(), "examples/diamonds.csv")
	testkit.Must(t, err)
	m, err := mercer.Settings{Target: "price", Method: mercer.OLS, Columns: []string{"carat"}}.Fit(t.Context(), stones)
	testkit.Must(t, err)
	if m.Summary().Warnings.Has(run.CopiedRows) {
		t.Error("diamonds were taken for copies")
	}
}

func TestAClassThatComesLateLeavesAFitInTimeUnscored(t *testing.T) {
	text := lines("week,x,y", 50, func(i int) []any { return []any{i, i % 7, i >= 45} })
	s := fit(t, mercer.Settings{Target: "y", Method: mercer.KNN, Time: "week"}, text).Summary()
	if s.Rows != 50 || s.Holdout != nil || !s.Warnings.Has(run.NoForecast) {
		t.Errorf("%d rows, the score %+v, and the warnings %v", s.Rows, s.Holdout, s.Warnings)
	}
}

func TestAFewYearsGiveAForecastOfUsualWidth(t *testing.T) {
	z := testkit.Normal(6, 320, 2)
	row := func(i int) []any { return []any{2010 + i/80, z.At(i, 0), 2*float64(i/80) + z.At(i, 0) + z.At(i, 1)} }
	for _, column := range []string{"", "year"} {
		m := fit(t, mercer.Settings{Target: "y", Time: column}, lines("year,x,y", 240, row))
		p := predict(t, m, "year,x\n2013,0\n").At(0)
		testkit.Near(t, "next year", p.Value, 6, 1)
		if width := p.Upper - p.Lower; !(width > 3 && width < 40) || (m.Summary().Forecast == nil) != (column != "") {
			t.Errorf("time %q: %+v, and the forecast is %v", column, p, m.Summary().Forecast)
		}
	}
}

func TestAMistypedYearLeavesTheTrend(t *testing.T) {
	noise := testkit.Normal(7, 200, 1)
	text := lines("day,y", 200, func(i int) []any {
		day := time.Date(2026, 1, 1+i, 0, 0, 0, 0, time.UTC)
		if i == 190 {
			day = day.AddDate(180, 0, 0)
		}
		return []any{day.Format(time.DateOnly), float64(i)/5 + noise.At(i, 0)}
	})
	p := predict(t, fit(t, mercer.Settings{Target: "y"}, text), "day\n2026-09-08\n").At(0)
	testkit.Near(t, "day 250", p.Value, 50, 2)
}
