package auto

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// A search tries recipes on the scaled features of a sample.
type search struct {
	team    parallel.Team
	seed    uint64
	size    searchSize
	view    view
	solve   solver
	advance func()

	train, check pass.Rows
	usual        dense.Mat // some random rows, as they came
	variance     float64   // of the validation targets

	trendShares []float64 // of that of the targets, by feature

	trials     []*trial    // that an average may be chosen among
	history    []run.Trial // of all
	importance *metric     // whose weights are the sizes of an early round's gradients
	failure    error       // of the last trial that had one
}

// A solver fits kernel ridge regression.
type solver func(context.Context, krr.Ridge, batch.Source) (*krr.Model, error)

func solve(ctx context.Context, r krr.Ridge, source batch.Source) (*krr.Model, error) {
	return r.FitFrom(ctx, source)
}

// newSearch draws the sample. Its first rows are the same whatever its size.
func (f *fitting) newSearch(team parallel.Team, source batch.Source, seed uint64) (*search, error) {
	rows, features, _ := source.Dims()
	// Ranks can only add to the width, so a job that is too large without them is refused before any row is read.
	f.plan.features, f.plan.width, f.plan.targets = features, features, max(f.Classes, 1)
	most, err := f.plan.search(team, rows)
	if err != nil {
		return nil, err
	}
	count := max(most.fitted+most.checked, f.plan.scalerRows(team))
	sample, err := pass.Gather(team, source, tune.Sample(count, rows, rand.New(rand.NewPCG(seed, 1))))
	if err != nil {
		return nil, err
	}
	defer dense.Discard(team.Budget, sample.X)

	s := &search{team: team, seed: seed, solve: f.solve, advance: f.advance}
	s.view = view{Scaler: newScaler(sample.X), Classes: f.Classes, Unit: f.model.Unit, MeanWeight: f.MeanWeight}
	s.view.Axes = slices.Clone(f.Axes)
	ignoreStrays(s.view.Axes, sample.X)
	f.plan.width += len(s.view.Scaler.Ranked)
	if s.size, err = f.plan.search(team, rows); err != nil {
		return nil, err
	}
	if s.trendShares, err = s.findTrends(sample.Range(0, s.size.fitted)); err != nil {
		return nil, err
	}
	const usualRows = 500 // of which ten lie in an end that has a fiftieth
	s.usual = sample.X.RowRange(0, min(s.size.fitted, usualRows, pass.Height(features))).Clone()
	fitted, checked := s.divide(sample)
	if s.train, err = s.view.Apply(team, fitted); err != nil {
		return nil, err
	}
	if s.check, err = s.view.Apply(team, checked); err != nil {
		return nil, err
	}
	means := dense.Mat{Rows: s.check.Y.Rows, Cols: s.check.Y.Cols, Data: s.check.Means(s.check.Y)} // one row, repeated
	s.variance = squaredError(s.check, means)
	return s, nil
}

// divide returns the rows of a shuffled sample to fit and to validate on. No unit is on both sides, unless there is
// only one, and those in time are validated on the latest.
func (s *search) divide(sample pass.Rows) (fitted, checked pass.Rows) {
	const latestShare = 0.25 // more would be a longer forecast, from fewer rows, than the model is for
	units := tune.Units(sample.Groups)
	if len(units) < 2 {
		end := min(s.size.fitted+s.size.checked, sample.X.Rows)
		return sample.Range(0, s.size.fitted), sample.Range(s.size.fitted, end)
	}
	share := float64(s.size.checked) / float64(s.size.fitted+s.size.checked)
	if sample.InTime {
		share = latestShare
	} else {
		rand.New(rand.NewPCG(s.seed, 2)).Shuffle(len(units), reflect.Swapper(units))
	}
	// The last units are validated on, for as long as each brings their rows nearer to the share.
	first, rows := len(units)-1, len(units[len(units)-1])
	for first > 1 && float64(rows)+float64(len(units[first-1]))/2 < share*float64(sample.X.Rows) {
		first--
		rows += len(units[first])
	}
	some := func(units [][]int, most int) pass.Rows {
		rows := slices.Concat(units...)
		slices.Sort(rows)
		return sample.Subset(rows[:min(len(rows), most)])
	}
	return some(units[:first], s.size.fitted), some(units[first:], s.size.checked)
}

// bytes returns the memory that the search holds between its trials.
func (s *search) bytes() float64 {
	return s.train.Bytes() + s.check.Bytes() + 8*float64(len(s.trials)*len(s.check.Y.Data))
}

const (
	// worthwhile is the share of the loss that a move or a round must gain for another to follow.
	worthwhile = 0.01
	// leastLambda is the penalty under which a kernel matrix is singular to the solvers.
	leastLambda = 1e-6
	// mostMixed is the most columns whose directions are learned, since that takes an eigendecomposition a round.
	mostMixed = 1000

	linearFamily   = "linear"
	diagonalFamily = "weighted values and ranks"
)

// A setting is what a walk varies in a recipe.
type setting func(*recipe) *float64

func lambdaOf(r *recipe) *float64 { return &r.lambda }
func widthOf(r *recipe) *float64  { return &r.width }

// walk multiplies one setting by factor, or else divides it, for as long as that clearly helps.
func (s *search) walk(start *trial, factor float64, varied setting) *trial {
	const mostMoves = 4
	best := start
	walking := tune.NewSearch(func(step int) (float64, error) {
		next := start.recipe
		*varied(&next) *= math.Pow(factor, float64(step))
		switch {
		case step == 0:
			return start.loss, nil
		case next.lambda < leastLambda:
			return math.Inf(1), nil
		}
		t := s.try(next)
		best = keepBetter(best, t)
		return t.loss, nil
	})
	walking.Descend(tune.Walk{Stride: 1, Moves: mostMoves, Gain: worthwhile})
	return best
}

// keepBetter returns the better of two trials, and lets the model of the other go.
func keepBetter(a, b *trial) *trial {
	best := better(a, b)
	if best != a {
		a.model = nil
	} else if best != b {
		b.model = nil
	}
	return best
}

// An update learns a metric from the gradients of a model on it.
type update func(*metric, parallel.Team, *krr.Model) *metric

// learn updates a Laplacian fit's metric from its gradients, for a few rounds, and returns the best round.
func (s *search) learn(start *trial, family string, updated update) *trial {
	const (
		mostRounds = 4
		// Later rounds drive the weights to the strongest few columns, so these early ones give the importances.
		telling = 2
	)
	best, last := start, start
	for round := 0; round < mostRounds && last.model != nil; round++ {
		next := last.recipe
		next.family = family
		next.metric = updated(last.metric, s.team, last.model)
		if family == diagonalFamily && round < telling && next.metric != nil {
			s.importance = next.metric
		}
		if last != start {
			last.model = nil
		}
		before := best.loss
		last = s.try(next)
		best = better(best, last)
		if round > 0 && !(best.loss < (1-worthwhile)*before) {
			break
		}
	}
	if last != start {
		last.model = nil
	}
	return best
}

// run tries three families of metric, and on the best of each a few kernels. A walk takes long strides in a setting
// that the loss is flat in, such as a linear model's penalty, and short ones in a bandwidth.
func (s *search) run() error {
	const (
		laplacianWidth, laplacianLambda = 0.3, 0.01
		sharpPenalty                    = 3 // that the ℓ1 Laplacian starts from, over the Laplacian's
	)
	scaler, width := s.view.Scaler, s.train.X.Cols
	values := evenMetric(width-len(scaler.Ranked), func(int) bool { return true })
	ranks := evenMetric(width, func(j int) bool { return !scaler.isRanked(j) })
	all := evenMetric(width, func(int) bool { return true })
	laplacian := func(family string, m *metric, lambda float64) *trial {
		return s.try(recipe{family: family, metric: m, kernel: kernel.Laplacian{}, width: laplacianWidth, lambda: lambda})
	}
	linear := recipe{family: linearFamily, metric: values, kernel: kernel.Linear{}, width: 1, lambda: 1}
	s.walk(s.try(linear), 30, lambdaOf).model = nil

	plain := s.walk(laplacian("values", values, laplacianLambda), 6, lambdaOf)
	both := laplacian("values and ranks", all, plain.lambda)
	diagonal := s.learn(both, diagonalFamily, (*metric).reweighted)
	mixed := keepBetter(plain, both)
	onRanks := laplacian("ranks", ranks, plain.lambda)
	ranked := s.learn(onRanks, "weighted ranks", (*metric).reweighted)
	onRanks.model = nil
	if len(mixed.metric.Columns) <= mostMixed {
		mixed = s.learn(mixed, "learned directions", (*metric).remixed)
	}
	plain.model, both.model = nil, nil

	best := s.walk(better(better(diagonal, ranked), mixed), 4, lambdaOf)
	best = s.walk(best, 3, widthOf)
	sharp := better(diagonal, ranked).recipe
	sharp.kernel, sharp.width, sharp.lambda = kernel.LaplacianL1{}, 1, sharpPenalty*best.lambda
	s.walk(s.walk(s.try(sharp), 2.5, widthOf), 5, lambdaOf).model = nil
	smooth := best.recipe
	smooth.kernel, smooth.width = kernel.Matern{Nu: 2.5}, 1
	s.walk(s.walk(s.try(smooth), 2, widthOf), 8, lambdaOf).model = nil
	best.model = nil

	if len(s.trials) == 0 {
		return cmp.Or(s.team.Err(), s.failure)
	}
	return s.team.Err()
}
