package compare_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

var unit = kernel.Gaussian{Gamma: 0.5}

func mustRun(t *testing.T, test compare.Test, a, b mat.Matrix) *compare.Result {
	t.Helper()
	r, err := test.Run(t.Context(), a, b)
	testkit.Must(t, err)
	return r
}

func naiveMMD(k kernel.Kernel, a, b *mat.Dense) (biased, unbiased float64) {
	mean := func(x, y *mat.Dense, diagonal bool) float64 {
		sum, count := 0.0, 0.0
		for i := range x.RawMatrix().Rows {
			for j := range y.RawMatrix().Rows {
				if diagonal || i != j {
					sum, count = sum+k.Eval(x.RawRowView(i), y.RawRowView(j)), count+1
				}
			}
		}
		return sum / count
	}
	cross := 2 * mean(a, b, true)
	return mean(a, a, true) + mean(b, b, true) - cross, mean(a, a, false) + mean(b, b, false) - cross
}

// atMost fails if that many hits in so many trials would be a 1 in 1,000 event at the stated rate.
func atMost(t *testing.T, what string, hits, trials int, rate float64) {
	t.Helper()
	if (distuv.Binomial{N: float64(trials), P: rate}).Survival(float64(hits)-1) < 1e-3 {
		t.Errorf("%s: %d of %d, above a rate of %g", what, hits, trials, rate)
	}
}

func sample(rng *rand.Rand, rows, cols int, draw func(*rand.Rand) float64) *mat.Dense {
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return draw(rng) }, x)
	return x
}

func TestSmallCasesOverAllSplits(t *testing.T) {
	testkit.EachPath(t, func(t *testing.T) {
		zeros, few := testkit.Column(0, 0, 0, 0, 0, 0), testkit.Column(0, 1, 1)
		r := mustRun(t, compare.Test{Kernel: unit}, zeros, few)
		testkit.Near(t, "MMD²", r.MMD2, 0.262312893525, 1e-12)
		testkit.Near(t, "p", r.PValue, 7./84, 1e-15)
		if r = mustRun(t, compare.Test{}, zeros, few); len(r.Warnings) == 0 || !r.Enumerated || r.PValue != 7./84 {
			t.Errorf("with a median distance of 0: %+v", r)
		}
		for _, offset := range []float64{0, 3e9} {
			shifted := func(values ...float64) *mat.Dense {
				x := testkit.Column(values...)
				x.Apply(func(_, _ int, v float64) float64 { return v + offset }, x)
				return x
			}
			r = mustRun(t, compare.Test{Kernel: unit}, shifted(0, 1, 2, 3, 4), shifted(1, 3, 5, 7, 9, 11, 13))
			testkit.Near(t, "MMD²", r.MMD2, 0.010856592011, 1e-12)
			testkit.Near(t, "p", r.PValue, 306./792, 1e-15)
			r = mustRun(t, compare.Test{Kernel: kernel.Linear{}, Estimator: compare.Biased}, shifted(0, 1, 2), shifted(4, 6))
			testkit.Near(t, "linear MMD²", r.MMD2, 16, 1e-12)
		}
	})
}

func TestEstimatesMatchTheDefinition(t *testing.T) {
	for _, size := range [][3]int{{2, 3, 1}, {300, 450, 3}, {40, 900, 2}, {200, 200, 300}} {
		a, b := testkit.Normal(1, size[0], size[2]), testkit.Normal(2, size[1], size[2])
		for _, k := range []kernel.Kernel{nil, kernel.Matern{Nu: 1.5}, kernel.Polynomial{Degree: 2, Offset: 1}} {
			r := mustRun(t, compare.Test{Kernel: k, Permutations: 9}, a, b)
			biased := mustRun(t, compare.Test{Kernel: k, Permutations: 9, Estimator: compare.Biased, Budget: run.Budget{Threads: 1}}, a, b)
			for i := 0; i < len(r.Kernels); i += 2 {
				used, err := kernel.Parse(r.Kernels[i].Kernel)
				testkit.Must(t, err)
				wantBiased, want := naiveMMD(used, a, b)
				testkit.Near(t, fmt.Sprint(size, used), r.Kernels[i].MMD2, want, 1e-10*(1+wantBiased))
				testkit.Near(t, fmt.Sprint(size, used, "biased"), biased.Kernels[i].MMD2, wantBiased, 1e-10*(1+wantBiased))
			}
		}
	}
}

// A tight budget stands in for many rows.
var tight = run.Budget{Memory: 4 << 20}

func TestLargeSamples(t *testing.T) {
	a, b := testkit.Normal(1, 6000, 2), testkit.Normal(2, 4000, 2)
	for i := range 400 {
		b.Set(i, 0, 5+b.At(i, 0)/4)
	}
	for _, c := range []struct {
		kernel kernel.Kernel
		method compare.Method
	}{{unit, compare.Fourier}, {kernel.Linear{}, compare.Subsample}} {
		exact, near := mustRun(t, compare.Test{Kernel: c.kernel}, a, b), mustRun(t, compare.Test{Kernel: c.kernel, Permutations: 199, Budget: tight}, a, b)
		if exact.Method != compare.AllPairs || near.Method != c.method || !near.Reject || len(near.Warnings) != 1 {
			t.Errorf("%v: %+v", c.kernel, near)
		}
		mean := 0.0
		for seed := range uint64(20) {
			mean += mustRun(t, compare.Test{Kernel: c.kernel, Permutations: 1, Seed: seed, NoExplain: true, Budget: tight}, a, b).MMD2 / 20
		}
		testkit.Near(t, "the mean MMD²", mean, exact.MMD2, 0.2*exact.MMD2)
		for _, w := range slices.Concat(exact.Witness[1], near.Witness[1]) {
			if w.Row > 400 {
				t.Errorf("%v: row %d is a witness, but did not move", c.kernel, w.Row)
			}
		}
		for _, budget := range []run.Budget{{}, tight} {
			one, three := compare.Test{Kernel: c.kernel, Permutations: 199, Budget: budget}, compare.Test{Kernel: c.kernel, Permutations: 199, Budget: budget}
			if one.Budget.Threads, three.Budget.Threads = 1, 3; !reflect.DeepEqual(mustRun(t, one, a, b), mustRun(t, three, a, b)) {
				t.Errorf("%v: the result depends on the threads", c.kernel)
			}
		}
	}
	_, err := compare.Test{Exact: true, Budget: tight}.Run(t.Context(), a, b)
	testkit.Fails[*run.MemoryError](t, err, "the")
}

func TestLevel(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	normal, coin := (*rand.Rand).NormFloat64, func(rng *rand.Rand) float64 { return float64(rng.IntN(4) / 3) }
	for _, c := range []struct {
		name         string
		m, n, trials int
		draw         func(*rand.Rand) float64
		test         compare.Test
	}{
		{"small", 12, 20, 1000, normal, compare.Test{}},
		{"ties", 20, 15, 1000, coin, compare.Test{}},
		{"bins", 600, 500, 200, coin, compare.Test{Kernel: unit}},
		{"unequal", 8, 700, 200, normal, compare.Test{Kernel: unit}},
		{"features", 900, 800, 200, normal, compare.Test{Kernel: unit, Budget: run.Budget{Memory: 3 << 20}}},
	} {
		rng, alarms := rand.New(rand.NewPCG(1, 2)), 0
		for trial := range c.trials {
			c.test.Seed, c.test.Permutations, c.test.Confidence, c.test.NoExplain = uint64(trial), 39, 0.8, true
			a := sample(rng, c.m, 1, c.draw)
			slices.Sort(a.RawMatrix().Data) // as a file may be
			r := mustRun(t, c.test, a, sample(rng, c.n, 1, c.draw))
			if r.Reject {
				alarms++
			}
			if (r.Method == compare.Fourier) != (c.name == "features") {
				t.Fatalf("%s: method %s", c.name, r.Method)
			}
		}
		atMost(t, c.name, alarms, c.trials, 0.2)
		atMost(t, c.name+", too few alarms", c.trials-alarms, c.trials, 0.9)
	}
}

func TestGroupsKeepTheLevel(t *testing.T) {
	rng, alarms := rand.New(rand.NewPCG(3, 4)), [2]int{}
	for trial := range 200 {
		var values [2][]float64
		var groups []int
		for group := range 24 {
			effect := rng.NormFloat64()
			for range 1 + rng.IntN(8) {
				values[group/12], groups = append(values[group/12], effect+rng.NormFloat64()/4), append(groups, group%12)
			}
		}
		for i, groups := range [][]int{groups, nil} {
			if mustRun(t, compare.Test{Groups: groups, Permutations: 39, Seed: uint64(trial)}, testkit.Column(values[0]...), testkit.Column(values[1]...)).Reject {
				alarms[i]++
			}
		}
	}
	if atMost(t, "with groups", alarms[0], 200, 0.05); alarms[1] < 60 {
		t.Errorf("without groups there were only %d alarms, so this shows nothing", alarms[1])
	}
}

func TestPowerIsAtLeastTheMedianBandwidths(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	for name, draw := range map[string]func(rng *rand.Rand, moved float64) float64{
		"mean":   func(rng *rand.Rand, moved float64) float64 { return rng.NormFloat64() + 0.36*moved },
		"spread": func(rng *rand.Rand, moved float64) float64 { return rng.NormFloat64() * (1 + 0.4*moved) },
		"fine structure": func(rng *rand.Rand, moved float64) float64 {
			return float64(rng.IntN(2)) + rng.NormFloat64()*(0.05+0.15*moved)
		},
	} {
		rng, combined, median := rand.New(rand.NewPCG(5, 6)), 0, 0
		for trial := range 300 {
			a := sample(rng, 40, 3, func(rng *rand.Rand) float64 { return draw(rng, 0) })
			b := sample(rng, 40, 3, func(rng *rand.Rand) float64 { return draw(rng, 1) })
			r := mustRun(t, compare.Test{Permutations: 199, Seed: uint64(trial), NoExplain: true}, a, b)
			if r.Reject {
				combined++
			}
			if slices.ContainsFunc(r.Kernels, func(k compare.Trial) bool { return k.Kernel == r.Kernel && k.PValue <= 0.05 }) {
				median++
			}
		}
		if t.Logf("%s: %d against %d of 300", name, combined, median); combined < max(median, 60) {
			t.Errorf("%s: too little power", name)
		}
	}
}

func TestWitnessAndThreshold(t *testing.T) {
	a, b := testkit.Normal(1, 30, 2), testkit.Normal(2, 50, 2)
	witness, err := compare.Witness(unit, a, b, run.Budget{})
	testkit.Must(t, err)
	embedding, err := compare.Embedding(unit, a, run.Budget{})
	testkit.Must(t, err)
	norm, _ := witness.Norm(t.Context())
	biased, _ := naiveMMD(unit, a, b)
	testkit.Near(t, "the witness's norm", norm, math.Sqrt(biased), 1e-12)
	values, _ := witness.Predict(t.Context(), a)
	inner, _ := embedding.Inner(t.Context(), witness)
	testkit.Near(t, "the mean of the witness", inner, mat.Sum(values)/30, 1e-12)
	r := mustRun(t, compare.Test{Kernel: unit}, a, b)
	testkit.Near(t, "the largest witness", r.Witness[0][0].Value, mat.Max(values), 1e-12)
	testkit.Near(t, "the MMD", r.DistributionFree.MMD, norm, 1e-12)

	rng, alarms := rand.New(rand.NewPCG(7, 8)), 0
	for range 300 { // a narrow kernel comes closest to the bound
		test := compare.Test{Kernel: kernel.Gaussian{Gamma: 50}, Confidence: 0.1, Permutations: 1}
		if mustRun(t, test, sample(rng, 20, 1, (*rand.Rand).NormFloat64), sample(rng, 9, 1, (*rand.Rand).NormFloat64)).DistributionFree.Reject {
			alarms++
		}
	}
	atMost(t, "the threshold", alarms, 300, 0.9)
	testkit.Near(t, "threshold", compare.Threshold(50, 50, 1, math.Exp(-4)), 0.6, 1e-15)
	testkit.Near(t, "classical threshold", compare.ClassicalThreshold(50, 1, math.Exp(-8)), 1, 1e-15)
}

func TestRefusals(t *testing.T) {
	a := testkit.Normal(1, 5, 2)
	_, err := compare.Test{}.Run(t.Context(), a, mat.NewDense(2, 2, []float64{1, 2, math.Inf(1), 4}))
	testkit.Fails[*run.DataError](t, err, `row 2`)
	_, err = compare.Test{}.Run(t.Context(), a, testkit.Normal(1, 5, 3))
	testkit.Fails[*run.DataError](t, err, "columns")
	_, err = compare.Test{}.Run(t.Context(), a, testkit.Normal(1, 1, 2))
	testkit.Fails[*run.DataError](t, err, "two rows")
	_, err = compare.Test{Permutations: 1 << 40}.Run(t.Context(), testkit.Normal(1, 50, 2), testkit.Normal(2, 50, 2))
	testkit.Fails[*run.MemoryError](t, err, "permutations")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = (compare.Test{}).Run(ctx, a, a); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func BenchmarkMillionRows(b *testing.B) {
	x, y := testkit.Normal(1, 1e6, 10), testkit.Normal(2, 1e6, 10)
	b.ReportAllocs()
	for b.Loop() {
		_, err := compare.Test{}.Run(b.Context(), x, y)
		testkit.Must(b, err)
	}
}

func ExampleTest() {
	before, after := mat.NewDense(5, 1, []float64{0, 1, 2, 3, 4}), mat.NewDense(5, 1, []float64{6, 7, 8, 9, 10})
	r, err := compare.Test{}.Run(context.Background(), before, after)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v, p = %.3f\n", r.Reject, r.PValue)
	// Output: true, p = 0.008
}
