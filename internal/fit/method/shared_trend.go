package method

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/shape"
)

// timeFeature returns the feature of the column that orders the rows in time, or else of the first date. It is −1 if
// there is none.
func (j *Job) timeFeature() int {
	found, first := -1, 0
	for _, in := range j.Encoding.Inputs() {
		if in.Range != nil && j.isNamedTime(&in) {
			return first
		}
		if found < 0 && prepare.IsTimeline(&in) {
			found = first
		}
		first += in.Width()
	}
	return found
}

// withTrend lets a fit go on past its latest time, if it has one, at a slope that its shape allows.
func (j *Job) withTrend(m *shape.Model, class shapeClass) (*shape.Model, error) {
	feature := j.timeFeature()
	if feature < 0 {
		return m, nil
	}
	s, err := j.seriesAlong(feature)
	count := len(s.times)
	if err != nil || count < 2 {
		return m, err
	}
	share := s.steadiestShare()
	trend := shape.Trend{Feature: feature, End: s.times[count-1], Anchor: s.times[count-1]}
	trend.Slope = min(max(s.slopeBefore(count, share), -m.L()), m.L())
	// A convex or a monotone fit curls up at its end to follow the noise, so its trend starts from further in.
	const curled = 0.1 // the share of the times that this can take
	inner := s.times[count-1-int(min(curled, cmp.Or(share/2, curled))*float64(count))]
	switch class {
	case convexShape:
		trend.Anchor = inner
	case risingShape, fallingShape:
		if trend.Slope == 0 || (trend.Slope > 0) != (class == risingShape) {
			return m, nil
		}
		ends, err := m.Predict(j.ctx(), mat.NewVecDense(2, []float64{inner, trend.End}))
		if err != nil {
			return nil, err
		}
		// It must not turn back, so it stays level until that trend has caught up.
		trend.End = max(trend.End, inner+(ends.At(1, 0)-ends.At(0, 0))/trend.Slope)
		trend.Anchor = trend.End
	}
	return m.WithTrend(trend)
}

// A series is the different times in order, each with the mean target and the total weight of its rows.
type series struct{ times, values, weights []float64 }

// seriesAlong returns that of a feature, once the linear effects of the others are taken from the targets.
func (j *Job) seriesAlong(feature int) (s series, err error) {
	rows := j.matrices()
	x := dense.From(rows.X)
	y := dense.From(rows.Y)
	effects := make([]float64, x.Cols)
	if x.Cols > 1 {
		m, err := linear.OLS{Weights: rows.Weights, Budget: j.budget()}.Fit(j.ctx(), rows.X, rows.Y)
		if err != nil {
			return s, err
		}
		mat.Col(effects, 0, m.Coefficients())
		effects[feature] = 0
	}
	order := dense.Indexes(x.Rows)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(x.At(a, feature), x.At(b, feature)) })
	for _, i := range order {
		weight := 1.0
		if rows.Weights != nil {
			weight = rows.Weights[i]
		}
		if weight > 0 {
			s.add(x.At(i, feature), y.At(i, 0)-dense.Dot(effects, x.Row(i)), weight)
		}
	}
	return s, nil
}

func (s *series) add(time, value, weight float64) {
	last := len(s.times) - 1
	if last < 0 || s.times[last] != time {
		s.times = append(s.times, time)
		s.values = append(s.values, value)
		s.weights = append(s.weights, weight)
		return
	}
	s.weights[last] += weight
	s.values[last] += (value - s.values[last]) * weight / s.weights[last]
}

// slope returns that of least squares on at least two of the times.
func (s series) slope(from, to int) float64 {
	times, values, weights := s.times[from:to], s.values[from:to], s.weights[from:to]
	centre := stat.Mean(times, weights)
	level := stat.Mean(values, weights)
	products, squares := 0.0, 0.0
	for i, time := range times {
		products += weights[i] * (time - centre) * (values[i] - level)
		squares += weights[i] * (time - centre) * (time - centre)
	}
	return products / squares
}

// slopeBefore returns the slope over the last share of the times before an end. A share of 0 is flat.
func (s series) slopeBefore(end int, share float64) float64 {
	if share == 0 {
		return 0
	}
	return s.slope(end-max(int(share*float64(end)), 2), end)
}

// steadiestShare returns the share of the times whose slope best foretold that of the next fifth, at a few cuts.
func (s series) steadiestShare() float64 {
	const (
		cuts, parts = 4, 5
		clearGain   = 0.5 // of the error, which a later share must reach, since it is the noisier
	)
	ahead := max(len(s.times)/parts, 2)
	best, least := 1.0, math.Inf(1)
	for _, share := range []float64{1, 0, 1. / 2, 1. / 4, 1. / 8, 1. / 16} {
		squares := 0.0
		for k := range cuts {
			if cut := len(s.times) - ahead - k*ahead/2; cut > 2 {
				miss := s.slopeBefore(cut, share) - s.slope(cut, cut+ahead)
				squares += miss * miss
			}
		}
		if squares < clearGain*least {
			best, least = share, squares
		}
	}
	return best
}
