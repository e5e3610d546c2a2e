package compare_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

// mixed writes rows of a number, a category, a count with gaps, and a rare flag. Moved changes the category.
func mixed(rng *rand.Rand, rows int, moved bool) string {
	var text strings.Builder
	for range rows {
		colour, count := []string{"red", "green", "blue"}[rng.IntN(3)], fmt.Sprint(rng.IntN(3))
		if moved && rng.IntN(2) == 0 {
			colour = "mauve"
		}
		if rng.IntN(5) == 0 {
			count = ""
		}
		fmt.Fprintf(&text, "%.3f,%s,%s,%v\n", rng.NormFloat64(), colour, count, rng.IntN(20) == 0)
	}
	return text.String()
}

const header = "size,colour,count,flag\n"

func TestColumnsAreCorrectedTogether(t *testing.T) {
	rng, trials := rand.New(rand.NewPCG(1, 1)), 300
	read := func(rows int, moved bool) *table.Table {
		read, err := table.Reader{}.Read(t.Context(), strings.NewReader(header+mixed(rng, rows, moved)), "mixed")
		testkit.Must(t, err)
		return read
	}
	for _, moved := range []bool{false, true} {
		alarms, wrong, found := 0, 0, 0
		for trial := range trials {
			r, err := compare.Tables{Test: compare.Test{Permutations: 49, Confidence: 0.9, Seed: uint64(trial)}}.Run(t.Context(), read(40, false), read(30, moved))
			testkit.Must(t, err)
			c := r.Columns
			if r.Reject {
				alarms++
			}
			if c[0].Reject || c[2].Reject || c[3].Reject || c[1].Reject && !moved {
				wrong++
			}
			if c[1].Reject && math.Abs(r.Effect-0.5) < 0.25 {
				found++
			}
		}
		if atMost(t, "a column that did not move", wrong, trials, 0.1); !moved {
			atMost(t, "false alarms", alarms, trials, 0.1)
		} else if found < trials*9/10 || alarms < trials*7/10 {
			t.Errorf("of %d changes the test found %d, and the column %d", trials, alarms, found)
		}
	}
}

func TestDistances(t *testing.T) {
	a, b := []float64{3, 0, 1, 1}, []float64{5, 1}
	d, err := compare.SampleDistances(a, b)
	testkit.Must(t, err)
	discrete, err := compare.DiscreteDistances([]float64{5, 0, 1, 3, 1}, []float64{0, 1, 2, 1, 0}, []float64{1, 0, 0, 0, 1})
	testkit.Must(t, err)
	if want := (compare.Distances{Wasserstein: 1.75, KolmogorovSmirnov: 0.5}); d != want || discrete != want {
		t.Errorf("got %v and %v, want %v", d, discrete, want)
	}
	p, q, lacking := []float64{1, 1, 0}, []float64{1, 2, 1}, []float64{1, 0, 1}
	own := compare.Divergence{F: func(t float64) float64 { return (t - 1) * (t - 1) / (t + 1) }, Slope: 1}
	for name, c := range map[string]struct {
		compare.Divergence
		want, wantLacking float64
	}{
		"total variation": {compare.TotalVariation(), 0.25, 0.5},
		"KL":              {compare.KL(), math.Ln2 / 2, math.Inf(1)},
		"Hellinger":       {compare.SquaredHellinger(), 0.5 - math.Sqrt(0.125), 0.5},
		"χ²":              {compare.ChiSquared(), 0.5, math.Inf(1)},
		"own":             {own, 1. / 3, 1},
	} {
		got, err := c.Discrete(p, q)
		testkit.Must(t, err)
		testkit.Near(t, name, got, c.want, 1e-15)
		got, _ = c.Samples([]float64{0, 1}, []float64{0, 1, 1, 2}, 10)
		testkit.Near(t, name+" of samples", got, c.want, 1e-15)
		if got, _ = c.Discrete(p, lacking); got != c.wantLacking {
			t.Errorf("%s where q is 0: %v", name, got)
		}
	}
	if _, err := compare.KL().Discrete([]float64{-1, 2}, []float64{1, 1}); err == nil {
		t.Error("a negative weight was accepted")
	}
}

func TestWatchKeepsItsLevel(t *testing.T) {
	// Two far points, and one frequency, bring the statistic as near to its bound as it comes.
	rng, alarms := rand.New(rand.NewPCG(2, 2)), 0
	for trial := range 300 {
		w, err := compare.Watch{Kernel: unit, Frequencies: 1, Confidence: 0.9, Seed: uint64(trial)}.Start(1)
		testkit.Must(t, err)
		change, err := w.Add(t.Context(), sample(rng, 5000, 1, func(rng *rand.Rand) float64 { return float64(100 * rng.IntN(2)) }))
		if testkit.Must(t, err); change != nil {
			alarms++
		}
	}
	atMost(t, "false alarms", alarms, 300, 0.1)
}

func TestWatchFindsEachChangeHoweverRowsArrive(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	text := header + mixed(rng, 8192+100, false) + mixed(rng, 9000, true) + mixed(rng, 9000, false)
	var found [2][]compare.Change
	for i, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		watched, err := compare.TableWatch{Restart: true}.Run(t.Context(), table.Reader{Live: true}.Batches(t.Context(), in, "stream"), func(c compare.Change) error {
			found[i] = append(found[i], c)
			return nil
		})
		if testkit.Must(t, err); watched.Rows != 26292 || watched.Changes != 2 {
			t.Fatalf("%+v, %+v", watched, found)
		}
	}
	for i, start := range []int64{8293, 17293} {
		if c := found[0][i]; c != found[1][i] || c.Row < start || math.Abs(float64(c.Since-start)) > float64(c.Row-start) {
			t.Errorf("a change at row %d was reported as %+v and %+v", start, c, found[1][i])
		}
	}
}

func BenchmarkWatch(b *testing.B) {
	x := testkit.Normal(1, 1e5, 10)
	w, err := compare.Watch{Kernel: unit}.Start(10)
	for testkit.Must(b, err); b.Loop(); {
		_, err = w.Add(b.Context(), x)
		testkit.Must(b, err)
	}
	b.ReportMetric(1e5*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

func TestChangesThatAnEncodingCouldHide(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	lines := func(rows int, line func() string) (text string) {
		for range rows {
			text += line() + "\n"
		}
		return text
	}
	for name, texts := range map[string][2]string{
		"an outlier":  {lines(300, func() string { return fmt.Sprint(rng.Float64(), ",", rng.Float64()) }), "2147483647,0\n" + lines(300, func() string { return fmt.Sprint(2+rng.Float64(), ",", rng.Float64()) })},
		"rare levels": {lines(3000, func() string { return fmt.Sprint("old", rng.IntN(1000), ",1") }), lines(3000, func() string { return fmt.Sprint("new", rng.IntN(1000), ",1") })},
	} {
		a, _ := table.Reader{}.Read(t.Context(), strings.NewReader("x,y\n"+texts[0]), "a")
		b, _ := table.Reader{}.Read(t.Context(), strings.NewReader("x,y\n"+texts[1]), "b")
		if r, err := (compare.Tables{Test: compare.Test{NoExplain: true}}).Run(t.Context(), a, b); err != nil || !r.Reject {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
	for _, fields := range [][2]string{{`"e":0`, `"e":0.001`}, {`"e":null`, `"e":"text"`}, {`"e":0`, `"e":0,"new":1`}} {
		text := ""
		for _, field := range fields {
			text += lines(1500, func() string { return fmt.Sprintf(`{"x":%.3f,%s}`, rng.Float64(), field) })
		}
		watched, err := compare.TableWatch{}.Run(t.Context(), table.Reader{Live: true}.Batches(t.Context(), strings.NewReader(text), "f"), func(compare.Change) error { return nil })
		if err != nil || watched.Changes != 1 || watched.Rows <= 1500 {
			t.Errorf("%v: %+v, %v", fields, watched, err)
		}
	}
}
