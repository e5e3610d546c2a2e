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

// RowsFor returns how many rows must be scored for any interval or set to have that confidence.
func RowsFor(confidence float64) int { return int(math.Ceil(confidence/(1-confidence) - rounding)) }

// rounding keeps a count that is whole but for the last bit of a confidence from rising by one.
const rounding = 1e-9

// rowCost is about what predicting a row costs, in floating-point operations.
const rowCost = 1e6

// Predictor returns the map to a regression's prediction and interval, or to the probability of each class and then
// a 1 for each that is in the set. With too few scores for the confidence, the interval is the whole range of
// float64 and the set has every class.
func (m *Model) Predictor(confidence float64) *rowwise.Map {
	// The ⌈(n+1)·confidence⌉-th smallest of n scores is the beyond-th largest.
	n := m.Calibration()
	beyond := n + 1 - int(math.Ceil(float64(n+1)*confidence-rounding))
	return rowwise.New(m.Features, max(2*m.Classes, 3), tile.BlockRows, rowCost, func(rows int) rowwise.Block {
		c := &conformer{Model: m, beyond: beyond, taken: make([]int, len(m.Ensembles))}
		scratch := newScratch(m, rows)
		for range m.Ensembles {
			c.each = append(c.each, dense.New[float64](rows, m.outputs()))
		}
		return func(out, x dense.Mat) {
			for k, e := range m.Ensembles {
				e.evaluate(c.each[k].RowRange(0, x.Rows), x, scratch)
			}
			for i := range x.Rows {
				c.combine(out.Row(i), i)
			}
		}
	})
}

// A conformer joins what each ensemble says of some rows. It is for one goroutine.
type conformer struct {
	*Model
	beyond int
	each   []dense.Mat // the outputs, by ensemble
	taken  []int       // scratch
}

// combine writes the model's outputs for row i.
func (c *conformer) combine(row []float64, i int) {
	clear(row)
	for _, own := range c.each {
		dense.Axpy(row[:max(c.Classes, 1)], 1/float64(len(c.each)), own.Row(i))
	}
	if c.Classes > 0 {
		c.classSet(row[c.Classes:], i)
		return
	}
	prediction := c.restored(row[0])
	lower := c.restored(-c.upperEnd(i, -1))
	upper := c.restored(c.upperEnd(i, 1))
	row[0] = prediction
	row[1] = max(min(lower, prediction), -math.MaxFloat64)
	row[2] = min(max(upper, prediction), math.MaxFloat64)
}

// upperEnd returns the beyond-th largest of sign·prediction + spread·score, over every scored row with its own
// ensemble's prediction and spread for row i (Barber, Candès, Ramdas and Tibshirani).
func (c *conformer) upperEnd(i int, sign float64) float64 {
	taken := c.taken
	value := math.Inf(1)
	clear(taken)
	for range c.beyond {
		from := 0
		value = math.Inf(-1)
		for k, own := range c.each {
			if scores := c.scores[k].Data; taken[k] < len(scores) {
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
func (c *conformer) classSet(members []float64, i int) {
	for class := range members {
		worse := 0
		for k, own := range c.each {
			first, _ := slices.BinarySearch(c.scores[k].Data, -own.At(i, class))
			worse += len(c.scores[k].Data) - first
		}
		if worse >= c.beyond {
			members[class] = 1
		}
	}
}
