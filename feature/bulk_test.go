package feature_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

func column(t *testing.T, values []float64) *table.Table {
	data, err := table.FromMatrix(mat.NewDense(len(values), 1, values), "x")
	testkit.Must(t, err)
	return data
}

func draw(count int, value func(i int) float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func encode(t *testing.T, values []float64) *feature.Encoding {
	e, err := feature.Encoder{}.Fit(t.Context(), column(t, values), []int{0})
	testkit.Must(t, err)
	return e
}

func TestAnExcessIsMeasuredFromTheBulk(t *testing.T) {
	even := draw(501, func(i int) float64 { return float64(i) / 50 })
	with := func(others ...float64) []float64 { return slices.Concat(even, others) }
	cycle := func(values ...float64) []float64 { return slices.Repeat(values, 100) }
	for name, c := range map[string]struct {
		values []float64
		want   map[float64]float64 // the excess of a number
	}{
		"a stray":           {with(9999), map[float64]float64{5: 0, 12: 0.2, 100: 9, 9999: 0, 10010: 1000, -1: 0.1}},
		"strays both ways":  {with(-999, 500, 999), map[float64]float64{-20: 2, 20: 1, 700: 69}},
		"a common sentinel": {with(cycle(-999)...), map[float64]float64{-999: 0, -990: 99, 15: 0.5}},
		"a near outlier":    {with(25), map[float64]float64{20: 0, 30: 0.2}},
		"two clusters": {
			with(draw(101, func(i int) float64 { return 100 + float64(i)/10 })...),
			map[float64]float64{12: 0.1, 50: 2, 98: 0.1, 105: 0, 120: 0.5},
		},
		"codes and a stray": {append(cycle(1, 2, 3), 99), map[float64]float64{1.5: 0, 5: 1}},
		"doses":             {cycle(0, 1, 10, 100), map[float64]float64{5: 0, 50: 0, 150: 0.5}},
		"a rare flag":       {append(cycle(0), 1), map[float64]float64{0.5: 0, 2: 1}},
	} {
		e := encode(t, c.values)
		for v, want := range c.want {
			marks, err := e.Mark(t.Context(), column(t, []float64{c.values[0], v}), run.Budget{})
			testkit.Must(t, err)
			if len(marks) != int(math.Ceil(min(want, 1))) || want > 0 && math.Abs(float64(marks[0].Excess)/want-1) > 1e-6 {
				t.Errorf("%s, at %v: %v, and not an excess of %v", name, v, marks, want)
			}
		}
	}
}

// One new row in 250 is beyond the range of 500 others.
func TestALongTailIsNoStray(t *testing.T) {
	const rows, trials = 500, 100
	stream := rand.NewPCG(1, 1)
	random := rand.New(stream)
	for name, value := range map[string]func(int) float64{
		"log-normal": func(int) float64 { return math.Exp(2 * random.NormFloat64()) },
		"Cauchy":     func(int) float64 { return random.NormFloat64() / random.NormFloat64() },
		"mostly 0":   func(int) float64 { return float64(random.IntN(10)/9) * math.Exp(random.NormFloat64()) },
	} {
		stream.Seed(1, 1) // the cases come in any order
		marked := 0.0
		for range trials {
			marks, err := encode(t, draw(rows, value)).Mark(t.Context(), column(t, draw(rows, value)), run.Budget{})
			testkit.Must(t, err)
			marked += float64(len(marks)) / trials
		}
		if marked > 3.5 {
			t.Errorf("%s: %.2f rows of %d are marked", name, marked, rows)
		}
	}
}

func TestStretchesDependOnNeitherOrderNorBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	tally := func(values []float64) []feature.Tally {
		tallies, err := feature.Tallies(t.Context(), column(t, values), []int{0}, run.Budget{})
		testkit.Must(t, err)
		return tallies
	}
	for trial := range 60 {
		values := draw(1+random.IntN(900), func(int) float64 {
			v := math.Pow(random.NormFloat64(), float64(1+trial%6)) / random.NormFloat64()
			return []float64{v, math.Round(v), v, 9999, math.NaN()}[random.IntN(1+trial%5)]
		})
		want := tally(values)[0]
		slices.Sort(values)
		total := []feature.Tally{{Name: "x"}}
		for batch := range slices.Chunk(values, 1+random.IntN(400)) {
			testkit.Must(t, feature.MergeTallies(total, tally(batch)))
		}
		counted := 0
		for _, s := range want.Stretches {
			counted += s.Count
		}
		if fmt.Sprint(total[0].Stretches) != fmt.Sprint(want.Stretches) || counted != want.Count {
			t.Fatalf("%d values give %v, and in sorted batches %v", want.Count, want.Stretches, total[0].Stretches)
		}
	}
}
