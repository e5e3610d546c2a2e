package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
)

// scoreExperiments test the intervals of scores. The truth is always the same model's score on many new rows.
func scoreExperiments() []Experiment {
	return []Experiment{
		{
			Name:  "held-out",
			Claim: "The interval of a fit's held-out score holds its true error, from 30 rows or from 10 groups or periods.",
			run:   heldOutIntervals,
		},
		{
			Name:  "scores",
			Claim: "The intervals of an evaluation hold the true scores from 10 rows on, and are tight on 1,000.",
			run:   evaluationIntervals,
		},
		{
			Name:  "observed-coverage",
			Claim: "An evaluation's intervals for the coverage hold the true one, that of the worst class, and the mean size.",
			run:   observedCoverageIntervals,
		},
		{
			Name:  "auc",
			Claim: "The interval for the AUC holds from 5 positive rows on, for scores of any shape, and is tight with many.",
			run:   aucIntervals,
		},
		{
			Name:  "cross-validation",
			Claim: "The interval of a cross-validated score holds the true error of the fit to all the rows of a small table.",
			run:   crossValidatedIntervals,
		},
	}
}

// These many new rows measure a true score: that of one model for all trials, and that of a model of one trial.
const (
	truthRows      = 40_000
	trialTruthRows = 1000
)

func (w world) scoreLabel() string {
	if w.classifies {
		return fmt.Sprint("classes, ", w.mess)
	}
	return fmt.Sprint("amounts, ", w.mess)
}

// scoredWorlds lists each mess, for amounts and for classes.
func scoredWorlds() (worlds []world) {
	for _, classifies := range []bool{false, true} {
		for _, m := range everyMess {
			worlds = append(worlds, world{mess: m, classifies: classifies})
		}
	}
	return worlds
}

// scoredSettings returns those of a cheap fit that succeeds on any table of the world that has two classes.
func (w world) scoredSettings() mercer.Settings {
	s := mercer.Settings{Target: "y", Method: mercer.Ridge, Lambda: new(1.0), Group: w.group(), Budget: alone}
	if w.classifies {
		s.Method = mercer.Logistic
	}
	return s
}

// rowsFor returns how many rows to draw in place of so many, so that there are enough units.
func (w world) rowsFor(rows int) int {
	const fewestUnits = 10
	if w.mess == grouped {
		return max(3*rows, fewestUnits*groupRows)
	}
	return rows
}

// learnable returns a table of the world in which no value of the target is so rare that a split could lose it.
func (w world) learnable(rng *rand.Rand, rows int) *table.Table {
	const fewestPositives = 3
	for {
		t := w.table(rng, rows)
		y := must(t.Find("y"))
		positives := map[float64]bool{} // by column b, which the rows of a unit share
		for row := range rows {
			if t.Text(row, y) == "yes" {
				positives[t.Values().At(row, 1)] = true
			}
		}
		if !w.classifies || len(positives) >= fewestPositives {
			return t
		}
	}
}

func heldOutIntervals(l *lab) {
	const rows, holdout = 100, 0.3
	for _, w := range scoredWorlds() {
		s := w.scoredSettings()
		s.Holdout = new(holdout)
		fresh := w.fresh(l.rng, trialTruthRows)
		l.brackets(w.scoreLabel(), l.trials(2), loosely, func(rng *rand.Rand) []bracket {
			own := s
			own.Seed = rng.Uint64()
			m := must(own.Fit(l.ctx, w.learnable(rng, w.rowsFor(rows))))
			return heldOutBracket(m, must(m.Evaluate(l.ctx, fresh)))
		})
	}
	for _, classifies := range []bool{false, true} {
		w := world{mess: grouped, classifies: classifies}
		s := w.scoredSettings()
		s.Group, s.Time, s.Holdout = "", "user", new(0.25)
		s.Columns = []string{"a", "b"}
		fresh := w.fresh(l.rng, trialTruthRows)
		// Each user's number serves as a time, so the rows of one period share half of their noise.
		l.brackets(w.scoreLabel()+" as periods", l.trials(2), loosely, func(rng *rand.Rand) []bracket {
			m := must(s.Fit(l.ctx, w.table(rng, 40*groupRows)))
			return heldOutBracket(m, must(m.Evaluate(l.ctx, fresh)))
		})
	}
	const nearlyTight = 3 // the interval of twenty independent stretches is about 2.5 times as wide as need be
	l.forecastIntervals("independent errors in time", 0, nearlyTight)
	l.forecastIntervals("errors that last 20 days", 0.95, loosely)
}

// forecastIntervals tests the score of a line through 400 days whose noise has that autocorrelation. Its truth is the
// long-run error of such forecasts, which the trials give together.
func (l *lab) forecastIntervals(label string, memory, mostWidth float64) {
	s := world{}.scoredSettings()
	s.Time, s.Columns = "day", []string{"day"}
	scores := make([]mercer.Score, l.trials(2))
	l.repeat(len(scores), func(i int, rng *rand.Rand) {
		scores[i] = *must(s.Fit(l.ctx, series{days: 400, memory: memory}.table(rng))).Summary().Holdout
	})
	squares := 0.0
	for _, score := range scores {
		squares += float64(score.Value * score.Value)
	}
	truth := &mercer.Evaluation{Score: mercer.Score{Metric: "rmse"}}
	truth.Value = mercer.Number(math.Sqrt(squares / float64(len(scores))))
	var all []bracket
	for _, score := range scores {
		all = append(all, bracketsOf(&mercer.Evaluation{Score: score}, truth)...)
	}
	l.record(label, all, mostWidth)
}

func heldOutBracket(m *mercer.Model, truth *mercer.Evaluation) []bracket {
	return bracketsOf(&mercer.Evaluation{Score: *m.Summary().Holdout}, truth)
}

func evaluationIntervals(l *lab) {
	const trainingRows = 400
	for _, w := range scoredWorlds() {
		m := must(w.scoredSettings().Fit(l.ctx, w.learnable(l.rng, trainingRows)))
		truth := must(m.Evaluate(l.ctx, w.fresh(l.rng, truthRows)))
		evaluate := func(rows int, mostWidth float64) {
			l.brackets(fmt.Sprintf("%s, %d rows", w.scoreLabel(), rows), l.Trials, mostWidth, func(rng *rand.Rand) []bracket {
				return bracketsOf(must(m.Evaluate(l.ctx, w.table(rng, rows))), truth)
			})
		}
		evaluate(w.rowsFor(40), loosely)
		if w.mess == clean {
			evaluate(10, loosely)
			evaluate(1000, tightly)
		}
	}
}

func observedCoverageIntervals(l *lab) {
	const trainingRows, rows, truthRows = 60, 50, 5000
	var m *mercer.Model
	for _, w := range scoredWorlds() {
		if w.mess == clean { // one model of each task meets every mess
			s := mercer.Settings{Target: "y", Budget: alone}
			m = must(s.Fit(l.ctx, w.table(l.rng, trainingRows)))
		}
		truth := coverageOnly(must(m.Evaluate(l.ctx, w.fresh(l.rng, truthRows))))
		l.brackets(w.scoreLabel(), l.trials(2), anyWidth, func(rng *rand.Rand) []bracket {
			t := w.learnable(rng, w.rowsFor(rows))
			only := func(yield func(*table.Table, error) bool) { yield(t, nil) }
			return bracketsOf(must(m.EvaluateGroups(l.ctx, only, w.group())), truth)
		})
	}
}

func coverageOnly(e *mercer.Evaluation) *mercer.Evaluation {
	kept := &mercer.Evaluation{}
	for _, m := range e.Metrics {
		if slices.Contains([]string{"coverage", "worst_class_coverage", "interval_width", "set_size"}, m.Metric) {
			kept.Metrics = append(kept.Metrics, m)
		}
	}
	return kept
}

func crossValidatedIntervals(l *lab) {
	const rows, folds = 60, 5
	validate := func(label string, s mercer.Settings, trials int, fresh *table.Table, draw func(*rand.Rand) *table.Table) {
		l.brackets(label, trials, loosely, func(rng *rand.Rand) []bracket {
			t := draw(rng)
			m := must(s.Fit(l.ctx, t))
			truth := must(m.Evaluate(l.ctx, fresh))
			if s.Method == mercer.Auto {
				return heldOutBracket(m, truth)
			}
			return bracketsOf(must(s.CrossValidate(l.ctx, t, folds)), truth)
		})
	}
	for _, w := range scoredWorlds() {
		draw := func(rng *rand.Rand) *table.Table { return w.learnable(rng, w.rowsFor(rows)) }
		validate(w.scoreLabel(), w.scoredSettings(), l.trials(5), w.fresh(l.rng, trialTruthRows), draw)
	}
	// With a feature for every two rows, the folds' models are clearly worse than the saved one.
	const wideRows = 30
	draw := func(rng *rand.Rand) *table.Table { return manyWeakColumns(rng, wideRows) }
	fresh := manyWeakColumns(l.rng, trialTruthRows)
	validate("amounts, 15 columns", world{}.scoredSettings(), l.Trials, fresh, draw)
	automatic := mercer.Settings{Target: "y", Method: mercer.Auto, Budget: alone}
	validate("amounts, 15 columns, automatic fit", automatic, l.trials(25), fresh, draw)
}

// manyWeakColumns returns a table whose target is the scaled sum of 15 normal columns, plus noise.
func manyWeakColumns(rng *rand.Rand, rows int) *table.Table {
	const columns = 15
	var f frame
	y := random(rows, 1, rng.NormFloat64).RawMatrix().Data
	for j := range columns {
		x := random(rows, 1, rng.NormFloat64).RawMatrix().Data
		f.number(fmt.Sprint("x", j), x)
		for i := range y {
			y[i] += slope * x[i] / math.Sqrt(columns)
		}
	}
	f.number("y", y)
	return f.table()
}
