package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/solver/conformal"
)

// rowCost is about what predicting a row costs, in floating-point operations.
const rowCost = 1e6

// Predictor returns the map to a regression's prediction and interval, or to the probability of each class and then
// a 1 for each that is in the set. With too few scores for the confidence, the interval is the whole range of
// float64 and the set has every class.
func (m *Model) Predictor(confidence float64) *rowwise.Map {
	shared := combiner{Model: m}
	if m.Classes > 0 {
		shared.sets = m.Calibration.Sets(confidence)
	} else {
		shared.intervals = m.Calibration.Intervals(confidence)
	}
	return rowwise.New(m.Features, max(2*m.Classes, 3), tile.BlockRows, rowCost, func(rows int) rowwise.Block {
		c := shared
		c.values = make([]float64, len(m.Ensembles))
		c.spreads = make([]float64, len(m.Ensembles))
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

// A combiner joins what each ensemble says of some rows. It is for one goroutine.
type combiner struct {
	*Model
	intervals *conformal.Intervals
	sets      *conformal.Sets

	each            []dense.Mat // the outputs, by ensemble
	values, spreads []float64   // scratch, by ensemble
}

// combine writes the model's outputs for row i.
func (c *combiner) combine(row []float64, i int) {
	clear(row)
	for _, own := range c.each {
		dense.Axpy(row[:max(c.Classes, 1)], 1/float64(len(c.each)), own.Row(i))
	}
	if c.Classes > 0 {
		c.classSet(row[c.Classes:], row[:c.Classes], i)
		return
	}
	lower, upper := c.intervals.Ends(row[0], c.gather(c.values, i, 0), c.gather(c.spreads, i, 1))
	row[0] = c.restored(row[0])
	row[1] = max(min(c.restored(lower), row[0]), -math.MaxFloat64)
	row[2] = min(max(c.restored(upper), row[0]), math.MaxFloat64)
}

// gather writes one output of each ensemble for row i.
func (c *combiner) gather(dst []float64, i, output int) []float64 {
	for k, own := range c.each {
		dst[k] = own.At(i, output)
	}
	return dst
}

// classSet marks the classes that cannot be ruled out, and the one that is predicted.
func (c *combiner) classSet(members, probabilities []float64, i int) {
	for class := range members {
		if c.sets.Holds(class, c.gather(c.values, i, class)) {
			members[class] = 1
		}
	}
	if !c.Calibration.Marginal { // a model that was saved with such scores keeps its sets
		members[floats.MaxIdx(probabilities)] = 1
	}
}
