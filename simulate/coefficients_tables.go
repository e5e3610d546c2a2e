package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/table"
)

// tabulate returns a table of numbers, a row of which comes from each call.
func tabulate(count int, names []string, row func(i int) []float64) *table.Table {
	values := mat.NewDense(count, len(names), nil)
	for i := range count {
		values.SetRow(i, row(i))
	}
	return must(table.FromMatrix(values, names...))
}

// A regression draws tables of independent rows, with the columns x and y.
type regression struct {
	rows int
	row  func(rng *rand.Rand) (x, y float64)
}

func (r regression) with(rows int) regression { return regression{rows, r.row} }

func (r regression) table(rng *rand.Rand) *table.Table {
	return tabulate(r.rows, []string{"x", "y"}, func(int) []float64 {
		x, y := r.row(rng)
		return []float64{x, y}
	})
}

func evenNoise(rows int) regression {
	return regression{rows, func(rng *rand.Rand) (x, y float64) {
		x = rng.NormFloat64()
		return x, slope*x + rng.NormFloat64()
	}}
}

// fan has noise in proportion to a skewed x, so the rows with the most leverage are the noisiest.
func fan(rows int) regression {
	return regression{rows, func(rng *rand.Rand) (x, y float64) {
		x = rng.ExpFloat64()
		return x, x * (slope + rng.NormFloat64())
	}}
}

// logNormal is like a price: curved in x, skewed, and noisier where it is larger.
func logNormal(rows int) regression {
	return regression{rows, func(rng *rand.Rand) (x, y float64) {
		x = rng.NormFloat64()
		return x, math.Exp(x + rng.NormFloat64()/2)
	}}
}

// mostlyZero is like a claim on an insurer, which is likelier where x is larger.
func mostlyZero(rows int) regression {
	return regression{rows, func(rng *rand.Rand) (x, y float64) {
		x = rng.Float64()
		return x, event(2*rng.Float64() < x) * rng.ExpFloat64()
	}}
}

// In the rest of these tables x has no effect.

// noisyLevel marks four rows, which are three times as noisy as the others.
func noisyLevel(rng *rand.Rand) *table.Table {
	const marked = 4
	return tabulate(100, []string{"x", "y"}, func(i int) []float64 {
		x := event(i < marked)
		return []float64{x, (1 + 2*x) * rng.NormFloat64()}
	})
}

// quietLevel marks five rows, whose targets are often all zero and so seem to have no noise.
func quietLevel(rng *rand.Rand) *table.Table {
	return tabulate(200, []string{"x", "user", "y"}, func(i int) []float64 {
		return []float64{event(i%40 == 0), float64(i / 2), event(rng.IntN(4) == 0) * rng.ExpFloat64()}
	})
}

// survey has very uneven weights, which say nothing of the noise.
func survey(rng *rand.Rand) *table.Table {
	return tabulate(200, []string{"x", "w", "y"}, func(int) []float64 {
		return []float64{rng.NormFloat64(), 1000 * math.Exp(1.5*rng.NormFloat64()), rng.NormFloat64()}
	})
}

// measured has weights as uneven, which are inverse variances.
func measured(rng *rand.Rand) *table.Table {
	return tabulate(200, []string{"x", "w", "y"}, func(int) []float64 {
		weight := math.Exp(2 * rng.NormFloat64())
		return []float64{rng.NormFloat64(), weight, rng.NormFloat64() / math.Sqrt(weight)}
	})
}

// fewGroups has groups of 3 to 45 rows, each with one x and half of the noise.
func fewGroups(rng *rand.Rand) *table.Table {
	const groups, unit = 8, 3
	draws := random(groups, 2, rng.NormFloat64)
	return tabulate(unit*groups*groups, []string{"x", "user", "y"}, func(i int) []float64 {
		user := int(math.Sqrt(float64(i / unit)))
		return []float64{draws.At(user, 0), float64(user), draws.At(user, 1) + rng.NormFloat64()}
	})
}

// A series has an x and a y that each keep some share of their last value. Its days are in a column of some kind.
type series struct {
	days       int
	memory     float64
	day        table.Kind
	unlabelled bool // the days have no column
}

func (s series) table(rng *rand.Rand) *table.Table {
	days := make([]float64, s.days)
	x := make([]float64, s.days)
	y := make([]float64, s.days)
	var lastX, lastY float64
	for i := range days {
		lastX = s.memory*lastX + rng.NormFloat64()
		lastY = s.memory*lastY + rng.NormFloat64()
		days[i], x[i], y[i] = float64(i), lastX, lastY
	}
	var f frame
	f.number("x", x)
	f.number("y", y)
	if !s.unlabelled {
		f.add(table.Column{Name: "day", Kind: s.day}, days)
	}
	return f.table()
}

// usersOnDates has 12 users on each of 16 dates. Each user and each date has a part of x, and of the noise.
func usersOnDates(rng *rand.Rand) *table.Table {
	const users, dates = 12, 16
	ofUser := random(users, 2, rng.NormFloat64)
	ofDate := random(dates, 2, rng.NormFloat64)
	user := make([]float64, users*dates)
	day := make([]float64, users*dates)
	x := make([]float64, users*dates)
	y := make([]float64, users*dates)
	for i := range x {
		user[i], day[i] = float64(i%users), float64(i/users)
		x[i] = ofUser.At(i%users, 0) + ofDate.At(i/users, 0)
		y[i] = ofUser.At(i%users, 1) + ofDate.At(i/users, 1) + rng.NormFloat64()
	}
	var f frame
	f.number("x", x)
	f.number("y", y)
	f.number("user", user)
	f.add(table.Column{Name: "day", Kind: table.Date}, day)
	return f.table()
}

// traits has groups with six columns that are constant within each, so a fit can follow the groups' own noise.
func traits(groups, rows int) func(rng *rand.Rand) *table.Table {
	const count = 6
	names := []string{"y", "user"}
	for j := range count {
		names = append(names, fmt.Sprint("x", j))
	}
	return func(rng *rand.Rand) *table.Table {
		draws := random(groups, 1+count, rng.NormFloat64)
		return tabulate(groups*rows, names, func(i int) []float64 {
			own := draws.RawRowView(i / rows)
			return append([]float64{own[0] + rng.NormFloat64()/2, float64(i / rows)}, own[1:]...)
		})
	}
}

// eventRows has about 12 events.
const eventRows, eventShare = 600, 0.02

func rareEvents(rng *rand.Rand) *table.Table {
	return tabulate(eventRows, []string{"x", "y"}, func(i int) []float64 {
		return []float64{rng.NormFloat64(), event(i < eventShare*eventRows)}
	})
}

func rareEventsOnSkew(rng *rand.Rand) *table.Table {
	return tabulate(eventRows, []string{"x", "y"}, func(i int) []float64 {
		return []float64{math.Exp(rng.NormFloat64()), event(i < eventShare*eventRows)}
	})
}

func threeClasses(rng *rand.Rand) *table.Table {
	return tabulate(90, []string{"x", "y"}, func(int) []float64 {
		return []float64{rng.NormFloat64(), float64(rng.IntN(3))}
	})
}
