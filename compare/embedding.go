package compare

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Embedding returns the mean embedding of a sample: the mean of k(x, ·) over its rows.
func Embedding(k kernel.Kernel, x mat.Matrix, budget run.Budget) (*kernel.Function, error) {
	rows, err := check.View("x", x)
	if err != nil {
		return nil, err
	}
	return kernel.NewFunction(k, x, shares(rows.Rows, 1), budget)
}

// Witness returns the mean embedding of a less that of b. It is positive where a has more of its rows, and its norm is
// the biased MMD.
func Witness(k kernel.Kernel, a, b mat.Matrix, budget run.Budget) (*kernel.Function, error) {
	p, err := poolOf(parallel.New(context.Background(), budget), a, b)
	if err != nil {
		return nil, err
	}
	x, _ := p.encode(dense.Indexes(p.rows())) // the rows of matrices are always there
	weights := slices.Concat(shares(p.sizes[0], 1), shares(p.sizes[1], -1))
	return kernel.NewFunction(k, dense.Gonum(x), weights, budget)
}

// shares returns n equal weights with that total.
func shares(n int, total float64) []float64 { return slices.Repeat([]float64{total / float64(n)}, n) }

// Threshold returns a value that the biased MMD, not squared, of m and n rows of one distribution reaches with
// probability at most alpha. The kernel must be fixed beforehand, with values from 0 to peak.
func Threshold(m, n int, peak, alpha float64) float64 {
	return math.Sqrt(peak*(1/float64(m)+1/float64(n))) * (1 + math.Sqrt(-math.Log(alpha)))
}

// ClassicalThreshold is the larger threshold of Gretton and others, for two samples of n rows each.
func ClassicalThreshold(n int, peak, alpha float64) float64 {
	return math.Sqrt(2*peak/float64(n)) * (1 + math.Sqrt(-2*math.Log(alpha)))
}
