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
	ByClass []metric.Hits     // of the sets, by the true class
	Empty   int               // rows that were given no interval, which are neither covered nor missed
	Sizes   metric.Regression // of the sets, or of the finite intervals
}

func (c *coverage) add(layout output.Layout, outputs dense.Mat, actual, groups []float64, truth Truth) error {
	switch {
	case layout.Has(output.Set):
		return addSizes(&c.Sizes, c.addSets(layout, outputs, actual, groups, truth), groups)
	case layout.Has(output.Interval):
		return addSizes(&c.Sizes, c.addIntervals(layout, outputs, actual, groups), groups)
	}
	return nil
}

// addSizes adds those that are finite, as errors from zero.
func addSizes(mean *metric.Regression, sizes, groups []float64) error {
	var finite, own []float64
	for i, size := range sizes {
		if !check.IsFinite(size) {
			continue
		}
		finite = append(finite, size)
		if groups != nil {
			own = append(own, groups[i])
		}
	}
	if finite == nil {
		return nil
	}
	return mean.AddGrouped(finite, make([]float64, len(finite)), own)
}

// addIntervals returns their widths.
func (c *coverage) addIntervals(layout output.Layout, outputs dense.Mat, actual, groups []float64) []float64 {
	widths := make([]float64, len(actual))
	for i, value := range actual {
		lower, upper := layout.Interval(outputs.Row(i))
		widths[i] = upper - lower
		if !check.IsFinite(lower) && !check.IsFinite(upper) {
			c.Empty++
		} else {
			addHit(&c.All, lower <= value && value <= upper, groups, i)
		}
	}
	return widths
}

// addSets returns their sizes.
func (c *coverage) addSets(layout output.Layout, outputs dense.Mat, actual, groups []float64, truth Truth) []float64 {
	sizes := make([]float64, len(actual))
	for i, class := range actual {
		held := false
		for own, member := range layout.Of(output.Set, outputs.Row(i)) {
			if member > 0 {
				sizes[i]++
				held = held || truth.place(float64(own)) == class
			}
		}
		addHit(&c.All, held, groups, i)
		if class >= 0 {
			addHit(&c.ByClass[int(class)], held, groups, i)
		}
	}
	return sizes
}

func (c *coverage) grow(classes int) {
	c.ByClass = append(c.ByClass, make([]metric.Hits, max(classes-len(c.ByClass), 0))...)
}

func (c *coverage) merge(next *coverage) {
	c.All.Merge(&next.All)
	c.Empty += next.Empty
	c.Sizes.Merge(&next.Sizes)
	c.grow(len(next.ByClass))
	for class := range next.ByClass {
		c.ByClass[class].Merge(&next.ByClass[class])
	}
}

func (c *coverage) setDependence(d batch.Dependence) {
	c.All.SetDependence(d)
	c.Sizes.SetDependence(d)
	for class := range c.ByClass {
		c.ByClass[class].SetDependence(d)
	}
}

// size bounds the mean width of the intervals, or the mean size of the sets if there are classes. Most may be alike
// and a few far larger. So as many units as Clopper and Pearson allow for may be far wider, or differ by one class.
func (c *coverage) size(classes, units int, confidence float64) (metric.Estimate, error) {
	e, err := c.Sizes.MAE(confidence)
	if err != nil {
		return e, err
	}
	unseen, err := metric.Share(0, units, confidence)
	if classes == 0 {
		const farWidth = 5 // times the mean, as that of a row beyond the data can be
		e.Upper = max(e.Upper, e.Value*(1+farWidth*unseen.Upper))
		return e, err
	}
	e.Lower = max(min(e.Lower, e.Value-unseen.Upper), 0)
	e.Upper = min(max(e.Upper, e.Value+unseen.Upper), float64(classes))
	return e, err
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
