package feature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// MostRelated is among how many inputs an encoding looks for relations. A row costs up to the square of it.
const MostRelated = 32

// relations says how some numbers followed each other in training. A row can have an ordinary value in each column, and
// yet be far from every training row.
type relations struct {
	Inputs []int      `json:"inputs"`
	All    []relation `json:"all"`
}

// A relation is the least-squares regression of one of those inputs' features on the others.
type relation struct {
	Input   int        `json:"input"`
	Weights []float64  `json:"weights"` // of the features, whose sum is then the residual plus a constant
	Range   [2]float64 `json:"range"`   // of that sum in training
}

func (r *relations) valid(inputs []Input) bool {
	isNoNumber := func(i int) bool { return i < 0 || i >= len(inputs) || inputs[i].Range == nil }
	isMisshapen := func(own relation) bool { return len(own.Weights) != len(r.Inputs) || isNoNumber(own.Input) }
	isFaulty := slices.ContainsFunc(r.Inputs, isNoNumber) || slices.ContainsFunc(r.All, isMisshapen)
	return len(r.Inputs) <= MostRelated && !isFaulty
}

// Related copies to dst the features of some inputs, which are numbers, from those of a training row. It reports false
// if one is a guess or a stray, and so shows no relation.
func (e *Encoding) Related(dst, features []float64, inputs []int) bool {
	for k, i := range inputs {
		in := &e.stored.Inputs[i]
		dst[k] = features[e.starts[i]]
		if in.isStray(dst[k]) || in.Guessed > 0 && dst[k] == in.scaled(in.Fill) {
			return false
		}
	}
	return true
}

// isStray reports whether a number's feature is beyond its bulk.
func (in *Input) isStray(feature float64) bool {
	return in.Bulk != nil && (feature < in.scaled(in.Bulk[0]) || feature > in.scaled(in.Bulk[1]))
}

// Relating returns the same encoding, which also marks a row whose numbers break a relation that they had in training.
// The sample has rows from [Encoding.Related] for those inputs, of which there are at most [MostRelated].
func (e *Encoding) Relating(inputs []int, sample *mat.Dense) (*Encoding, error) {
	const (
		// With fewer rows, the residuals of new rows are often beyond the range of theirs.
		fewestRows, rowsPerInput = 40, 10
		// leastInflation is 1/(1 − R²) for a column that the others explain enough for their ranges to miss much.
		leastInflation = 4
		// leastWidth, in deviations of the column, leaves room for the rounding of a total.
		leastWidth = 0.05
	)
	rows, _ := sample.Dims()
	inputs = inputs[:min(len(inputs), rows/rowsPerInput)]
	if rows < fewestRows {
		return e, nil
	}
	x := dense.Gonum(dense.From(sample).ColRange(0, len(inputs)))
	precision, deviations := precisionOf(x)
	if precision == nil {
		return e, nil
	}
	found := relations{Inputs: inputs}
	sums := mat.NewVecDense(rows, nil)
	for k, input := range inputs {
		if !(precision.At(k, k) >= leastInflation) {
			continue
		}
		weights := mat.Row(nil, k, precision)
		floats.Scale(1/precision.At(k, k), weights)
		floats.Div(weights, deviations)
		sums.MulVec(x, mat.NewVecDense(len(weights), weights))
		least := mat.Min(sums)
		most := mat.Max(sums)
		room := max(leastWidth-(most-least), 0) / 2
		found.All = append(found.All, relation{input, weights, [2]float64{least - room, most + room}})
	}
	if found.All == nil {
		return e, nil
	}
	s := e.stored
	s.Relations = found
	return newEncoding(s)
}

// precisionOf returns the inverse of the columns' correlation matrix, or nil, and their deviations.
func precisionOf(x *mat.Dense) (*mat.SymDense, []float64) {
	const (
		ridge = 1e-6 // which lets a column be the sum of others
		// A feature has a variance near 1, so one with less than this is constant in the sample but for rounding.
		leastVariance = 1e-12
	)
	var matrix, precision mat.SymDense
	stat.CovarianceMatrix(&matrix, x, nil)
	deviations := make([]float64, matrix.SymmetricDim())
	for i := range deviations {
		deviations[i] = 1
		if matrix.At(i, i) > leastVariance {
			deviations[i] = math.Sqrt(matrix.At(i, i))
		}
		for j := range i {
			matrix.SetSym(i, j, matrix.At(i, j)/deviations[i]/deviations[j])
		}
		matrix.SetSym(i, i, 1+ridge)
	}
	var factor mat.Cholesky
	if !factor.Factorize(&matrix) || factor.InverseTo(&precision) != nil {
		return nil, nil
	}
	return &precision, deviations
}

// markRelations adds to a row's marks that of the relation which it breaks the most. Feature
// gives that of an input's number.
func (e *Encoding) markRelations(marks Marks, feature func(input int) float64) Marks {
	// slack, in widths of a residual's range, keeps the many relations from marking ordinary rows.
	const slack = 0.25
	r := &e.stored.Relations
	if r.All == nil {
		return marks
	}
	var x [MostRelated]float64
	for k, i := range r.Inputs {
		x[k] = feature(i)
		if e.stored.Inputs[i].isStray(x[k]) {
			return marks
		}
	}
	for _, mark := range marks {
		if mark.Kind == Filled && slices.Contains(r.Inputs, int(mark.Input)) {
			return marks
		}
	}
	worst := Mark{Excess: slack}
	for _, own := range r.All {
		sum := 0.0
		for k, weight := range own.Weights {
			sum += weight * x[k]
		}
		if excess := float32(beyond(own.Range, sum) / distance(own.Range[0], own.Range[1])); excess > worst.Excess {
			worst = Mark{Input: int32(own.Input), Excess: excess, Kind: Outside, Jointly: true}
		}
	}
	if worst.Kind == 0 {
		return marks
	}
	place := 0
	for i := range marks {
		if slices.Contains(r.Inputs, int(marks[i].Input)) { // a cell that is outside by itself is the likelier cause
			marks[i].Excess = max(marks[i].Excess, worst.Excess)
			return marks
		}
		if marks[i].Input < worst.Input {
			place++
		}
	}
	return slices.Insert(marks, place, worst)
}
