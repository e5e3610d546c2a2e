package reduce_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/reduce"
	"github.com/mercer-go/mercer/run"
)

// illConditioned returns columns of falling scale far from the origin, with a constant and a near copy among them.
func illConditioned(rows, cols int) *mat.Dense {
	x := testkit.Normal(1, rows, cols)
	x.Apply(func(i, j int, v float64) float64 {
		switch j {
		case 1:
			return 0.1
		case 2:
			return x.At(i, 0) + 1e-7*v
		}
		return 1e4 + v*math.Pow(0.5, float64(j))
	}, x)
	return x
}

func shardsOf(x *mat.Dense) *conformance.Shards { return &conformance.Shards{Rows: batch.Rows{X: x}} }

func TestPCAIsTheSameFromShards(t *testing.T) {
	for _, c := range []struct {
		solver     string
		rows, cols int
		pca        reduce.PCA
	}{
		{"covariance", 3000, 30, reduce.PCA{Components: 6}},
		{"covariance", 3000, 30, reduce.PCA{Share: 0.999, Whiten: true}},
		{"Gram matrix", 20, 60, reduce.PCA{Components: 6}},
		{"block Lanczos", 900, 900, reduce.PCA{Components: 4, Budget: run.Budget{Memory: 3e7}}},
	} {
		x := illConditioned(c.rows, c.cols)
		want, err := c.pca.Fit(t.Context(), x)
		testkit.Must(t, err)
		shards := shardsOf(x)
		got, err := c.pca.FitFrom(t.Context(), shards)
		testkit.Must(t, err)
		if got.Report().Solver != c.solver || shards.Passes != 1 {
			t.Errorf("%+v: solved by %s in %d passes", c, got.Report().Solver, shards.Passes)
		}
		testkit.Close(t, "mean", testkit.Column(got.Mean()...), testkit.Column(want.Mean()...), 1e-10)
		testkit.Close(t, "variances", testkit.Column(got.Variances()...), testkit.Column(want.Variances()...), 1e-11)
		testkit.Close(t, "components", got.Components(), want.Components(), 1e-9)
	}
}

func TestProjectionIsTheSameFromShards(t *testing.T) {
	x := illConditioned(500, 400)
	projection := reduce.Projection{Epsilon: 0.6, Seed: 3}
	want, err := projection.Fit(t.Context(), x)
	testkit.Must(t, err)
	got, err := projection.FitFrom(t.Context(), shardsOf(x))
	testkit.Must(t, err)
	if !mat.Equal(got.Components(), want.Components()) || *got.Distortion() != *want.Distortion() {
		t.Errorf("shards gave another projection: distortion %v, want %v", got.Distortion(), want.Distortion())
	}
}

func TestTargetsAndWeightsAreIgnored(t *testing.T) {
	x := testkit.Normal(1, 4, 2)
	want, err := reduce.PCA{}.Fit(t.Context(), x)
	testkit.Must(t, err)
	rows := batch.Rows{X: x, Y: testkit.Normal(2, 4, 1), Weights: []float64{1, 0, 2, 3}}
	for _, source := range []batch.Source{rows, &conformance.Shards{Rows: rows}} {
		got, err := reduce.PCA{}.FitFrom(t.Context(), source)
		testkit.Must(t, err)
		testkit.Close(t, "components", got.Components(), want.Components(), 1e-12)
	}
}

func TestShardsAreRefused(t *testing.T) {
	for _, x := range []*mat.Dense{testkit.Normal(1, 50, 400), testkit.Normal(1, 400, 100)} {
		shards := shardsOf(x)
		_, err := reduce.PCA{Budget: run.Budget{Memory: 1e5}}.FitFrom(t.Context(), shards)
		testkit.Fails[*run.MemoryError](t, err, "principal components")
		if shards.Passes != 0 {
			t.Errorf("the refusal came after %d passes", shards.Passes)
		}
	}
	_, err := reduce.PCA{}.FitFrom(t.Context(), shardsOf(testkit.Column(1e200, -1e200, 0, 1)))
	testkit.Fails[*run.DataError](t, err, "overflow")
	_, err = reduce.Projection{Components: 1}.FitFrom(t.Context(), shardsOf(testkit.Column(1, 2, math.NaN(), 1)))
	testkit.Fails[*run.DataError](t, err, "row 3")
}
