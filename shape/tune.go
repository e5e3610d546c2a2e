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

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/tune"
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
	const sampleSize = 1000 // a fit to several columns takes time as the square of its points, or more
	p, err := newPoints(parallel.New(ctx, t.Lipschitz.Budget), x, y, t.Lipschitz.Weights)
	if err != nil {
		return nil, err
	}
	return p.tuned(t.Lipschitz, sampleSize, t.Seed)
}

// ConvexTuner does the same for [Convex].
type ConvexTuner struct {
	Convex Convex
	Seed   uint64
}

// Fit tunes on the rows of x and y, and fits them all.
func (t ConvexTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	const sampleSize = 300 // a fit to several columns takes time as the cube of its points
	p, err := newPoints(parallel.New(ctx, t.Convex.Budget), x, y, t.Convex.Weights)
	if err != nil {
		return nil, err
	}
	return p.tuned(t.Convex, sampleSize, t.Seed)
}

// limitAt returns the bound at a place on the grid.
func limitAt(place int) float64 { return math.Exp2(float64(place-GridSize/2) / 2) }

// tuned fits at the best bound. With several columns it chooses that on a sample of the given size.
func (p points) tuned(f family, sampleSize int, seed uint64) (*Model, error) {
	const lineSampleSize = 25_000 // one column takes near-linear time
	if p.x.Cols == 1 {
		sampleSize = lineSampleSize
	}
	if len(p.y) == 1 { // which leaves none to hold out
		return p.fit(f, limitAt(p.start()))
	}
	if err := p.reserve(f.bytes(p.x.Rows, p.x.Cols)); err != nil { // now, and not after the search
		return nil, err
	}
	best, trials, err := p.validation(f, sampleSize, seed).search(p.start())
	if err != nil {
		return nil, err
	}
	m, err := p.fit(f, limitAt(best))
	if err != nil {
		return nil, err
	}
	m.saved.Trials = trials
	return m, nil
}

// start returns the place on the grid of the slope that spans y across x.
func (p points) start() int {
	columns := p.x.Transposed()
	variance := 0.0
	for j := range columns.Rows {
		variance += stat.PopVariance(columns.Row(j), nil)
	}
	squaredSlope := cmp.Or(stat.PopVariance(p.y, nil), 1) / cmp.Or(variance, 1)
	return GridSize/2 + int(min(max(math.Log2(squaredSlope), -GridSize/2), GridSize/2-1))
}

// A validation cross-validates bounds on a sample of the points.
type validation struct {
	family family
	team   parallel.Team
	sample points
	folds  tune.Folds
	count  int // of the folds
}

func (p points) validation(f family, sampleSize int, seed uint64) validation {
	rows := tune.Sample(sampleSize, len(p.y), rand.New(rand.NewPCG(seed, 1))) // a stream apart from the deal's
	slices.Sort(rows)
	v := validation{family: f, team: p.team, sample: p.subset(rows), count: min(tune.UsualFolds, len(rows))}
	v.folds = tune.Deal{Rows: len(rows), Folds: v.count, Seed: seed}.Deal()
	// As many folds run at once as the budget holds.
	spare := float64(p.team.Bytes()) - p.bytes() - v.sample.bytes()
	each := v.sample.bytes() + f.bytes(len(rows), p.x.Cols)
	v.team.Threads = int(max(1, min(float64(p.team.Threads), spare/each)))
	return v
}

// search walks the grid downhill from a place, in ever shorter strides. It returns the best place, and its trials
// in rising order.
func (v validation) search(start int) (best int, trials []run.Trial, err error) {
	const (
		firstStride = 4    // a factor of four in the bound
		leastGain   = 1e-6 // of the error; less is the solvers' noise, where the bound no longer binds
	)
	least := math.Inf(1)
	search := tune.NewSearch(func(step int) (float64, error) {
		place := start + step
		if place < 0 || place >= GridSize {
			return math.Inf(1), nil
		}
		loss, err := v.meanSquare(limitAt(place))
		trials = append(trials, run.Trial{Settings: map[string]float64{"lipschitz": limitAt(place)}, Error: loss})
		if loss < least*(1-leastGain) { // any other counts as a tie, which the earlier step wins
			least = loss
		}
		return least, err
	})
	for stride := firstStride; stride > 0; stride /= 2 {
		search.Descend(tune.Walk{Stride: stride, Moves: GridSize})
	}
	slices.SortFunc(trials, func(a, b run.Trial) int {
		return cmp.Compare(a.Settings["lipschitz"], b.Settings["lipschitz"])
	})
	step, err := search.Best()
	return start + step, trials, err
}

// meanSquare returns the weighted mean squared error of held-out points at a bound.
func (v validation) meanSquare(limit float64) (float64, error) {
	sums := make([]float64, v.count)
	failures := make([]error, v.count)
	v.team.For(v.count, func(_, fold int) {
		sums[fold], failures[fold] = v.holdOut(fold, limit)
	})
	return floats.Sum(sums) / floats.Sum(v.sample.weights), cmp.Or(v.team.Err(), cmp.Or(failures...))
}

// holdOut returns the weighted sum of squared errors on one fold.
func (v validation) holdOut(fold int, limit float64) (sum float64, err error) {
	p := v.sample
	train, held := v.folds.Split(fold)
	m, err := v.family.solve(p.subset(train), limit)
	if err != nil {
		return 0, err
	}
	var prediction [1]float64
	for _, i := range held {
		if err := m.PredictRow(prediction[:], p.x.Row(i)); err != nil {
			return 0, err
		}
		residual := prediction[0] - p.y[i]
		sum += p.weights[i] * residual * residual
	}
	return sum, nil
}
