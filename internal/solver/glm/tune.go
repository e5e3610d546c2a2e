package glm

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/run"
)

const (
	// A sample of this many rows, or this many for each unknown, places the best penalty well enough.
	tuningRows, tuningRowsPerUnknown = 100_000, 50
	// scoredRows is how many rows, or groups, the fits of one penalty may cover in all. A large sample uses fewer of its
	// folds.
	scoredRows = 50_000
)

// TuningSample returns the rows to tune on, in their own order. They are the same for every kind of source.
func TuningSample(team parallel.Team, source batch.Source, loss Loss, seed uint64) (pass.Rows, error) {
	const copies = 4 // of the sample: itself, its split, and as much again for the solver
	rows, features, _ := source.Dims()
	count := max(tuningRows, tuningRowsPerUnknown*features*(loss.Predictors()+1))
	count = min(count, int(float64(team.Bytes())/(copies*pass.Bytes(source, 1))))
	count = max(count, tune.UsualFolds)
	if count >= rows {
		return pass.Every(team, source, 1)
	}
	sample := tune.Sample(count, rows, rand.New(rand.NewPCG(seed, 1)))
	slices.Sort(sample)
	gathered, err := pass.Gather(team, source, sample)
	_, classes := loss.(*Softmax)
	return tune.Thinned{Sample: gathered, Share: float64(count) / float64(rows), Classes: classes}.Weighed(), err
}

// A Tuner scores falling penalties, two to a decade, by their cross-validated mean loss. Each fit starts from the last,
// and the path ends once the loss has turned. If the problem has a penalty, it is the only one.
type Tuner struct {
	Problem Problem // whose rows are Held
	// Stratify says that the targets are classes, whose shares the folds keep.
	Stratify bool
	// Groups and InTime are those of the rows.
	Groups []float64
	InTime bool
	Seed   uint64
}

// A split is the rows on the two sides of a fold, and the last fit to the first side.
type split struct {
	train, test Held
	beta        dense.Mat
}

// Trials returns the penalties, largest first, under the name "lambda".
func (t Tuner) Trials(team parallel.Team) (trials []run.Trial, err error) {
	const (
		mostPenalties = 40
		gain          = 1e-5 // under which a loss is no better
		// Columns of very different scales enter at very different penalties, with level stretches between. The path
		// crosses those, up to this length, while the loss is this near the least and the weakest column is still held.
		longestLevel, levelLoss, heldBack = 26, 1.01, 1e-3
	)
	rows := t.Problem.Rows.(Held)
	if count, _ := rows.dims(); count < tune.UsualFolds {
		return nil, check.Data("tuning needs at least %d rows, and there are %d: give lambda", tune.UsualFolds, count)
	}
	splits := t.split(team, rows)
	first, weakest := scatters(team, splits[0].train, cmp.Or(t.Problem.MeanWeight, 1))
	most := mostPenalties
	if t.Problem.Lambda > 0 {
		first, most = t.Problem.Lambda, 1
	}
	lambdaAt := func(step int) float64 { return first * math.Pow(10, -float64(step)/2) }
	search := tune.NewSearch(func(step int) (float64, error) {
		if step >= most {
			return math.Inf(1), nil
		}
		team.Advance("tuning", float64(len(trials))/float64(len(trials)+3))
		loss, err := t.score(team.Quiet(), splits, lambdaAt(step))
		trials = append(trials, run.Trial{Settings: map[string]float64{"lambda": lambdaAt(step)}, Error: loss})
		return loss, err
	})
	for {
		search.Walk(tune.Walk{Stride: 1, Moves: most, Gain: gain, Patience: 1})
		best, err := search.Best()
		last := len(trials) - 1
		level := trials[last].Error < levelLoss*trials[best].Error && lambdaAt(last) > heldBack*weakest
		if err != nil || !level || len(trials) >= min(most, longestLevel) {
			break
		}
		search.Try(last + 1)
	}
	// Rows that are alike hold less than their number suggests, so even the first penalty can be too small.
	if best, _ := search.Best(); best == 0 && most > 1 && t.Groups != nil {
		search.Walk(tune.Walk{Stride: -1, Moves: most, Gain: gain})
		slices.SortFunc(trials, func(a, b run.Trial) int { return cmp.Compare(b.Settings["lambda"], a.Settings["lambda"]) })
	}
	_, err = search.Best()
	return trials, err
}

func (t Tuner) split(team parallel.Team, rows Held) []split {
	count, cols := rows.dims()
	deal := tune.Deal{Rows: count, Folds: tune.UsualFolds, Groups: t.Groups, Forward: t.InTime, Seed: t.Seed}
	for i := 0; t.Stratify && i < count; i++ {
		deal.Classes = append(deal.Classes, int32(rows.Y.At(i, 0)))
	}
	var weights []float64
	if rows.Weights.Rows > 0 {
		weights = rows.Weights.Clone().Data
	}
	folds := deal.Splits(weights)
	affordable := int(float64(team.Bytes()) / 2 / (8 * float64(count*cols)))
	splits := make([]split, min(len(folds), max(1, min(scoredRows/deal.Independent(), affordable))))
	for i := range splits {
		splits[i] = split{train: rows.gather(folds[i].Train), test: rows.gather(folds[i].Held)}
	}
	return splits
}

// score returns the mean loss of the held-out rows at a penalty.
func (t Tuner) score(team parallel.Team, splits []split, lambda float64) (float64, error) {
	loss, weight := 0.0, 0.0
	for i := range splits {
		s, p := &splits[i], t.Problem
		p.Rows, p.Lambda = s.train, lambda
		solution, err := Solve(team, p, s.beta)
		if err != nil {
			return 0, err
		}
		s.beta = solution.Coefficients
		q := &query{Beta: s.beta, Center: make([]float64, s.beta.Cols-1), Intercept: p.Intercept}
		q.Loss = &pass.Tagged[Loss]{Value: p.Loss}
		total, err := s.test.sum(team, q)
		if err != nil {
			return 0, err
		}
		loss += total.Loss[0]
		weight += s.test.totalWeight()
	}
	return loss / max(weight, dense.Tiny), nil
}

// scatters returns the mean weight times a power of ten, near the mean column's scatter, which is a penalty that leaves
// little of the fit. It also returns the least scatter of a column that is not constant.
func scatters(team parallel.Team, rows Held, meanWeight float64) (mean, least float64) {
	const (
		largest         = 1e290 // keeps the penalty finite
		squaredRounding = 1e-28 // of a constant column's mean
	)
	count, cols := rows.dims()
	center, weight, err := means(team, rows)
	if err != nil { // the context has ended, as the first fit will find
		return 1, 1
	}
	height := min(count, dense.Depth)
	window := rows.X.Window(height, 0, center)
	sums := make([]float64, cols+1)
	y := make([]float64, height)
	weights := make([]float64, height)
	for first := 0; first < count; first += height {
		n := min(height, count-first)
		window.Move(first, n)
		rows.load(y[:n], weights[:n], first)
		window.AddNormalDiagonal(sums, weights[:n])
	}
	var varying []float64
	for j, scatter := range sums[1:] {
		if scatter > squaredRounding*weight*center[j]*center[j] {
			varying = append(varying, scatter)
		}
	}
	if varying == nil {
		return meanWeight, meanWeight
	}
	decades := math.Round(math.Log10(min(stat.Mean(varying, nil), largest) / meanWeight))
	return meanWeight * math.Pow(10, decades), slices.Min(varying)
}
