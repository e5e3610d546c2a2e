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

// fewGroups has groups of 3 to 45 rows, each with one x and half of the noise.
func fewGroups(rng *rand.Rand) *table.Table {
	const groups, unit = 8, 3
	draws := random(groups, 2, rng.NormFloat64)
	return tabulate(unit*groups*groups, []string{"x", "user", "y"}, func(i int) []float64 {
		user := int(math.Sqrt(float64(i / unit)))
		return []float64{draws.At(user, 0), float64(user), draws.At(user, 1) + rng.NormFloat64()}
	})
}

// series has an x and a y that each keep much of their last value.
func series(rng *rand.Rand) *table.Table {
	const memory = 0.8
	x, y := 0.0, 0.0
	return tabulate(300, []string{"x", "day", "y"}, func(i int) []float64 {
		x = memory*x + rng.NormFloat64()
		y = memory*y + rng.NormFloat64()
		return []float64{x, float64(i), y}
	})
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
