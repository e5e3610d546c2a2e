package bound_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

func lastOfSequence(t *testing.T, m bound.Mean, values []float64) bound.Interval {
	s, err := m.Sequence()
	testkit.Must(t, err)
	for _, v := range values {
		testkit.Must(t, s.Add(v))
	}
	return s.Interval()
}

func TestSortedRatingsAreCoveredAtEverySize(t *testing.T) {
	const trials = 200
	rng := rand.New(rand.NewPCG(1, 1))
	m := bound.Mean{Range: bound.Range{Lower: 1, Upper: 5}}
	for _, n := range []int{1, 7, 50, 194, 195, 196, 1000} {
		missed := 0
		for range trials {
			values := make([]float64, n)
			for i := range values {
				values[i] = float64(1 + rng.IntN(5))
			}
			asDrawn := []bound.Interval{of(t, m, values), lastOfSequence(t, m, values)}
			slices.Sort(values)
			for i, in := range []bound.Interval{of(t, m, values), lastOfSequence(t, m, values)} {
				testkit.Near(t, "lower", in.Lower, asDrawn[i].Lower, 1e-9)
				testkit.Near(t, "upper", in.Upper, asDrawn[i].Upper, 1e-9)
			}
			if in := asDrawn[0]; in.Lower > 3 || in.Upper < 3 {
				missed++
			}
		}
		if missed > trials/20 {
			t.Errorf("%d ratings: %d of %d missed", n, missed, trials)
		}
	}
}

// bestCapital tries many stakes on the values as they are, and returns the logarithm of the most that one wins.
func bestCapital(values []float64, mean float64) (best float64) {
	for share := -1.0; share <= 1; share += 1.0 / 1024 {
		stake := share * share * share / mean
		if share < 0 {
			stake *= mean / (1 - mean)
		}
		capital := 0.0
		for _, v := range values {
			capital += math.Log1p(stake * (v - mean))
		}
		if capital > best {
			best = capital
		}
	}
	return best
}

func TestAtEachEndTheBestBetJustReachesItsGoal(t *testing.T) {
	stream := rand.NewPCG(2, 2)
	rng := rand.New(stream)
	for name, draw := range map[string]func() float64{
		"uniform":    rng.Float64,
		"skewed":     distuv.Beta{Alpha: 0.2, Beta: 6, Src: rng}.Rand,
		"narrow":     func() float64 { return 0.6 + 0.01*rng.NormFloat64() },
		"near zero":  func() float64 { return 1e-7 * rng.ExpFloat64() },
		"rare zeros": func() float64 { return float64(min(rng.IntN(30), 1)) },
	} {
		stream.Seed(2, 2) // the cases come in any order
		values := make([]float64, 300)
		for i := range values {
			values[i] = draw()
		}
		in := of(t, bound.Mean{Range: unit}, values)
		testkit.Near(t, name+", lower", bestCapital(values, in.Lower), math.Log(40), 2e-3)
		testkit.Near(t, name+", upper", bestCapital(values, in.Upper), math.Log(40), 2e-3)
	}
}

func TestAGroupCountsOnce(t *testing.T) {
	m := bound.Mean{Range: unit, Budget: run.Budget{Memory: 10_000}}
	s, err := m.Sample()
	testkit.Must(t, err)
	for i, v := range []float64{0, 1, 0.5, 1, 1, 0.5, 0.5} {
		testkit.Must(t, s.AddTo(uint64(i%3), v))
	}
	got, err := s.Interval(t.Context())
	testkit.Must(t, err)
	if want := of(t, m, []float64{0.5, 1, 0.5}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	for key := uint64(0); err == nil && key < 1000; key++ {
		err = s.AddTo(key, 0)
	}
	testkit.Fails[*run.MemoryError](t, err, "each group")
}
