// Package sandwich gives the standard errors of a generalised linear model that hold whatever the variance of each row
// is, and whatever its weight means.
//
// It works where the Hessian is the identity. There a row of the data becomes one whitened row u for each predictor,
// with a residual e, so that Σ u·uᵀ = I and the row's score is Σ u·e. A unit is the whitened rows U of one row, or of
// one cluster. Its influence on a contrast c is cᵀUᵀ(I − U·Uᵀ)⁻ᵖe, and the variance is the sum of the squared
// influences. The power p is 1 for rows, which is HC3, and ½ for clusters, which is CR2.
package sandwich

import (
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/glm"
)

// A Design makes the terms of a model from the columns. Its type must be registered by pass.RegisterType.
type Design interface {
	// Filler returns a function that writes the terms of each row of x to dst. It is for one goroutine.
	Filler() func(dst, x dense.Mat)
}

// A Fit is the minimum of a loss without a penalty.
type Fit struct {
	Design       pass.Tagged[Design]
	Loss         pass.Tagged[glm.Loss]
	Coefficients dense.Mat // a row for each predictor, with the constant's first
	Root         dense.Mat // R with R·Rᵀ the inverse Hessian there, a row for each coefficient in order
	// Classes, if set, says that the target is the index of one of so many, and that the first has no predictor.
	Classes int
	// MeanWeight, and Noise, the rough size of a residual at weight 1, keep fourth powers in range.
	MeanWeight, Noise float64
}

// A Spread says how far an estimate may be from the truth. It is all NaN where the data cannot say.
type Spread struct {
	Error   float64 // the standard error
	Freedom float64 // of Student's t
	// Pooled, unless it is zero, is the standard error if all rows are equally noisy. So few inform the estimate that
	// Error can be small by luck, and an interval should be no narrower than this one gives.
	Pooled float64
}

// Spreads returns that of each contrast, and the number of units. A contrast is a combination of the rows of Root, and
// there is one in the place of each.
func (f Fit) Spreads(team parallel.Team, source batch.Source, contrasts dense.Mat) ([]Spread, int, error) {
	lengths := make([]float64, contrasts.Rows)
	directions := contrasts.Clone()
	for j := range lengths {
		lengths[j] = dense.SafeNorm(contrasts.Row(j))
		dense.Scale(directions.Row(j), 1/max(lengths[j], dense.Tiny))
	}
	q := question{Fit: f, Directions: directions.Transposed()}
	clustered := source.Dependence() != batch.Independent
	count := q.overRows
	if clustered {
		count = q.overClusters
	}
	t, err := count(team, source)
	if err != nil {
		return nil, 0, err
	}
	spreads := make([]Spread, len(lengths))
	for j, length := range lengths {
		spreads[j] = q.spread(t, j, clustered)
		spreads[j].Error *= f.Noise * length
		spreads[j].Pooled *= f.Noise * length
	}
	return spreads, t.Units, team.Err()
}

// A question is a fit, with contrasts of length 1.
type question struct {
	Fit
	Directions dense.Mat // a column for each contrast
}

const (
	// leastFreedom is what three equal units give, less rounding. With less, an estimate rests on one unit or two.
	leastFreedom = 1.999
	// mostUnseen is the rounding of the share that units with a leverage of 1 bear. They show nothing of their noise.
	mostUnseen = 1e-7
	// leastEvents is how many units a class needs, less rounding. With fewer its log odds are far from normal.
	leastEvents = 4.999
	// leastVariance is the share of the pooled variance under which the residuals that bear on an estimate are rounding.
	leastVariance = 1e-20
	// ampleFreedom is that from which a standard error is seldom much too small, even if the noise is skewed.
	ampleFreedom = 50
	// rareShare is that of the clusters under which a term's degrees of freedom make it a rare one. A term that most
	// clusters inform can rightly have an error far under the pooled one, since their own effects may cancel in it.
	rareShare = 0.1
)

// spread returns that of direction j, in units of the noise.
func (q question) spread(t *tally, j int, clustered bool) Spread {
	variance := t.Sums.At(influence2, j)
	freedom, ifEqual := t.freedom(j)
	informed := freedom >= leastFreedom || !clustered && t.oneOutlier(j)
	freedom = min(freedom, max(ifEqual, leastFreedom))
	if q.Classes > 0 {
		events := min(t.events(0), t.events(1+j/q.Coefficients.Cols))
		informed = informed && events >= leastEvents
		// The residuals of a rare class are far from normal, and a few of them make most of the variance.
		const normalKurtosis = 3
		freedom = min(freedom, events-1, normalKurtosis*variance*variance/t.Sums.At(influence4, j))
	}
	pooled := t.Noise[0] / t.Noise[1]
	if !informed || t.Sums.At(unseen, j) > mostUnseen || !(variance > leastVariance*pooled) {
		return Spread{Error: math.NaN(), Freedom: math.NaN(), Pooled: math.NaN()}
	}
	s := Spread{Error: math.Sqrt(variance), Freedom: max(freedom, 1)}
	doubtful := q.Classes > 0 || freedom < ampleFreedom
	if clustered {
		doubtful = freedom < min(ampleFreedom, rareShare*float64(t.Units))
	}
	if doubtful {
		s.Pooled = math.Sqrt(pooled)
	}
	return s
}
