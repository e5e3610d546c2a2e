package linear

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/conformal"
)

// A profile is the mean of the errors and their mean distance from it, as broken lines in the prediction that are level
// past their ends. Without knots they are 0 and 1.
type profile struct {
	Knots  dense.Floats `json:"knots,omitempty"`
	Shifts dense.Floats `json:"shifts,omitempty"`
	Scales dense.Floats `json:"scales,omitempty"`
}

func (p profile) valid() bool {
	return len(p.Shifts) == len(p.Knots) && len(p.Scales) == len(p.Knots) && slices.IsSorted(p.Knots)
}

// between returns the knots on either side of a prediction, and how far it is towards the second.
func (p profile) between(prediction float64) (left, right int, share float64) {
	right, _ = slices.BinarySearch(p.Knots, prediction)
	if right == 0 || right == len(p.Knots) {
		end := max(right-1, 0)
		return end, end, 0
	}
	left = right - 1
	return left, right, (prediction - p.Knots[left]) / (p.Knots[right] - p.Knots[left])
}

func (p profile) at(prediction float64) (shift, scale float64) {
	if len(p.Knots) == 0 {
		return 0, 1
	}
	left, right, share := p.between(prediction)
	shift = (1-share)*p.Shifts[left] + share*p.Shifts[right]
	return shift, (1-share)*p.Scales[left] + share*p.Scales[right]
}

// standardise returns the profile of some scores, which are worth that many independent ones. It takes from each score
// the profile of the other folds, so that they stay like the scores of new rows, and then puts them all in one fold.
func standardise(scores []conformal.Score, units float64) profile {
	const knotRows, mostKnots = 30, 20 // so many rows give a scale to within about a tenth
	count := min(int(units/knotRows), mostKnots)
	var predictions, knots []float64
	for _, s := range scores {
		predictions = append(predictions, s.At)
	}
	slices.Sort(predictions)
	for k := 0; k < count && count > 1; k++ {
		knots = append(knots, predictions[(2*k+1)*len(scores)/(2*count)])
	}
	knots = slices.Compact(knots)
	var others [missFolds]profile
	for fold := range others {
		others[fold] = fitProfile(knots, slices.DeleteFunc(slices.Clone(scores), func(s conformal.Score) bool {
			return s.Fold == fold
		}))
	}
	whole := fitProfile(knots, scores)
	for i, s := range scores {
		shift, scale := others[s.Fold].at(s.At)
		scores[i].Value = (s.Value - shift) / scale
		scores[i].Fold = 0
	}
	return whole
}

func fitProfile(knots []float64, scores []conformal.Score) profile {
	if len(knots) < 2 {
		return profile{}
	}
	p := profile{Knots: knots, Scales: make([]float64, len(knots))}
	p.Shifts = p.means(scores, 0, func(s conformal.Score) float64 { return s.Value })
	p.Scales = p.means(scores, 1, func(s conformal.Score) float64 {
		shift, _ := p.at(s.At)
		return math.Abs(s.Value - shift)
	})
	return p
}

// means returns the mean of a value about each knot, with each score shared between the two that it lies between.
func (p profile) means(scores []conformal.Score, usual float64, value func(conformal.Score) float64) []float64 {
	const prior = 0.25 // the rows that the usual value counts as, so that a knot without any has one
	sums := slices.Repeat([]float64{prior * usual}, len(p.Knots))
	counts := slices.Repeat([]float64{prior}, len(p.Knots))
	for _, s := range scores {
		left, right, share := p.between(s.At)
		v := value(s)
		sums[left] += (1 - share) * v
		counts[left] += 1 - share
		sums[right] += share * v
		counts[right] += share
	}
	for k, count := range counts {
		sums[k] /= count
	}
	return sums
}
