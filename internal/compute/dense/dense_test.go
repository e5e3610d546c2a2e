package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func as[T simd.Float](m mat.Matrix) Matrix[T] {
	rows, cols := m.Dims()
	out := NewAligned[T](rows, cols)
	Copy(out, From(m))
	return out
}

func wide[T simd.Float](m Matrix[T]) *mat.Dense {
	out := New[float64](m.Rows, m.Cols)
	Copy(out, m)
	return Gonum(out)
}

func lower(m *mat.Dense) *mat.Dense {
	for i := range m.RawMatrix().Rows {
		row := m.RawRowView(i)
		clear(row[min(i+1, len(row)):])
	}
	return m
}

func bothPrecisions(t *testing.T, double, single func(t *testing.T, tolerance float64)) {
	testkit.EachPath(t, func(t *testing.T) {
		double(t, 1e-11)
		single(t, 2e-3)
	})
}

func TestMul(t *testing.T) { bothPrecisions(t, testMul[float64], testMul[float32]) }

func testMul[T simd.Float](t *testing.T, tolerance float64) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range uint64(48) {
		limit := []int{10, 70, 330}[rng.IntN(3)]
		m := 1 + rng.IntN(limit)
		n := 1 + rng.IntN(limit)
		k := 1 + rng.IntN(limit)
		form := Form(trial%8) * TransA // every combination of the three flags
		mode := simd.Subtract + simd.Mode(trial%3)
		a := testkit.Normal(trial, m, k)
		b := testkit.Normal(trial+100, k, n)
		c := testkit.Normal(trial+200, m, n)
		var want mat.Dense
		want.Mul(a, b)
		if mode != simd.Set {
			want.Scale(float64(mode), &want)
			want.Add(&want, c)
		}
		left := as[T](a)
		right := as[T](b)
		if form&TransA != 0 {
			left = left.Transposed()
		}
		if form&TransB != 0 {
			right = right.Transposed()
		}
		var results [2]*mat.Dense
		for i, threads := range []int{1, 5} {
			out := as[T](c)
			Mul(testkit.Team(t, threads), mode, out, left, right, form)
			results[i] = wide(out)
			if form&Lower != 0 {
				lower(results[i])
				lower(&want)
			}
		}
		what := fmt.Sprintf("%d×%d×%d, form %d, mode %d", m, n, k, form, mode)
		testkit.Close(t, what, results[0], &want, tolerance)
		testkit.Close(t, what+", threaded", results[1], results[0], 0)
	}
}

func definite(n int) *mat.Dense {
	root := From(testkit.Normal(uint64(n), n, n))
	a := New[float64](n, n)
	for i := range n {
		for j := range n {
			a.Set(i, j, (root.At(i, j)+root.At(j, i))/math.Sqrt(float64(n)))
		}
	}
	a.AddDiagonal(8)
	return Gonum(a)
}

func TestCholesky(t *testing.T) { bothPrecisions(t, testCholesky[float64], testCholesky[float32]) }

func testCholesky[T simd.Float](t *testing.T, tolerance float64) {
	team := testkit.Team(t, 3)
	for _, n := range []int{1, 5, 48, 49, 131, 300} {
		a := definite(n)
		b := testkit.Normal(1, 61, n)
		l := as[T](a)
		for i := range n { // nothing above the diagonal may be read
			for j := i + 1; j < n; j++ {
				l.Set(i, j, T(math.NaN()))
			}
		}
		if !Cholesky(team, l) {
			t.Fatalf("%d rows: not positive definite", n)
		}
		var product mat.Dense
		factor := lower(wide(l))
		product.Mul(factor, factor.T())
		testkit.Close(t, "L·Lᵀ", &product, a, tolerance)

		rows := as[T](b)
		solved := as[T](b)
		SolveRows(team, l, rows)
		SolveFactored(team, l, solved)
		product.Reset()
		product.Mul(wide(rows), factor.T())
		testkit.Close(t, "SolveRows", &product, b, tolerance)
		product.Mul(wide(solved), a)
		testkit.Close(t, "SolveFactored", &product, b, tolerance)

		a.Set(n-1, n-1, -1)
		if Cholesky(team, as[T](a)) {
			t.Errorf("%d rows: factored an indefinite matrix", n)
		}
	}
}

func TestMulVectors(t *testing.T) {
	a := testkit.Normal(1, 5000, 70)
	v := testkit.Normal(2, 3, 70)
	u := testkit.Normal(3, 3, 5000)
	var want, wantT mat.Dense
	want.Mul(v, a.T())
	wantT.Mul(u, a)
	out := New[float64](3, 5000)
	outT := New[float64](3, 70)
	MulVectors(testkit.Team(t, 3), out, From(a), From(v))
	MulVectorsT(testkit.Team(t, 3), outT, From(a), From(u))
	testkit.Close(t, "A·v", Gonum(out), &want, 1e-12)
	testkit.Close(t, "Aᵀ·v", Gonum(outT), &wantT, 1e-11)
}

func TestEigen(t *testing.T) {
	thin := testkit.Normal(1, 90, 4)
	var deficient, graded, tiny mat.Dense
	deficient.Mul(thin, thin.T())
	graded.Apply(func(i, j int, v float64) float64 { return v * math.Pow(0.5, float64(i+j)) }, definite(120))
	tiny.Scale(1e-200, definite(7))
	cases := []*mat.Dense{
		definite(1), definite(2), definite(25), definite(210), &deficient, &graded, &tiny,
		mat.NewDense(3, 3, nil), mat.DenseCopyOf(mat.NewDiagDense(4, []float64{1, 3, 3, -2})),
	}
	testkit.EachPath(t, func(t *testing.T) {
		for _, a := range cases {
			n, _ := a.Dims()
			var oracle mat.EigenSym
			oracle.Factorize(mat.NewSymDense(n, a.RawMatrix().Data), false)
			want := oracle.Values(nil)
			slices.Reverse(want)
			tolerance := 1e-13 * mat.Norm(a, 1)

			s := Eigen(testkit.Team(t, 2), as[float64](a))
			testkit.Close(t, "values", testkit.Column(s.Values...), testkit.Column(want...), tolerance)
			for _, count := range []int{n, (n + 2) / 3} {
				v := Gonum(s.Vectors(testkit.Team(t, 2), count))
				var image, scaled, overlap mat.Dense
				image.Mul(v, a)
				scaled.Mul(mat.NewDiagDense(count, s.Values[:count]), v)
				testkit.Close(t, "A·v", &image, &scaled, tolerance)
				overlap.Mul(v, v.T())
				testkit.Close(t, "V·Vᵀ", &overlap, mat.NewDiagDense(count, slices.Repeat([]float64{1}, count)), 1e-13)
			}
		}
	})
}
