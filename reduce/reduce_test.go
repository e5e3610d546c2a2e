package reduce_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/reduce"
	"github.com/mercer-go/mercer/run"
)

func TestConformance(t *testing.T) {
	for name, fit := range map[string]func(ctx context.Context, x, _ mat.Matrix, b run.Budget) (*reduce.Model, error){
		"PCA": func(ctx context.Context, x, _ mat.Matrix, b run.Budget) (*reduce.Model, error) {
			return reduce.PCA{Share: 0.7, Whiten: true, Budget: b}.Fit(ctx, x)
		},
		"projection": func(ctx context.Context, x, _ mat.Matrix, b run.Budget) (*reduce.Model, error) {
			return reduce.Projection{Components: 1, Budget: b}.Fit(ctx, x)
		},
	} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Learner[*reduce.Model]{Fit: fit, Load: reduce.Load, Unsupervised: true})
		})
	}
}

// Orthonormal directions whose scores have the stated variances, and which the covariance maps to multiples of
// themselves, are principal components. The columns' scales say which are the largest.
func TestPCA(t *testing.T) {
	for _, c := range []struct {
		solver            string
		rows, cols, count int
		fall, tolerance   float64
		memory            int64
	}{
		{"covariance", 300, 20, 20, 0.8, 1e-12, 0},
		{"Gram matrix", 25, 90, 25, 0.8, 1e-12, 0},
		{"block Lanczos", 900, 900, 4, 0.8, 1e-8, 3e7},
		{"covariance in float32, checked", 34_000, 250, 5, 0.8, 1e-6, 0},
		{"covariance", 34_000, 250, 5, 0.01, 1e-12, 0},
	} {
		if testing.Short() && c.rows > 1000 {
			continue
		}
		x := testkit.Normal(1, c.rows, c.cols)
		x.Apply(func(i, j int, v float64) float64 {
			v = 100 + v*math.Pow(c.fall, float64(j)) + 0.1*x.At(i, 0)
			if j > 0 {
				v -= 10 // most of the first column's mean, which has just come in
			}
			return v
		}, x)
		m, scores, err := reduce.PCA{Components: c.count, Budget: run.Budget{Memory: c.memory}}.FitPredict(t.Context(), x)
		testkit.Must(t, err)
		if m.Report().Solver != c.solver {
			t.Errorf("%+v: solved by %s", c, m.Report().Solver)
		}
		var covariance, ofScores mat.SymDense
		var image, scaled, overlap mat.Dense
		stat.CovarianceMatrix(&covariance, x, nil)
		stat.CovarianceMatrix(&ofScores, scores, nil)
		variances := mat.NewDiagDense(c.count, m.Variances())
		v := m.Components()
		image.Mul(v, &covariance)
		scaled.Mul(variances, v)
		overlap.Mul(v, v.T())
		testkit.Close(t, c.solver+": C·v", &image, &scaled, 10*c.tolerance)
		testkit.Close(t, c.solver+": covariance of the scores", &ofScores, variances, 10*c.tolerance)
		for i := range c.count {
			overlap.Set(i, i, overlap.At(i, i)-1)
		}
		testkit.Near(t, c.solver+": V·Vᵀ − I", overlap.Norm(2), 0, 1e-8)
		testkit.Near(t, c.solver+": first share", m.Shares()[0], m.Variances()[0]/covariance.Trace(), c.tolerance)
		if m.Variances()[0] < covariance.At(0, 0) {
			t.Errorf("%s: a column has more variance than the first component", c.solver)
		}
	}
}

func TestReducedRowsCountAgainstTheBudget(t *testing.T) {
	x := testkit.Normal(1, 5000, 10)
	for _, share := range []float64{0, 0.9} {
		pca := reduce.PCA{Share: share, Budget: run.Budget{Memory: 2e5}}
		_, err := pca.Fit(t.Context(), x)
		testkit.Must(t, err)
		_, _, err = pca.FitPredict(t.Context(), x)
		testkit.Fails[*run.MemoryError](t, err, "all the rows at once")
	}
}

func TestWhiteningLeavesAnEmptyComponent(t *testing.T) {
	x := mat.NewDense(4, 3, []float64{1, 0, 1, -1, 0, -1, 0, 1, 1, 0, -1, -1})
	m, scores, err := reduce.PCA{Whiten: true}.FitPredict(t.Context(), x)
	testkit.Must(t, err)
	testkit.Close(t, "variances", testkit.Column(m.Variances()...), testkit.Column(2, 2.0/3, 0), 1e-14)
	for j, want := range []float64{1, 1, 0} {
		testkit.Near(t, "whitened deviation", stat.StdDev(mat.Col(nil, j, scores), nil), want, 1e-14)
	}
	inverse, err := m.Inverse()
	testkit.Must(t, err)
	back, err := inverse.Predict(t.Context(), scores)
	testkit.Must(t, err)
	testkit.Close(t, "the rows again", back, x, 1e-14)

	for share, want := range map[float64]int{0.75: 1, 0.76: 2, 1: 2} {
		m, err := reduce.PCA{Share: share}.Fit(t.Context(), x)
		testkit.Must(t, err)
		if len(m.Variances()) != want {
			t.Errorf("a share of %v kept %v", share, m.Variances())
		}
	}
}

func TestProjectionKeepsItsPromise(t *testing.T) {
	const trials, rows, epsilon, delta = 300, 6, 0.5, 0.3
	x := testkit.Normal(1, rows, 200)
	for _, entries := range []reduce.Entries{reduce.Gaussian, reduce.Rademacher} {
		failures := 0.0
		for seed := range uint64(trials) {
			projection := reduce.Projection{Epsilon: epsilon, Confidence: 1 - delta, Entries: entries, Seed: seed}
			m, err := projection.Fit(t.Context(), x)
			testkit.Must(t, err)
			out, err := m.Predict(t.Context(), x)
			testkit.Must(t, err)
			var ratios []float64
			for i := range rows {
				for j := range i {
					after := floats.Distance(out.RawRowView(i), out.RawRowView(j), 2)
					ratio := after / floats.Distance(x.RawRowView(i), x.RawRowView(j), 2)
					ratios = append(ratios, ratio*ratio)
				}
			}
			testkit.Near(t, "least distortion", m.Distortion().Least, floats.Min(ratios), 1e-12)
			if floats.Min(ratios) < 1-epsilon || floats.Max(ratios) > 1+epsilon {
				failures += 1.0 / trials
			}
		}
		// The chi-square dimension is nearly tight, so it must also fail sometimes.
		if failures > delta || entries == reduce.Gaussian && failures < delta/3 {
			t.Errorf("%s entries failed %v of the time", entries, failures)
		}
	}
}

func TestDimension(t *testing.T) {
	if d, err := reduce.Rademacher.Dimension(5000, 0.1, 0.95); d != 16024 || err != nil {
		t.Errorf("got %d, %v", d, err)
	}
	_, err := reduce.Gaussian.Dimension(5000, 1e-10, 0)
	testkit.Fails[*run.DataError](t, err, "raise epsilon")
	_, err = reduce.Projection{Epsilon: 0.1}.Fit(t.Context(), testkit.Normal(1, 50, 20))
	testkit.Fails[*run.DataError](t, err, "more than the 20 columns")
}

func ExamplePCA() {
	x := mat.NewDense(4, 2, []float64{0, 0, 1, 1.2, 2, 1.8, 3, 3})
	model, err := reduce.PCA{Components: 1}.Fit(context.Background(), x)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.1f%% of the variance\n", 100*model.Shares()[0])
	// Output: 99.6% of the variance
}
