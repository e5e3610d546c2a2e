package metric

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// mostStretches is how many parts a series is cut into. They are few so that most of what a row shares with its
// neighbours lies within one.
const mostStretches = 20

// orderedKey returns a key that rises with a number.
func orderedKey(v float64) uint64 {
	const sign = 1 << 63
	bits := math.Float64bits(v + 0) // without −0
	if bits >= sign {
		return ^bits
	}
	return bits | sign
}

// coarsen joins neighbouring times, by dropping so many bits of their keys in all.
func (g *grouping) coarsen(shift uint) {
	apart := *g
	*g = grouping{inTime: true, shift: shift}
	g.merge(&apart)
}

// ordered reports whether the cells are times that follow each other.
func (g *grouping) ordered() bool { return g.inTime && !g.shared }

// join sums a number for each time over stretches of about equal rows. Keys lists the times in order.
func (g *grouping) join(keys []uint64, values []float64) (joined []float64) {
	if len(keys) <= mostStretches {
		return values
	}
	total := 0.0
	for _, key := range keys {
		total += g.cells[key].rows
	}
	before, last := 0.0, -1
	for i, key := range keys {
		if stretch := int(mostStretches * before / total); stretch > last {
			joined, last = append(joined, 0), stretch
		}
		joined[len(joined)-1] += values[i]
		before += g.cells[key].rows
	}
	return joined
}

// Stretches returns how many parts the intervals of rows in time count.
func (g *grouping) Stretches() int { return len(g.rows()) }

// An autocorrelation is too small by about biasGrowth times itself over the length of the series, and by one over that
// length more if it is taken about the series' own mean.
const biasGrowth = 4

// autocorrelation returns that of a series about zero, or zero if it is negative or not defined.
func autocorrelation(series []float64) float64 {
	squares := floats.Dot(series, series)
	if squares == 0 {
		return 0
	}
	return max(floats.Dot(series[1:], series[:len(series)-1])/squares, 0)
}

// persistence returns how many stretches count as one independent unit, from the autocorrelation of their losses.
func (g *grouping) persistence() float64 {
	const fewestUnits = 5 // under which an interval would say nothing
	if !g.ordered() {
		return 1
	}
	rows := g.rows()
	count := float64(len(rows))
	memory := autocorrelation(influences(g.sum(0), rows))
	if memory < 1/math.Sqrt(count)-1/count { // as five in six independent series have
		return 1
	}
	memory = min(memory+(1+biasGrowth*memory)/count, 1)
	return max(min((1+memory)/(1-memory), g.effective(rows)/fewestUnits), 1)
}

// lasting bounds the mean squared error of a series, over that which was seen. An error that lasts through all the rows
// leaves their losses steady, although it is one draw. So the part that is the stretches' mean errors counts as χ²,
// with as many degrees of freedom as their autocorrelation about zero leaves.
func (r *Regression) lasting(confidence float64) Estimate {
	// leastFreedom is for an error that never changes. By simulation it is enough for a random walk.
	const leastFreedom = 2.5
	if !r.ordered() || r.squares.mean == 0 {
		return Estimate{Value: 1, Lower: 1, Upper: 1}
	}
	sums := r.sum(sumOfErrors)
	for i, rows := range r.rows() {
		sums[i] /= math.Sqrt(rows)
	}
	share := min(floats.Dot(sums, sums)/(r.squares.n*r.squares.mean), 1)
	count := float64(len(sums))
	memory := autocorrelation(sums)
	memory = min(memory*(1+biasGrowth/count), 1)
	freedom := max(count*(1-memory*memory)/(1+memory*memory), leastFreedom)
	law := distuv.ChiSquared{K: freedom}
	bound := func(p float64) float64 { return 1 - share + share*freedom/law.Quantile(p) }
	return Estimate{Value: 1, Lower: bound((1 + confidence) / 2), Upper: bound((1 - confidence) / 2)}
}

// allowingLasting widens the interval of a mean of that power of the squared errors.
func (r *Regression) allowingLasting(e Estimate, power, confidence float64) Estimate {
	return e.spanning(r.lasting(confidence).mapped(func(v float64) float64 { return e.Value * math.Pow(v, power) }))
}
