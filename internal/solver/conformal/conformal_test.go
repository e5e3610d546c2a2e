package conformal_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/solver/conformal"
)

func ends(v *conformal.Intervals, at float64) (lower, upper float64) {
	return v.Ends(at, []float64{0}, []float64{1})
}

// The scores are exponential, and as large as the prediction, so the true coverage has a closed form.
func TestEachEndHasItsLevelInEachBin(t *testing.T) {
	const rows, trials = 4000, 60
	r := rand.New(rand.NewPCG(1, 0))
	var below, above [2]float64
	for range trials {
		scores := make([]conformal.Score, rows)
		for i := range scores {
			at := float64(1 + 9*r.IntN(2))
			scores[i] = conformal.Score{At: at, Value: at * (r.ExpFloat64() - 1)}
		}
		v := conformal.New(scores, 1, 0, false).Intervals(0.9)
		for i, at := range []float64{1, 10} {
			lower, upper := ends(v, at)
			below[i] += (1 - math.Exp(-1-lower/at)) / trials
			above[i] += math.Exp(-1-upper/at) / trials
		}
	}
	for i := range below {
		testkit.Near(t, "the share below", below[i], 0.05, 0.003)
		testkit.Near(t, "the share above", above[i], 0.05, 0.003)
	}
}

func TestFewGroupsStillGiveTheLevel(t *testing.T) {
	const trials, groupRows = 400, 30
	r := rand.New(rand.NewPCG(2, 0))
	for _, groups := range []int{4, 10, 40} {
		coverage := 0.0
		for range trials {
			var scores []conformal.Score
			for group := range groups {
				shared := r.NormFloat64()
				for range groupRows {
					value := 0.9*shared + math.Sqrt(0.19)*r.NormFloat64()
					scores = append(scores, conformal.Score{Value: value, Unit: float64(group)})
				}
			}
			lower, upper := ends(conformal.New(scores, 1, 0, true).Intervals(0.95), 0)
			coverage += (math.Erf(upper/math.Sqrt2) - math.Erf(lower/math.Sqrt2)) / 2 / trials
		}
		if coverage < 0.935 || coverage > 0.985 {
			t.Errorf("%d groups cover %.3f", groups, coverage)
		}
	}
}

func TestEachClassIsRankedAmongItsOwnRows(t *testing.T) {
	var scores []conformal.Score
	for class, rows := range []int{999, 99, 18} {
		for i := range rows {
			probability := float64(i+1) / float64(rows+1) / math.Pow(10, float64(class))
			scores = append(scores, conformal.Score{At: float64(class), Value: -probability})
		}
	}
	sets := conformal.New(scores, 1, 3, false).Sets(0.95)
	for class, limit := range []float64{0.05, 0.005} {
		if !sets.Holds(class, []float64{1.001 * limit}) || sets.Holds(class, []float64{0.999 * limit}) {
			t.Errorf("class %d does not enter the set at %v", class, limit)
		}
	}
	if !sets.Holds(2, []float64{0}) {
		t.Error("a class with too few rows was ruled out")
	}
}
