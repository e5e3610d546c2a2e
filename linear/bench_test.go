package linear_test

import (
	"fmt"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
)

func BenchmarkOLS(b *testing.B) {
	for _, shape := range [][2]int{{5_000_000, 7}, {1_000_000, 100}, {30_000, 1500}} {
		b.Run(fmt.Sprint(shape[0], "x", shape[1]), func(b *testing.B) {
			x, y := testkit.Regression(1, shape[0], shape[1], 1)
			for b.Loop() {
				_, err := linear.OLS{}.Fit(b.Context(), x, y)
				testkit.Must(b, err)
			}
		})
	}
}
