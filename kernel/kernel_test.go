package kernel_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

func all(gamma float64) []kernel.Kernel {
	return append(radial(gamma), kernel.Linear{}, kernel.Polynomial{Degree: 3, Offset: gamma})
}

func radial(gamma float64) []kernel.Kernel {
	return []kernel.Kernel{
		kernel.Gaussian{Gamma: gamma}, kernel.Laplacian{Gamma: gamma}, kernel.LaplacianL1{Gamma: gamma},
		kernel.Exponential{Alpha: 0.3, Gamma: gamma}, kernel.Exponential{Alpha: 1.7, Gamma: gamma},
		kernel.Matern{Nu: 0.5, Gamma: gamma}, kernel.Matern{Nu: 1.5, Gamma: gamma},
		kernel.Matern{Nu: 2.5, Gamma: gamma}, kernel.Matern{Nu: 3.5, Gamma: gamma},
	}
}

func TestValues(t *testing.T) {
	// The distance is 5, or 7 in ℓ1, and the inner product 16. The Matérn values are from Bessel functions.
	x, y := []float64{1, 2}, []float64{4, 6}
	for i, want := range []float64{
		math.Exp(-5), math.Exp(-1), math.Exp(-1.4), math.Exp(-0.2 * math.Pow(5, 0.3)), math.Exp(-0.2 * math.Pow(5, 1.7)),
		math.Exp(-1), 0.4833577245965077, 0.5239941088318203, 0.5449424471128748, 16, 16.2 * 16.2 * 16.2,
	} {
		k := all(0.2)[i]
		testkit.Near(t, k.String(), k.Eval(x, y), want, 1e-14*want)
	}
}

func matchesDefinition(t *testing.T, k kernel.Kernel, x, y *mat.Dense) {
	t.Helper()
	got, err := kernel.Gram(t.Context(), k, x, y, run.Budget{})
	testkit.Must(t, err)
	var want mat.Dense
	want.Apply(func(i, j int, _ float64) float64 { return k.Eval(x.RawRowView(i), y.RawRowView(j)) }, got)
	testkit.Close(t, fmt.Sprint(k, " on ", x.RawMatrix().Cols, " columns"), got, &want, 1e-12*max(1, mat.Max(&want)))
}

func TestGramMatchesDefinition(t *testing.T) {
	testkit.EachPath(t, func(t *testing.T) {
		for _, cols := range []int{1, 7, 40, 300} {
			// Shared rows and near copies are where an expanded distance cancels.
			y := testkit.Normal(1, 205, cols)
			x := mat.DenseCopyOf(y.Slice(0, 23, 0, cols))
			x.Set(3, 0, x.At(3, 0)+1e-7)
			for _, k := range all(1 / float64(cols)) {
				matchesDefinition(t, k, x, y)
			}
		}
	})
}

func TestDistancesDoNotCancel(t *testing.T) {
	testkit.EachPath(t, func(t *testing.T) {
		far := testkit.Column(3e9, 3e9+3, 3e9+7)
		got, err := kernel.Gram(t.Context(), kernel.Gaussian{Gamma: 1}, testkit.Column(3e9+2), far, run.Budget{})
		testkit.Must(t, err)
		for j, squared := range []float64{4, 1, 25} {
			testkit.Near(t, "squared distance", -math.Log(got.At(0, j)), squared, 1e-12)
		}
		// Two clusters far apart, which centring does not cure, and a query out of all reach.
		for _, gap := range []float64{1e3, 3e9} {
			for _, cols := range []int{2, 20} {
				y := testkit.Normal(1, 40, cols)
				y.Apply(func(i, _ int, v float64) float64 { return v + float64(i%2)*gap }, y)
				x := mat.DenseCopyOf(y)
				x.Set(0, 0, 1e308)
				for _, k := range radial(0.1) {
					matchesDefinition(t, k, x, y)
				}
			}
		}
	})
}

func TestTextRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, k := range all(rapid.Float64Range(1e-300, 1e300).Draw(t, "gamma")) {
			if parsed, err := kernel.Parse(k.String()); err != nil || parsed != k {
				t.Fatalf("%v came back as %v, %v", k, parsed, err)
			}
		}
	})
}

func TestParse(t *testing.T) {
	for text, want := range map[string]kernel.Kernel{
		"RBF":                   kernel.Gaussian{},
		"Matern ( gamma = .5 )": kernel.Matern{Nu: 1.5, Gamma: 0.5},
		"laplacian-l1()":        kernel.LaplacianL1{},
		"polynomial":            kernel.Polynomial{Degree: 2, Offset: 1},
	} {
		if got, err := kernel.Parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, problem := range map[string]string{
		"":                          "expected a kernel's name",
		"gausian":                   "not one of",
		"gaussian(sigma=1)":         `no parameter "sigma"`,
		"gaussian(gamma=0)":         "gamma must be",
		"gaussian(gamma=1":          "expected",
		"gaussian(gamma=1,gamma=2)": "twice",
		"gaussian(gamma=1e999)":     "usable",
		"exponential(alpha=2.5)":    "alpha must be",
		"matern(nu=2)":              "nu must be",
		"polynomial(degree=2.5)":    "whole number",
		"polynomial(offset=-1)":     "offset must be",
		"linear linear":             "expected the end",
	} {
		_, err := kernel.Parse(text)
		testkit.Fails[*run.SettingError](t, err, problem)
	}
}

func FuzzParse(f *testing.F) {
	for _, k := range all(0.5) {
		f.Add(k.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		if k, err := kernel.Parse(text); err == nil {
			if again, err := kernel.Parse(k.String()); err != nil || again.String() != k.String() {
				t.Errorf("%v came back as %v, %v", k, again, err)
			}
		}
	})
}

func TestMedianGamma(t *testing.T) {
	mostlyTies := testkit.Column(0, 0, 0, 0, 0, 0, 0, 2, 2)
	testkit.Near(t, "mostly ties", kernel.MedianGamma(kernel.Gaussian{}, mostlyTies), 0.25, 0)
	testkit.Near(t, "all ties", kernel.MedianGamma(kernel.Laplacian{}, testkit.Column(3, 3, 3)), 1, 0)
}

func ExampleParse() {
	k, _ := kernel.Parse("matern(nu=2.5)")
	k = kernel.WithGamma(k, 0.2)
	fmt.Printf("%v: %.4f\n", k, k.Eval([]float64{1, 2}, []float64{4, 6}))
	// Output: matern(nu=2.5, gamma=0.2): 0.5240
}
