package feature

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// A summary describes the finite values of a column.
type summary struct {
	count           int
	mean, deviation float64
}

// merge takes in more values. Deviations join by Hypot, so that no scale overflows.
func (s *summary) merge(other summary) {
	if other.count == 0 {
		return
	}
	share, gap := float64(other.count)/float64(s.count+other.count), other.mean-s.mean
	s.deviation = math.Hypot(math.Hypot(s.deviation*math.Sqrt(1-share), other.deviation*math.Sqrt(share)), gap*math.Sqrt(share*(1-share)))
	s.count, s.mean = s.count+other.count, s.mean+share*gap
}

func summarize(team parallel.Team, values dense.Mat, columns []int) []summary {
	const chunk = 256
	total := make([]summary, len(columns))
	if len(columns) == 0 {
		return total
	}
	parallel.Fold(team.Worth(30*float64(values.Rows*len(columns))), parallel.Pieces(values.Rows, chunk),
		func() []summary { return make([]summary, len(columns)) },
		func(_, i int, part []summary) {
			var buffer [chunk]float64
			block := values.RowRange(i*chunk, min(values.Rows, (i+1)*chunk))
			for k, j := range columns {
				finite := buffer[:0]
				for row := range block.Rows {
					if v := block.At(row, j); check.IsFinite(v) {
						finite = append(finite, v)
					}
				}
				part[k] = summaryOf(finite)
			}
		},
		func(_ int, part []summary) {
			for k := range part {
				total[k].merge(part[k])
			}
		})
	return total
}

// summaryOf works on differences from the first value, so that a constant column has no deviation at all.
func summaryOf(values []float64) summary {
	if len(values) == 0 {
		return summary{}
	}
	first, n, shift := values[0], float64(len(values)), 0.0
	for _, v := range values {
		shift += v - first
	}
	for i, v := range values {
		values[i] = v - first - shift/n
	}
	return summary{len(values), first + shift/n, dense.SafeNorm(values) / math.Sqrt(n)}
}
