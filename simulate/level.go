package simulate

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An experiment on a stated probability has these columns, and a row for each kind of table.
var levelColumns = []string{"stated", "trials", "observed"}

// These are how far a statement may fall short of its level, and still count as true.
const (
	exact      = 0.0
	asymptotic = 0.02 // for one that is called approximate
)

// trials returns the number of trials of an experiment in which each costs as much as so many usual ones.
func (l *lab) trials(cost int) int {
	const fewest = 8 // of which a mean still has a usable standard error
	return max(l.Trials/cost, fewest)
}

// level records how often a statement was true, which should be at least as often as stated, less the tolerance. Each
// trial gives 0 or 1, or a share of many rows. It returns their mean.
func (l *lab) level(label string, stated, tolerance float64, held []float64) float64 {
	observed := stat.Mean(held, nil)
	l.Columns = levelColumns
	l.Labels = append(l.Labels, label)
	l.row(stated, float64(len(held)), observed)
	l.atLeast(held, stated-tolerance)
	return observed
}

// atLeast expects the mean of some values from 0 to 1 to be within chance of a limit, or above it.
func (l *lab) atLeast(values []float64, least float64) {
	misses := apply(values, func(v float64) float64 { return 1 - v })
	if areEvents(values) {
		l.rate(misses, 1-least)
		return
	}
	n := float64(len(values))
	mean, deviation := stat.MeanStdDev(values, nil)
	chance := distuv.StudentsT{Sigma: deviation / math.Sqrt(n), Nu: n - 1}
	l.expect(mean >= least || mean+chance.Quantile(1-significance) >= least)
}

func areEvents(values []float64) bool {
	for _, v := range values {
		if v != 0 && v != 1 {
			return false
		}
	}
	return true
}
