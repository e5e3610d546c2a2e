package spectral

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func TestLeaveOneOutMatchesRefitting(t *testing.T) {
	team, lambdas := testkit.Team(t, 2), []float64{0, 1e-14, 0.3, 20}
	for _, shape := range [][2]int{{25, 4}, {9, 30}, {8, 8}} {
		for _, intercept := range []bool{true, false} {
			n := shape[0]
			x, y := testkit.Regression(1, n, shape[1], 2)
			p := Problem{X: dense.From(x), Y: dense.From(y), Intercept: intercept}
			total := 0.0
			for i := range n {
				p.Weights, total = append(p.Weights, float64(1+i%3)), total+float64(1+i%3)
			}
			want := make([]float64, len(lambdas))
			for i := range n {
				without := p
				without.Weights = slices.Clone(p.Weights)
				without.Weights[i] = 0
				path, err := Decompose(team, without, 0)
				testkit.Must(t, err)
				for l, lambda := range lambdas {
					coefficients, intercepts := path.Solve(team, lambda)
					for r, b := range intercepts {
						want[l] += p.Weights[i] / total / 2 * math.Pow(b+dense.Dot(coefficients.Row(r), p.X.Row(i))-y.At(i, r), 2)
					}
				}
			}
			path, err := Decompose(team, p, 0)
			testkit.Must(t, err)
			testkit.Close(t, "errors", testkit.Column(path.LeaveOneOut(team, lambdas)...), testkit.Column(want...), 1e-8*want[0])
		}
	}
}

func TestMomentsMatchTwoPasses(t *testing.T) {
	for _, shape := range [][2]int{{9000, 7}, {40, 1010}} {
		x := testkit.Normal(1, shape[0], shape[1])
		weights := mat.Col(nil, 0, testkit.Normal(2, shape[0], 1))
		for i, w := range weights {
			weights[i] = max(w, 0)
		}
		var want mat.SymDense
		stat.CovarianceMatrix(&want, x, weights)
		x.Apply(func(_, _ int, v float64) float64 { return v + 1e6 }, x)
		all := dense.From(x)
		m := moments.Of(testkit.Team(t, 3), weights, all.ColRange(0, 3), all.ColRange(3, all.Cols))
		m.Scatter.Mirror()
		dense.Scale(m.Scatter.Data, 1/(m.Weight-1))
		testkit.Close(t, "covariance", dense.Gonum(m.Scatter), &want, 1e-8)
	}
}
