package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/table"
)

// A drift makes two tables, which either have one distribution or differ in a known way.
type drift struct {
	name   string
	group  string
	tables func(rng *rand.Rand, changed bool) (a, b *table.Table)

	variation float64                   // the total variation of the change
	byColumn  func(name string) float64 // and of each column
	faint     bool                      // the rows are too few to show any of it
	cost      int                       // of a trial
}

func onlyIn(column string, variation float64) func(string) float64 {
	return func(name string) float64 { return variation * event(name == column) }
}

// messyDrifts has one for each mess. The change sends y far away wherever b is high. That moves whole groups and all
// the copies of a row, and it is the change that a bound overstates most easily.
func messyDrifts() (drifts []drift) {
	const share = 0.7
	for _, m := range everyMess {
		w := world{mess: m}
		rows := 50
		switch m {
		case grouped:
			rows = 30 * groupRows
		case copied:
			rows *= 3
		}
		tables := func(rng *rand.Rand, changed bool) (a, b *table.Table) {
			a = w.table(rng, rows)
			b = w.table(rng, rows)
			if changed {
				b = withFarTargets(b, share)
			}
			return a, b
		}
		d := drift{name: string(m), group: w.group(), tables: tables, variation: share, byColumn: onlyIn("y", share), cost: 2}
		drifts = append(drifts, d)
	}
	return drifts
}

func withFarTargets(t *table.Table, share float64) *table.Table {
	const far = 1000
	b := must(t.Find("b"))
	y := must(t.Find("y"))
	var f frame
	for j := range t.Names() {
		f.add(t.Column(j), mat.Col(nil, j, t.Values()))
	}
	for i, v := range f.values[b] {
		f.values[y][i] += far * event(distuv.UnitNormal.CDF(v) < share)
	}
	return f.table()
}

// A panel is users who differ far more from each other than from day to day.
type panel struct {
	both  int    // users in both tables
	alone [2]int // in only A, and in only B
	rows  [2]int // of a user in each
	shift float64
}

func (p panel) tables(rng *rand.Rand, changed bool) (a, b *table.Table) {
	const noise = 0.1 // of a day, and of a row
	levels := random(1, p.both+p.alone[0]+p.alone[1], rng.NormFloat64).RawRowView(0)
	var tables [2]*table.Table
	for side := range tables {
		var users, values []float64
		for i := range p.both + p.alone[side] {
			user := i
			if i >= p.both {
				user += side * p.alone[0]
			}
			day := levels[user] + noise*rng.NormFloat64() + p.shift*event(changed && side == 1)
			for range p.rows[side] {
				users = append(users, float64(user))
				values = append(values, day+noise*rng.NormFloat64())
			}
			slices.Sort(values[len(values)-p.rows[side]:]) // as a file may be
		}
		var f frame
		f.number("user", users)
		f.number("y", values)
		tables[side] = f.table()
	}
	return tables[0], tables[1]
}

// dependentDrifts has the ways in which rows can hang together across the tables, or differently in each.
func dependentDrifts() []drift {
	const slight, large = 0.25, 3 // only pairs can show the first
	ofUsers := func(name string, p panel) drift { return drift{name: name, group: "user", tables: p.tables} }
	return []drift{
		ofUsers("paired groups", panel{both: 30, rows: [2]int{2, 2}, shift: slight}),
		ofUsers("pairs of unequal sizes", panel{both: 30, rows: [2]int{8, 2}, shift: slight}),
		ofUsers("some groups paired", panel{both: 30, alone: [2]int{8, 12}, rows: [2]int{2, 3}, shift: slight}),
		ofUsers("groups of unequal sizes", panel{alone: [2]int{12, 480}, rows: [2]int{4, 1}, shift: large}),
		{name: "long-tailed copies", tables: func(rng *rand.Rand, changed bool) (a, b *table.Table) {
			return withLongTailedCopies(rng), withFarTargets(withLongTailedCopies(rng), event(changed))
		}},
		{name: "natural repeats", tables: func(rng *rand.Rand, changed bool) (a, b *table.Table) {
			return sales(rng, 0), sales(rng, event(changed)/2)
		}},
	}
}

// withLongTailedCopies returns a table in which a row comes at least k times with probability 1/k, up to a limit.
func withLongTailedCopies(rng *rand.Rand) *table.Table {
	const kinds, mostTimes = 30, 60
	var rows []int
	for row := range kinds {
		times := min(1/rng.Float64(), mostTimes)
		rows = append(rows, slices.Repeat([]int{row}, int(times))...)
	}
	return world{mess: clean}.table(rng, kinds).Select(rows)
}

// sales returns independent sales of some products, of which a share are new. Their values do not show which.
func sales(rng *rand.Rand, replaced float64) *table.Table {
	const rows, products = 70, 12
	var names []string
	for product := range 2 * products {
		names = append(names, fmt.Sprint("product ", product))
	}
	sold := random(1, rows, func() float64 { return float64(rng.IntN(products)) + replaced*products }).RawRowView(0)
	var f frame
	f.category("product", sold, names)
	f.number("price", apply(sold, func(product float64) float64 { return math.Round(1000+500*math.Sin(product)) / 100 }))
	return f.table()
}

// storedDrifts has columns of a few values, which B stores more coarsely. The change is a shift of one part in 10,000.
func storedDrifts() []drift {
	const rows, values, shift = 40, 3, 1e-4
	stored := func(name string, store func(float64) float64) drift {
		column := func(rng *rand.Rand, value func(float64) float64) *table.Table {
			x := random(rows, 1, func() float64 { return value(float64(1+rng.IntN(values)) / 7) })
			return must(table.FromMatrix(x, "y"))
		}
		return drift{name: name, tables: func(rng *rand.Rand, changed bool) (a, b *table.Table) {
			a = column(rng, func(v float64) float64 { return v })
			return a, column(rng, func(v float64) float64 { return store(v * (1 + shift*event(changed))) })
		}}
	}
	return []drift{
		stored("float32", func(v float64) float64 { return float64(float32(v)) }),
		stored("six digits", func(v float64) float64 { return must(strconv.ParseFloat(fmt.Sprintf("%.6g", v), 64)) }),
	}
}

// normalDrift has standard normal columns, of which a function changes each row of B.
func normalDrift(rows, columns int, change func(row []float64)) func(*rand.Rand, bool) (a, b *table.Table) {
	return func(rng *rand.Rand, changed bool) (a, b *table.Table) {
		x := random(rows, columns, rng.NormFloat64)
		y := random(rows, columns, rng.NormFloat64)
		for i := 0; i < rows && changed; i++ {
			change(y.RawRowView(i))
		}
		return must(table.FromMatrix(x)), must(table.FromMatrix(y))
	}
}

// subtleDrifts has the changes that no single cut of a column shows in full.
func subtleDrifts() []drift {
	const (
		rows, columns = 200, 10
		correlation   = 0.9
		decorrelated  = 0.52 // the total variation between that correlation and none
		shift         = 0.4
	)
	ofShift := func(size float64) float64 { return 2*distuv.UnitNormal.CDF(size/2) - 1 }
	correlate := func(row []float64) { row[1] = correlation*row[0] + math.Sqrt(1-correlation*correlation)*row[1] }
	shiftAll := func(row []float64) {
		for j := range row {
			row[j] += shift
		}
	}
	return []drift{
		{
			name: "a correlation", tables: normalDrift(rows, columns, correlate), cost: 16,
			variation: decorrelated, byColumn: func(string) float64 { return 0 },
		},
		{
			name: "a shift of every column", tables: normalDrift(rows, columns, shiftAll), cost: 16,
			variation: ofShift(shift * math.Sqrt(columns)), byColumn: func(string) float64 { return ofShift(shift) },
		},
		levelDrift("50 levels", 50, 200, 0.15),
	}
}

// levelDrift has one category of equally common levels. The change moves a share of the rows to the first half of them.
func levelDrift(name string, levels, rows int, variation float64) drift {
	var names []string
	for level := range levels {
		names = append(names, fmt.Sprint("level ", level))
	}
	column := func(rng *rand.Rand, moved float64) *table.Table {
		values := make([]float64, rows)
		for i := range values {
			values[i] = float64(rng.IntN(levels))
			if rng.Float64() < 2*moved {
				values[i] = float64(rng.IntN(levels / 2))
			}
		}
		var f frame
		f.category("y", values, names)
		return f.table()
	}
	tables := func(rng *rand.Rand, changed bool) (a, b *table.Table) {
		return column(rng, 0), column(rng, variation*event(changed))
	}
	return drift{name: name, tables: tables, variation: variation, byColumn: onlyIn("y", variation), faint: true, cost: 10}
}

func coinDrift() drift { return levelDrift("a changed category", 2, 100, 0.4) }
