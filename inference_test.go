package mercer_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

func coefficientOf(t *testing.T, s mercer.Settings, data *table.Table, name string) (mercer.Coefficient, run.Warnings) {
	t.Helper()
	m, err := s.Fit(t.Context(), data)
	testkit.Must(t, err)
	all := m.Summary().Coefficients
	return all[slices.IndexFunc(all, func(c mercer.Coefficient) bool { return c.Name == name })], m.Summary().Warnings
}

func expectWithheld(t *testing.T, s mercer.Settings, data *table.Table, name string, reason run.WarningKind) {
	t.Helper()
	c, warnings := coefficientOf(t, s, data, name)
	isNumber := func(v mercer.Number) bool { return !math.IsNaN(float64(v)) }
	if slices.ContainsFunc([]mercer.Number{c.StdError, c.Lower, c.Upper, c.PValue}, isNumber) {
		t.Errorf("the coefficient is %+v", c)
	}
	if !slices.ContainsFunc(warnings, func(w run.Warning) bool { return w.Kind == reason }) {
		t.Errorf("the warnings are %v", warnings)
	}
}

func TestMissingCellsInventNoEffect(t *testing.T) {
	data := openTable(t, table.Reader{}, testkit.Shared(t, "inputs/missing-cells.csv"))
	s := mercer.Settings{Target: "y", Method: mercer.OLS}
	a, _ := coefficientOf(t, s, data, "a")
	b, _ := coefficientOf(t, s, data, "b")
	testkit.Near(t, "a", float64(a.Estimate), 2.02, 0.005)
	testkit.Near(t, "b", float64(b.Estimate), -0.003, 0.0005)
	if !(b.PValue > 0.05) {
		t.Errorf("b is %+v", b)
	}
	s.Missing = mercer.FillMissing
	expectWithheld(t, s, data, "b", run.FilledCellsBias)
}

func TestAPerfectFitHasNoErrors(t *testing.T) {
	data := read(t, table.Reader{}, lines("x,z,y", 50, func(i int) []any { return []any{i, i * i % 7, 0.1 * float64(i)} }))
	for _, robust := range []bool{true, false} {
		expectWithheld(t, mercer.Settings{Target: "y", Method: mercer.OLS, Robust: &robust}, data, "z", run.PerfectFit)
	}
}

// expectRate fails unless at most a tenth of 200 trials happen. A rate of 5% does that almost always.
func expectRate(t *testing.T, trial func(rng *rand.Rand) bool) {
	t.Helper()
	const trials = 200
	rng := rand.New(rand.NewPCG(1, 1))
	count := 0
	for range trials {
		if trial(rng) {
			count++
		}
	}
	if count > trials/10 {
		t.Errorf("it happened in %d of %d trials", count, trials)
	}
}

func TestTheSlopeOfPriceIsCoveredInSamples(t *testing.T) {
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	s := mercer.Settings{Target: "price", Columns: []string{"carat"}, Method: mercer.OLS}
	truth, _ := coefficientOf(t, s, data, "carat")
	expectRate(t, func(rng *rand.Rand) bool {
		c, _ := coefficientOf(t, s, data.Select(rng.Perm(10_000)[:300]), "carat")
		return !(c.Lower < truth.Estimate && truth.Estimate < c.Upper)
	})
}

func TestATermThatIsConstantInGroupsKeepsItsLevel(t *testing.T) {
	s := mercer.Settings{Target: "y", Group: "user", Method: mercer.OLS}
	expectRate(t, func(rng *rand.Rand) bool {
		users := testkit.Normal(rng.Uint64(), 15, 2)
		text := lines("x,user,y", 300, func(i int) []any {
			return []any{users.At(i%15, 0), i % 15, users.At(i%15, 1) + rng.NormFloat64()}
		})
		c, _ := coefficientOf(t, s, read(t, table.Reader{}, text), "x")
		return !(c.PValue > 0.05)
	})
}

func TestClassWeightsAreNotRows(t *testing.T) {
	s := mercer.Settings{Target: "y", Method: mercer.Logistic, Balanced: true}
	var data *table.Table
	expectRate(t, func(rng *rand.Rand) bool {
		data = read(t, table.Reader{}, lines("x,y", 600, func(i int) []any { return []any{rng.NormFloat64(), i%50 == 0} }))
		c, _ := coefficientOf(t, s, data, "x")
		return !(c.PValue > 0.05)
	})
	s.Robust = new(false)
	expectWithheld(t, s, data, "x", run.ClassWeightsAreNotCounts)
}

func TestPricesAreCoveredInEveryDecile(t *testing.T) {
	const half, deciles = 5000, 10
	data := openTable(t, table.Reader{}, "examples/diamonds.csv")
	order := rand.New(rand.NewPCG(1, 1)).Perm(2 * half)
	fresh := data.Select(order[half:])
	s := mercer.Settings{Target: "price", Columns: []string{"carat"}, Method: mercer.OLS}
	fitted, err := s.Fit(t.Context(), data.Select(order[:half]))
	testkit.Must(t, err)
	loaded, err := mercer.Load(bytes.NewReader(saved(t, fitted)))
	testkit.Must(t, err)
	price, err := fresh.Find("price")
	testkit.Must(t, err)
	for _, confidence := range []float64{0.95, 0.9} {
		m, err := loaded.WithConfidence(confidence)
		testkit.Must(t, err)
		predictions, err := m.Predict(t.Context(), fresh)
		testkit.Must(t, err)
		rows := rand.New(rand.NewPCG(2, 2)).Perm(half)
		slices.SortStableFunc(rows, func(a, b int) int {
			return cmp.Compare(predictions.At(a).Value, predictions.At(b).Value)
		})
		overall := 0.0
		for decile := range slices.Chunk(rows, half/deciles) {
			covered := 0.0
			for _, row := range decile {
				p := predictions.At(row)
				y := fresh.Values().At(row, price)
				if p.Lower <= y && y <= p.Upper {
					covered++
				}
			}
			share := covered / float64(len(decile))
			overall += share / deciles
			if share < confidence-0.05 {
				t.Errorf("at %v a decile has %v", confidence, share)
			}
		}
		testkit.Near(t, "coverage", overall, confidence, 0.03)
	}
}

func TestMoreGroupsThanFitInMemoryStream(t *testing.T) {
	const rows = 30_000
	z := testkit.Normal(1, rows, 2)
	text := lines("x,user,y", rows, func(i int) []any {
		user := i % (rows / 2)
		return []any{z.At(user, 0), user, z.At(user, 1)}
	})
	s := mercer.Settings{Target: "y", Group: "user", Method: mercer.OLS}
	want := fit(t, s, text).Summary()
	s.Budget.Memory = 1 << 20
	streamed, err := s.FitFrom(t.Context(), filesOf(t, text))
	testkit.Must(t, err)
	got := streamed.Summary()
	if want.Clusters != rows/2 || got.Clusters >= want.Clusters {
		t.Errorf("there are %d clusters in memory and %d streamed", want.Clusters, got.Clusters)
	}
	// Each user's two rows are the same, so errors that took them apart would be too small by √2.
	testkit.Near(t, "ratio of the errors", float64(got.Coefficients[0].StdError/want.Coefficients[0].StdError), 1, 0.15)
}
