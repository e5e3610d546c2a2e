// Package simulate sets each result of the theory beside what happens, in named and seeded experiments.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// An Experiment is a claim that can be put to the test.
type Experiment struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	run   func(*lab)
}

// Experiments lists them all.
func Experiments() []Experiment {
	return []Experiment{
		{"tails", "The mean of 100 coins with p = 0.2 strays less often than each inequality allows.", tails},
		{"mean", "Intervals for a mean cover at 95%, a confidence sequence at all times at once, and betting adapts to a low variance.", meanCoverage},
		{"cvm", "The CVM counter is unbiased, and within ε = 0.5 of the count except with probability δ = 0.1.", cvmCoverage},
		{"best-predictor", "The conditional expectation has the least squared error, and any other predictor adds its squared distance from it.", bestPredictor},
		{"bayes", "No threshold errs less than the Bayes rule, between two normal classes.", bayesRisk},
		{"ols", "Least squares is unbiased, with excess risk σ²(p + 1)/n.", olsRisk},
		{"ridge", "Ridge regression trades variance for bias, exactly as its formulas say.", ridgeRisk},
		{"gauss-markov", "Least squares has less variance than other unbiased linear estimates, whatever the law of the noise.", gaussMarkov},
		{"curse", "In high dimension, the nearest of 200 points in a cube is nearly as far as any.", curse},
		{"norm", "The length of a random vector stays within a constant of √d, in any dimension.", normConcentration},
		{"jl", "A random projection keeps all squared distances among 30 points within 1 ± ε, with probability 95%.", projection},
		{"duality", "The dual of an SVM reaches the primal's optimum, by two independent solvers.", duality},
		{"representer", "Ridge regression over all of a kernel's space has the same solution as over the span of the training rows.", representer},
		{"mmd", "On equal distributions, the MMD thresholds reject far below their level, and a permutation test at it.", mmdLevel},
		{"rate-lipschitz", "The error of a Lipschitz fit falls as n^(−2/3).", lipschitzRate},
		{"rate-convex", "The error of a convex fit falls as n^(−4/5).", convexRate},
		{"rate-sparse", "The error of the best subset, where the signal is faint, is of the order σ²·s·log(ed/s)/n.", sparseRate},
		{"global", "For a ball of a kernel's space, the global complexities fall as 1/√n, and the squared critical radius faster.", globalComplexity},
		{"certificates", "Every class's certificate covers at 95%, on 200 rows with an intercept.", certificates},
	}
}

// Settings says how to run an experiment.
type Settings struct {
	Trials int // at each setting; 1,000 by default, and at least 50
	Seed   uint64
	Budget run.Budget
}

// Result is a table of what was observed and what theory says.
type Result struct {
	Experiment
	Columns []string       `json:"columns"`
	Rows    [][]run.Number `json:"rows"`
	// Labels names the rows. Without them, the first column is what the others depend on.
	Labels []string `json:"labels,omitempty"`
	LogX   bool     `json:"log_x"` // the scales that suit a plot
	LogY   bool     `json:"log_y"`
	Note   string   `json:"note,omitempty"`
	// Holds says that the claim was borne out, to within the chance of the trials.
	Holds bool `json:"holds"`
}

// Find returns the experiment of that name.
func Find(name string) (Experiment, error) {
	var names []string
	for _, e := range Experiments() {
		if names = append(names, e.Name); strings.EqualFold(e.Name, name) {
			return e, nil
		}
	}
	return Experiment{}, fmt.Errorf("there is no experiment %q; the names are %s", name, strings.Join(names, ", "))
}

// Run runs the experiment of that name.
func (s Settings) Run(ctx context.Context, name string) (*Result, error) {
	e, err := Find(name)
	if s.Trials = cmp.Or(s.Trials, 1000); s.Trials < 50 || s.Trials > 1e7 {
		err = check.Refuse("trials", "from 50 to 10,000,000", s.Trials)
	}
	if err != nil {
		return nil, err
	}
	l := &lab{Result: Result{Experiment: e, Holds: true}, Settings: s, ctx: ctx, rng: rand.New(rand.NewPCG(s.Seed, 0))}
	if err := attempt(func() { e.run(l) }); err != nil {
		return nil, err
	}
	return &l.Result, nil
}

// A lab is an experiment in progress.
type lab struct {
	Result
	Settings
	ctx context.Context
	rng *rand.Rand
}

// alone is the budget of work inside a trial.
var alone = run.Budget{Threads: 1}

// An experiment's inputs are its own, so only the end of its context can fail it. That unwinds it as a failure.
type failure struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func attempt(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			f, ours := cause.(failure)
			if err = f.error; !ours {
				panic(cause)
			}
		}
	}()
	work()
	return nil
}

// trials returns, for each of the numbers that a trial gives, its value in every one of count trials.
func (l *lab) trials(count int, trial func(rng *rand.Rand) []float64) [][]float64 {
	team, seed := parallel.New(l.ctx, l.Budget), l.rng.Uint64()
	outcomes, failures := make([][]float64, count), make([]error, count)
	team.For(count, func(_, i int) {
		failures[i] = attempt(func() { outcomes[i] = trial(rand.New(rand.NewPCG(seed, uint64(i)))) })
	})
	must(0, cmp.Or(team.Err(), cmp.Or(failures...)))
	byNumber := dense.Shape(slices.Concat(outcomes...), count, len(outcomes[0])).Transposed()
	lists := make([][]float64, byNumber.Rows)
	for j := range lists {
		lists[j] = byNumber.Row(j)
	}
	return lists
}

func (l *lab) row(values ...float64) {
	row := make([]run.Number, len(values))
	for i, v := range values {
		row[i] = run.Number(v)
	}
	l.Rows = append(l.Rows, row)
}

func (l *lab) expect(holds bool) { l.Holds = l.Holds && holds }

// mean returns that of the values, which should be within chance of want.
func (l *lab) mean(values []float64, want float64) float64 {
	mean, deviation := stat.MeanStdDev(values, nil)
	l.expect(math.Abs(mean-want) <= 5*deviation/math.Sqrt(float64(len(values))))
	return mean
}

// rate returns the share of the events, each 0 or 1, that happened. It should be within chance of most, or below.
func (l *lab) rate(events []float64, most float64) float64 {
	n, share := float64(len(events)), stat.Mean(events, nil)
	l.expect(most >= 1 || share <= most || distuv.Binomial{N: n, P: most}.Survival(math.Round(n*share)-1) > 1e-4)
	return share
}

func event(happened bool) float64 {
	if happened {
		return 1
	}
	return 0
}

func quantile(values []float64, share float64) float64 {
	return stat.Quantile(share, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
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
	return math.Pow(difference.Norm(2), 2) / float64(a.RawMatrix().Rows)
}
