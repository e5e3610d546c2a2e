package bound_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

var sides = []bound.Side{bound.Above, bound.Below, bound.Both}

// logSummed adds up the chances of the counts that stray by t or more.
func logSummed(side bound.Side, n, t, p float64) float64 {
	terms := []float64{math.Inf(-1)}
	for k := 0.0; k <= n; k++ {
		if side != bound.Below && k/n-p > t-1e-12 || side != bound.Above && p-k/n > t-1e-12 {
			terms = append(terms, distuv.Binomial{N: n, P: p}.LogProb(k))
		}
	}
	return floats.LogSumExp(terms)
}

func TestBinomialTailsAreSumsOfTheirTerms(t *testing.T) {
	for _, side := range sides {
		for _, n := range []float64{1, 2, 10, 37, 100} {
			for _, deviation := range []float64{0.003, 0.02, 0.1, 0.25, 0.7} {
				worst := 0.0
				for k := 0.0; k <= n; k++ {
					for _, p := range []float64{k/n - deviation, k/n + deviation, (k + 0.3) / n} {
						if p <= 0 || p >= 1 {
							continue
						}
						want := math.Exp(logSummed(side, n, deviation, p))
						got, _ := bound.Binomial(p).Tail(side, n, deviation)
						testkit.Near(t, "at a known chance", got, want, 1e-9*want)
						worst = max(worst, want)
					}
				}
				got, _ := bound.WorstBinomial().Tail(side, n, deviation)
				testkit.Near(t, "at the worst chance", got, worst, 1e-9*worst)
			}
		}
	}
	got, _ := bound.Binomial(0.3).LogTail(bound.Both, 20000, 0.2)
	testkit.Near(t, "past underflow", got-logSummed(bound.Both, 20000, 0.2, 0.3), 0.001, 0.001)
}

func TestBinomialSamplesAreTheLastToFailPlusOne(t *testing.T) {
	all := []bound.Inequality{bound.WorstBinomial(), bound.Binomial(0.5), bound.Binomial(0.04), bound.ExactVote()}
	for _, q := range all {
		for _, side := range sides {
			for _, deviation := range []float64{0.06, 0.1, 0.33} {
				if !q.Covers(side) {
					continue
				}
				got, err := q.Samples(side, deviation, 0.05)
				testkit.Must(t, err)
				want := 2*got + 20
				for ; want > 1; want-- {
					if tail, _ := q.Tail(side, want-1, deviation); tail > 0.05 {
						break
					}
				}
				if got != want {
					t.Errorf("%s, %s by %g: %g, not %g", q.Assumes, side, deviation, got, want)
				}
			}
		}
	}
}
