package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// KKT holds how far a point and its multipliers are from the Karush-Kuhn-Tucker conditions, in the program's units.
// The point is optimal if the first three are zero.
type KKT struct {
	Primal          float64 `json:"primal"`          // the largest violation of a constraint
	Dual            float64 `json:"dual"`            // the largest element of the Lagrangian's gradient, or multiplier of the wrong sign
	Complementarity float64 `json:"complementarity"` // the largest product of a multiplier and its constraint's slack
	Objective       float64 `json:"objective"`
	DualObjective   float64 `json:"dual_objective"` // the Lagrangian, which bounds the optimum once Dual is zero
	Gap             float64 `json:"gap"`            // between the two
	// Relative is the largest of Primal, Dual and Gap, each over 1 plus the size of the terms it came from.
	Relative float64 `json:"relative"`
}

// constrain takes in a value, its interval, and its multiplier for a minimisation.
func (k *KKT) constrain(value float64, in Interval, multiplier float64) {
	k.Primal = max(k.Primal, in.Lower-value, value-in.Upper)
	end := in.Lower
	if multiplier < 0 {
		end = in.Upper
	}
	if math.IsInf(end, 0) {
		k.Dual = max(k.Dual, math.Abs(multiplier))
		return
	}
	k.Gap += multiplier * (value - end)
	k.Complementarity = max(k.Complementarity, math.Abs(multiplier*(value-end)))
}

func (k *KKT) finish(sense, primalSize, dualSize float64) {
	k.DualObjective, k.Gap = k.Objective-sense*k.Gap, math.Abs(k.Gap)
	k.Relative = max(k.Primal/(1+primalSize), k.Dual/(1+dualSize), k.Gap/(1+math.Abs(k.Objective)))
}

func largest(vectors ...[]float64) (size float64) {
	for _, vector := range vectors {
		for _, v := range vector {
			if a := math.Abs(v); a > size || math.IsNaN(a) {
				size = a
			}
		}
	}
	return size
}

// Check measures any point x, with multipliers of the rows as a [Solution] has them. Those of the bounds follow.
func (p *Program) Check(x, duals []float64) (*KKT, error) {
	if len(x) != len(p.Linear) || len(duals) != len(p.Rows) {
		return nil, check.Data("the program has %d variables and %d constraints, but there are %d values and %d duals", len(p.Linear), len(p.Rows), len(x), len(duals))
	}
	if err := cmp.Or(p.validate(), check.Values("x", x), check.Values("duals", duals)); err != nil {
		return nil, err
	}
	return p.check(x, duals, nil), nil
}

func (p *Program) check(x, duals, boundDuals []float64) *KKT {
	gradient, rows, pull := make([]float64, len(x)), make([]float64, len(p.Rows)), make([]float64, len(x))
	for _, e := range p.P {
		if gradient[e.Row] += e.Value * x[e.Col]; e.Row != e.Col {
			gradient[e.Col] += e.Value * x[e.Row]
		}
	}
	k := &KKT{Objective: dense.Dot(x, gradient)/2 + dense.Dot(x, p.Linear) + p.Constant}
	for _, e := range p.A {
		rows[e.Row] += e.Value * x[e.Col]
		pull[e.Col] += e.Value * duals[e.Row]
	}
	for i, in := range p.Rows {
		k.constrain(rows[i], in, p.sense()*duals[i])
	}
	reduced := slices.Clone(gradient)
	for j := range x {
		if reduced[j] += p.Linear[j] - pull[j]; boundDuals != nil {
			k.Dual, reduced[j] = max(k.Dual, math.Abs(reduced[j]-boundDuals[j])), boundDuals[j]
		}
		k.constrain(x[j], p.bound(j), p.sense()*reduced[j])
	}
	k.finish(p.sense(), largest(x, rows), largest(gradient, p.Linear, pull))
	return k
}
