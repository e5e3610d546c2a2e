package tile

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func laplacian(x, y *mat.Dense, rate float64) *mat.Dense {
	k := mat.NewDense(x.RawMatrix().Rows, y.RawMatrix().Rows, nil)
	k.Apply(func(i, j int, _ float64) float64 {
		return math.Exp(-rate * floats.Distance(x.RawRowView(i), y.RawRowView(j), 2))
	}, k)
	return k
}

func TestProducts(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {1600, 230, 3}, {130, 410, 20}, {101, 150, 270}} {
		n, m, d := shape[0], shape[1], shape[2]
		x, y, v := testkit.Normal(1, n, d), testkit.Normal(2, m, d), testkit.Normal(3, 2, m)
		f := &Formula{Pair: simd.Squared, Curve: ExpRoot, Rate: 1 / math.Sqrt(float64(d))}
		var want [3]mat.Dense
		cross := laplacian(x, y, f.Rate)
		want[0].Mul(v, cross.T())
		want[1].Mul(&want[0], cross)
		want[2].Mul(v, laplacian(y, y, f.Rate))
		testkit.EachPath(t, func(t *testing.T) {
			for _, hold := range []bool{false, true} {
				one, many := products[float64](t, f, x, y, v, 1, false), products[float64](t, f, x, y, v, 4, hold)
				narrow := products[float32](t, f, x, y, v, 2, hold)
				for i := range want {
					what, size := fmt.Sprint("product ", i, " of ", shape), mat.Norm(&want[i], 1)
					testkit.Close(t, what, one[i], &want[i], 1e-13*size)
					testkit.Close(t, what+" in float32", narrow[i], &want[i], 1e-4*size)
					if hold {
						testkit.Close(t, what+" held", many[i], one[i], 1e-13*size)
					} else {
						testkit.Close(t, what+" threaded", many[i], one[i], 0)
					}
				}
			}
		})
	}
}

// products returns K·v, Kᵀ·K·v, and the Gram matrix of y times v.
func products[T simd.Float](t *testing.T, f *Formula, x, y, v *mat.Dense, threads int, hold bool) [3]*mat.Dense {
	team, left, right, in := testkit.Team(t, threads), dense.From(x), dense.From(y), dense.From(v)
	cross, gram := Cross(team, left, Pack[T](team, f, right)), Gram[T](team, f, right)
	if hold {
		cross.Hold()
		gram.Hold()
	}
	a, b, c := dense.New[float64](2, left.Rows), dense.New[float64](2, right.Rows), dense.New[float64](2, right.Rows)
	cross.Mul(a, in)
	cross.Normal(b, in, 0, func(int, dense.Matrix[T], dense.Mat) {})
	gram.Mul(c, in)
	return [...]*mat.Dense{dense.Gonum(a), dense.Gonum(b), dense.Gonum(c)}
}

func BenchmarkFloat64(b *testing.B) { benchmark[float64](b) }
func BenchmarkFloat32(b *testing.B) { benchmark[float32](b) }

func benchmark[T simd.Float](b *testing.B) {
	const n, m = 12_000, 4000
	for _, c := range []struct {
		name     string
		features int
		Formula
	}{
		{"Gaussian", 10, Formula{Pair: simd.Squared, Curve: Exp}},
		{"Laplacian", 10, Formula{Pair: simd.Squared, Curve: ExpRoot}},
		{"L1", 10, Formula{Pair: simd.Manhattan, Curve: Exp}},
		{"Matern", 10, Formula{Pair: simd.Squared, Curve: Matern}},
		{"Exponential", 10, Formula{Pair: simd.Squared, Curve: ExpPower, Power: 0.7}},
		{"Gaussian", 100, Formula{Pair: simd.Squared, Curve: Exp}},
		{"Gaussian", 784, Formula{Pair: simd.Squared, Curve: Exp}},
	} {
		c.Rate = 1 / float64(c.features)
		team, x := testkit.Team(b, 0), dense.From(testkit.Normal(1, n, c.features))
		cross, v := Cross(team, x, Pack[T](team, &c.Formula, x.RowRange(0, m))), dense.From(testkit.Normal(2, 1, m))
		out := dense.New[float64](1, n)
		rate := func(name string, pass func()) {
			b.Run(fmt.Sprint(c.name, "/", c.features, "/", name), func(b *testing.B) {
				for b.Loop() {
					pass()
				}
				b.ReportMetric(n*m*float64(b.N)/b.Elapsed().Seconds()/1e9, "Gentries/s")
			})
		}
		rate("Mul", func() { cross.Mul(out, v) })
		rate("Normal", func() { cross.Normal(out.ColRange(0, m), v, 0, func(int, dense.Matrix[T], dense.Mat) {}) })
	}
}
