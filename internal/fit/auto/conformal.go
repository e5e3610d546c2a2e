package auto

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// Calibration returns how many rows were scored.
func (m *Model) Calibration() (rows int) {
	for _, scores := range m.scores {
		rows += len(scores.Data)
	}
	return rows
}

// Predictor returns the map to a regression's prediction and interval, or to the probability of each class and then
// a 1 for each that is in the set. With too few scores for the confidence, the interval is the whole range of
// float64 and the set has every class.
func (m *Model) Predictor(confidence float64) *rowwise.Map {
	// The ⌈(n+1)·confidence⌉-th smallest of n scores is the beyond-th largest.
	n, outputs := m.Calibration(), max(2*m.Classes, 3)
	beyond := n + 1 - int(math.Ceil(float64(n+1)*confidence-1e-9))
	return rowwise.New(m.Features, outputs, tile.BlockRows, 1e6, func(rows int) rowwise.Block {
		var evaluators []func(out, x dense.Mat)
		var each []dense.Mat
		for _, e := range m.Ensembles {
			evaluators, each = append(evaluators, e.evaluator(rows, m.Features, m.outputs())), append(each, dense.New[float64](rows, m.outputs()))
		}
		taken := make([]int, len(each))
		return func(out, x dense.Mat) {
			out.Clear()
			for k, evaluate := range evaluators {
				evaluate(each[k].RowRange(0, x.Rows), x)
			}
			for i := range x.Rows {
				row := out.Row(i)
				for _, own := range each {
					dense.Axpy(row[:max(m.Classes, 1)], 1/float64(len(each)), own.Row(i))
				}
				if m.Classes > 0 {
					m.classSet(row[m.Classes:], each, i, beyond)
					continue
				}
				row[0] = m.restored(row[0])
				row[1] = max(min(m.restored(-m.reach(each, i, -1, beyond, taken)), row[0]), -math.MaxFloat64)
				row[2] = min(max(m.restored(m.reach(each, i, 1, beyond, taken)), row[0]), math.MaxFloat64)
			}
		}
	})
}

// reach returns the beyond-th largest of sign·prediction + spread·score, over every scored row with its own
// ensemble's prediction and spread for row i (Barber, Candès, Ramdas and Tibshirani).
func (m *Model) reach(each []dense.Mat, i int, sign float64, beyond int, taken []int) float64 {
	value := math.Inf(1)
	clear(taken)
	for range beyond {
		from := 0
		value = math.Inf(-1)
		for k, own := range each {
			if scores := m.scores[k].Data; taken[k] < len(scores) {
				if v := sign*own.At(i, 0) + own.At(i, 1)*scores[len(scores)-1-taken[k]]; v > value {
					from, value = k, v
				}
			}
		}
		taken[from]++
	}
	return value
}

// classSet marks each class for which enough scored rows fitted their own class no better.
func (m *Model) classSet(members []float64, each []dense.Mat, i, beyond int) {
	for class := range members {
		worse := 0
		for k, own := range each {
			first, _ := slices.BinarySearch(m.scores[k].Data, -own.At(i, class))
			worse += len(m.scores[k].Data) - first
		}
		if worse >= beyond {
			members[class] = 1
		}
	}
}
