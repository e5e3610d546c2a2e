package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
)

// softmax replaces scores by probabilities.
func softmax(scores []float64, sharpness float64) {
	floats.AddConst(-floats.Max(scores), scores)
	for k, score := range scores {
		scores[k] = math.Exp(sharpness * score)
	}
	floats.Scale(1/floats.Sum(scores), scores)
}

// sharpness returns the multiple of the scores with the least log loss. The labels are smoothed by about one row, so
// that a sample without errors does not ask for certainty.
func sharpness(rows pass.Rows, scores dense.Mat) float64 {
	// The grid spans a factor of about thirty on each side of its start.
	const start, factor, steps = 3.1, 1.1, 36
	smoothing := 1 / float64((scores.Rows+2)*scores.Cols)
	probabilities := make([]float64, scores.Cols)
	multipleAt := func(step int) float64 { return start * math.Pow(factor, float64(step)) }
	search := tune.NewSearch(func(step int) (loss float64, _ error) {
		if step < -steps || step > steps {
			return math.Inf(1), nil
		}
		for i := range scores.Rows {
			copy(probabilities, scores.Row(i))
			softmax(probabilities, multipleAt(step))
			for k, probability := range probabilities {
				loss -= rows.Weight(i) * (rows.Y.At(i, k) + smoothing) * math.Log(probability+dense.Tiny)
			}
		}
		return loss, nil
	})
	for _, stride := range []int{8, 4, 2, 1} { // the loss is convex in the multiple
		search.Descend(tune.Walk{Stride: stride, Moves: steps})
	}
	best, _ := search.Best()
	return multipleAt(best)
}

// fitSpread learns where errors are large, from the prediction alone or from the features too. Without enough rows, or
// if its solver struggles, the spread is the same everywhere.
func (e *ensemble) fitSpread(team parallel.Team, rows pass.Rows, predicted dense.Mat, seed uint64) error {
	const (
		fewestRows, mostRows = 20, 4000
		centers              = 150
		// A spread learned from few rows is mostly noise, which widens every interval. It is halved at this many.
		halvingRows = 80
	)
	n := min(rows.X.Rows, mostRows)
	whole := predicted.Clone()
	for i := range whole.Data {
		whole.Data[i] += linearPart(rows.X.Row(i), e.Axes)
	}
	ranks := newScaler(whole)
	if n < fewestRows || len(ranks.Ranked) == 0 {
		return nil
	}
	x := dense.New[float64](n, rows.X.Cols+2)
	dense.Copy(x, rows.X.RowRange(0, n))
	ranks.apply(x.ColRange(rows.X.Cols, x.Cols), whole.RowRange(0, n))
	logs := logErrors(rows.Y.RowRange(0, n), predicted)
	sizes := dense.Gonum(logs)

	least := math.Inf(1)
	for _, m := range e.spreadMetrics(x.Cols) {
		z := dense.Gonum(m.of(x))
		k := kernel.Matern{Nu: 1.5, Gamma: kernel.MedianGamma(kernel.Laplacian{}, z) / 2}
		tuner := krr.Tuner{Ridge: krr.Ridge{Kernel: k, Seed: seed, Budget: team.Budget}, Centers: new(centers)}
		tuner.Groups, tuner.InTime = rows.Range(0, n).Groups, rows.InTime
		model, err := tuner.Fit(team.Context(), z, sizes)
		if struggled(err) {
			continue
		}
		if err != nil {
			return err
		}
		fitted, err := model.Predict(team.Context(), z)
		if err != nil {
			return err
		}
		if trials := model.Trials(); trials[len(trials)-1].Error < least {
			least = trials[len(trials)-1].Error
			e.Spread = &member{Family: "spread", Metric: m, Share: float64(n) / float64(n+halvingRows), model: model}
			e.Ranks = ranks
			e.SpreadShift = -e.Spread.Share * stat.Mean(logs.Data, nil)
			for side, limit := range []float64{mat.Min(fitted), mat.Max(fitted)} {
				e.SpreadLimits[side] = e.Spread.Share*limit + e.SpreadShift
			}
		}
	}
	return nil
}

// logErrors returns the logarithm of the size of each row's error.
func logErrors(y, predicted dense.Mat) dense.Mat {
	const floor = 0.02 // of the mean size, so that a lucky row is no outlier
	sizes := dense.New[float64](y.Rows, 1)
	for i := range sizes.Data {
		sizes.Data[i] = math.Abs(predicted.At(i, 0) - y.At(i, 0))
	}
	least := floor*stat.Mean(sizes.Data, nil) + dense.Tiny
	for i, size := range sizes.Data {
		sizes.Data[i] = math.Log(size + least)
	}
	return sizes
}

// spreadMetrics returns two metrics on so many columns, of which the last are the prediction and its rank. One has only
// that rank. The other has the features' ranks too, which together weigh twice as much as it.
func (e *ensemble) spreadMetrics(columns int) []*metric {
	prediction, rank := columns-2, columns-1
	alone := evenMetric(columns, func(j int) bool { return j == rank })
	joint := evenMetric(columns, func(j int) bool { return j != prediction && !e.Scaler.isRanked(j) })
	joint.Weights[len(joint.Weights)-1] = math.Sqrt(float64(len(joint.Weights)+1) / 2)
	return []*metric{alone, joint}
}
