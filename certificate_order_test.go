package mercer_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/shard"
)

// textOf returns a table of the columns x, z and y.
func textOf(rows [][3]float64) string {
	var text strings.Builder
	text.WriteString("x,z,y\n")
	for _, r := range rows {
		fmt.Fprintf(&text, "%g,%g,%g\n", r[0], r[1], r[2])
	}
	return text.String()
}

func TestSortingChangesNoCertificate(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	rows := make([][3]float64, 70)
	for i := range rows {
		x := float64(rng.IntN(5))
		rows[i] = [3]float64{x, float64(rng.IntN(2)), x/2 + rng.NormFloat64()}
	}
	orders := map[string]func(a, b [3]float64) int{
		"z and y":    func(a, b [3]float64) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(b[2], a[2])) },
		"x, z and y": func(a, b [3]float64) int { return slices.Compare(a[:], b[:]) },
		"rounded y":  func(a, b [3]float64) int { return cmp.Compare(math.Round(a[2]), math.Round(b[2])) },
	}
	for _, s := range []mercer.Settings{
		{Method: mercer.OLS},
		{Method: mercer.Lipschitz, Lipschitz: new(1.0), Columns: []string{"x"}},
		{Method: mercer.Lipschitz, Lipschitz: new(1.0)},
		{Method: mercer.KRR, Gamma: new(0.1), Radius: new(5.0)},
	} {
		s.Target, s.Certify = "y", true
		s.Confidence = 0.999 // for which fewer draws are made
		want := fit(t, s, textOf(rows)).Summary().Certificate
		for name, order := range orders {
			got := fit(t, s, textOf(slices.SortedStableFunc(slices.Values(rows), order))).Summary()
			if got.Certificate == nil {
				t.Fatalf("%s, sorted by %s: %s", s.Method, name, got.Uncertified)
			}
			testkit.Near(t, fmt.Sprint(s.Method, ", sorted by ", name), got.Certificate.Bound/want.Bound, 1, 1e-4)
		}
	}
}

func TestARisingSeriesIsNotTakenForASortedTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	rows := make([][3]float64, 300)
	noise := 0.0
	for i := range rows {
		noise = 0.4*noise + rng.NormFloat64()
		rows[i] = [3]float64{float64(i), 0, 9*float64(i) + noise}
	}
	s := mercer.Settings{Target: "y", Columns: []string{"x"}, Method: mercer.OLS, Certify: true}
	if why := fit(t, s, textOf(rows)).Summary().Uncertified; !strings.Contains(why, "sorted") {
		t.Errorf("uncertified: %q", why)
	}
}

func TestRowsOfHighLeverage(t *testing.T) {
	for far, fault := range map[float64]string{0: "", 14: "", 60: "unseen noise"} {
		rng := rand.New(rand.NewPCG(4, 4))
		rows := make([][3]float64, 200)
		for i := range rows {
			x := rng.NormFloat64()
			rows[i] = [3]float64{x, rng.Float64(), x + rng.NormFloat64()}
		}
		rows[7] = [3]float64{far, 0.5, far}
		s := mercer.Settings{Target: "y", Method: mercer.OLS, Certify: true}
		want := fit(t, s, textOf(rows)).Summary()
		shards := []string{textOf(rows[:90]), textOf(rows[90:])}
		got := onPlan(t, shards, s.Budget, func(source shard.Source) (*mercer.Model, error) {
			return s.FitFrom(t.Context(), source)
		}).Summary()
		if !strings.HasPrefix(want.Uncertified, fault) || (want.Certificate == nil) != (fault != "") ||
			got.Uncertified != want.Uncertified {
			t.Fatalf("at %g: %q in memory, and %q on shards", far, want.Uncertified, got.Uncertified)
		}
		if fault == "" {
			testkit.Near(t, "bound", got.Certificate.Bound/want.Certificate.Bound, 1, 1e-6)
			if allows := strings.Contains(fmt.Sprint(want.Certificate.Assumptions), "leverage"); allows != (far > 0) {
				t.Errorf("at %g: %q", far, want.Certificate.Assumptions)
			}
		}
		s.Sigma = new(1.2)
		if fit(t, s, textOf(rows)).Summary().Certificate == nil {
			t.Errorf("at %g there is none with σ given", far)
		}
	}
}
