package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/table"
)

// A mess is one way in which real tables differ from those of the theory.
type mess string

const (
	clean   mess = "clean"
	missing mess = "missing cells" // a fifth of column a
	grouped mess = "groups"        // ten rows for each user, who has one value of b and half of the noise
	copied  mess = "copied rows"   // each comes one to five times
	skewed  mess = "skew"          // the noise is log-normal, and grows with a
	rare    mess = "rare class"    // 5% of the rows, or as rare a level of kind
	sorted  mess = "sorted rows"   // by the target
)

var everyMess = []mess{clean, missing, grouped, copied, skewed, rare, sorted}

// A world makes tables whose truth is known. Columns a and b are standard normal with a correlation of 0.6, and kind is
// a category. The target y is slope·a plus noise of mean 0, or a class whose log odds are linear in a. So b and kind
// have no effect. With groups there is a column user too.
type world struct {
	mess       mess
	classifies bool
}

const (
	slope     = 1.5
	groupRows = 10
)

// An observation is one row of a world.
type observation struct{ a, b, kind, user, y float64 }

// group returns the column to name as the group, if there is one.
func (w world) group() string {
	if w.mess == grouped {
		return "user"
	}
	return ""
}

// runs returns at least so many rows, with those of a group, or the copies of one, side by side.
func (w world) runs(rng *rand.Rand, count int) (rows []observation) {
	const mostCopies = 5
	for len(rows) < count {
		switch w.mess {
		case grouped:
			rows = append(rows, w.unit(rng, groupRows)...)
		case copied:
			rows = append(rows, slices.Repeat(w.unit(rng, 1), 1+rng.IntN(mostCopies))...)
		default:
			rows = append(rows, w.unit(rng, 1)...)
		}
	}
	return rows
}

// table returns so many rows, as messy as the world is.
func (w world) table(rng *rand.Rand, count int) *table.Table {
	rows := w.runs(rng, count)[:count]
	rng.Shuffle(count, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if w.mess == sorted {
		slices.SortStableFunc(rows, func(p, q observation) int { return cmp.Compare(p.y, q.y) })
	}
	return w.tableOf(rows)
}

// fresh returns so many new and independent rows, each of another user, to measure the truth on.
func (w world) fresh(rng *rand.Rand, count int) *table.Table {
	rows := make([]observation, count)
	for i := range rows {
		rows[i] = w.unit(rng, 1)[0]
	}
	return w.tableOf(rows)
}

// unit returns so many rows of one user.
func (w world) unit(rng *rand.Rand, count int) []observation {
	const correlation, missingShare, users = 0.6, 0.2, 1 << 40
	user := float64(rng.IntN(users))
	b := rng.NormFloat64()
	shared := rng.NormFloat64()
	rows := make([]observation, count)
	for i := range rows {
		a := correlation*b + math.Sqrt(1-correlation*correlation)*rng.NormFloat64()
		rows[i] = observation{a: a, b: b, kind: w.kind(rng), user: user, y: w.target(rng, a, shared)}
		if w.mess == missing && rng.Float64() < missingShare {
			rows[i].a = table.MissingValue()
		}
	}
	return rows
}

func (w world) kind(rng *rand.Rand) float64 {
	const rareShare = 0.05
	if w.mess != rare || w.classifies {
		return float64(rng.IntN(len(kinds)))
	}
	if rng.Float64() < rareShare {
		return 2
	}
	return float64(rng.IntN(2))
}

// target draws y, given a normal number that all the rows of the user share.
func (w world) target(rng *rand.Rand, a, shared float64) float64 {
	noise := rng.NormFloat64()
	if w.mess == grouped {
		noise = (noise + shared) / math.Sqrt2
	}
	if w.classifies {
		// This turns normal noise into logistic noise, so the model holds for a row of a new user too.
		share := math.Erfc(-noise/math.Sqrt2) / 2
		return event(w.intercept()+slope*a+math.Log(share/(1-share)) > 0)
	}
	if w.mess == skewed {
		const spread, growth = 0.7, 0.4 // of the logarithm of the noise: by itself, and with a
		noise = (math.Exp(spread*noise) - math.Exp(spread*spread/2)) * math.Exp(growth*a)
	}
	return slope*a + noise
}

// intercept returns the log odds where a is 0. With skew, the classes are uneven.
func (w world) intercept() float64 {
	const rareOdds, unevenOdds = -3.9, -2.0 // which give shares of 5% and 20%
	switch w.mess {
	case rare:
		return rareOdds
	case skewed:
		return unevenOdds
	}
	return 0
}

var kinds = []string{"north", "south", "west"}

func (w world) tableOf(rows []observation) *table.Table {
	var f frame
	column := func(cell func(observation) float64) []float64 {
		values := make([]float64, len(rows))
		for i, row := range rows {
			values[i] = cell(row)
		}
		return values
	}
	f.number("a", column(func(o observation) float64 { return o.a }))
	f.number("b", column(func(o observation) float64 { return o.b }))
	f.category("kind", column(func(o observation) float64 { return o.kind }), kinds)
	if w.mess == grouped {
		f.number("user", column(func(o observation) float64 { return o.user }))
	}
	y := column(func(o observation) float64 { return o.y })
	if w.classifies {
		f.category("y", y, []string{"no", "yes"})
	} else {
		f.number("y", y)
	}
	return f.table()
}

// A frame gathers the columns of a table.
type frame struct {
	columns []table.Column
	values  [][]float64
}

func (f *frame) add(column table.Column, values []float64) {
	f.columns = append(f.columns, column)
	f.values = append(f.values, values)
}

func (f *frame) number(name string, values []float64) {
	f.add(table.Column{Name: name, Kind: table.Number}, values)
}

// category adds a column of indexes among the levels.
func (f *frame) category(name string, indexes []float64, levels []string) {
	f.add(table.Column{Name: name, Kind: table.Category, Levels: slices.Clone(levels)}, indexes)
}

func (f *frame) table() *table.Table {
	values := mat.NewDense(len(f.values[0]), len(f.values), nil)
	for j, column := range f.values {
		values.SetCol(j, column)
	}
	return must(table.Reader{}.FromColumns("simulated", f.columns, values))
}
