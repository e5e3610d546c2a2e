package mercer_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func TestNotesAreAlikeForEveryMethodAndPath(t *testing.T) {
	const queries = "size,kind\n100,a\n200,a\n,b\n100,new\n100,\n-1e9,new\n,NA\n"
	rows := []map[string]any{
		{"size": 100, "kind": "a"}, {"size": 200, "kind": "a"}, {"size": nil, "kind": "b"}, {"size": 100, "kind": "New"},
		{"size": 100, "kind": nil}, {"size": -1e9, "kind": 8}, {"size": "", "kind": "NA"},
	}
	want := []string{
		"[]", "[outside:size]", "[filled:size]", "[unseen:kind]",
		"[filled:kind]", "[outside:size unseen:kind]", "[filled:size filled:kind]",
	}
	for _, s := range []mercer.Settings{
		{Method: mercer.Auto, Target: "cost"},
		{Method: mercer.Auto, Target: "grade"},
		{Method: mercer.OLS, Target: "cost"},
		{Method: mercer.Ridge, Target: "cost"},
		{Method: mercer.SVM, Target: "grade"},
		{Method: mercer.KNN, Target: "cost"},
	} {
		t.Run(fmt.Sprint(s.Method, " ", s.Target), func(t *testing.T) {
			s.Columns = []string{"size", "kind"}
			fitted := fit(t, s, strings.ReplaceAll(shops(120), ",7,", ",c,"))
			_, m := saveAndLoad(t, fitted)
			mustPredictAlike(t, fitted, m, queries)
			all := predict(t, m, queries)
			outside := slices.IndexFunc(all.Warnings, func(w run.Warning) bool { return w.Kind == run.OutsideRange })
			if outside < 0 || all.Warnings[outside].Count != 2 {
				t.Errorf("warnings: %q", all.Warnings)
			}
			if s.Method == mercer.Auto && all.At(1).Lower < 0 {
				t.Errorf("no cost was negative, and yet: %v", all.At(1))
			}
			var p mercer.Prediction
			for i, row := range rows {
				testkit.Must(t, m.PredictRow(&p, row))
				if fmt.Sprint(p.Notes) != want[i] || fmt.Sprintf("%.6v", p) != fmt.Sprintf("%.6v", all.At(i)) {
					t.Errorf("row %d: %v alone, and %v in a table", i, p, all.At(i))
				}
				testkit.NoAllocations(t, func() { _ = m.PredictRow(&p, row) })
			}
		})
	}
}

func TestAnIntervalGrowsWithTheDistanceAndThenIsEmpty(t *testing.T) {
	text, err := os.ReadFile(testkit.Shared(t, "inputs/square.csv"))
	testkit.Must(t, err)
	places := []float64{5, 10.01, 10.5, 12, 15, 19, 21, 100, 1e6}
	for _, method := range []mercer.Method{mercer.Auto, mercer.OLS} {
		m := fit(t, mercer.Settings{Method: method, Target: "y"}, string(text))
		all := predict(t, m, lines("x", len(places), func(i int) []any { return []any{places[i]} }))
		width := 0.0
		for i, x := range places {
			p := all.At(i)
			holds := p.Lower <= x*x && x*x <= p.Upper && p.Upper-p.Lower > width
			if x > 20 {
				holds = math.IsNaN(p.Lower) && math.IsNaN(p.Upper)
			}
			if !holds || (len(p.Notes) == 1) != (x > 10) {
				t.Errorf("%s at %v: %v", method, x, p)
			}
			width = p.Upper - p.Lower
		}
	}
}

// Were the time an ordinary column, these rows would be too far out for an interval.
func TestAForecastKeepsItsInterval(t *testing.T) {
	noise := testkit.Normal(5, 100, 1)
	for time, format := range map[string]table.Kind{"Step No": table.Number, "": table.Date} {
		text := lines("step_no,y", 100, func(i int) []any {
			return []any{format.Format(float64(i)), float64(i) + noise.At(i, 0)}
		})
		m := fit(t, mercer.Settings{Method: mercer.OLS, Target: "y", Time: time}, text)
		all := predict(t, m, "step_no\n"+format.Format(50)+"\n"+format.Format(396)+"\n")
		usual := all.At(0)
		far := all.At(1)
		if growth := (far.Upper - far.Lower) / (usual.Upper - usual.Lower); !(growth > 2 && growth < 8) || far.Notes == nil {
			t.Errorf("%s: %v, and then %v", format, usual, far)
		}
	}
}

func TestAForecastWithoutItsTimeStillDrifts(t *testing.T) {
	z := testkit.Normal(9, 300, 2)
	for _, step := range []float64{0, 0.1} {
		text := lines("day,x,y", 300, func(i int) []any { return []any{i, z.At(i, 0), step*float64(i) + z.At(i, 1)} })
		s := mercer.Settings{Method: mercer.OLS, Target: "y", Columns: []string{"x"}, Time: "day"}
		_, m := saveAndLoad(t, fit(t, s, text))
		var p mercer.Prediction
		testkit.Must(t, m.PredictRow(&p, map[string]any{"x": 0}))
		next := step * 360
		isAlike := fmt.Sprintf("%.6v", p) == fmt.Sprintf("%.6v", predict(t, m, "x\n0\n").At(0))
		if p.Upper < next || step == 0 && p.Upper > 2.7 || !isAlike {
			t.Errorf("the level will soon be %v, and the prediction is %v", next, p)
		}
	}
}

func TestTheAutomaticFitMarksNewCombinationsAndChangedConstants(t *testing.T) {
	z := testkit.Normal(10, 100, 3)
	fitted := fit(t, mercer.Settings{Target: "y"}, lines("a,dose,b,site,since,y", 100, func(i int) []any {
		a := z.At(i, 0)
		return []any{a, 0, a + z.At(i, 1)/20, "Secret", "2026-03-04", a + z.At(i, 2)}
	}))
	file, m := saveAndLoad(t, fitted)
	mustNotHold(t, file, "secret")
	var p mercer.Prediction
	for _, c := range []struct {
		row     map[string]any
		notes   string
		warning run.WarningKind
	}{
		{map[string]any{"a": 1, "b": 1}, "", ""},
		{map[string]any{"a": 1, "b": 1, "dose": "0.0", "site": "secret", "since": "2026-03-04"}, "", ""},
		{map[string]any{"a": 1, "b": 1, "dose": "", "site": "", "since": ""}, "", ""},
		{map[string]any{"a": "", "b": 1.5}, "filled:a", run.FilledCells},
		{map[string]any{"a": 1, "b": -1}, "outside:[ab]", run.NewCombination},
		{map[string]any{"a": 1, "b": 1, "dose": 5}, "outside:dose", run.ChangedConstant},
		{map[string]any{"a": 1, "b": 1, "site": 2, "since": "2027-01-01"}, "unseen:site", run.ChangedConstant},
	} {
		names := slices.Sorted(maps.Keys(c.row))
		all := predict(t, m, lines(strings.Join(names, ","), 1, func(int) (cells []any) {
			for _, name := range names {
				cells = append(cells, c.row[name])
			}
			return cells
		}))
		testkit.Must(t, m.PredictRow(&p, c.row))
		isNoted := regexp.MustCompile(`^\[` + c.notes + `\]$`).MatchString(fmt.Sprint(p.Notes))
		isAlike := fmt.Sprintf("%.6v", p) == fmt.Sprintf("%.6v", all.At(0))
		isWarned := all.Warnings.Has(c.warning) || c.warning == "" && len(all.Warnings) == 0
		isBeyond := c.warning == run.NewCombination || c.warning == run.ChangedConstant
		if !isNoted || !isAlike || !isWarned || math.IsNaN(p.Lower) != isBeyond {
			t.Errorf("%v: %v alone, and %v in a table, with %q", c.row, p, all.At(0), all.Warnings)
		}
		if c.row["since"] == nil {
			testkit.NoAllocations(t, func() { _ = m.PredictRow(&p, c.row) })
		}
	}
}

// The mean, which stands in for the missing cell, is far inside one class.
func TestAFilledCellPutsEachOfItsClassesInTheSet(t *testing.T) {
	const rows = 200
	m := fit(t, mercer.Settings{Target: "y"}, lines("x,y", rows, func(i int) []any { return []any{i, i >= 0.75*rows} }))
	all := predict(t, m, "x\n99.5\nNA\n")
	if len(all.At(0).Set) != 1 || len(all.At(1).Set) != 2 {
		t.Errorf("%v at the mean, and %v without a value", all.At(0), all.At(1))
	}
}

// One at a time, or as if independent, these cells would seem to matter far less than they do.
func TestSeveralFilledCellsAreCovered(t *testing.T) {
	const rows = 400
	z := testkit.Normal(6, rows, 7)
	for name, row := range map[string]func(z []float64) []any{
		"product": func(z []float64) []any { return []any{z[0], z[1], z[2], z[3], z[0]*z[1] + z[6]/10} },
		"correlated": func(z []float64) []any {
			a, b := z[0]+z[1]/5, z[0]+z[2]/5
			c, d := z[3]/5-z[0], z[4]/5-z[0]
			return []any{a, b, c, d, a + b - c - d + z[6]/10}
		},
	} {
		text := lines("a,b,c,d,y", rows, func(i int) []any { return row(z.RawRowView(i)) })
		m := fit(t, mercer.Settings{Method: mercer.OLS, Target: "y", Interactions: true}, text)
		var p mercer.Prediction
		testkit.Must(t, m.PredictRow(&p, map[string]any{"a": nil, "b": nil, "c": nil, "d": nil}))
		covered := 0
		for i := range rows {
			if y := row(z.RawRowView(i))[4].(float64); p.Lower <= y && y <= p.Upper {
				covered++
			}
		}
		if covered < 0.92*rows {
			t.Errorf("%s: %v covers %d of %d", name, p, covered, rows)
		}
	}
}

// A column may be constant, have two values or one outlier, or span nearly all that a float64 holds.
func TestOddColumnsGiveOrderedEndsOrNone(t *testing.T) {
	noise := testkit.Normal(7, 60, 1)
	for name, cell := range map[string]func(i int) any{
		"constant":  func(int) any { return 3 },
		"one level": func(int) any { return "a" },
		"two":       func(i int) any { return i % 2 },
		"outlier":   func(i int) any { return 1e12*float64(i/59) + float64(i) },
		"tiny":      func(i int) any { return 1e-150 * float64(i) },
		"huge":      func(i int) any { return 1e150 * float64(i-30) },
	} {
		text := lines("x,z,y", 60, func(i int) []any { return []any{cell(i), i % 7, float64(i%2) + noise.At(i, 0)} })
		all := predict(t, fit(t, mercer.Settings{Method: mercer.OLS, Target: "y"}, text), "x,z\n,1\n4,1\n")
		if p := all.At(0); !(p.Lower < p.Value && p.Value < p.Upper && p.Upper-p.Lower < 20) {
			t.Errorf("%s, filled: %v", name, p)
		}
		isInside := name == "outlier" || name == "huge"
		if p := all.At(1); math.IsNaN(p.Lower) == isInside {
			t.Errorf("%s, at 4: %v", name, p)
		}
	}
}

// The means of so large a table come from a sample, which misses these extremes.
func TestAHugeTableHasItsTrueRanges(t *testing.T) {
	const rows, cols = 130_000, 35
	values := testkit.Normal(8, rows, cols)
	values.Set(77_777, 3, 50)
	values.Set(rows-1, cols-1, -60)
	data, err := table.FromMatrix(values)
	testkit.Must(t, err)
	m, err := mercer.Settings{Method: mercer.OLS, Target: "c1"}.FitFrom(t.Context(), shard.Tables{data})
	testkit.Must(t, err)
	values.Set(5, 3, 50.001)
	values.Set(6, 3, 25) // between the bulk and the stray
	values.Set(99_999, cols-1, -60.001)
	all, err := m.Predict(t.Context(), data)
	testkit.Must(t, err)
	w := all.Warnings
	got := fmt.Sprint(all.At(6).Notes, all.At(99_999).Notes, len(w), w[0].Count, w[1].Count)
	if got != "[outside:c4] [outside:c35] 2 2 1" {
		t.Errorf("%s: %q", got, all.Warnings)
	}
}

func TestPiecesAndThreadsChangeNoInterval(t *testing.T) {
	m := fit(t, mercer.Settings{Method: mercer.OLS, Target: "cost", Drop: []string{"grade"}}, shops(100))
	queries := "size,kind\n" + strings.Repeat("100,a\n,b\n170,new\n", 1000)
	want := predict(t, m.WithBudget(run.Budget{Threads: 1}), queries)
	got := predict(t, m.WithBudget(run.Budget{Threads: 3, Memory: 100_000}), queries)
	for i := range want.Len() {
		if fmt.Sprintf("%.9v", got.At(i)) != fmt.Sprintf("%.9v", want.At(i%3)) {
			t.Fatalf("row %d is %v, not %v", i, got.At(i), want.At(i%3))
		}
	}
}

func TestFormatVersion1NotesGuessesOnly(t *testing.T) {
	m, err := mercer.LoadFile("testdata/format1/ols.mercer")
	testkit.Must(t, err)
	column := m.Summary().Columns[0]
	data := openTable(t, m.Reader(table.Reader{}), "testdata/format1/rows.csv")
	row := map[string]any{}
	for j, name := range data.Names() {
		row[name] = data.Text(0, j)
	}
	var p mercer.Prediction
	for cell, want := range map[any]int{1e9: 0, nil: 1} {
		row[column] = cell
		testkit.Must(t, m.PredictRow(&p, row))
		if len(p.Notes) != want || math.IsNaN(p.Lower) {
			t.Errorf("%v: %v", cell, p)
		}
	}
}
