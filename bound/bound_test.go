package bound_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

var unit = bound.Range{Upper: 1}

func TestClosedForms(t *testing.T) {
	for _, c := range []struct {
		bound.Inequality
		side bound.Side
		want float64 // for 100 terms and t = 0.2
	}{
		{bound.Markov(0.6), bound.Above, 0.75},
		{bound.MarkovThrough(math.Exp, 1.1), bound.Above, 1.1 * math.Exp(-0.2)},
		{bound.Chebyshev(2), bound.Both, 0.5},
		{bound.Chernoff(0.2), bound.Above, math.Exp(-20) * math.Pow(math.E/2, 40)},
		{bound.Chernoff(0.4), bound.Below, math.Exp(-40) * math.Pow(2*math.E, 20)},
		{bound.RelativeChernoff(0.4), bound.Above, math.Exp(-4)},
		{bound.RelativeChernoff(0.4), bound.Below, math.Exp(-5)},
		{bound.RelativeChernoff(0.4), bound.Both, 2 * math.Exp(-10./3)},
		{bound.Hoeffding(2), bound.Both, 2 * math.Exp(-2)},
		{bound.McDiarmid(1), bound.Above, math.Exp(-8)},
		{bound.MajorityVote(), bound.Below, math.Exp(-8)},
		{bound.Bernstein(0.3, 3), bound.Above, math.Exp(-4)},
		{bound.SubGaussian(1), bound.Both, 2 * math.Exp(-2)},
		{bound.SubExponential(0.1, 2), bound.Both, 2 * math.Exp(-5)},
		{bound.ChiSquare(), bound.Above, math.Exp(-0.5)},
	} {
		tail, err := c.Tail(c.side, 100, 0.2)
		testkit.Must(t, err)
		testkit.Near(t, c.Name, tail, c.want, 1e-12*c.want)
		deviation, _ := c.Deviation(c.side, 100, c.want)
		testkit.Near(t, c.Name+", inverted", deviation, 0.2, 1e-12)
		if n, _ := c.Samples(c.side, 0.2, c.want); n != 100 && c.Name[:3] != "Mar" {
			t.Errorf("%s needs %v samples", c.Name, n)
		}
	}
	logarithm, _ := bound.Hoeffding(1).LogTail(bound.Both, 1e9, 0.5)
	testkit.Near(t, "far in the tail", logarithm, math.Ln2-5e8, 1e-6)
	_, err := bound.Hoeffding(-1).Tail(bound.Both, 1, 1)
	testkit.Fails[*run.SettingError](t, err, "range")
}

func TestBoundsLieAboveExactTails(t *testing.T) {
	above := func(q bound.Inequality, side bound.Side, n, deviation, exact float64) {
		if tail, err := q.Tail(side, n, deviation); err != nil || tail < exact*(1-1e-9) {
			t.Errorf("%s, %s, n = %g, t = %g: %g is under %g (%v)", q.Name, side, n, deviation, tail, exact, err)
		}
	}
	for _, n := range []float64{1, 7, 200} {
		for k := 0.25; k < 40; k++ {
			for _, p := range []float64{0.01, 0.3, 0.9} { // coins that pay 2 or 5
				all, err := bound.Terms{Range: &bound.Range{Lower: 2, Upper: 5}, Mean: new(2 + 3*p)}.Inequalities()
				testkit.Must(t, err)
				high := distuv.Binomial{N: n, P: 1 - p}.CDF(n - n*p - k)
				low := distuv.Binomial{N: n, P: p}.CDF(n*p - k)
				tails := map[bound.Side]float64{bound.Above: high, bound.Below: low, bound.Both: high + low}
				for _, q := range all {
					for side, exact := range tails {
						if q.Covers(side) {
							above(q, side, n, 3*k/n, exact)
						}
					}
				}
				// Terms of 0 or ±1/√p have variance 1.
				d, coins := k/8, distuv.Binomial{N: n, P: p}
				exact := coins.Survival(p * math.Pow(math.Sqrt(n)+d, 2))
				if d < math.Sqrt(n) {
					exact += coins.CDF(p * math.Pow(math.Sqrt(n)-d, 2))
				}
				above(bound.Norm(1/math.Sqrt(p)), bound.Both, n, d, exact)
				above(bound.SharpNorm(1/math.Sqrt(p)), bound.Both, n, d, exact)
			}
			above(bound.ChiSquare(), bound.Above, n, k/10, distuv.ChiSquared{K: n}.Survival(n+n*k/10))
			above(bound.SubGaussian(2), bound.Above, n, k/10, distuv.UnitNormal.Survival(k/20*math.Sqrt(n)))
			above(bound.SubExponential(2, 2), bound.Above, n, k/10, distuv.Gamma{Alpha: n, Beta: n}.Survival(1+k/10))
			above(bound.MajorityVote(), bound.Below, n, k/100, distuv.Binomial{N: n, P: 0.5 + k/100}.CDF(n/2))
		}
	}
}

func of(t testing.TB, m bound.Mean, values []float64) bound.Interval {
	in, err := m.Of(t.Context(), values)
	testkit.Must(t, err)
	return in
}

func TestZeroEvents(t *testing.T) {
	widths := map[bound.Method]float64{bound.ByClopperPearson: 0.0106510777627, bound.ByHoeffding: 0.0731717380850}
	for method, want := range widths {
		in := of(t, bound.Mean{Range: unit, Method: method, Confidence: 1 - 1e-9}, make([]float64, 2000))
		testkit.Near(t, string(method), in.Upper+in.Lower, want, 1e-10)
	}
	_, err := bound.Mean{Range: unit}.Of(t.Context(), []float64{0, math.Inf(1)})
	testkit.Fails[*run.DataError](t, err, "row 2")
}

func TestBettingCoversSortedValuesAndAdapts(t *testing.T) {
	rng, missed := rand.New(rand.NewPCG(1, 1)), 0
	for range 1000 {
		values := make([]float64, 1+rng.IntN(200))
		for i := range values {
			values[i] = 10 * math.Pow(rng.Float64(), 4)
		}
		slices.Sort(values)
		in := of(t, bound.Mean{Range: bound.Range{Upper: 10}, Confidence: 0.8}, values)
		if in.Lower > 2 || in.Upper < 2 {
			missed++
		}
	}
	if missed > 200 || missed < 20 {
		t.Errorf("%d of 1,000 missed, at 80%%", missed)
	}
	values := make([]float64, 1000)
	for i := range values {
		values[i] = 0.5 + 0.02*rng.NormFloat64()
	}
	betting := of(t, bound.Mean{Range: unit}, values)
	hoeffding := of(t, bound.Mean{Range: unit, Method: bound.ByHoeffding}, values)
	if betting.Upper-betting.Lower > (hoeffding.Upper-hoeffding.Lower)/4 {
		t.Errorf("betting gives %v, and Hoeffding %v", betting, hoeffding)
	}
}

func BenchmarkBettingOnAMillion(b *testing.B) {
	values := make([]float64, 1e6)
	for i := range values {
		values[i] = float64(i%1000) / 1000
	}
	for b.Loop() {
		of(b, bound.Mean{Range: unit}, values)
	}
}

func ExampleInequality_Samples() {
	n, err := bound.Hoeffding(1).Samples(bound.Both, 0.01, 0.01)
	fmt.Println(n, err)
	// Output: 26492 <nil>
}
