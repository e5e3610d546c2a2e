package compare_test

import (
	"math"
	"testing"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func TestDistances(t *testing.T) {
	a, b := []float64{3, 0, 1, 1}, []float64{5, 1}
	d, err := compare.SampleDistances(a, b)
	testkit.Must(t, err)
	points := []float64{5, 0, 1, 3, 1}
	discrete, err := compare.DiscreteDistances(points, []float64{0, 1, 2, 1, 0}, []float64{1, 0, 0, 0, 1})
	testkit.Must(t, err)
	if want := (compare.Distances{Wasserstein: 1.75, KolmogorovSmirnov: 0.5}); d != want || discrete != want {
		t.Errorf("got %v and %v, want %v", d, discrete, want)
	}
	p, q, lacking := []float64{1, 1, 0}, []float64{1, 2, 1}, []float64{1, 0, 1}
	own := compare.Divergence{F: func(t float64) float64 { return (t - 1) * (t - 1) / (t + 1) }, Slope: 1}
	for name, c := range map[string]struct {
		compare.Divergence
		want, wantLacking float64
	}{
		"total variation": {compare.TotalVariation(), 0.25, 0.5},
		"KL":              {compare.KL(), math.Ln2 / 2, math.Inf(1)},
		"Hellinger":       {compare.SquaredHellinger(), 0.5 - math.Sqrt(0.125), 0.5},
		"χ²":              {compare.ChiSquared(), 0.5, math.Inf(1)},
		"own":             {own, 1. / 3, 1},
	} {
		got, err := c.Discrete(p, q)
		testkit.Must(t, err)
		testkit.Near(t, name, got, c.want, 1e-15)
		got, _ = c.Samples([]float64{0, 1}, []float64{0, 1, 1, 2}, 10)
		testkit.Near(t, name+" of samples", got, c.want, 1e-15)
		if got, _ = c.Discrete(p, lacking); got != c.wantLacking {
			t.Errorf("%s where q is 0: %v", name, got)
		}
	}
	if _, err := compare.KL().Discrete([]float64{-1, 2}, []float64{1, 1}); err == nil {
		t.Error("a negative weight was accepted")
	}
}
