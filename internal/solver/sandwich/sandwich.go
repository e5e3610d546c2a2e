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
	// Floor, unless it is zero, is the standard error under a simple model of the noise: that all rows have the same, or
	// that it lasts as it seems to. Error can be small by luck, and an interval should be no narrower than this one gives.
	Floor float64
}

// Timing says how rows may lie in time, beside what their source says.
type Timing struct {
	// Cells holds sources of the same rows, whose groups are made by Cell. For a source in time the first gives the groups
	// too. For any other, a time counts if the residuals depend on it.
	Cells []batch.Source
	// InOrder lets independent rows count as a series in their own order, if the residuals show that they are one.
	InOrder bool
}

// An Answer is the spread of each contrast.
type Answer struct {
	Spreads  []Spread
	Clusters int // the groups, or else the eras; zero if the units are rows
	// Serial says that the residuals depend on time: that of Cells[Along], or the rows' order if Along is −1.
	Serial bool
	Along  int
}

// Answer returns the spreads of some contrasts. A contrast is a combination of the rows of Root, and there is one in
// the place of each.
func (f Fit) Answer(team parallel.Team, source batch.Source, timing Timing, contrasts dense.Mat) (Answer, error) {
	lengths := make([]float64, contrasts.Rows)
	directions := contrasts.Clone()
	for j := range lengths {
		lengths[j] = dense.SafeNorm(contrasts.Row(j))
		dense.Scale(directions.Row(j), 1/max(lengths[j], dense.Tiny))
	}
	a, err := question{Fit: f, Directions: directions.Transposed()}.answer(team, source, timing)
	if err != nil {
		return Answer{}, err
	}
	for j, length := range lengths {
		a.Spreads[j].Error *= f.Noise * length
		a.Spreads[j].Floor *= f.Noise * length
	}
	return a, team.Err()
}

// A question is a fit, with contrasts of length 1.
type question struct {
	Fit
	Directions dense.Mat // a column for each contrast
}

// answer is in units of the noise.
func (q question) answer(team parallel.Team, source batch.Source, timing Timing) (Answer, error) {
	switch source.Dependence() {
	case batch.InTime:
		return q.inTime(team, source, timing.Cells)
	case batch.Grouped:
		a, err := q.byClusters(team, source, clustering{ByGroup: true})
		if err != nil {
			return Answer{}, err
		}
		return q.allowForTime(team, a, timing.Cells, true)
	}
	t, err := q.overRows(team, source)
	if err != nil {
		return Answer{}, err
	}
	a, err := q.allowForTime(team, Answer{Spreads: q.spreads(t, false)}, timing.Cells, false)
	if err != nil || a.Serial || !timing.InOrder {
		return a, err
	}
	if series, err := t.Order.isSeries(team, source); err != nil || !series {
		return a, err
	}
	return q.inOrder(team, source)
}

func (q question) byClusters(team parallel.Team, source batch.Source, by clustering) (Answer, error) {
	t, err := q.overClusters(team, source, by)
	if err != nil {
		return Answer{}, err
	}
	return Answer{Spreads: q.spreads(t, true), Clusters: t.Units}, nil
}

func (q question) spreads(t *tally, clustered bool) []Spread {
	spreads := make([]Spread, q.Directions.Cols)
	for j := range spreads {
		spreads[j] = q.spread(t, j, clustered)
	}
	return spreads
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
	freedom, asSeen := t.freedom(j)
	informed := freedom >= leastFreedom || !clustered && t.oneOutlier(j)
	freedom = min(freedom, max(asSeen, leastFreedom))
	if q.Classes > 0 {
		events := min(t.events(0), t.events(1+j/q.Coefficients.Cols))
		informed = informed && events >= leastEvents
		// The residuals of a rare class are far from normal, and a few of them make most of the variance.
		const normalKurtosis = 3
		freedom = min(freedom, events-1, normalKurtosis*variance*variance/t.Sums.At(influence4, j))
	}
	pooled := t.Noise[0] / t.Noise[1]
	if !informed || t.Sums.At(unseen, j) > mostUnseen || !(variance > leastVariance*pooled) {
		return Spread{Error: math.NaN(), Freedom: math.NaN(), Floor: math.NaN()}
	}
	s := Spread{Error: math.Sqrt(variance), Freedom: max(freedom, 1)}
	doubtful := q.Classes > 0 || freedom < ampleFreedom
	if clustered {
		doubtful = freedom < min(ampleFreedom, rareShare*float64(t.Units))
	}
	if doubtful {
		s.Floor = math.Sqrt(pooled)
	}
	return s
}
