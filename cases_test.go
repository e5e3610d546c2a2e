package mercer_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// lines returns a table with that header, whose rows are the cells that row gives.
func lines(header string, count int, row func(i int) []any) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range count {
		cells := row(i)
		fmt.Fprintf(&text, strings.Repeat("%v,", len(cells)-1)+"%v\n", cells...)
	}
	return text.String()
}

// Rounding K to float32 once misled the Nyström solver on this table.
func TestASmoothTableHasAnAutomaticModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	data, err := table.Reader{}.Open(t.Context(), testkit.Shared(t, "inputs/smooth-20k.csv.gz"))
	testkit.Must(t, err)
	// The fault shows with the fewer centres of this budget too, in a part of the time.
	m, err := mercer.Settings{Target: "y", Budget: run.Budget{Memory: 160e6}}.Fit(t.Context(), data)
	testkit.Must(t, err)
	s := m.Summary()
	testkit.Near(t, "RMSE, for noise of 0.3", float64(s.Holdout.Value), 0.305, 0.015)
	if s.Warnings != nil {
		t.Errorf("the warnings are %v", s.Warnings)
	}
}

func TestStreamedRidgeKeepsASmallColumnBesideAHugeOne(t *testing.T) {
	const rows = 300_000
	z := testkit.Normal(1, rows, 3)
	text := lines("a,b,y", rows, func(i int) []any {
		return []any{float32(1e7 * z.At(i, 0)), float32(z.At(i, 1)), float32(z.At(i, 0) + z.At(i, 1) + z.At(i, 2)/10)}
	})
	s := mercer.Settings{Target: "y", Method: mercer.Ridge, Scale: mercer.Unscaled}
	want := fit(t, s, text).Summary()
	s.Budget.Memory = 12e6
	m, err := s.FitFrom(t.Context(), filesOf(t, text))
	testkit.Must(t, err)
	got := m.Summary()
	testkit.Near(t, "R²", float64(*got.R2), 2/2.01, 2e-4)
	testkit.Near(t, "R² against that in memory", float64(*got.R2), float64(*want.R2), 1e-12)
	testkit.Near(t, "b", float64(got.Coefficients[1].Estimate), float64(want.Coefficients[1].Estimate), 1e-6)
}

func TestAStreamHasTheRolesOfMemory(t *testing.T) {
	const rows = 300_000
	z := testkit.Normal(1, rows, 3)
	text := lines("id,a,b,y", rows, func(i int) []any {
		y := 0
		if z.At(i, 0)+z.At(i, 2) > 0 {
			y = 1
		}
		return []any{i, float32(z.At(i, 0)), float32(z.At(i, 1)), y}
	})
	s := mercer.Settings{Target: "y", Gamma: new(0.5), Lambda: new(1.0), Centers: new(50)}
	want := fit(t, s, text).Summary()
	s.Budget.Memory = 12e6
	m, err := s.FitFrom(t.Context(), filesOf(t, text))
	testkit.Must(t, err)
	got := m.Summary()
	hasTheRoles := got.Task == mercer.Classify && got.Holdout.Rows == 5000 && len(got.SetAside) == 1
	if !hasTheRoles || decisions(got) != decisions(want) {
		t.Errorf("got  %s\nwant %s", decisions(got), decisions(want))
	}
	testkit.Near(t, "accuracy", float64(got.Holdout.Value), float64(want.Holdout.Value), 0.002)
}

// The budgets straddle those at which the Hessians of one thread fit, and those of two do not.
func TestThreadsChangeNoBitUnderATightBudget(t *testing.T) {
	const rows, cols = 1500, 700
	x, y := testkit.Classification(1, rows, cols, 2)
	x.Apply(func(i, j int, v float64) float64 { return v + 3*x.At(i, max(j-1, 0))/4 }, x)
	var all mat.Dense
	all.Augment(y, x)
	data, err := table.FromMatrix(&all)
	testkit.Must(t, err)
	for _, memory := range []int64{16e6, 22e6, 26e6, 40e6} {
		var files [2][]byte
		for i := range files {
			s := mercer.Settings{Target: "c1", Method: mercer.Logistic, Lambda: new(1.0), Scale: mercer.Unscaled}
			s.Budget = run.Budget{Memory: memory, Threads: i + 1}
			m, err := s.Fit(t.Context(), data)
			testkit.Must(t, err)
			files[i] = saved(t, m)
		}
		if !bytes.Equal(files[0], files[1]) {
			t.Errorf("within %d bytes, the models of one thread and of two differ", memory)
		}
	}
}

// The classes overlap, so that many votes are tied.
func TestALabelsNameChangesNoPrediction(t *testing.T) {
	const rows = 300
	z := testkit.Normal(1, rows, 2)
	settings := []mercer.Settings{
		{Method: mercer.SVM, Cost: new(1.0), Gamma: new(1.0)},
		{Method: mercer.SVM, Holdout: new(0.2)},
		{Method: mercer.KNN, Holdout: new(0.2)},
		{Method: mercer.Logistic, Tune: []string{"lambda"}},
		{},
	}
	for _, s := range settings {
		s.Target = "y"
		var predicted [2][]int
		for i, names := range [][]string{{"a", "b", "c", "d"}, {"z", "x", "w", "y"}} {
			text := lines("u,v,y", rows, func(row int) []any { return []any{z.At(row, 0), z.At(row, 1), names[row*row%7%4]} })
			predictions := predict(t, fit(t, s, text), text)
			for row := range rows {
				predicted[i] = append(predicted[i], slices.Index(names, predictions.At(row).Label))
			}
		}
		if !slices.Equal(predicted[0], predicted[1]) {
			t.Errorf("method %q predicts other classes under other names", s.Method)
		}
	}
}

func TestAModelKeepsItsConfidenceAndItsWarnings(t *testing.T) {
	text := shops(200) + ",a,12,01\n"
	for _, method := range []mercer.Method{mercer.Auto, mercer.OLS} {
		fitted := fit(t, mercer.Settings{Target: "cost", Drop: []string{"grade"}, Method: method}, text)
		narrow, err := fitted.WithConfidence(0.5)
		testkit.Must(t, err)
		loaded, err := mercer.Load(bytes.NewReader(saved(t, narrow)))
		testkit.Must(t, err)

		got := predict(t, loaded, text).At(0)
		want := predict(t, narrow, text).At(0)
		wide := predict(t, fitted, text).At(0)
		if got.Lower != want.Lower || got.Upper != want.Upper || got.Upper >= wide.Upper || loaded.Confidence() != 0.5 {
			t.Errorf("%s: loaded %v, saved %v, and at 95%% %v", method, got, want, wide)
		}
		filled := run.Warnings{{Kind: run.FilledCells, Column: "size", Count: 1}}
		if method == mercer.OLS {
			filled[0].Kind = run.IncompleteRows
		}
		if warnings := loaded.Summary().Warnings; !slices.Equal(warnings, filled) {
			t.Errorf("%s: the warnings are %#v", method, warnings)
		}
	}
}

// On these rows the held-out error falls a little with every cost, as far as one that the solver cannot reach.
func TestATunedSVMKeepsToCostsThatItCanSolve(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	data, err := table.Reader{}.Open(t.Context(), testkit.Shared(t, "data/tables/Bank_Customer_Churn.csv.gz"))
	testkit.Must(t, err)
	m, err := mercer.Settings{Method: mercer.SVM, Target: "churn", Holdout: new(0.25)}.Fit(t.Context(), data)
	testkit.Must(t, err)
	testkit.Near(t, "accuracy", float64(m.Summary().Holdout.Value), 0.86, 0.02)
}
