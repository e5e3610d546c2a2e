// Package evaluate scores predictions against the truth, in bounded memory and on any number of shards.
package evaluate

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/distinct"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/metric"
)

func init() { pass.RegisterType[*Outcomes]() }

// mostPairs is how many rows an evaluation keeps, for a plot.
const mostPairs = 1000

// A Truth says what predictions are compared with.
type Truth struct {
	Classes int // zero for a regression
	// Baseline is the mean of the training targets, or the index of the commonest class.
	Baseline float64
	// Places, if set, holds the index here of each of the model's classes.
	Places []int
	// InTime says that the groups of the rows are times.
	InTime bool
}

func (t Truth) place(class float64) float64 {
	if t.Places == nil {
		return class
	}
	return float64(t.Places[int(class)])
}

// Outcomes sums up what one model or several predicted, against the truth. The zero value has no rows.
type Outcomes struct {
	Rows int
	// Dependence says what the rows' groups are. It may be set to Independent before scoring, to disregard them.
	Dependence batch.Dependence
	Units      *distinct.Sketch // of the groups, if there are any

	Errors, BaselineErrors metric.Regression

	Right         metric.Hits
	BaselineRight int
	Unknown       int // rows of a class that is not known
	Confusion     [][]int
	Probabilities metric.Probabilities

	Coverage coverage

	Pairs [][2]float64 // of the actual and the predicted value, for rows spread over the first ones
}

// Add takes a row of outputs for each actual value, which for a class is its index, or −1 if it is not known.
// Groups holds the unit of each row, and is nil if the rows are independent.
func (o *Outcomes) Add(layout output.Layout, outputs dense.Mat, actual, groups []float64, truth Truth) error {
	predicted := make([]float64, len(actual))
	for i := range predicted {
		predicted[i] = truth.place(layout.Value(outputs.Row(i)))
	}
	o.Rows += len(actual)
	for i := 0; i < len(actual) && len(o.Pairs) < mostPairs; i += parallel.Pieces(len(actual), mostPairs) {
		o.Pairs = append(o.Pairs, [2]float64{actual[i], predicted[i]})
	}
	o.Coverage.grow(truth.Classes)
	if err := o.addUnits(groups, truth); err != nil {
		return err
	}
	if err := o.Coverage.add(layout, outputs, actual, groups, truth); err != nil {
		return err
	}
	if truth.Classes > 0 {
		o.addClasses(predicted, actual, groups, truth)
		o.addProbabilities(layout, outputs, actual, groups, truth)
		return nil
	}
	if err := o.Errors.AddGrouped(predicted, actual, groups); err != nil {
		return err
	}
	return o.BaselineErrors.Add(slices.Repeat([]float64{truth.Baseline}, len(actual)), actual)
}

// unitTolerance is how far the count of the units may be off. It is exact up to about 10,000, in a megabyte at most.
const unitTolerance = 0.02

func (o *Outcomes) addUnits(groups []float64, truth Truth) (err error) {
	if groups == nil {
		return nil
	}
	o.Dependence = batch.Grouped
	if truth.InTime {
		o.Dependence = batch.InTime
		o.settle() // so that many times are joined in their order
	}
	if o.Units == nil {
		if o.Units, err = (distinct.Settings{Epsilon: unitTolerance}).Sketch(); err != nil {
			return err
		}
	}
	var key [8]byte
	for _, group := range groups {
		binary.LittleEndian.PutUint64(key[:], math.Float64bits(group))
		o.Units.Add(key[:])
	}
	return nil
}

// addHit counts a row, in its group if the rows have any.
func addHit(hits *metric.Hits, hit bool, groups []float64, row int) {
	if groups == nil {
		hits.Add(hit)
	} else {
		hits.AddGrouped(hit, groups[row])
	}
}

func (o *Outcomes) addClasses(predicted, actual, groups []float64, truth Truth) {
	if o.Confusion == nil {
		o.Confusion = metric.Confusion(nil, nil, truth.Classes)
	}
	commonest := truth.place(truth.Baseline)
	for i, class := range actual {
		addHit(&o.Right, class >= 0 && class == predicted[i], groups, i)
		if class < 0 {
			o.Unknown++
			continue
		}
		o.Confusion[int(class)][int(predicted[i])]++
		if class == commonest {
			o.BaselineRight++
		}
	}
}

// addProbabilities scores the probabilities, if there are any.
func (o *Outcomes) addProbabilities(layout output.Layout, outputs dense.Mat, actual, groups []float64, truth Truth) {
	if !layout.Has(output.Probabilities) {
		return
	}
	probabilities := make([]float64, truth.Classes)
	for i, class := range actual {
		for own, probability := range layout.Of(output.Probabilities, outputs.Row(i)) {
			probabilities[int(truth.place(float64(own)))] = probability
		}
		if groups == nil {
			o.Probabilities.Add(probabilities, int(class))
		} else {
			o.Probabilities.AddGrouped(probabilities, int(class), groups[i])
		}
	}
}

// Merge takes in the outcomes of later rows.
func (o *Outcomes) Merge(later batch.Summary) error {
	next := later.(*Outcomes)
	if err := o.addConfusion(next.Confusion); err != nil {
		return err
	}
	if err := o.mergeUnits(next); err != nil {
		return err
	}
	o.Rows += next.Rows
	o.Errors.Merge(&next.Errors)
	o.BaselineErrors.Merge(&next.BaselineErrors)
	o.Right.Merge(&next.Right)
	o.BaselineRight += next.BaselineRight
	o.Unknown += next.Unknown
	o.Probabilities.Merge(&next.Probabilities)
	o.Coverage.merge(&next.Coverage)
	o.Pairs = append(o.Pairs, next.Pairs...)
	o.Pairs = o.Pairs[:min(len(o.Pairs), mostPairs)]
	return nil
}

func (o *Outcomes) mergeUnits(next *Outcomes) error {
	switch {
	case next.Units == nil:
		return nil
	case o.Units == nil:
		o.Dependence, o.Units = next.Dependence, next.Units
		return nil
	}
	return o.Units.Merge(next.Units)
}

func (o *Outcomes) addConfusion(more [][]int) error {
	if o.Confusion == nil {
		o.Confusion = more
		return nil
	}
	sameLength := func(a, b []int) bool { return len(a) == len(b) }
	if err := pass.Alike(more == nil || slices.EqualFunc(o.Confusion, more, sameLength)); err != nil {
		return err
	}
	for class, counts := range more {
		for predicted, count := range counts {
			o.Confusion[class][predicted] += count
		}
	}
	return nil
}
