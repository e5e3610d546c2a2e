package metric

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// losses describes independent values that are not negative: their count, their mean, the sum of their squared
// deviations, and the greatest.
//
// A small sample that misses the rare large losses shows both a low mean and a low variance, so that no correction
// for its skew can save Student's interval. The intervals here add one unseen value to the sample, on the side that
// they bound. For values of 0 and 1 that is just what Clopper and Pearson's interval does.
type losses struct{ n, mean, squares, greatest float64 }

// add is Welford's update.
func (l *losses) add(v float64) {
	l.n++
	gap := v - l.mean
	l.mean += gap / l.n
	l.squares += gap * (v - l.mean)
	l.greatest = max(l.greatest, v)
}

// with returns the summary of the same losses and one more.
func (l losses) with(v float64) losses {
	l.add(v)
	return l
}

// merge takes in more losses, by the pairwise update of centred sums.
func (l *losses) merge(next losses) {
	if next.n == 0 {
		return
	}
	n := l.n + next.n
	gap := next.mean - l.mean
	l.squares += next.squares + gap*gap*l.n*next.n/n
	l.mean += gap * (next.n / n)
	l.greatest = max(l.greatest, next.greatest)
	l.n = n
}

// times returns the summary of the same losses, each multiplied by a factor.
func (l losses) times(factor float64) losses {
	l.mean *= factor
	l.squares *= factor * factor
	l.greatest *= factor
	return l
}

// numbers lists the fields, for JSON.
func (l *losses) numbers() []*float64 { return []*float64{&l.n, &l.mean, &l.squares, &l.greatest} }

// standardError returns that of the mean.
func (l losses) standardError() float64 { return math.Sqrt(l.squares / (l.n * max(l.n-1, 1))) }

// A tail says how far a kind of loss can reach beyond those that were seen, relative to squared errors. It is the
// power of those that the loss is.
type tail float64

// The tails.
const (
	ofSquares tail = 1
	ofSizes   tail = 0.5
)

// unseen returns the large loss to allow for. It lies some times as far above the mean as the greatest does: more in
// a small sample, and in one that varies more than squared normal errors do. The constants come from simulation, and
// give the level to Laplace, exponential, log-normal and Student's errors from ten rows on.
func (l losses) unseen(t tail) float64 {
	const (
		amplySeen      = 400 // losses, among which the greatest stands for the unseen one
		mostReach      = 4.0 // which holds under 25 losses
		normalVariance = 2.0 // of squared normal errors, over their squared mean
		mostHeaviness  = 2.0 // so that one outlier does not count twice over
	)
	if l.squares == 0 {
		return l.mean
	}
	reach := min(math.Sqrt(amplySeen/l.n), mostReach)
	heaviness := min(max(l.squares/(l.n*l.mean*l.mean)/normalVariance, 1), mostHeaviness)
	return l.mean + max(float64(t)*reach*heaviness, 1)*(l.greatest-l.mean)
}

// leastLosses is how many it takes to say anything of the spread of their mean.
const leastLosses = 2

// estimate bounds the mean. The upper end is Student's on the log scale, with the unseen loss. The lower one is from a
// gamma law, which also holds when most losses are zero.
func (l losses) estimate(t tail, confidence float64) Estimate {
	if l.n <= leastLosses {
		return Estimate{Value: l.mean, Upper: math.Inf(1)}
	}
	if l.mean == 0 {
		return Estimate{}
	}
	quantile := studentQuantile(l.n, confidence)
	more := l.with(l.unseen(t))
	upper := more.mean * math.Exp(quantile*more.standardError()/more.mean)
	return Estimate{Value: l.mean, Lower: l.gammaQuantile(-quantile), Upper: upper}
}

// gammaQuantile returns the quantile of the gamma law with the mean and its standard error that matches a normal
// quantile, by Wilson and Hilferty's cube.
func (l losses) gammaQuantile(z float64) float64 {
	third := l.standardError() / l.mean / 3
	return l.mean * math.Pow(max(1-third*third+z*third, 0), 3)
}

// share bounds the mean of values from 0 to 1, allowing for an unseen 0 below and an unseen 1 above.
func (l losses) share(confidence float64) Estimate {
	l.squares = min(l.squares, l.n*l.mean*(1-l.mean)) // which values of 0 and 1 attain
	return Estimate{
		Value: l.mean,
		Lower: min(l.with(0).betaQuantile((1-confidence)/2), l.mean),
		Upper: max(l.with(1).betaQuantile((1+confidence)/2), l.mean),
	}
}

// betaQuantile returns a quantile of the mean under flat Dirichlet weights, from the beta law with the same variance.
func (l losses) betaQuantile(p float64) float64 {
	const normalShape = 1e5 // past which the law is normal, and the incomplete beta function loses digits
	variance := l.squares / (l.n * (l.n + 1))
	size := l.mean*(1-l.mean)/variance - 1
	if !(size > 0) { // all values are 0, or all are 1
		return l.mean
	}
	a, b := size*l.mean, size*(1-l.mean)
	if min(a, b) > normalShape {
		return l.mean + distuv.UnitNormal.Quantile(p)*math.Sqrt(variance)
	}
	return mathext.InvRegIncBeta(a, b, p)
}

// studentShare is Student's interval for the mean of values from 0 to 1.
func (l losses) studentShare(confidence float64) Estimate {
	if l.n <= leastLosses {
		return l.share(confidence)
	}
	margin := studentQuantile(l.n, confidence) * l.standardError()
	return Estimate{Value: l.mean, Lower: max(l.mean-margin, 0), Upper: min(l.mean+margin, 1)}
}

func studentQuantile(n, confidence float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + confidence) / 2)
}
