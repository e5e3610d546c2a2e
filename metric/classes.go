package metric

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/check"
)

// Confusion counts the rows of each true class, by the class predicted. Classes are numbered from 0, and a row
// with any other number is left out.
func Confusion(predicted, actual []int, classes int) [][]int {
	counts := slices.Collect(slices.Chunk(make([]int, classes*classes), max(1, classes)))
	for i, class := range actual[:min(len(actual), len(predicted))] {
		if min(class, predicted[i]) >= 0 && max(class, predicted[i]) < classes {
			counts[class][predicted[i]]++
		}
	}
	return counts
}

// LogLoss returns the mean of −log of the probability given to the true class, taking none as less than 1e-15.
// Probabilities has a column for each class.
func LogLoss(probabilities mat.Matrix, actual []int, confidence float64) (Estimate, error) {
	rows, classes := probabilities.Dims()
	if err := paired(rows, len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	losses := slices.Repeat([]float64{-math.Log(1e-15)}, rows)
	for i, class := range actual {
		if class >= 0 && class < classes {
			losses[i] = min(losses[i], -math.Log(probabilities.At(i, class)))
		}
	}
	return meanLoss(losses, confidence), nil
}

// AUC returns the chance that a row of class 1 scores above one of class 0, with ties as half. The interval is
// DeLong's, on the logit scale; at 0 or 1, where that is empty, it is from the number of disjoint pairs.
func AUC(scores []float64, actual []int, confidence float64) (Estimate, error) {
	if err := paired(len(scores), len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	var sorted, shares [2][]float64
	for i, class := range actual {
		if class == 0 || class == 1 {
			sorted[class] = append(sorted[class], scores[i])
		}
	}
	pairs := float64(min(len(sorted[0]), len(sorted[1])))
	if pairs < 2 || slices.ContainsFunc(scores, math.IsNaN) {
		return Estimate{}, check.Data("the AUC needs two rows of each class, and scores that are numbers")
	}
	slices.Sort(sorted[0])
	slices.Sort(sorted[1])
	variance := 0.0
	for class, own := range sorted {
		other := sorted[1-class]
		for _, v := range own {
			below := sort.SearchFloat64s(other, v) + sort.Search(len(other), func(i int) bool { return other[i] > v })
			shares[class] = append(shares[class], float64(below)/float64(2*len(other)))
		}
		variance += stat.Variance(shares[class], nil) / float64(len(own))
	}
	auc, sure := stat.Mean(shares[1], nil), math.Pow((1-confidence)/2, 1/pairs)
	if auc == 0 || auc == 1 {
		return Estimate{Value: auc, Lower: auc * sure, Upper: cmp.Or(auc, 1-sure)}, nil
	}
	reach := math.Exp(distuv.UnitNormal.Quantile((1+confidence)/2) * math.Sqrt(variance) / (auc * (1 - auc)))
	return Estimate{Value: auc, Lower: auc / (auc + (1-auc)*reach), Upper: auc / (auc + (1-auc)/reach)}, nil
}
