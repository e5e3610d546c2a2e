package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer"
)

func beyondExperiments() []Experiment {
	return []Experiment{
		{
			Name:  "beyond",
			Claim: "Least squares marks rows outside its data or with a guessed cell, and its intervals hold them or are empty.",
			run:   beyondLeastSquares,
		},
		{
			Name:  "beyond-auto",
			Claim: "So do the intervals and class sets of the automatic fit.",
			run:   beyondAutomatic,
		},
	}
}

func beyondLeastSquares(l *lab) {
	const cost, rows = 20, 300
	pooled := make([][]float64, len(everyDeparture))
	for _, m := range everyMess {
		covered := l.departures(string(m), everyDeparture, l.trials(cost), func(_ int, rng *rand.Rand) terrainFit {
			return l.fitTerrain(newTerrain(rng, m, false), mercer.OLS, rng, rows)
		})
		for k := range pooled {
			pooled[k] = append(pooled[k], covered.RawRowView(k)...)
		}
	}
	for _, shares := range pooled { // which show a smaller shortfall than the few fits of one mess can
		l.atLeast(shares, confidence-asymptotic)
	}
}

func beyondAutomatic(l *lab) {
	const cost, rows = 25, 160
	departures := append(slices.Clone(everyDeparture), newCombination)
	for _, task := range []mercer.Task{mercer.Regress, mercer.Classify} {
		label := fmt.Sprint(task, ", each mess in turn")
		l.departures(label, departures, l.trials(cost), func(i int, rng *rand.Rand) terrainFit {
			return l.fitTerrain(newTerrain(rng, everyMess[i%len(everyMess)], task == mercer.Classify), mercer.Auto, rng, rows)
		})
	}
}

type terrainFit struct {
	terrain
	model *mercer.Model
}

func (l *lab) fitTerrain(t terrain, method mercer.Method, rng *rand.Rand, rows int) terrainFit {
	const stray = 9999
	data, _ := t.over(t.table(rng, rows), departure{})
	data.Values().Set(rng.IntN(rows), must(data.Find("v")), stray)
	settings := mercer.Settings{Method: method, Target: "y", Group: t.group(), Seed: rng.Uint64(), Budget: alone}
	return terrainFit{t, must(settings.Fit(l.ctx, data))}
}

// try predicts new rows. It returns the share that is covered or left empty, and the mean size of the intervals or
// sets. A row that lacks its note counts as missed.
func (l *lab) try(f terrainFit, rng *rand.Rand, d departure) (covered, size float64) {
	const rows = 60
	data, y := f.over(f.fresh(rng, rows), d)
	predictions := must(f.model.Predict(l.ctx, data))
	for i := range y {
		p := predictions.At(i)
		own := p.Upper - p.Lower
		holds := math.IsNaN(own) || p.Lower <= y[i] && y[i] <= p.Upper
		if f.classifies {
			own = float64(len(p.Set))
			holds = slices.Contains(p.Set, terrainClasses[int(y[i])])
		}
		covered += event(holds && slices.ContainsFunc(p.Notes, d.isNoted)) / rows
		if len(p.Notes) == 1 && p.Notes[0] == d.note || !math.IsNaN(own) {
			size += own / rows
		}
	}
	return min(covered, 1), size
}

// departures records the coverage of each, and expects no interval or set to be uselessly wide. It returns the
// coverage by departure and trial.
func (l *lab) departures(label string, all []departure, trials int, fit func(int, *rand.Rand) terrainFit) *mat.Dense {
	l.reserve(2 * len(all) * trials)
	covered := mat.NewDense(len(all), trials, nil)
	growth := mat.NewDense(len(all), trials, nil)
	l.repeat(trials, func(i int, rng *rand.Rand) {
		fitted := fit(i, rng)
		_, usual := l.try(fitted, rng, departure{})
		for k, d := range all {
			share, size := l.try(fitted, rng, d)
			covered.Set(k, i, share)
			growth.Set(k, i, size/usual)
		}
	})
	for k, d := range all {
		l.level(label+": "+d.name, confidence, asymptotic, covered.RawRowView(k))
		l.expect(d.widest == 0 || stat.Mean(growth.RawRowView(k), nil) <= d.widest)
	}
	return covered
}
