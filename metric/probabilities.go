package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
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

// Probabilities scores probabilities that come a row at a time, in bounded memory. The zero value has none.
type Probabilities struct {
	logLoss losses
	ranks   ranking
}

// leastProbability keeps one confident mistake from making the log loss infinite.
const leastProbability = 1e-15

// Add takes the probability of each class, and the index of the true one, which may be out of range.
func (p *Probabilities) Add(probabilities []float64, actual int) {
	loss := -math.Log(leastProbability)
	if actual >= 0 && actual < len(probabilities) {
		loss = min(loss, -math.Log(probabilities[actual]))
	}
	p.logLoss.add(loss)
	if len(probabilities) == 2 {
		p.ranks.add(probabilities[1], actual)
		p.ranks.limit()
	}
}

// Merge takes in the rows that next has scored, and leaves next as it was.
func (p *Probabilities) Merge(next *Probabilities) {
	p.logLoss.merge(next.logLoss)
	p.ranks.merge(&next.ranks)
	p.ranks.limit()
}

// LogLoss is as the function of that name.
func (p *Probabilities) LogLoss(confidence float64) (Estimate, error) {
	if err := scorable(int(p.logLoss.n), confidence); err != nil {
		return Estimate{}, err
	}
	return p.logLoss.estimate(confidence), nil
}

// AUC is as the function of that name, for two classes. Past 250,000 rows, near scores count as ties, which moves it
// by less than 0.0001.
func (p *Probabilities) AUC(confidence float64) (Estimate, error) { return p.ranks.auc(confidence) }

// LogLoss returns the mean of −log of the probability given to the true class, taking none as less than 1e-15.
// Probabilities has a column for each class.
func LogLoss(probabilities mat.Matrix, actual []int, confidence float64) (Estimate, error) {
	rows, classes := probabilities.Dims()
	if err := paired(rows, len(actual)); err != nil {
		return Estimate{}, err
	}
	var p Probabilities
	row := make([]float64, classes)
	for i, class := range actual {
		p.Add(mat.Row(row, i, probabilities), class)
	}
	return p.LogLoss(confidence)
}

// AUC returns the chance that a row of class 1 scores above one of class 0, with ties as half. The interval is
// DeLong's, on the logit scale; at 0 or 1, where that is empty, it is from the number of disjoint pairs.
func AUC(scores []float64, actual []int, confidence float64) (Estimate, error) {
	if err := paired(len(scores), len(actual)); err != nil {
		return Estimate{}, err
	}
	if err := scorable(len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	var r ranking
	for i, class := range actual {
		r.add(scores[i], class)
	}
	return r.auc(confidence)
}
