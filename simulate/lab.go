package simulate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// A lab is an experiment in progress.
type lab struct {
	Result
	Settings
	ctx context.Context
	rng *rand.Rand
}

// alone is the budget of work inside a trial.
var alone = run.Budget{Threads: 1}

// An experiment's inputs are its own, so only its context or its budget can stop it. That unwinds it as a failure,
// which attempt turns back into an error.
type failure struct{ error }

func must[T any](value T, err error) T {
	stopOn(err)
	return value
}

func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// stopOn unwinds the experiment if there is an error.
func stopOn(err error) {
	if err != nil {
		panic(failure{err})
	}
}

const (
	// confidence is that of every interval and bound that an experiment tests, and alpha is its chance of failing.
	confidence = check.DefaultConfidence
	alpha      = 1 - confidence
	// significance is the chance that a true claim fails one check. It is small enough for the many of a whole run.
	significance = 1e-4
	// cheapTrials is how many times as often a trial of a few random numbers is run.
	cheapTrials = 20
)

// reserve stops the experiment unless there is room for that many results.
func (l *lab) reserve(numbers int) {
	const copies = 3 // the results, a sorted copy, and those of the last setting, which wait for the collector
	stopOn(l.Budget.Reserve(copies*8*float64(numbers), "keeping the results of the trials", "ask for fewer trials"))
}

// repeat runs count trials, each on a random stream of its own.
func (l *lab) repeat(count int, trial func(i int, rng *rand.Rand)) {
	const trialBytes = 8 << 20 // about what the largest takes, a fit to 32,000 rows
	team, _ := parallel.New(l.ctx, l.Budget).Sharing(trialBytes)
	seed := l.rng.Uint64()
	failures := make([]error, team.Threads)
	team.For(count, func(worker, i int) {
		if failures[worker] == nil {
			failures[worker] = attempt(func() { trial(i, rand.New(rand.NewPCG(seed, uint64(i)))) })
		}
	})
	stopOn(team.Err())
	stopOn(cmp.Or(failures...))
}

// sample returns the number that each of count trials gives.
func (l *lab) sample(count int, trial func(rng *rand.Rand) float64) []float64 {
	l.reserve(count)
	values := make([]float64, count)
	l.repeat(count, func(i int, rng *rand.Rand) { values[i] = trial(rng) })
	return values
}

// samplePairs is sample for a trial that gives two numbers.
func (l *lab) samplePairs(count int, trial func(rng *rand.Rand) (float64, float64)) (first, second []float64) {
	l.reserve(2 * count)
	first = make([]float64, count)
	second = make([]float64, count)
	l.repeat(count, func(i int, rng *rand.Rand) { first[i], second[i] = trial(rng) })
	return first, second
}

func (l *lab) row(values ...float64) {
	row := make([]run.Number, len(values))
	for i, v := range values {
		row[i] = run.Number(v)
	}
	l.Rows = append(l.Rows, row)
}

// expect records a part of the claim.
func (l *lab) expect(holds bool) { l.Holds = l.Holds && holds }

// mean returns that of the values, which should be within chance of want.
func (l *lab) mean(values []float64, want float64) float64 {
	const standardErrors = 5 // a true claim almost never strays so far
	mean, deviation := stat.MeanStdDev(values, nil)
	l.expect(math.Abs(mean-want) <= standardErrors*deviation/math.Sqrt(float64(len(values))))
	return mean
}

// rate returns the share of the events, each 0 or 1, that happened. It should be within chance of most, or below.
func (l *lab) rate(events []float64, most float64) float64 {
	n := float64(len(events))
	share := stat.Mean(events, nil)
	if most < 1 && share > most {
		l.expect(distuv.Binomial{N: n, P: most}.Survival(math.Round(n*share)-1) > significance)
	}
	return share
}

// rateOf is rate for the event that a value meets a condition.
func (l *lab) rateOf(values []float64, happened func(v float64) bool, most float64) float64 {
	return l.rate(apply(values, func(v float64) float64 { return event(happened(v)) }), most)
}

func apply(values []float64, f func(v float64) float64) []float64 {
	results := make([]float64, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

func square(v float64) float64 { return v * v }

func event(happened bool) float64 {
	if happened {
		return 1
	}
	return 0
}

func quantile(values []float64, share float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return stat.Quantile(share, stat.Empirical, sorted, nil)
}

func random(rows, cols int, draw func() float64) *mat.Dense {
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return draw() }, x)
	return x
}

// valuesOf returns a column of f at each row.
func valuesOf(x *mat.Dense, f func(row []float64) float64) *mat.Dense {
	y := mat.NewDense(x.RawMatrix().Rows, 1, nil)
	y.Apply(func(i, _ int, _ float64) float64 { return f(x.RawRowView(i)) }, y)
	return y
}

func noisy(truth *mat.Dense, sigma float64, rng *rand.Rand) *mat.Dense {
	return valuesOf(truth, func(row []float64) float64 { return row[0] + sigma*rng.NormFloat64() })
}

func meanSquare(a, b *mat.Dense) float64 {
	var difference mat.Dense
	difference.Sub(a, b)
	return square(difference.Norm(2)) / float64(a.RawMatrix().Rows)
}
