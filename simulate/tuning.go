package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/table"
)

func tuningExperiments() []Experiment {
	return []Experiment{
		{
			Name: "tuning", run: tuningOnUnits,
			Claim: "Where the columns tell users apart, a tuned method does about as well on new users as a linear fit " +
				"with a good penalty, and reports about that error.",
		},
		{
			Name: "probabilities", run: classProbabilities,
			Claim: "The likeliest class of an SVM or of a tuned logistic fit is right as often as its probability says, and " +
				"a rare one comes as often.",
		},
	}
}

// timed is the mess of a crowd whose users come one after another, and are known only by the time.
const timed mess = "time"

// A crowd makes tables whose columns tell the users apart, and whose target is mostly the user's own. Only the first
// column has an effect.
type crowd struct {
	mess       mess // grouped, copied or timed
	classifies bool
}

// table returns so many rows for each user, and their targets.
func (c crowd) table(rng *rand.Rand, users, each int) (*table.Table, []float64) {
	const columns, effect = 8, 0.7
	own := 0.1 // the spread of a row about its user
	if c.mess == copied {
		own = 0
	}
	traits := random(users, columns+1, rng.NormFloat64)
	cells := random(users*each, columns+1, rng.NormFloat64)
	cells.Apply(func(i, j int, v float64) float64 { return traits.At(i/each, j) + own*v }, cells)
	var f frame
	for j := range columns {
		f.number(fmt.Sprint("x", j), valuesOf(cells, func(row []float64) float64 { return row[j] }).RawMatrix().Data)
	}
	y := make([]float64, users*each)
	user := make([]float64, users*each)
	for i := range y {
		y[i], user[i] = effect*cells.At(i, 0)+cells.At(i, columns), float64(i/each)
	}
	if c.mess != copied {
		f.number("user", user)
	}
	if c.classifies {
		y = apply(y, func(v float64) float64 { return event(v > 0) })
		f.category("y", y, []string{"no", "yes"})
	} else {
		f.number("y", y)
	}
	return f.table(), y
}

// settings tells a method of the crowd's units.
func (c crowd) settings(s mercer.Settings) mercer.Settings {
	s.Target, s.Budget = "y", alone
	switch c.mess {
	case grouped:
		s.Group = "user"
	case timed:
		s.Time, s.Drop = "user", []string{"user"}
	}
	return s
}

// A tunedMethod is one with the loss that its tuner reports, and a linear fit to set beside it.
type tunedMethod struct {
	name         string
	tuned, fixed mercer.Settings
	loss         miss
}

// A miss is the loss of a prediction, given the target or the index of its class.
type miss func(p mercer.Prediction, y float64) float64

func squaredMiss(p mercer.Prediction, y float64) float64 { return square(p.Value - y) }
func logMiss(p mercer.Prediction, y float64) float64     { return -math.Log(p.Probabilities[int(y)]) }

func tunedMethods() []tunedMethod {
	const centers = 40 // one for each user
	ridge := mercer.Settings{Method: mercer.Ridge, Lambda: new(80.0)}
	logistic := mercer.Settings{Method: mercer.Logistic, Lambda: new(15.0)}
	kernelLogistic := mercer.Settings{Method: mercer.Logistic, Kernel: kernel.Gaussian{}, Centers: new(centers)}
	return []tunedMethod{
		{"ridge", mercer.Settings{Method: mercer.Ridge}, ridge, squaredMiss},
		{"knn", mercer.Settings{Method: mercer.KNN}, ridge, squaredMiss},
		{"krr", mercer.Settings{Method: mercer.KRR, Centers: new(2 * centers)}, ridge, squaredMiss},
		{"logistic", mercer.Settings{Method: mercer.Logistic, Tune: []string{"lambda"}}, logistic, logMiss},
		{"kernel logistic", kernelLogistic, logistic, logMiss},
		{"svm", mercer.Settings{Method: mercer.SVM}, logistic, squaredMiss},
	}
}

func tuningOnUnits(l *lab) {
	const (
		users, each, newUsers = 40, 4, 400
		// A method that can bend pays for that on so few users. The best of many errors on them is also lower than a new one.
		mostExcess, leastReported = 1.25, 0.75
	)
	l.Columns = []string{"tuning error", "on new users", "linear fit"}
	for _, m := range tunedMethods() {
		for _, mess := range []mess{grouped, copied, timed} {
			c := crowd{mess, m.fixed.Method == mercer.Logistic}
			count := l.trials(25)
			reported := make([]float64, count)
			tuned := make([]float64, count)
			fixed := make([]float64, count)
			l.repeat(count, func(i int, rng *rand.Rand) {
				train, _ := c.table(rng, users, each)
				fresh, y := c.table(rng, newUsers, 1)
				model := must(c.settings(m.tuned).Fit(l.ctx, train))
				reported[i] = reportedError(model.Summary())
				tuned[i] = l.meanLoss(model, fresh, y, m.loss)
				fixed[i] = l.meanLoss(must(c.settings(m.fixed).Fit(l.ctx, train)), fresh, y, m.loss)
			})
			l.Labels = append(l.Labels, fmt.Sprintf("%s, %s", m.name, mess))
			l.row(stat.Mean(reported, nil), stat.Mean(tuned, nil), stat.Mean(fixed, nil))
			l.meanAtMost(tuned, fixed, mostExcess)
			l.meanAtMost(tuned, reported, 1/leastReported)
		}
	}
}

// reportedError returns the tuning error or, where a summary has none, the least of its trials.
func reportedError(s mercer.Summary) float64 {
	if s.TuningError != nil {
		return float64(*s.TuningError)
	}
	return tune.Best(s.Tuning).Error
}

func (l *lab) meanLoss(m *mercer.Model, t *table.Table, y []float64, loss miss) float64 {
	predictions := must(m.Predict(l.ctx, t))
	sum := 0.0
	for row, target := range y {
		sum += loss(predictions.At(row), target)
	}
	return sum / float64(len(y))
}

// meanAtMost expects the mean of some values to be within chance of a multiple of that of their partners, or below it.
func (l *lab) meanAtMost(values, partners []float64, multiple float64) {
	const standardErrors = 4 // which a true claim with a margin almost never passes
	excess := slices.Clone(values)
	for i, partner := range partners {
		excess[i] -= multiple * partner
	}
	mean, deviation := stat.MeanStdDev(excess, nil)
	l.expect(mean <= standardErrors*deviation/math.Sqrt(float64(len(excess))))
}
