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
		x := testkit.Normal(1, n, d)
		y := testkit.Normal(2, m, d)
		v := testkit.Normal(3, 2, m)
		f := &Formula{Pair: simd.Squared, Curve: ExpRoot, Rate: 1 / math.Sqrt(float64(d))}
		var want [3]mat.Dense
		cross := laplacian(x, y, f.Rate)
		want[0].Mul(v, cross.T())
		want[1].Mul(&want[0], cross)
		want[2].Mul(v, laplacian(y, y, f.Rate))
		testkit.EachPath(t, func(t *testing.T) {
			for _, hold := range []bool{false, true} {
				one := products[float64](t, f, x, y, v, 1, false)
				many := products[float64](t, f, x, y, v, 4, hold)
				narrow := products[float32](t, f, x, y, v, 2, hold)
				for i := range want {
					what := fmt.Sprint("product ", i, " of ", shape)
					size := mat.Norm(&want[i], 1)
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
	team := testkit.Team(t, threads)
	cross := Cross(team, dense.From(x), Pack[T](team, f, dense.From(y)))
	gram := Gram[T](team, f, dense.From(y))
	if hold {
		cross.Hold()
		gram.Hold()
	}
	in := dense.From(v)
	product := dense.New[float64](in.Rows, x.RawMatrix().Rows)
	cross.Mul(product, in)
	normal := dense.New[float64](in.Rows, in.Cols)
	cross.Normal(normal, in, 0, func(int, dense.Matrix[T], dense.Mat) {})
	symmetric := dense.New[float64](in.Rows, in.Cols)
	gram.Mul(symmetric, in)
	return [...]*mat.Dense{dense.Gonum(product), dense.Gonum(normal), dense.Gonum(symmetric)}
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
		team := testkit.Team(b, 0)
		x := dense.From(testkit.Normal(1, n, c.features))
		cross := Cross(team, x, Pack[T](team, &c.Formula, x.RowRange(0, m)))
		v := dense.From(testkit.Normal(2, 1, m))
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
