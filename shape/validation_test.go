package shape_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/shape"
)

// Each user has rows at nearly one x, and noise of their own, which a steep fit learns by heart.
func TestTunersKeepUnitsTogether(t *testing.T) {
	const users, each = 60, 10
	rng := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(users*each, 1, nil)
	y := mat.NewDense(users*each, 1, nil)
	var groups, weights []float64
	for user := range users {
		at := rng.Float64()
		noise := rng.NormFloat64() / 2
		for i := user * each; i < (user+1)*each; i++ {
			x.Set(i, 0, at+1e-4*float64(rng.IntN(4)))
			y.Set(i, 0, at+noise+rng.NormFloat64()/10)
			groups = append(groups, float64(user))
			weights = append(weights, float64(rng.IntN(4)))
		}
	}
	tuned := func(tuner shape.LipschitzTuner) float64 {
		tuner.Lipschitz.Weights = weights
		m, err := tuner.Fit(t.Context(), x, y)
		testkit.Must(t, err)
		return m.L()
	}
	for _, inTime := range []bool{false, true} {
		byUnits := tuned(shape.LipschitzTuner{Groups: groups, InTime: inTime})
		floats.Scale(1e7, weights)
		testkit.Near(t, "in other units", tuned(shape.LipschitzTuner{Groups: groups, InTime: inTime}), byUnits, 0)
		if byRows := tuned(shape.LipschitzTuner{}); byUnits > 10 || byRows < 100 {
			t.Errorf("in time %v: the bound is %g, and by rows %g", inTime, byUnits, byRows)
		}
	}
}

// The degrees of freedom are the sum of the derivatives of each fitted value by its target.
func TestFreedomIsTheDivergence(t *testing.T) {
	const rows, step = 40, 1e-6
	bounded := shape.Convex{L: new(1.5)}
	for name, c := range map[string]struct {
		cols int
		fit  func(x, y mat.Matrix) (*shape.Model, error)
	}{
		"line":   {1, func(x, y mat.Matrix) (*shape.Model, error) { return shape.Lipschitz{L: 2}.Fit(t.Context(), x, y) }},
		"plane":  {2, func(x, y mat.Matrix) (*shape.Model, error) { return shape.Lipschitz{L: 1}.Fit(t.Context(), x, y) }},
		"convex": {1, func(x, y mat.Matrix) (*shape.Model, error) { return bounded.Fit(t.Context(), x, y) }},
	} {
		for seed := range uint64(5) {
			x := testkit.Normal(seed, rows, c.cols)
			y := testkit.Normal(seed+9, rows, 1)
			x.SetRow(1, x.RawRowView(0))
			y.Apply(func(i, _ int, v float64) float64 { return v/2 + x.At(i, 0)*x.At(i, 0)/2 }, y)
			fitted := func() (*shape.Model, *mat.Dense) {
				m, err := c.fit(x, y)
				testkit.Must(t, err)
				f, err := m.Predict(t.Context(), x)
				testkit.Must(t, err)
				return m, f
			}
			m, before := fitted()
			divergence := 0.0
			for i := range rows {
				y.Set(i, 0, y.At(i, 0)+step)
				_, after := fitted()
				divergence += (after.At(i, 0) - before.At(i, 0)) / step
				y.Set(i, 0, y.At(i, 0)-step)
			}
			testkit.Near(t, name, float64(m.Freedom()), divergence, 0.01)
		}
	}
}
