package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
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
	logLoss  losses
	mistakes float64 // the sum of the losses that the rows would have had, were their likeliest class wrong
	ranks    ranking
	grouping
	grouped int // how many scores the cells hold
}

// leastProbability keeps one confident mistake from making the log loss infinite.
const leastProbability = 1e-15

// Add takes the probability of each class for an independent row, and the index of the true one, which may be out of
// range.
func (p *Probabilities) Add(probabilities []float64, actual int) {
	p.logLoss.add(logLoss(probabilities, actual))
	if len(probabilities) > 0 {
		p.mistakes -= math.Log(max(1-floats.Max(probabilities), leastProbability))
	}
	if len(probabilities) == 2 {
		p.ranks.add(probabilities[1], actual)
		p.ranks.limit()
	}
}

// AddGrouped is Add for a row of a group.
func (p *Probabilities) AddGrouped(probabilities []float64, actual int, group float64) {
	p.Add(probabilities, actual)
	c := p.add(group, [cellSums]float64{logLoss(probabilities, actual)})
	if len(probabilities) == 2 && (actual == 0 || actual == 1) {
		c.scores[actual].add(probabilities[1], actual)
		p.grouped++
		p.limitGrouped()
	}
}

func logLoss(probabilities []float64, actual int) float64 {
	if actual < 0 || actual >= len(probabilities) {
		return -math.Log(leastProbability)
	}
	return -math.Log(max(probabilities[actual], leastProbability))
}

// limitGrouped joins near scores within each cell once there are too many. That moves only the AUC's variance.
func (p *Probabilities) limitGrouped() {
	if p.grouped < mostScores {
		return
	}
	p.grouped = 0
	for _, c := range p.cells {
		for class := range c.scores {
			own := &c.scores[class]
			own.join(coarseShare * float64(len(p.cells)))
			own.scores = slices.Clone(own.scores) // or each cell in turn could keep room for all the scores
			p.grouped += len(own.scores)
		}
	}
}

// Merge takes in the rows that next has scored, and leaves next as it was.
func (p *Probabilities) Merge(next *Probabilities) {
	p.logLoss.merge(next.logLoss)
	p.mistakes += next.mistakes
	p.ranks.merge(&next.ranks)
	p.ranks.limit()
	p.merge(&next.grouping)
	p.grouped += next.grouped
	p.limitGrouped()
}

// LogLoss is as the function of that name.
func (p *Probabilities) LogLoss(confidence float64) (Estimate, error) {
	if err := scorable(int(p.logLoss.n), confidence); err != nil {
		return Estimate{}, err
	}
	e := p.allowingMistake(p.logLoss, confidence)
	switch {
	case p.cells == nil:
		return e, nil
	case p.inTime:
		return e.spanning(p.losses(p.sum(0)).estimate(ofSizes, confidence)), nil
	}
	return e.spanning(p.allowingMistake(p.losses(p.sum(0)), confidence)), nil
}

// allowingMistake bounds a mean log loss. A sample without a mistake, or without the rare class, shows nothing of what
// one costs, but the probabilities do.
func (p *Probabilities) allowingMistake(l losses, confidence float64) Estimate {
	e := l.estimate(ofSizes, confidence)
	mistaken := l.with(p.mistakes / p.logLoss.n)
	e.Upper = max(e.Upper, mistaken.gammaQuantile(distuv.UnitNormal.Quantile((1+confidence)/2)))
	return e
}

// AUC is as the function of that name, for two classes. Past 250,000 rows, near scores count as ties, which moves it
// by less than 0.0001.
func (p *Probabilities) AUC(confidence float64) (Estimate, error) {
	if err := scorable(int(p.logLoss.n), confidence); err != nil {
		return Estimate{}, err
	}
	e, err := p.ranks.auc(confidence)
	if err != nil || p.cells == nil {
		return e, err
	}
	return e.spanning(p.shareOf(p.ranks.units(e.Value, &p.grouping), confidence)), nil
}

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

// AUC returns the chance that a row of class 1 scores above one of class 0, with ties as half. The interval has
// DeLong's variance, and allows for one more row of the rarer class that ranks last or first. So it keeps its level
// with few such rows, and nears DeLong's interval with many.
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
