package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// visits returns rows of users who each lean to one class. The best rule, x > 0, is right for 3 rows in 4.
func visits(seed uint64, users, rowsEach int) (rows []string) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for user := range users {
		own := rng.NormFloat64()
		leaning := rng.NormFloat64()
		for range rowsEach {
			x := 0.8*own + 0.6*rng.NormFloat64()
			rows = append(rows, fmt.Sprintf("u%d,%.6f,%t\n", user, x, x+0.8*leaning+0.6*rng.NormFloat64() > 0))
		}
	}
	rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

func visitsText(rows []string) string { return "user,x,y\n" + strings.Join(rows, "") }

var byUser = mercer.Settings{Target: "y", Method: mercer.Logistic, Lambda: new(1.0), Group: "user", Holdout: new(0.1)}

func holds(s mercer.Score, truth float64) bool {
	return float64(s.Lower) <= truth && truth <= float64(s.Upper)
}

func TestTheAccuracyOfGroupedRowsCovers(t *testing.T) {
	const trials = 60
	missed := 0
	for seed := range uint64(trials) {
		s := fit(t, byUser, visitsText(visits(seed, 100, 40))).Summary().Holdout
		if s.Exact || s.Units*40 != s.Rows || s.Upper-s.Lower > 0.6 {
			t.Fatalf("%+v", s)
		}
		if !holds(*s, 0.75) {
			missed++
		}
	}
	if missed > trials/20 {
		t.Errorf("%d of %d intervals missed", missed, trials)
	}
}

func expectSameInterval(t *testing.T, got, want mercer.Score) {
	t.Helper()
	if got.Units != want.Units || got.Rows != want.Rows {
		t.Errorf("got %+v, want %+v", got, want)
	}
	testkit.Near(t, "lower", float64(got.Lower), float64(want.Lower), 1e-6)
	testkit.Near(t, "upper", float64(got.Upper), float64(want.Upper), 1e-6)
}

func TestUnitsAreCountedAlikeOnEverySource(t *testing.T) {
	rows := visits(1, 200, 6)
	var texts []string
	for some := range slices.Chunk(rows, 500) {
		texts = append(texts, visitsText(some))
	}
	m := fit(t, byUser, visitsText(rows))
	fitFrom := func(source shard.Source) (*mercer.Model, error) { return byUser.FitFrom(t.Context(), source) }
	streamed, err := fitFrom(filesOf(t, texts...))
	testkit.Must(t, err)
	expectSameInterval(t, *streamed.Summary().Holdout, *m.Summary().Holdout)
	expectSameInterval(t, *onPlan(t, texts, run.Budget{}, fitFrom).Summary().Holdout, *m.Summary().Holdout)

	whole, err := m.Evaluate(t.Context(), read(t, table.Reader{}, visitsText(rows)))
	testkit.Must(t, err)
	validated, err := byUser.CrossValidate(t.Context(), read(t, table.Reader{}, visitsText(rows)), 5)
	testkit.Must(t, err)
	if whole.Units != 200 || validated.Units != 200 {
		t.Errorf("%d and %d units", whole.Units, validated.Units)
	}
	expectSameInterval(t, evaluateTexts(t, m, texts...).Score, whole.Score)
}

func evaluateTexts(t *testing.T, m *mercer.Model, texts ...string) *mercer.Evaluation {
	t.Helper()
	e, err := m.EvaluateBatches(t.Context(), func(yield func(*table.Table, error) bool) {
		for _, text := range texts {
			if !yield(read(t, table.Reader{}, text), nil) {
				return
			}
		}
	})
	testkit.Must(t, err)
	return e
}

func TestCopiesAddNothingToAnEvaluation(t *testing.T) {
	s := mercer.Settings{Target: "y", Method: mercer.Logistic, Columns: []string{"x"}}
	text := visitsText(visits(1, 300, 1))
	m := fit(t, s, text)
	once := evaluateTexts(t, m, text)
	thrice := evaluateTexts(t, m, text, text, text) // no batch has a copy by itself
	if !once.Exact || once.Units != 300 || thrice.Exact {
		t.Errorf("%+v, and then %+v", once.Score, thrice.Score)
	}
	once.Rows *= 3
	expectSameInterval(t, thrice.Score, once.Score)
	for i, want := range once.Metrics {
		testkit.Near(t, want.Metric, float64(thrice.Metrics[i].Lower), float64(want.Lower), 1e-3)
	}
}

func TestNaturalRepeatsCountAsRowsInAnEvaluation(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	text := lines("a,b,y", 2000, func(int) []any {
		a := rng.IntN(6)
		b := rng.IntN(8)
		return []any{a, b, a+b+rng.IntN(6) > 8}
	})
	e := evaluateTexts(t, fit(t, mercer.Settings{Target: "y", Method: mercer.Logistic}, text), text)
	if !e.Exact || e.Units != e.Rows {
		t.Errorf("%+v", e.Score)
	}
}

func TestTheCrossValidatedErrorOfASmallTableCovers(t *testing.T) {
	const trials, columns = 60, 8
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func(rows int) *table.Table {
		return read(t, table.Reader{}, lines("a,b,c,d,e,f,g,h,y", rows, func(int) (cells []any) {
			y := rng.NormFloat64()
			for range columns {
				x := rng.NormFloat64()
				cells = append(cells, x)
				y += x / math.Sqrt(columns)
			}
			return append(cells, y)
		}))
	}
	s := mercer.Settings{Target: "y", Method: mercer.Ridge}
	fresh := draw(2000)
	for _, rows := range []int{30, 200} {
		missed := 0
		for range trials {
			data := draw(rows)
			m, err := s.Fit(t.Context(), data)
			testkit.Must(t, err)
			truth, err := m.Evaluate(t.Context(), fresh)
			testkit.Must(t, err)
			e, err := s.CrossValidate(t.Context(), data, 5)
			testkit.Must(t, err)
			if !holds(e.Score, float64(truth.Value)) {
				missed++
			}
		}
		if missed > trials/20 {
			t.Errorf("on %d rows, %d of %d intervals missed", rows, missed, trials)
		}
	}
}
