package shape

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/run"
)

// A validation cross-validates bounds on a sample.
type validation struct {
	family   family
	team     parallel.Team
	sample   points
	unmerged bool // the sample may have equal points
	splits   []tune.Split
}

// sample returns some of the numbers below count, in order.
func (t tuner) sample(count int) []int {
	rows := tune.Sample(t.sampleSize, count, rand.New(rand.NewPCG(t.deal.Seed, 1))) // a stream apart from the deal's
	slices.Sort(rows)
	return rows
}

// onPoints validates on a sample of the points.
func (t tuner) onPoints(p points) validation { return t.validation(p, p.subset(t.sample(len(p.y)))) }

// onUnits validates on a sample of the rows from which the points came, since equal rows may be of different groups.
func (t tuner) onUnits(p points, x, y dense.Mat, weights []float64) validation {
	keys := weightedKeys(x, weights)
	var picked []key
	for _, at := range t.sample(len(keys)) {
		picked = append(picked, keys[at])
	}
	sortKeys(picked, x)
	sample := points{team: p.team.Alone(), x: dense.New[float64](len(picked), x.Cols), unit: 1}
	groups := make([]float64, len(picked))
	for at, k := range picked {
		copy(sample.x.Row(at), x.Row(k.row))
		sample.y = append(sample.y, y.At(k.row, 0)-p.level)
		sample.weights = append(sample.weights, p.weightOf(k.row, weights))
		groups[at] = t.deal.Groups[k.row]
	}
	t.deal.Groups = groups
	v := t.validation(p, sample)
	v.unmerged = true
	return v
}

func (t tuner) validation(p, sample points) validation {
	t.deal.Rows = len(sample.y)
	t.deal.Folds = min(tune.UsualFolds, t.deal.Rows)
	v := validation{family: t.family, team: p.team, sample: sample, splits: t.deal.Splits(nil)}
	// As many folds run at once as the budget holds.
	spare := float64(p.team.Bytes()) - p.bytes() - sample.bytes()
	each := 2*sample.bytes() + t.family.bytes(t.deal.Rows, p.x.Cols)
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
	sums := make([]float64, len(v.splits))
	weights := make([]float64, len(v.splits))
	failures := make([]error, len(v.splits))
	v.team.For(len(v.splits), func(_, i int) {
		sums[i], weights[i], failures[i] = v.holdOut(v.splits[i], limit)
	})
	return floats.Sum(sums) / floats.Sum(weights), cmp.Or(v.team.Err(), cmp.Or(failures...))
}

// holdOut returns the weighted sum of squared errors on one split, and the sum of those weights.
func (v validation) holdOut(split tune.Split, limit float64) (sum, weight float64, err error) {
	p := v.sample
	train := p.subset(split.Train)
	if v.unmerged {
		train.merge(train.x, dense.Shape(train.y, len(train.y), 1), train.weights)
	}
	m, err := v.family.solve(train, limit)
	if err != nil {
		return 0, 0, err
	}
	var prediction [1]float64
	for _, i := range split.Held {
		if err := m.PredictRow(prediction[:], p.x.Row(i)); err != nil {
			return 0, 0, err
		}
		residual := prediction[0] - p.y[i]
		sum += p.weights[i] * residual * residual
		weight += p.weights[i]
	}
	return sum, weight, nil
}
