package metric

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// losses holds the count, the mean and the second and third centred sums of losses that are not negative.
type losses struct{ n, mean, squares, cubes float64 }

// add is Welford's update, carried to the third power.
func (l *losses) add(v float64) {
	l.n++
	step := (v - l.mean) / l.n
	square := step * step * l.n * (l.n - 1)
	l.cubes = l.cubes + square*step*(l.n-2) - 3*step*l.squares
	l.squares += square
	l.mean += step
}

// merge takes in more losses, by the pairwise update of centred sums.
func (l *losses) merge(next losses) {
	if next.n == 0 {
		return
	}
	n := l.n + next.n
	gap := next.mean - l.mean
	between := gap * gap * l.n * next.n / n
	l.cubes += next.cubes + gap*(between*(l.n-next.n)+3*(l.n*next.squares-next.n*l.squares))/n
	l.squares += next.squares + between
	l.mean += gap * (next.n / n)
	l.n = n
}

// times returns the summary of the same losses, each multiplied by a factor.
func (l losses) times(factor float64) losses {
	l.mean *= factor
	l.squares *= factor * factor
	l.cubes *= factor * factor * factor
	return l
}

// numbers lists the fields, for JSON.
func (l *losses) numbers() []*float64 { return []*float64{&l.n, &l.mean, &l.squares, &l.cubes} }

// leastLosses is how many it takes to estimate a skewness.
const leastLosses = 3

// leastSkew is the skewness under which Hall's transformation changes nothing, and dividing by it would lose digits.
const leastSkew = 1e-6

// estimate bounds the mean. Losses are skewed, which makes Student's interval fall short above; Hall's cubic
// transformation of the t statistic (1992) removes the first-order effect of that.
func (l losses) estimate(confidence float64) Estimate {
	n, mean := l.n, l.mean
	if n < leastLosses {
		return Estimate{Value: mean, Upper: math.Inf(1)}
	}
	deviation := math.Sqrt(l.squares / (n - 1))
	if deviation == 0 {
		return Estimate{Value: mean, Lower: mean, Upper: mean}
	}
	t := studentQuantile(n, confidence)
	skew := l.cubes / (deviation * deviation * deviation) * math.Sqrt(n) / ((n - 1) * (n - 2))
	end := func(quantile float64) float64 {
		if math.Abs(skew) > leastSkew {
			quantile = 3 / skew * (math.Cbrt(1+skew*(quantile-skew/6)) - 1)
		}
		return mean - quantile*deviation/math.Sqrt(n)
	}
	return Estimate{Value: mean, Lower: min(max(0, end(t)), mean), Upper: max(end(-t), mean)}
}

func studentQuantile(n, confidence float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + confidence) / 2)
}
