package dense

import (
	"fmt"
	"testing"

	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func BenchmarkFloat64(b *testing.B) { benchmark[float64](b) }
func BenchmarkFloat32(b *testing.B) { benchmark[float32](b) }

func benchmark[T simd.Float](b *testing.B) {
	team := testkit.Team(b, 0)
	for _, n := range []int{500, 1000, 4000} {
		a := as[T](definite(n))
		out := NewAligned[T](n, n)
		l := as[T](definite(n))
		Cholesky(team, l)
		for _, op := range []struct {
			name  string
			cubes float64
			run   func()
		}{
			{"GEMM", 2, func() { Mul(team, simd.Set, out, a, a, Plain) }},
			{"SYRK", 1, func() { Mul(team, simd.Set, out, a, a, TransA|Lower) }},
			{"TRSM", 1, func() { Copy(out, a); SolveRows(team, l, out) }},
			{"Cholesky", 1.0 / 3, func() { Copy(out, a); Cholesky(team, out) }},
		} {
			b.Run(fmt.Sprint(op.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					op.run()
				}
				b.ReportMetric(op.cubes*float64(n*n*n*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}

func BenchmarkEigen(b *testing.B) {
	team := testkit.Team(b, 0)
	for _, size := range [][2]int{{300, 300}, {800, 50}, {800, 800}, {2000, 2000}} {
		a := definite(size[0])
		b.Run(fmt.Sprint(size[1], "of", size[0]), func(b *testing.B) {
			for b.Loop() {
				Eigen(team, as[float64](a)).Vectors(team, size[1])
			}
		})
	}
}
