package sandwich

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

const (
	// serialLevel is that of each test. A fit leaves its residuals slightly opposed, so together they have about it too.
	serialLevel = 0.01
	// leastPeriods is the fewest in which anything can be clustered.
	leastPeriods = 3
)

// dependent reports whether the residuals of different strands clearly go together in time. The lasting effects of
// groups could hide that, so with groups it looks again without them.
func (l *timeline) dependent(grouped bool) bool {
	periods := len(l.periods())
	if periods < leastPeriods {
		return false
	}
	byStrand := l.Slopes.Transposed()
	if goTogether(byStrand, periods) {
		return true
	}
	if !grouped {
		return false
	}
	weights := l.Curvatures.Transposed()
	for strand := range strands {
		for first := 0; first < byStrand.Cols; first += MostPeriods {
			own := byStrand.Row(strand)[first : first+MostPeriods]
			weight := weights.Row(strand)[first : first+MostPeriods]
			floats.AddScaled(own, -floats.Sum(own)/max(floats.Sum(weight), dense.Tiny), weight)
		}
	}
	return goTogether(byStrand, periods)
}

// goTogether tests whether some series go together within a period, or over two in a row.
func goTogether(series dense.Mat, periods int) bool {
	const overlap = 1.5 // periods that make one degree of freedom, once each is summed with the next
	var apart, smoothed [][]float64
	for i := range series.Rows {
		own := series.Row(i)
		if dense.SafeNorm(own) == 0 {
			continue
		}
		pairs := append(slices.Clone(own), 0)
		floats.Add(pairs[1:], own)
		apart = append(apart, own)
		smoothed = append(smoothed, pairs)
	}
	return agree(apart, float64(periods)) || agree(smoothed, float64(periods)/overlap)
}

// agree tests whether the products of some series with each other have a positive mean. Those of different pairs of
// independent series are uncorrelated, so this is Student's test, unless the series have few degrees of freedom. The
// mean is then as skewed as χ².
func agree(series [][]float64, freedom float64) bool {
	var products []float64
	for i, own := range series {
		for _, other := range series[:i] {
			products = append(products, dense.Dot(own, other))
		}
	}
	if len(products) < 2 {
		return false
	}
	pairs := float64(len(products))
	mean, deviation := stat.MeanStdDev(products, nil)
	student := distuv.StudentsT{Sigma: 1, Nu: pairs - 1}.Quantile(1 - serialLevel)
	skewed := (distuv.ChiSquared{K: freedom}.Quantile(1-serialLevel) - freedom) / math.Sqrt(2*freedom)
	return mean*math.Sqrt(pairs) > max(student, skewed)*deviation
}

// A course is what one contrast has to do with time. In each period it holds the sum of the residuals, and how far the
// contrast moves with that sum's noise, both at the scale of one row.
type course struct{ residuals, loadings []float64 }

// course returns that of direction j over so many stretches, or fewer.
func (q question) course(l *timeline, j, most int) course {
	size := q.Coefficients.Cols
	predictor := j / size
	direction := q.Directions.ColRange(j, j+1).Clone().Data
	onTerms := make([]float64, size)
	for k := range onTerms {
		onTerms[k] = math.Sqrt(q.MeanWeight) * dense.Dot(q.Root.Row(predictor*size+k), direction)
	}
	periods := l.periods()
	count := min(most, len(periods))
	c := course{make([]float64, count), make([]float64, count)}
	weights := make([]float64, count)
	for i, period := range periods {
		at := predictor*MostPeriods + period
		stretch := i * count / len(periods)
		weights[stretch] += l.Terms.At(at, 0)
		c.residuals[stretch] += floats.Sum(l.Slopes.Row(at))
		c.loadings[stretch] += dense.Dot(l.Terms.Row(at), onTerms)
	}
	for stretch, weight := range weights {
		root := math.Sqrt(max(weight, dense.Tiny))
		c.residuals[stretch] /= root
		c.loadings[stretch] /= root
	}
	return c
}

// lastingError returns the contrast's standard error if the periods' noise is autoregressive. Eras miss what lasts
// longer than one of them, and this does not.
func (c course) lastingError() float64 {
	const (
		// A fit takes up the slowest part of the noise, so residuals forget sooner than it does. These add so much over the
		// number of periods to the autocorrelation: alone, and times itself. By simulation, a random walk then mostly gets 1.
		bias, biasGrowth = 2, 14
		// averaging is how much more a random walk strays than the steps between its periods' means show.
		averaging = 0.5
	)
	count := float64(len(c.residuals))
	earlier, later := c.residuals[:len(c.residuals)-1], c.residuals[1:]
	memory := dense.Dot(earlier, later) / dense.Dot(earlier, earlier)
	memory = min(memory+(bias+biasGrowth*memory)/count, 1-1/(2*count))
	if !(memory > 0) || count < eras {
		return 0
	}
	steps := floats.AddScaledTo(make([]float64, len(later)), later, -memory, earlier)
	stepVariance := (1 + averaging*memory) * dense.Dot(steps, steps) / float64(len(steps))
	effect, squares := 0.0, 0.0 // of a step in one period, through all the later ones
	for t := len(c.loadings) - 1; t >= 0; t-- {
		effect = c.loadings[t] + memory*effect
		squares += effect * effect
	}
	before := effect * effect * memory * memory / (1 - memory*memory) // of the steps before the first period
	return math.Sqrt(stepVariance * (squares + before))
}

// addedVariance returns about what the periods' own effects add to that of a contrast, in a fit of so many rows. It is
// near zero for a term that varies from period to period only by chance.
func (c course) addedVariance(rows int) float64 {
	count := float64(len(c.residuals))
	beyondChance := dense.Dot(c.loadings, c.loadings) - count/float64(rows)
	return beyondChance * dense.Dot(c.residuals, c.residuals) / (count - 1)
}
