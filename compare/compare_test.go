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

func TestMain(m *testing.M) { testkit.Main(m) }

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
					sum += k.Eval(x.RawRowView(i), y.RawRowView(j))
					count++
				}
			}
		}
		return sum / count
	}
	cross := 2 * mean(a, b, true)
	biased = mean(a, a, true) + mean(b, b, true) - cross
	unbiased = mean(a, a, false) + mean(b, b, false) - cross
	return biased, unbiased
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

// normals returns samples of m and n rows from one distribution.
func normals(m, n, cols int) (a, b *mat.Dense) {
	return testkit.Normal(1, m, cols), testkit.Normal(2, n, cols)
}

func TestSmallCasesOverAllSplits(t *testing.T) {
	testkit.EachPath(t, func(t *testing.T) {
		zeros := testkit.Column(0, 0, 0, 0, 0, 0)
		few := testkit.Column(0, 1, 1)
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
			linear := compare.Test{Kernel: kernel.Linear{}, Estimator: compare.Biased}
			r = mustRun(t, linear, shifted(0, 1, 2), shifted(4, 6))
			testkit.Near(t, "linear MMD²", r.MMD2, 16, 1e-12)
		}
	})
}

func TestEstimatesMatchTheDefinition(t *testing.T) {
	for _, size := range [][3]int{{2, 3, 1}, {300, 450, 3}, {40, 900, 2}, {200, 200, 300}} {
		a, b := normals(size[0], size[1], size[2])
		for _, k := range []kernel.Kernel{nil, kernel.Matern{Nu: 1.5}, kernel.Polynomial{Degree: 2, Offset: 1}} {
			test := compare.Test{Kernel: k, Permutations: 9}
			r := mustRun(t, test, a, b)
			test.Estimator = compare.Biased
			test.Budget.Threads = 1
			biased := mustRun(t, test, a, b)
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
	a, b := normals(6000, 4000, 2)
	for i := range 400 {
		b.Set(i, 0, 5+b.At(i, 0)/4)
	}
	for _, c := range []struct {
		kernel kernel.Kernel
		method compare.Method
	}{{unit, compare.Fourier}, {kernel.Linear{}, compare.Subsample}} {
		exact := mustRun(t, compare.Test{Kernel: c.kernel}, a, b)
		near := mustRun(t, compare.Test{Kernel: c.kernel, Permutations: 199, Budget: tight}, a, b)
		if exact.Method != compare.AllPairs || near.Method != c.method || !near.Reject || len(near.Warnings) != 1 {
			t.Errorf("%v: %+v", c.kernel, near)
		}
		mean := 0.0
		for seed := range uint64(20) {
			test := compare.Test{Kernel: c.kernel, Permutations: 1, Seed: seed, NoExplain: true, Budget: tight}
			mean += mustRun(t, test, a, b).MMD2 / 20
		}
		testkit.Near(t, "the mean MMD²", mean, exact.MMD2, 0.2*exact.MMD2)
		for _, w := range slices.Concat(exact.Witness[1], near.Witness[1]) {
			if w.Row > 400 {
				t.Errorf("%v: row %d is a witness, but did not move", c.kernel, w.Row)
			}
		}
		for _, budget := range []run.Budget{{}, tight} {
			one := compare.Test{Kernel: c.kernel, Permutations: 199, Budget: budget}
			three := one
			one.Budget.Threads, three.Budget.Threads = 1, 3
			if !reflect.DeepEqual(mustRun(t, one, a, b), mustRun(t, three, a, b)) {
				t.Errorf("%v: the result depends on the threads", c.kernel)
			}
		}
	}
	_, err := compare.Test{Exact: true, Budget: tight}.Run(t.Context(), a, b)
	testkit.Fails[*run.MemoryError](t, err, "the")
}

func TestWitnessAndThreshold(t *testing.T) {
	a, b := normals(30, 50, 2)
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
		x := sample(rng, 20, 1, (*rand.Rand).NormFloat64)
		y := sample(rng, 9, 1, (*rand.Rand).NormFloat64)
		if mustRun(t, test, x, y).DistributionFree.Reject {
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
	x, y := normals(1e6, 1e6, 10)
	b.ReportAllocs()
	for b.Loop() {
		_, err := compare.Test{}.Run(b.Context(), x, y)
		testkit.Must(b, err)
	}
}

func ExampleTest() {
	before := mat.NewDense(5, 1, []float64{0, 1, 2, 3, 4})
	after := mat.NewDense(5, 1, []float64{6, 7, 8, 9, 10})
	r, err := compare.Test{}.Run(context.Background(), before, after)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v, p = %.3f\n", r.Reject, r.PValue)
	// Output: true, p = 0.008
}
