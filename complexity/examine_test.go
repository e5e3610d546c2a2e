package complexity_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/shape"
)

// certifyLine fits y = x₀ + rest by least squares on three normal columns, and certifies that.
func certifyLine(
	t *testing.T, seed uint64, sigma float64, rest func(x []float64) float64,
) (*complexity.Certificate, error) {
	const rows, rank = 400, 4
	x := testkit.Normal(seed, rows, rank-1)
	both := mat.NewDense(rows, 2, nil)
	for i := range rows {
		both.Set(i, 0, x.At(i, 0)+rest(x.RawRowView(i)))
	}
	m, err := linear.OLS{}.Fit(t.Context(), x, both.ColView(0))
	testkit.Must(t, err)
	fitted, err := m.Predict(t.Context(), x)
	testkit.Must(t, err)
	both.SetCol(1, mat.Col(nil, 0, fitted))
	fit := complexity.Fit{Rows: batch.Rows{X: x, Y: both}, Noise: complexity.Noise{Squares: m.RSS(), Freedom: rows - rank}}
	settings := complexity.Settings{Noise: complexity.Noise{Sigma: sigma}}
	return settings.CertifyFit(t.Context(), complexity.Subspace{Rows: rows, Rank: rank}, fit)
}

func TestEachFaultIsNamed(t *testing.T) {
	const (
		trials, mostWrong = 40, 4
		even, uneven      = complexity.Fault("even"), complexity.Fault("uneven")
	)
	stream := rand.NewPCG(1, 1)
	rng := rand.New(stream)
	noise, last := rng.NormFloat64, 0.0
	growing := func(x []float64) float64 { return math.Exp(x[1]/2) * noise() }
	for name, c := range map[string]struct {
		want  complexity.Fault
		sigma float64
		rest  func(x []float64) float64
	}{
		"normal noise":     {even, 0, func([]float64) float64 { return noise() }},
		"a large offset":   {even, 0, func([]float64) float64 { return 1e9 + noise() }},
		"no noise":         {even, 0, func(x []float64) float64 { return x[1] / 3 }},
		"a generous sigma": {even, 9, growing},
		"growing noise":    {uneven, 0, growing},
		"a square":         {complexity.LackOfFit, 0, func(x []float64) float64 { return x[2]*x[2]/2 + noise() }},
		"a ripple":         {complexity.LackOfFit, 0, func(x []float64) float64 { return math.Sin(6*x[1]) + noise() }},
		"a product":        {complexity.LackOfFit, 0, func(x []float64) float64 { return x[1]*x[2]/2 + noise() }},
		"a small sigma":    {complexity.SmallSigma, 0.8, func([]float64) float64 { return noise() }},
		"an average sigma": {complexity.SmallSigma, 1.4, growing},
		"log-normal noise": {complexity.HeavyTails, 0, func([]float64) float64 { return math.Exp(noise()) }},
		"a memory": {complexity.DependentRows, 0, func([]float64) float64 {
			last = last/2 + noise()
			return last
		}},
	} {
		stream.Seed(1, 1) // the cases come in any order
		last = 0
		wrong := map[complexity.Fault]int{}
		count := 0
		for seed := range uint64(trials) {
			got := even
			certificate, err := certifyLine(t, seed, c.sigma, c.rest)
			if contradiction, ok := errors.AsType[*complexity.Contradiction](err); ok {
				got = contradiction.Findings[0].Fault
			} else if err != nil {
				t.Fatal(err)
			} else if certificate.Uneven {
				got = uneven
			}
			if got != c.want {
				wrong[got]++
				count++
			}
		}
		if count > mostWrong {
			t.Errorf("%s: %v", name, wrong)
		}
	}
}

// With a slope that never binds, the fit is the mean at each x, and its error is exactly χ², or F.
func TestTheBoundOfAFitIsNearThatOfItsSubspace(t *testing.T) {
	const rows, limit = 120, 1e6
	for _, levels := range []int{2, 8, 30} {
		x := mat.NewDense(rows, 1, nil)
		x.Apply(func(i, _ int, _ float64) float64 { return float64(i % levels) }, x)
		m, err := shape.Lipschitz{L: limit}.Fit(t.Context(), x, testkit.Normal(1, rows, 1))
		testkit.Must(t, err)
		class := complexity.Lipschitz{X: x, L: limit, Freedom: m.Freedom(), RSS: m.RSS()}
		p, spare := float64(levels), float64(rows-levels)
		exact := 4 * distuv.ChiSquared{K: p}.Quantile(0.95) / rows
		testkit.Near(t, "with σ", certify(t, known, class).Bound/exact, 1.7, 0.3)
		estimated := complexity.Settings{Noise: complexity.Noise{Squares: m.RSS(), Freedom: rows - levels}}
		exact = p * m.RSS() / spare * distuv.F{D1: p, D2: spare}.Quantile(0.95) / rows
		testkit.Near(t, "without", certify(t, estimated, class).Bound/exact, 2, 0.6)
	}
}
