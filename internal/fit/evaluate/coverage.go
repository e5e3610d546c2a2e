package evaluate

import (
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/metric"
)

// coverage counts how often the interval or the set of a row holds its target.
type coverage struct {
	All     metric.Hits
	ByClass []metric.Hits // of the sets, by the true class
	Empty   int           // rows that were given no interval, which are neither covered nor missed
}

func (c *coverage) add(layout output.Layout, outputs dense.Mat, actual, groups []float64, truth Truth) {
	switch {
	case layout.Has(output.Set):
		c.addSets(layout, outputs, actual, groups, truth)
	case layout.Has(output.Interval):
		c.addIntervals(layout, outputs, actual, groups)
	}
}

func (c *coverage) addIntervals(layout output.Layout, outputs dense.Mat, actual, groups []float64) {
	for i, value := range actual {
		lower, upper := layout.Interval(outputs.Row(i))
		if !check.IsFinite(lower) && !check.IsFinite(upper) {
			c.Empty++
		} else {
			addHit(&c.All, lower <= value && value <= upper, groups, i)
		}
	}
}

func (c *coverage) addSets(layout output.Layout, outputs dense.Mat, actual, groups []float64, truth Truth) {
	c.grow(truth.Classes)
	for i, class := range actual {
		held := false
		for own, member := range layout.Of(output.Set, outputs.Row(i)) {
			held = held || member > 0 && truth.place(float64(own)) == class
		}
		addHit(&c.All, held, groups, i)
		if class >= 0 {
			addHit(&c.ByClass[int(class)], held, groups, i)
		}
	}
}

func (c *coverage) grow(classes int) {
	c.ByClass = append(c.ByClass, make([]metric.Hits, max(classes-len(c.ByClass), 0))...)
}

func (c *coverage) merge(next *coverage) {
	c.All.Merge(&next.All)
	c.Empty += next.Empty
	c.grow(len(next.ByClass))
	for class := range next.ByClass {
		c.ByClass[class].Merge(&next.ByClass[class])
	}
}

func (c *coverage) setDependence(d batch.Dependence) {
	c.All.SetDependence(d)
	for class := range c.ByClass {
		c.ByClass[class].SetDependence(d)
	}
}

// worst returns the class whose rows were covered least, or −1 if there are no sets, with an interval for the least
// coverage of any class that has rows. Some class is the lowest by chance, so the upper end shares its risk among
// them all. The lower end need not: it fails only if that of the truly worst class does.
func (c *coverage) worst(confidence float64) (worst int, least metric.Estimate) {
	worst = -1
	least = metric.Estimate{Value: math.Inf(1), Lower: 1, Upper: 1}
	for class := range c.ByClass {
		own, err := c.ByClass[class].Share(confidence)
		if err != nil { // it has no rows
			continue
		}
		if own.Value < least.Value {
			worst, least.Value = class, own.Value
		}
		least.Lower = min(least.Lower, own.Lower)
		if jointly, err := c.ByClass[class].Share(1 - (1-confidence)/float64(len(c.ByClass))); err == nil {
			least.Upper = min(least.Upper, jointly.Upper)
		}
	}
	return worst, least
}
