// Package svm fits support vector machines. For each pair of classes, with labels yᵢ = ±1, it minimises
//
//	½‖f‖² + Σ Cᵢ·max(0, 1 − yᵢ·(f(xᵢ) + b))
//
// and the pairs then vote. C is LIBSVM's. The labels are the values of y. Matrices hold one observation a row.
// Inputs are only read, and a model keeps no reference to them.
package svm

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Classifier is the settings of a support vector machine.
type Classifier struct {
	Kernel kernel.Kernel
	// Cost is C. Infinity gives the hard margin, which is an error if the classes overlap.
	Cost float64

	Weights      []float64           // multiply C, one a row; nil for all ones
	ClassWeights map[float64]float64 // by label
	Balanced     bool                // weights the classes to the same total

	// Probabilities calibrates each pair's decisions on five folds, which takes about five times as long. The
	// model's labels are then the likeliest ones, so that the two always agree.
	Probabilities bool
	// Tolerance bounds the violation of the optimality conditions, as LIBSVM's does; 1e-3 by default.
	Tolerance float64
	Seed      uint64
	Budget    run.Budget
}

// Fit fits the rows of x to the labels in the one column of y.
func (c Classifier) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	d, err := c.data(ctx, x, y)
	if err != nil {
		return nil, err
	}
	return c.fit(d)
}

// data is a training set, in the caller's order.
type data struct {
	team    parallel.Team
	x       dense.Mat
	labels  []float64
	indexes []int32
	weights []float64
}

func (c Classifier) data(ctx context.Context, x, y mat.Matrix) (d *data, err error) {
	if !(c.Cost > 0) {
		return nil, check.Refuse("cost", "above 0", c.Cost)
	}
	d = &data{team: parallel.New(ctx, c.Budget)}
	var targets dense.Mat
	d.x, targets, err = check.Training(d.team, x, y, c.Weights)
	if err := cmp.Or(check.NonNegative("tolerance", c.Tolerance), err); err != nil {
		return nil, err
	}
	if d.labels, d.indexes, err = classes.Of(targets); err != nil {
		return nil, err
	}
	d.weights, err = classes.Weigh(c.Weights, d.labels, d.indexes, c.ClassWeights, c.Balanced)
	return d, err
}

func (d *data) weight(row int) float64 {
	if d.weights == nil {
		return 1
	}
	return d.weights[row]
}

func (c Classifier) fit(d *data) (*Model, error) {
	m, err := d.machine(c.Kernel, c.Tolerance, func(int) bool { return true })
	if err != nil {
		return nil, err
	}
	if _, err := m.formula.Peak(d.x); err != nil {
		return nil, err
	}
	if err := m.solve(c.Cost); err != nil {
		return nil, err
	}
	model := m.model(c.Cost)
	if model.budget = c.Budget; c.Probabilities {
		if model.calibration, err = c.calibrate(d); err != nil {
			return nil, err
		}
	}
	return model.prepare(m.formula), nil
}
