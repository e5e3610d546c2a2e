package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
)

func coefficientExperiments() []Experiment {
	return []Experiment{
		{
			Name:  "coefficients",
			Claim: "The interval of a least-squares coefficient holds the truth, and its p-value keeps its level.",
			run:   leastSquaresCoefficients,
		},
		{
			Name:  "log-odds",
			Claim: "The interval of a logistic coefficient holds the truth, and its p-value keeps its level.",
			run:   logisticCoefficients,
		},
		{
			Name:  "ols-intervals",
			Claim: "A least-squares interval holds a new row, to within 5 points in each tenth of the predictions.",
			run:   leastSquaresIntervals,
		},
	}
}

// A termTrial is a way to draw tables and fit them, with a term whose true coefficient is known.
type termTrial struct {
	label    string
	settings mercer.Settings
	draw     func(rng *rand.Rand) *table.Table
	term     string
	truth    float64
	widest   float64 // if it is not the usual one
}

// inWorld returns the trial of a world. Its term is the one that the mess bears on most.
func inWorld(w world, rows int) termTrial {
	t := termTrial{label: string(w.mess), settings: mercer.Settings{Group: w.group()}, term: "b"}
	t.draw = func(rng *rand.Rand) *table.Table { return w.table(rng, rows) }
	switch {
	case w.mess == skewed || w.mess == sorted:
		t.term, t.truth = "a", slope
	case w.mess == rare && !w.classifies:
		t.term = "kind=west"
	}
	if w.mess == rare && w.classifies { // with so few events, some level of kind would often have none
		t.settings.Drop = []string{"kind"}
	}
	return t
}

func leastSquaresCoefficients(l *lab) {
	var trials []termTrial
	for _, m := range everyMess {
		trials = append(trials, inWorld(world{mess: m}, 200))
	}
	byUser := mercer.Settings{Group: "user"}
	weighted := mercer.Settings{Weights: "w"}
	onlyX := []string{"x"}
	byDay := mercer.Settings{Time: "day", Columns: onlyX, Holdout: new(0.0)}
	byBoth := byDay
	byBoth.Group = "user"
	dated := series{days: 200, memory: 0.8, day: table.Date}
	unlabelled := series{days: 200, memory: 0.9, unlabelled: true}
	l.testTerms(mercer.OLS, append(trials,
		termTrial{label: "12 rows", draw: evenNoise(12).table, term: "x", truth: slope},
		termTrial{label: "uneven noise, skewed x", draw: fan(200).table, term: "x", truth: slope},
		termTrial{label: "a noisy level of 4 rows", draw: noisyLevel, term: "x"},
		termTrial{label: "a level of 5 rows, y mostly 0", draw: quietLevel, term: "x"},
		termTrial{label: "the same, in groups", settings: byUser, draw: quietLevel, term: "x"},
		termTrial{label: "survey weights", settings: weighted, draw: survey, term: "x"},
		termTrial{label: "inverse variances", settings: weighted, draw: measured, term: "x", widest: 1.5},
		termTrial{label: "8 unequal groups", settings: byUser, draw: fewGroups, term: "x"},
		termTrial{label: "autocorrelation", settings: byDay, draw: dated.table, term: "x"},
		termTrial{label: "the same, unannounced", settings: mercer.Settings{Columns: onlyX}, draw: dated.table, term: "x"},
		termTrial{label: "a series without dates", draw: unlabelled.table, term: "x"},
		termTrial{label: "a panel", settings: byBoth, draw: usersOnDates, term: "x"},
	))
}

func logisticCoefficients(l *lab) {
	var trials []termTrial
	for _, m := range everyMess {
		trials = append(trials, inWorld(world{mess: m, classifies: true}, 300))
	}
	l.testTerms(mercer.Logistic, append(trials,
		termTrial{label: "balanced, 2% events", settings: mercer.Settings{Balanced: true}, draw: rareEvents, term: "x"},
		termTrial{label: "2% events, skewed x", draw: rareEventsOnSkew, term: "x"},
		termTrial{label: "three classes", draw: threeClasses, term: "x"},
	))
}

// testTerms records how often each trial's interval holds the truth. A trial without an interval claims nothing, so it
// counts as one that is infinitely wide.
func (l *lab) testTerms(method mercer.Method, trials []termTrial) {
	// widest is how many times the width that would just do an interval may typically have. Student's t on few degrees of
	// freedom takes most of that.
	const widest = 2.2
	for _, t := range trials {
		s := t.settings
		s.Target, s.Method, s.Budget = "y", method, alone
		misses, margins := l.samplePairs(l.Trials, func(rng *rand.Rand) (float64, float64) {
			all := must(s.Fit(l.ctx, t.draw(rng))).Summary().Coefficients
			c := all[slices.IndexFunc(all, func(c mercer.Coefficient) bool { return c.Name == t.term })]
			miss := math.Abs(float64(c.Estimate) - t.truth)
			margin := float64(c.Upper-c.Lower) / 2
			if math.IsNaN(margin) {
				return miss, math.Inf(1)
			}
			if rejects := c.PValue < alpha; rejects != (c.Lower > 0 || c.Upper < 0) {
				return miss, math.NaN()
			}
			return miss, margin
		})
		held := make([]float64, len(misses))
		for i, miss := range misses {
			held[i] = event(miss <= margins[i])
		}
		l.level(t.label, confidence, asymptotic, held)
		l.expect(!slices.ContainsFunc(margins, math.IsNaN)) // a p-value disagreed with its interval
		l.expect(quantile(margins, 0.5) <= cmp.Or(t.widest, widest)*quantile(misses, confidence))
	}
}

// An intervalTrial is a way to draw tables to fit, and new rows to predict.
type intervalTrial struct {
	label       string
	group       string
	draw, fresh func(rng *rand.Rand) *table.Table
	// cost is that of a trial, in usual ones.
	cost int
}

const freshRows = 500

func (r regression) intervalTrial(label string, cost int) intervalTrial {
	return intervalTrial{label: label, draw: r.table, fresh: r.with(freshRows).table, cost: cost}
}

func leastSquaresIntervals(l *lab) {
	const rows, cost = 600, 8
	var trials []intervalTrial
	for _, m := range everyMess {
		w := world{mess: m}
		complete := w
		if m == missing { // a row with a filled cell is marked, and has no such promise
			complete.mess = clean
		}
		trials = append(trials, intervalTrial{
			label: string(m), group: w.group(), cost: cost,
			draw:  func(rng *rand.Rand) *table.Table { return w.table(rng, rows) },
			fresh: func(rng *rand.Rand) *table.Table { return complete.fresh(rng, freshRows) },
		})
	}
	trials = append(trials,
		evenNoise(12).intervalTrial("12 rows", 2),
		evenNoise(40).intervalTrial("40 rows", 2),
		logNormal(rows).intervalTrial("log-normal y", cost),
		mostlyZero(rows).intervalTrial("y mostly 0", cost),
		intervalTrial{
			label: "20 groups, 6 columns of theirs", group: "user", cost: 4,
			draw: traits(20, groupRows), fresh: traits(freshRows, 1),
		},
	)
	for _, t := range trials {
		l.testIntervals(t)
	}
}

func (l *lab) testIntervals(t intervalTrial) {
	const (
		tenths    = 10
		tolerance = 0.05 // in a tenth
		// An interval that is no wider than it must be misses some rows.
		mostHeld = 0.99
	)
	s := mercer.Settings{Target: "y", Method: mercer.OLS, Group: t.group, Budget: alone}
	count := l.trials(t.cost)
	l.reserve((tenths + 1) * count)
	held := make([][]float64, tenths+1) // in each tenth, and then in all
	for k := range held {
		held[k] = make([]float64, count)
	}
	l.repeat(count, func(i int, rng *rand.Rand) {
		rows := t.fresh(rng)
		predictions := must(must(s.Fit(l.ctx, t.draw(rng))).Predict(l.ctx, rows))
		target := must(rows.Find("y"))
		order := rng.Perm(freshRows)
		slices.SortStableFunc(order, func(a, b int) int {
			return cmp.Compare(predictions.At(a).Value, predictions.At(b).Value)
		})
		for rank, row := range order {
			p := predictions.At(row)
			y := rows.Values().At(row, target)
			if !(y < p.Lower || y > p.Upper) { // an interval that is left empty claims nothing
				held[rank*tenths/freshRows][i] += float64(tenths) / freshRows
				held[tenths][i] += 1.0 / freshRows
			}
		}
	})
	l.expect(l.level(t.label, confidence, asymptotic/2, held[tenths]) < mostHeld)
	worst := slices.MinFunc(held[:tenths], func(a, b []float64) int { return cmp.Compare(floats.Sum(a), floats.Sum(b)) })
	l.level(t.label+": worst tenth", confidence, tolerance, worst)
}
