package metric

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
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

// Add takes the probability of each class, and the index of the true one, which may be out of range.
func (p *Probabilities) Add(probabilities []float64, actual int) {
	loss := -math.Log(1e-15)
	if actual >= 0 && actual < len(probabilities) {
		loss = min(loss, -math.Log(probabilities[actual]))
	}
	if p.logLoss.add(loss); len(probabilities) == 2 {
		if p.ranks.add(probabilities[1], actual); len(p.ranks.scores) >= mostScores {
			p.ranks.coarsen()
		}
	}
}

// LogLoss is as the function of that name.
func (p *Probabilities) LogLoss(confidence float64) (Estimate, error) {
	if err := paired(int(p.logLoss.n), int(p.logLoss.n), confidence); err != nil {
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
	if err := paired(rows, len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	p, row := Probabilities{}, make([]float64, classes)
	for i, class := range actual {
		p.Add(mat.Row(row, i, probabilities), class)
	}
	return p.LogLoss(confidence)
}

// AUC returns the chance that a row of class 1 scores above one of class 0, with ties as half. The interval is
// DeLong's, on the logit scale; at 0 or 1, where that is empty, it is from the number of disjoint pairs.
func AUC(scores []float64, actual []int, confidence float64) (Estimate, error) {
	if err := paired(len(scores), len(actual), confidence); err != nil {
		return Estimate{}, err
	}
	var r ranking
	for i, class := range actual {
		r.add(scores[i], class)
	}
	return r.auc(confidence)
}

const mostScores = 1 << 18

// A ranking counts the rows of each of two classes at each score.
type ranking struct {
	scores []scored
	totals [2]float64
}

type scored struct {
	score  float64
	counts [2]float64
}

func (r *ranking) add(score float64, class int) {
	if class == 0 || class == 1 {
		s := scored{score: score}
		s.counts[class]++
		r.scores, r.totals[class] = append(r.scores, s), r.totals[class]+1
	}
}

// join sorts the scores, and makes one of those that are equal or that together hold at most that share of each class.
func (r *ranking) join(share float64) {
	slices.SortFunc(r.scores, func(a, b scored) int { return cmp.Compare(a.score, b.score) })
	kept := r.scores[:min(len(r.scores), 1)]
	for _, s := range r.scores[len(kept):] {
		last := &kept[len(kept)-1]
		sum := [2]float64{last.counts[0] + s.counts[0], last.counts[1] + s.counts[1]}
		if s.score != last.score && (sum[0] > share*r.totals[0] || sum[1] > share*r.totals[1]) {
			kept = append(kept, s)
		} else {
			last.score, last.counts = last.score+(s.score-last.score)*(s.counts[0]+s.counts[1])/(sum[0]+sum[1]), sum
		}
	}
	r.scores = kept
}

func (r *ranking) coarsen() { r.join(8.0 / mostScores) }

func (r *ranking) auc(confidence float64) (Estimate, error) {
	pairs := min(r.totals[0], r.totals[1])
	if pairs < 2 || slices.ContainsFunc(r.scores, func(s scored) bool { return math.IsNaN(s.score) }) {
		return Estimate{}, check.Data("the AUC needs two rows of each class, and scores that are numbers")
	}
	r.join(0)
	var auc, variance float64
	for class := range 2 {
		shares, counts, below := make([]float64, len(r.scores)), make([]float64, len(r.scores)), 0.0
		for i, s := range r.scores {
			shares[i], counts[i], below = (below+s.counts[1-class]/2)/r.totals[1-class], s.counts[class], below+s.counts[1-class]
		}
		auc, variance = stat.Mean(shares, counts), variance+stat.Variance(shares, counts)/r.totals[class]
	}
	sure := math.Pow((1-confidence)/2, 1/pairs)
	if auc == 0 || auc == 1 {
		return Estimate{Value: auc, Lower: auc * sure, Upper: cmp.Or(auc, 1-sure)}, nil
	}
	reach := math.Exp(distuv.UnitNormal.Quantile((1+confidence)/2) * math.Sqrt(variance) / (auc * (1 - auc)))
	return Estimate{Value: auc, Lower: auc / (auc + (1-auc)*reach), Upper: auc / (auc + (1-auc)/reach)}, nil
}
