package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// The two fits are further apart than their bounds would allow, so they cannot both be right.
func TestDiamondsGetNoCertificate(t *testing.T) {
	diamonds, err := table.Reader{}.Open(t.Context(), "examples/diamonds.csv")
	testkit.Must(t, err)
	for _, method := range []mercer.Method{mercer.OLS, mercer.Lipschitz} {
		settings := mercer.Settings{Target: "price", Columns: []string{"carat"}, Method: method, Certify: true}
		m, err := settings.Fit(t.Context(), diamonds)
		testkit.Must(t, err)
		if s := m.Summary(); s.Certificate != nil || !strings.HasPrefix(s.Uncertified, "lack of fit") {
			t.Errorf("%s: %+v, because of %q", method, s.Certificate, s.Uncertified)
		}
	}
}

// certifiable returns a table as one text and as three, whose y is linear in x but for noise and a bend.
func certifiable(rows int, growth, bend float64) (whole string, shards []string) {
	const header = "x,z,day,y\n"
	rng := rand.New(rand.NewPCG(1, 1))
	shards = []string{header, header, header}
	whole = header
	for part := range shards {
		var text strings.Builder
		for range rows / len(shards) {
			x := rng.NormFloat64()
			y := x + bend*x*x + math.Exp(growth*x)*rng.NormFloat64()
			fmt.Fprintf(&text, "%g,%g,%d,%g\n", x, rng.Float64(), rng.IntN(50), y)
		}
		shards[part] += text.String()
		whole += text.String()
	}
	return whole, shards
}

func TestEverySourceGivesTheSameCertificate(t *testing.T) {
	for _, c := range []struct {
		growth, bend float64
		time, fault  string
	}{{}, {growth: 0.3}, {bend: 0.2, fault: "lack of fit"}, {time: "day", fault: "dependent rows"}} {
		whole, shards := certifiable(1500, c.growth, c.bend)
		s := mercer.Settings{Target: "y", Columns: []string{"x", "z"}, Time: c.time, Method: mercer.Subset, Certify: true}
		want := fit(t, s, whole).Summary()
		if !strings.HasPrefix(want.Uncertified, c.fault) || (want.Certificate == nil) != (c.fault != "") {
			t.Fatalf("%+v: %+v, because of %q", c, want.Certificate, want.Uncertified)
		}
		got := onPlan(t, shards, s.Budget, func(source shard.Source) (*mercer.Model, error) {
			return s.FitFrom(t.Context(), source)
		}).Summary()
		if got.Uncertified != want.Uncertified {
			t.Fatalf("%+v: %q on shards, and %q in memory", c, got.Uncertified, want.Uncertified)
		}
		if c.fault == "" {
			testkit.Near(t, "bound", got.Certificate.Bound/want.Certificate.Bound, 1, 1e-6)
			if got.Certificate.Uneven != (c.growth > 0) {
				t.Errorf("%+v: %+v", c, got.Certificate)
			}
		}
	}
}

func TestTinyTablesAreCertifiedOrRefusedCleanly(t *testing.T) {
	for _, text := range []string{
		"x,y\n1,2\n", "x,y\n1,2\n2,2\n3,2\n", "x,y\n1,0\n1,0\n", "x,y\n1,2\n1,3\n1,5\n", "x,y\n1,1\n2,2\n3,3\n",
	} {
		for _, method := range []mercer.Method{mercer.OLS, mercer.Subset, mercer.Lipschitz, mercer.Convex} {
			for _, sigma := range []*float64{nil, new(1.0)} {
				s := mercer.Settings{Target: "y", Method: method, Certify: true, Sigma: sigma}
				m, err := s.Fit(t.Context(), read(t, table.Reader{}, text))
				if err != nil {
					continue
				}
				if c := m.Summary().Certificate; m.Summary().Uncertified == "" && !(c.Bound >= 0 && c.Bound < 1e6) {
					t.Errorf("%s on %q: %+v", method, text, c)
				}
			}
		}
	}
}
