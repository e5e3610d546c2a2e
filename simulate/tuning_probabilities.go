package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
)

// A forecast is a method whose probabilities are put to the test, and the tables to fit and to predict.
type forecast struct {
	name     string
	settings mercer.Settings
	tables   func(rng *rand.Rand) (train, fresh *table.Table)
}

const forecastRows, forecastFreshRows = 300, 400

func forecasts() (all []forecast) {
	// This machine can learn its rows by heart, so it is the calibration that has to be right.
	svm := mercer.Settings{Method: mercer.SVM, Probabilities: true, Cost: new(3.0), Gamma: new(0.5)}
	logistic := mercer.Settings{Method: mercer.Logistic, Tune: []string{"lambda"}}
	add := func(name string, s mercer.Settings, w world) {
		s.Group = w.group()
		all = append(all, forecast{name, s, func(rng *rand.Rand) (train, fresh *table.Table) {
			return w.table(rng, forecastRows), w.fresh(rng, forecastFreshRows)
		}})
	}
	for _, mess := range everyMess {
		add(fmt.Sprint("svm, ", mess), svm, world{mess, true})
		add(fmt.Sprint("logistic, ", mess), logistic, world{mess, true})
	}
	weighted := svm
	weighted.Balanced = true
	add("svm, class weights", weighted, world{rare, true})

	users := crowd{grouped, true}
	telltale := func(rng *rand.Rand) (train, fresh *table.Table) {
		const each = 3
		train, _ = users.table(rng, forecastRows/each, each)
		fresh, _ = users.table(rng, forecastFreshRows, 1)
		return train, fresh
	}
	const overlapping, apart = 2.5, 6.0 // radii
	circle := func(radius float64) func(*rand.Rand) (train, fresh *table.Table) {
		return func(rng *rand.Rand) (train, fresh *table.Table) {
			return manyClasses(rng, forecastRows, radius), manyClasses(rng, forecastFreshRows, radius)
		}
	}
	return append(all,
		forecast{"svm, telltale groups", users.settings(svm), telltale},
		forecast{"svm, 8 classes", svm, circle(overlapping)},
		forecast{"svm, 8 distinct classes", svm, circle(apart)},
		forecast{"logistic, 8 classes", logistic, circle(overlapping)},
	)
}

// manyClasses returns rows of classes that lie around a circle, beside some columns of noise.
func manyClasses(rng *rand.Rand, rows int, radius float64) *table.Table {
	const columns = 4
	names := []string{"n", "ne", "e", "se", "s", "sw", "w", "nw"}
	x := random(rows, columns, rng.NormFloat64)
	y := make([]float64, rows)
	for i := range y {
		y[i] = float64(rng.IntN(len(names)))
		sin, cos := math.Sincos(2 * math.Pi * y[i] / float64(len(names)))
		floats.AddScaled(x.RawRowView(i)[:2], radius, []float64{sin, cos})
	}
	var f frame
	for j := range columns {
		f.number(fmt.Sprint("x", j), mat.Col(nil, j, x))
	}
	f.category("y", y, names)
	return f.table()
}

func classProbabilities(l *lab) {
	l.Columns = levelColumns
	for _, f := range forecasts() {
		f.settings.Target, f.settings.Budget = "y", alone
		count := l.trials(25)
		likeliest := newClaims(count)
		last := newClaims(count)
		l.repeat(count, func(i int, rng *rand.Rand) {
			train, fresh := f.tables(rng)
			m := must(f.settings.Fit(l.ctx, train))
			likeliest.stated[i], likeliest.observed[i] = l.forecast(m, fresh, floats.MaxIdx)
			last.stated[i], last.observed[i] = l.forecast(m, fresh, func(p []float64) int { return len(p) - 1 })
		})
		l.Labels = append(l.Labels, f.name)
		l.row(stat.Mean(likeliest.stated, nil), float64(count), stat.Mean(likeliest.observed, nil))
		l.calibrated(likeliest)
		l.calibrated(last)
	}
}

// claims holds, for each trial, the mean probability of an event and how often it happened.
type claims struct{ stated, observed []float64 }

func newClaims(trials int) claims { return claims{make([]float64, trials), make([]float64, trials)} }

// calibrated expects the two to agree. Probabilities that are too timid fail as well as those that are too sure.
func (l *lab) calibrated(c claims) {
	allowing := func(v float64) float64 { return v + asymptotic }
	l.meanAtMost(c.stated, apply(c.observed, allowing), 1)
	l.meanAtMost(c.observed, apply(c.stated, allowing), 1)
}

// forecast returns the mean probability of the class that is picked for each row, and how often that is its class.
func (l *lab) forecast(m *mercer.Model, t *table.Table, pick func([]float64) int) (stated, observed float64) {
	predictions := must(m.Predict(l.ctx, t))
	_, columns := t.Values().Dims()
	levels := t.Column(columns - 1).Levels
	classes := m.Summary().Classes
	for row := range predictions.Len() {
		probabilities := predictions.At(row).Probabilities
		class := pick(probabilities)
		stated += probabilities[class]
		observed += event(classes[class] == levels[int(t.Values().At(row, columns-1))])
	}
	return stated / float64(predictions.Len()), observed / float64(predictions.Len())
}
