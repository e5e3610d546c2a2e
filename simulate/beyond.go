package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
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
	const cost, rows = 8, 300
	for _, m := range everyMess {
		l.departures(string(m), l.trials(cost), func(_ int, rng *rand.Rand) terrainFit {
			return l.fitTerrain(newTerrain(rng, m, false), mercer.OLS, rng, rows)
		})
	}
}

func beyondAutomatic(l *lab) {
	const cost, rows = 14, 200
	for _, task := range []mercer.Task{mercer.Regress, mercer.Classify} {
		l.departures(fmt.Sprint(task, ", each mess in turn"), l.trials(cost), func(i int, rng *rand.Rand) terrainFit {
			return l.fitTerrain(newTerrain(rng, everyMess[i%len(everyMess)], task == mercer.Classify), mercer.Auto, rng, rows)
		})
	}
}

// A terrain adds to a world's target three effects that are larger than its noise: a cubic in u, which is uniform from
// 0 to 1, a line in the log-normal w, and one for each site. Its classes are high and low targets.
type terrain struct {
	world
	sites      []float64
	seed       uint64
	classifies bool
}

const siteCount, siteSpread = 8, 3

func newTerrain(rng *rand.Rand, m mess, classifies bool) terrain {
	t := terrain{world: world{mess: m}, seed: rng.Uint64(), classifies: classifies}
	for range siteCount {
		t.sites = append(t.sites, siteSpread*rng.NormFloat64())
	}
	floats.AddConst(-stat.Mean(t.sites, nil), t.sites) // so that there are rows of both classes
	return t
}

// A departure is a way in which new rows differ from those of training.
type departure struct {
	name string
	note mercer.Note // that each row must have
	u    [2]float64  // its range, unless that is the usual one
	// widest is the most that the intervals or sets may be, on average, over those of ordinary rows. It is a little more
	// than the truth needs. If it is set, no interval may be left empty for this note alone.
	widest float64
}

var everyDeparture = []departure{
	{name: "just outside", note: mercer.Note{Kind: mercer.Outside, Column: "u"}, u: [2]float64{1, 1.05}, widest: 3},
	{name: "outside", note: mercer.Note{Kind: mercer.Outside, Column: "u"}, u: [2]float64{1.2, 1.9}},
	{name: "far outside", note: mercer.Note{Kind: mercer.Outside, Column: "u"}, u: [2]float64{2, 10}},
	{name: "filled", note: mercer.Note{Kind: mercer.Filled, Column: "w"}, widest: 3},
	{name: "filled site", note: mercer.Note{Kind: mercer.Filled, Column: "site"}, widest: 3},
	{name: "unseen", note: mercer.Note{Kind: mercer.Unseen, Column: "site"}, widest: 4},
	{name: "filled, without effect", note: mercer.Note{Kind: mercer.Filled, Column: "b"}, widest: 1.3},
	{name: "unseen, without effect", note: mercer.Note{Kind: mercer.Unseen, Column: "kind"}, widest: 1.4},
}

// over returns the rows of a world's table in the terrain, and their targets. Copies stay copies.
func (t terrain) over(base *table.Table, d departure) (*table.Table, []float64) {
	const rise, weight, skew, threshold = 8, 5, 0.5, 7
	var f frame
	for j, name := range base.Names() {
		if name != "y" {
			c := base.Column(j)
			f.add(table.Column{Name: name, Kind: c.Kind, Levels: c.Levels}, mat.Col(nil, j, base.Values()))
		}
	}
	y := mat.Col(nil, must(base.Find("y")), base.Values())
	u := make([]float64, len(y))
	w := make([]float64, len(y))
	site := make([]float64, len(y))
	for i := range y {
		rng := rand.New(rand.NewPCG(t.seed, math.Float64bits(y[i])))
		u[i] = rng.Float64()
		w[i] = math.Exp(skew * rng.NormFloat64())
		site[i] = float64(rng.IntN(siteCount))
		effect := t.sites[int(site[i])]
		if d.note == (mercer.Note{Kind: mercer.Unseen, Column: "site"}) {
			effect = siteSpread * rng.NormFloat64()
		}
		if d.note.Kind == mercer.Outside {
			u[i] = d.u[0] + u[i]*(d.u[1]-d.u[0])
		}
		y[i] += rise*u[i]*u[i]*u[i] + weight*w[i] + effect
	}
	f.number("u", u)
	f.number("w", w)
	f.category("site", site, []string{"A", "B", "C", "D", "E", "F", "G", "H"})
	if t.classifies {
		y = apply(y, func(v float64) float64 { return event(v > threshold) })
		f.category("y", y, terrainClasses)
	} else {
		f.number("y", y)
	}
	f.guess(d.note)
	return f.table(), y
}

var terrainClasses = []string{"low", "high"}

// guess blanks a column, or gives it a new level, if that is what a note tells of.
func (f *frame) guess(note mercer.Note) {
	j := slices.IndexFunc(f.columns, func(c table.Column) bool { return c.Name == note.Column })
	switch note.Kind {
	case mercer.Filled:
		f.values[j] = slices.Repeat([]float64{table.MissingValue()}, len(f.values[j]))
	case mercer.Unseen:
		f.columns[j].Levels = []string{"new"}
		clear(f.values[j])
	}
}

type terrainFit struct {
	terrain
	model *mercer.Model
}

func (l *lab) fitTerrain(t terrain, method mercer.Method, rng *rand.Rand, rows int) terrainFit {
	data, _ := t.over(t.table(rng, rows), departure{})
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
		covered += event(holds && slices.Contains(p.Notes, d.note)) / rows
		if len(p.Notes) == 1 && p.Notes[0] == d.note || !math.IsNaN(own) {
			size += own / rows
		}
	}
	return min(covered, 1), size
}

// departures records the coverage of each, and expects no interval or set to be uselessly wide.
func (l *lab) departures(label string, trials int, fit func(trial int, rng *rand.Rand) terrainFit) {
	l.reserve(2 * len(everyDeparture) * trials)
	covered := mat.NewDense(len(everyDeparture), trials, nil)
	growth := mat.NewDense(len(everyDeparture), trials, nil)
	l.repeat(trials, func(i int, rng *rand.Rand) {
		fitted := fit(i, rng)
		_, usual := l.try(fitted, rng, departure{})
		for k, d := range everyDeparture {
			share, size := l.try(fitted, rng, d)
			covered.Set(k, i, share)
			growth.Set(k, i, size/usual)
		}
	})
	for k, d := range everyDeparture {
		l.level(label+": "+d.name, confidence, asymptotic, covered.RawRowView(k))
		l.expect(d.widest == 0 || stat.Mean(growth.RawRowView(k), nil) <= d.widest)
	}
}
