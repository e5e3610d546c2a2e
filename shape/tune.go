package shape

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// GridSize is the number of bounds that a tuner chooses from: the powers of √2 from 2⁻¹²⁸ up.
const GridSize = 512

// LipschitzTuner fits [Lipschitz] at the L with the least cross-validated error. It ignores Lipschitz's L.
type LipschitzTuner struct {
	Lipschitz Lipschitz
	Seed      uint64
}

// Fit tunes on the rows of x and y, and fits them all.
func (t LipschitzTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fit(parallel.New(ctx, t.Lipschitz.Budget), x, y, t.Lipschitz.Weights, nil, func(p points) (*Model, error) { return p.tuned(t.Seed, 1000, points.lipschitz) })
}

// ConvexTuner does the same for [Convex].
type ConvexTuner struct {
	Convex Convex
	Seed   uint64
}

// Fit tunes on the rows of x and y, and fits them all.
func (t ConvexTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	return fit(parallel.New(ctx, t.Convex.Budget), x, y, t.Convex.Weights, nil, func(p points) (*Model, error) {
		return p.tuned(t.Seed, 300, func(p points, limit float64) (*Model, error) { return p.convex(limit, t.Convex.Concave) })
	})
}

// tuned walks the grid downhill from the slope that spans y across x, in ever shorter strides. It uses up to most
// points of several columns.
func (p points) tuned(seed uint64, most int, solve func(points, float64) (*Model, error)) (*Model, error) {
	if p.x.Cols == 1 {
		most = 25000
	}
	folds := make([][2][]int, min(5, len(p.y))) // the points to fit and to score
	ranks := rand.New(rand.NewPCG(seed, 0)).Perm(len(p.y))
	for i, rank := range ranks {
		for f := 0; f < len(folds) && rank < most; f++ {
			held := 1 - min(1, (rank+f)%len(folds))
			folds[f][held] = append(folds[f][held], i)
		}
	}
	limitAt := func(k int) float64 { return math.Exp2(float64(k-GridSize/2) / 2) }
	losses, trials, failure := map[int]float64{}, []run.Trial(nil), error(nil)
	loss := func(k int) float64 {
		if _, known := losses[k]; !known && failure == nil {
			losses[k], failure = p.crossValidate(folds, func(p points) (*Model, error) { return solve(p, limitAt(k)) })
			trials = append(trials, run.Trial{Settings: map[string]float64{"lipschitz": limitAt(k)}, Error: losses[k]})
		}
		return losses[k]
	}
	variance, columns := 0.0, p.x.Transposed()
	for j := range columns.Rows {
		variance += stat.PopVariance(columns.Row(j), nil)
	}
	best := GridSize/2 + int(min(max(math.Log2(cmp.Or(stat.PopVariance(p.y, nil), 1)/cmp.Or(variance, 1)), -GridSize/2), GridSize/2-1))
	for stride := 4; stride > 0 && len(folds) > 1; stride /= 2 {
		for _, step := range []int{stride, -stride} {
			for best+step >= 0 && best+step < GridSize && loss(best+step) < loss(best)*(1-1e-6) {
				best += step
			}
		}
	}
	m, err := solve(p, limitAt(best))
	if err := cmp.Or(failure, err); err != nil {
		return nil, err
	}
	slices.SortFunc(trials, func(a, b run.Trial) int { return cmp.Compare(a.Settings["lipschitz"], b.Settings["lipschitz"]) })
	m.saved.Trials = trials
	return m, nil
}

func (p points) crossValidate(folds [][2][]int, solve func(points) (*Model, error)) (float64, error) {
	sums, failures := dense.New[float64](2, len(folds)), make([]error, len(folds))
	p.team.For(len(folds), func(_, f int) {
		train := points{team: p.team.Alone(), x: p.x.Gather(folds[f][0]), unit: 1}
		train.team.Progress = nil
		for _, i := range folds[f][0] {
			train.y, train.weights = append(train.y, p.y[i]), append(train.weights, p.weights[i])
		}
		var m *Model
		var prediction [1]float64
		m, failures[f] = solve(train)
		for _, i := range folds[f][1] {
			if failures[f] == nil {
				failures[f] = m.PredictRow(prediction[:], p.x.Row(i))
			}
			sums.Row(0)[f] += p.weights[i] * (prediction[0] - p.y[i]) * (prediction[0] - p.y[i])
			sums.Row(1)[f] += p.weights[i]
		}
	})
	return floats.Sum(sums.Row(0)) / floats.Sum(sums.Row(1)), cmp.Or(p.team.Err(), cmp.Or(failures...))
}
