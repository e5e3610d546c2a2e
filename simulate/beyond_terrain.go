package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
)

// A terrain adds to a world's target three effects that are larger than its noise: a cubic in u, which is uniform from
// 0 to 1, a line in the log-normal w, and one for each site. Its classes are high and low targets. Three more effects
// show only in new rows: that of v, which is uniform but for one stray value in training, that of a dose which is 0
// there, and that of the difference of p and q, which nearly agree there.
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
	span [2]float64  // of a column that is outside
	twin string      // another column that the note may name
	// widest is the most that the intervals or sets may be, on average, over those of ordinary rows. It is a little more
	// than the truth needs. If it is set, no interval may be left empty for this note alone.
	widest float64
}

var everyDeparture = []departure{
	{name: "just outside", note: mercer.Note{Kind: mercer.Outside, Column: "u"}, span: [2]float64{1, 1.05}, widest: 3},
	{name: "outside", note: mercer.Note{Kind: mercer.Outside, Column: "u"}, span: [2]float64{1.2, 1.9}},
	{name: "far outside", note: mercer.Note{Kind: mercer.Outside, Column: "u"}, span: [2]float64{2, 10}},
	{name: "short of a stray", note: mercer.Note{Kind: mercer.Outside, Column: "v"}, span: [2]float64{1.2, 3}},
	{name: "no longer constant", note: mercer.Note{Kind: mercer.Outside, Column: "dose"}, span: [2]float64{1, 2}},
	{name: "filled", note: mercer.Note{Kind: mercer.Filled, Column: "w"}, widest: 3},
	{name: "filled site", note: mercer.Note{Kind: mercer.Filled, Column: "site"}, widest: 3},
	{name: "unseen", note: mercer.Note{Kind: mercer.Unseen, Column: "site"}, widest: 4},
	{name: "filled, without effect", note: mercer.Note{Kind: mercer.Filled, Column: "b"}, widest: 1.3},
	{name: "unseen, without effect", note: mercer.Note{Kind: mercer.Unseen, Column: "kind"}, widest: 1.4},
}

var newCombination = departure{
	name: "new combination", note: mercer.Note{Kind: mercer.Outside, Column: "q"}, span: [2]float64{0.3, 0.5}, twin: "p",
}

// cell returns a column's usual value, or one in the departure's span if that is the column which is outside.
func (d departure) cell(rng *rand.Rand, column string, usual float64) float64 {
	if d.note != (mercer.Note{Kind: mercer.Outside, Column: column}) {
		return usual
	}
	return d.span[0] + rng.Float64()*(d.span[1]-d.span[0])
}

// isNoted reports whether a note is the departure's.
func (d departure) isNoted(note mercer.Note) bool {
	return note == d.note || note == mercer.Note{Kind: d.note.Kind, Column: d.twin}
}

// over returns the rows of a world's table in the terrain, and their targets. Copies stay copies.
func (t terrain) over(base *table.Table, d departure) (*table.Table, []float64) {
	const rise, weight, skew, threshold, agreement = 8, 5, 0.5, 7, 0.1
	var f frame
	for j, name := range base.Names() {
		if name != "y" {
			c := base.Column(j)
			f.add(table.Column{Name: name, Kind: c.Kind, Levels: c.Levels}, mat.Col(nil, j, base.Values()))
		}
	}
	y := mat.Col(nil, must(base.Find("y")), base.Values())
	numbers := []string{"u", "w", "v", "dose", "p", "q"}
	cells := mat.NewDense(len(y), len(numbers), nil)
	site := make([]float64, len(y))
	for i := range y {
		rng := rand.New(rand.NewPCG(t.seed, math.Float64bits(y[i])))
		u := d.cell(rng, "u", rng.Float64())
		w := math.Exp(skew * rng.NormFloat64())
		v := d.cell(rng, "v", rng.Float64())
		dose := d.cell(rng, "dose", 0)
		p := rng.Float64() / 2
		apart := d.cell(rng, "q", agreement*rng.Float64())
		cells.SetRow(i, []float64{u, w, v, dose, p, p + apart})
		site[i] = float64(rng.IntN(siteCount))
		effect := t.sites[int(site[i])]
		if d.note == (mercer.Note{Kind: mercer.Unseen, Column: "site"}) {
			effect = siteSpread * rng.NormFloat64()
		}
		hidden := max(v-1, 0) + dose + max(apart/agreement-1, 0)
		y[i] += rise*(u*u*u+hidden) + weight*w + effect
	}
	for j, name := range numbers {
		f.number(name, mat.Col(nil, j, cells))
	}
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
