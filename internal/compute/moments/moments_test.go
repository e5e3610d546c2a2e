package moments_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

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
