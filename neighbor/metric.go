package neighbor

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// Metric is a distance: [Euclidean], [Manhattan], [Cosine] or a [Func]. Nil means Euclidean.
type Metric interface{ name() string }

// Named is one of the metrics that Mercer knows.
type Named string

// The named metrics.
const (
	Euclidean Named = "euclidean"
	Manhattan Named = "manhattan"
	Cosine    Named = "cosine" // 1 − cos θ, which a row of zeros does not have
)

func (n Named) name() string { return string(n) }

// Func is the caller's own distance. It is called for every pair, from several goroutines at once, and must not
// give NaN. A model with it cannot be saved.
type Func func(x, y []float64) float64

func (Func) name() string { return "function" }

func (x *Index) is(metric Named) bool { return x.metric.name() == metric.name() }

// admit refuses rows that have no distance, or whose distances would overflow.
func (x *Index) admit(rows dense.Mat) error {
	const mostSquares = 1e307 // a squared distance can be four times a squared length
	for i := range rows.Rows {
		row := rows.Row(i)
		switch squares := dense.Dot(row, row); {
		case x.is(Cosine) && squares == 0 && floats.Norm(row, 1) == 0:
			return &run.DataError{Row: i + 1, Problem: "a row of zeros has no cosine distance"}
		case x.is(Euclidean) && squares > mostSquares && check.AllFinite(rows.RowRange(i, i+1)):
			return &run.DataError{Row: i + 1, Problem: "the values are so large that distances overflow: scale them"}
		}
	}
	return nil
}

// prepare copies rows as the search wants them.
func (x *Index) prepare(dst, rows dense.Mat) {
	dense.Copy(dst, rows)
	if !x.is(Cosine) {
		return
	}
	for i := range rows.Rows {
		row := dst.Row(i)
		length := dense.SafeNorm(row)
		for j := range row {
			row[j] /= length
		}
	}
}

// measure returns a number that orders distances, such as their square.
func (x *Index) measure(query []float64, row int, scratch []float64) float64 {
	if f, ok := x.metric.(Func); ok {
		if d := f(query, x.points.Row(row)); !math.IsNaN(d) {
			return d
		}
		return math.Inf(1)
	}
	if x.pair == simd.Manhattan {
		return floats.Distance(query, x.points.Row(row), 1)
	}
	simd.For[float64]().Shift(scratch, 0, x.points.Row(row), 0, 1, query)
	return dense.Dot(scratch[:len(query)], scratch)
}

// distance returns the distance that has that measure.
func (x *Index) distance(measured float64) float64 {
	switch {
	case x.is(Euclidean):
		return math.Sqrt(measured)
	case x.is(Cosine):
		return measured / 2
	}
	return measured
}
