package kernel_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

func parse(t *testing.T, text string) kernel.Kernel {
	t.Helper()
	k, err := kernel.Parse(text)
	testkit.Must(t, err)
	return k
}

func TestCombinations(t *testing.T) {
	const text = "(2 * gaussian(gamma=0.5))" +
		" + (laplacian(gamma=1)[1] * (linear + sobolev(order=2))[2, 3]/[1, 2, 4])" +
		" + ntk(depth=3)"
	k := parse(t, "2*rbf(gamma=.5) + laplacian[1]*(linear+sobolev(order=2))[2,3]/[1,2,4] + ntk(depth=3)")
	k = kernel.WithGamma(k, 1)
	if k.String() != text || parse(t, text).String() != text {
		t.Errorf("the text form is %v", k)
	}
	x, y := []float64{1, 2, 4}, []float64{2, 4, 4}
	sobolev := kernel.Sobolev{Order: 2}.Eval([]float64{1, 1}, []float64{2, 1})
	tangent := kernel.NeuralTangent{Depth: 3}.Eval(x, y)
	testkit.Near(t, "value", k.Eval(x, y), 2*math.Exp(-2.5)+math.Exp(-1)*(3+sobolev)+tangent, 1e-12)

	square := func(dst, x []float64) { floats.MulTo(dst, x[:2], x[1:3]) }
	testkit.EachPath(t, func(t *testing.T) {
		points := testkit.Normal(1, 210, 3)
		points.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, points)
		for _, k := range []kernel.Kernel{
			k, kernel.Mapped{Map: square, Width: 2, Kernel: kernel.Linear{}},
			kernel.Modulated{F: floats.Sum, Kernel: kernel.Func(k.Eval)},
		} {
			matchesDefinition(t, k, mat.DenseCopyOf(points.Slice(0, 21, 0, 3)), points)
		}
		wide := testkit.Normal(1, 200, 300)
		mixed := parse(t, "gaussian(gamma=0.01) + laplacian(gamma=1)[7] * ntk")
		matchesDefinition(t, mixed, mat.DenseCopyOf(wide.Slice(0, 15, 0, 300)), wide)
	})
}

func TestCombinationsAreSemidefinite(t *testing.T) {
	k := parse(t, "ntk(depth=4) * matern(gamma=1) + linear")
	_, semidefinite, err := kernel.Definiteness(t.Context(), k, testkit.Normal(1, 50, 3), run.Budget{})
	if err != nil || !semidefinite {
		t.Error(semidefinite, err)
	}
}

func TestInvalidKernelsAreRefused(t *testing.T) {
	for text, problem := range map[string]string{
		"-1 * linear":            "must be 0 or more",
		"2":                      "must multiply a kernel",
		"linear/[0]":             "length scale",
		"linear[1.5]":            "column",
		"sobolev(order=0)":       "order must be",
		"ntk(depth=0)":           "depth must be",
		strings.Repeat("(", 1e6): "more than 100 parts",
	} {
		_, err := kernel.Parse(text)
		testkit.Fails[*run.SettingError](t, err, problem)
	}
	x := testkit.Column(1, -2)
	gram := func(k kernel.Kernel) error {
		_, err := kernel.Gram(t.Context(), k, x, x, run.Budget{})
		return err
	}
	testkit.Fails[*run.SettingError](t, gram(parse(t, "linear[2]")), "there are 1")
	err := gram(parse(t, "linear + sobolev"))
	testkit.Fails[*run.DataError](t, err, "row 2: the Sobolev kernel takes no negative value")

	distance := kernel.Func(func(x, y []float64) float64 { return math.Abs(x[0] - y[0]) })
	least, semidefinite, err := kernel.Definiteness(t.Context(), distance, x, run.Budget{})
	if semidefinite || math.Abs(least+3) > 1e-14 {
		t.Error(least, semidefinite, err)
	}
	_, err = kernel.NewPrecomputed(t.Context(), mat.NewDense(2, 2, []float64{0, 3, 3, 0}), run.Budget{})
	testkit.Fails[*run.DataError](t, err, "not positive semi-definite")
	known, err := kernel.NewPrecomputed(t.Context(), mat.NewDense(2, 2, []float64{1, 2, 2, 4}), run.Budget{})
	testkit.Must(t, err)
	testkit.Near(t, "a precomputed value", known.Eval([]float64{0}, []float64{1}), 2, 0)
	testkit.Fails[*run.DataError](t, gram(known), "-2 is not the index")
}

func TestSobolevIsItsIntegral(t *testing.T) {
	for order := 1; order <= 5; order++ {
		integrand := func(u float64) float64 { return math.Pow((0.7-u)*(1.9-u), float64(order-1)) }
		factorial := math.Gamma(float64(order))
		want := quad.Fixed(integrand, 0, 0.7, 20, nil, 0) / factorial / factorial
		testkit.Near(t, "value", kernel.Sobolev{Order: order}.Eval([]float64{1.9}, []float64{0.7}), want, 1e-13*want)
	}
}

// The kernel is the inner product of a wide network's gradients. For one hidden layer, f = √(2/m)·Σ a·relu(w·x).
func TestNeuralTangentIsAWideNetwork(t *testing.T) {
	const width = 200_000
	x, y := []float64{1, 2}, []float64{1.5, -0.5}
	weights := testkit.Normal(1, width, 3)
	sum := 0.0
	for i := range width {
		w := weights.RawRowView(i)
		u := floats.Dot(w[:2], x)
		v := floats.Dot(w[:2], y)
		if u > 0 && v > 0 {
			sum += 2 * (u*v + w[2]*w[2]*floats.Dot(x, y)) / width
		}
	}
	testkit.Near(t, "one layer", kernel.NeuralTangent{Depth: 1}.Eval(x, y), sum, 0.03)
	testkit.Near(t, "the diagonal", kernel.NeuralTangent{Depth: 4}.Eval(x, x), 25, 1e-13)
}

func TestFourierFeaturesAreUnbiased(t *testing.T) {
	const frequencies = 20_000
	x := testkit.Normal(1, 4, 3)
	bound := math.Sqrt(2 * math.Log(2/1e-4) / frequencies) // Hoeffding's, at one in ten thousand
	for _, k := range append(radial(0.4), parse(t, "gaussian(gamma=1)[2] * laplacian(gamma=1)/[1,2,3]")) {
		features, err := kernel.Fourier{Kernel: k, Frequencies: frequencies}.Features(3)
		testkit.Must(t, err)
		z, err := features.Predict(t.Context(), x)
		testkit.Must(t, err)
		want, err := kernel.Gram(t.Context(), k, x, x, run.Budget{})
		testkit.Must(t, err)
		var got mat.Dense
		got.Mul(z, z.T())
		testkit.Close(t, k.String(), &got, want, bound)
	}
	_, err := kernel.Fourier{Kernel: kernel.Linear{}, Frequencies: 1}.Features(3)
	testkit.Fails[*run.SettingError](t, err, "no random Fourier features")
}

// Under min(x, y) the squared norm is ∫f′², and this f rises with slope 1 to 1 and falls with slope 2 to 3.
func TestFunction(t *testing.T) {
	k := kernel.Sobolev{Order: 1}
	f, err := kernel.NewFunction(k, testkit.Column(1, 3), []float64{3, -2}, run.Budget{})
	testkit.Must(t, err)
	at2, err := kernel.NewFunction(k, testkit.Column(2), []float64{1}, run.Budget{})
	testkit.Must(t, err)
	norm, err := f.Norm(t.Context())
	testkit.Must(t, err)
	reproduced, err := f.Inner(t.Context(), at2)
	testkit.Must(t, err)
	if got := []float64{norm, reproduced}; !slices.Equal(got, []float64{3, -1}) {
		t.Errorf("the norm and f(2) are %v", got)
	}
}
