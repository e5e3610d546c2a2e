// Package evaluate scores predictions against the truth, in bounded memory and on any number of shards.
package evaluate

import (
	"slices"

	"github.com/mercer-go/mercer/batch"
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

	Errors, BaselineErrors metric.Regression

	Right, BaselineRight int
	Unknown              int // rows of a class that is not known
	Confusion            [][]int
	Probabilities        metric.Probabilities

	Bounded, Covered int // rows with an interval or a set, and those whose target it held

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
	if layout.Has(output.Interval) || layout.Has(output.Set) {
		o.Bounded += len(actual)
	}
	if truth.Classes > 0 {
		o.addClasses(predicted, actual, truth)
		o.addProbabilities(layout, outputs, actual, truth)
		return nil
	}
	for i := 0; i < len(actual) && layout.Has(output.Interval); i++ {
		if lower, upper := layout.Interval(outputs.Row(i)); lower <= actual[i] && actual[i] <= upper {
			o.Covered++
		}
	}
	if err := o.Errors.Add(predicted, actual); err != nil {
		return err
	}
	return o.BaselineErrors.Add(slices.Repeat([]float64{truth.Baseline}, len(actual)), actual)
}

func (o *Outcomes) addClasses(predicted, actual []float64, truth Truth) {
	if o.Confusion == nil {
		o.Confusion = metric.Confusion(nil, nil, truth.Classes)
	}
	commonest := truth.place(truth.Baseline)
	for i, class := range actual {
		if class < 0 {
			o.Unknown++
			continue
		}
		o.Confusion[int(class)][int(predicted[i])]++
		if class == predicted[i] {
			o.Right++
		}
		if class == commonest {
			o.BaselineRight++
		}
	}
}

// addProbabilities scores the probabilities and the sets, if there are any.
func (o *Outcomes) addProbabilities(layout output.Layout, outputs dense.Mat, actual []float64, truth Truth) {
	probabilities := make([]float64, truth.Classes)
	for i, class := range actual {
		for own, member := range layout.Of(output.Set, outputs.Row(i)) {
			if member > 0 && truth.place(float64(own)) == class {
				o.Covered++
			}
		}
		if layout.Has(output.Probabilities) {
			for own, probability := range layout.Of(output.Probabilities, outputs.Row(i)) {
				probabilities[int(truth.place(float64(own)))] = probability
			}
			o.Probabilities.Add(probabilities, int(class))
		}
	}
}

// Merge takes in the outcomes of later rows.
func (o *Outcomes) Merge(later batch.Summary) error {
	next := later.(*Outcomes)
	if err := o.addConfusion(next.Confusion); err != nil {
		return err
	}
	o.Rows += next.Rows
	o.Errors.Merge(&next.Errors)
	o.BaselineErrors.Merge(&next.BaselineErrors)
	o.Right += next.Right
	o.BaselineRight += next.BaselineRight
	o.Unknown += next.Unknown
	o.Probabilities.Merge(&next.Probabilities)
	o.Bounded += next.Bounded
	o.Covered += next.Covered
	o.Pairs = append(o.Pairs, next.Pairs...)
	o.Pairs = o.Pairs[:min(len(o.Pairs), mostPairs)]
	return nil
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
