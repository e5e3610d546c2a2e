package distinct_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/mercer-go/mercer/distinct"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

func sketchOf(t testing.TB, s distinct.Settings, from, to int) *distinct.Sketch {
	sketch, err := s.Sketch()
	testkit.Must(t, err)
	for i := from; i < to; i++ {
		sketch.AddString(strconv.Itoa(i))
	}
	return sketch
}

func TestSketchCoverage(t *testing.T) {
	const n, trials = 10000, 600
	missed, far := 0, 0
	for seed := range uint64(trials) {
		sketch := sketchOf(t, distinct.Settings{Epsilon: 0.1, Confidence: 0.8, Seed: seed}, 0, n)
		for range n { // or the number of items would cap the estimate
			sketch.Add([]byte("0"))
		}
		c := sketch.Count()
		if c.Lower > n || c.Upper < n {
			missed++
		}
		if math.Abs(c.Estimate/n-1) > 0.1 {
			far++
		}
	}
	testkit.Near(t, "intervals that missed", float64(missed)/trials, 0.2, 0.05)
	testkit.Near(t, "estimates past epsilon", float64(far)/trials, 0.2, 0.05)
}

func TestCVMCoverageAndBias(t *testing.T) {
	const n = 4000
	for _, printed := range []bool{false, true} {
		var estimates []float64
		rng := rand.New(rand.NewPCG(1, 1))
		missed := 0
		for seed := range uint64(200) {
			s := distinct.Settings{Epsilon: 0.5, Confidence: 0.9, Seed: seed}
			c, err := distinct.NewCVM[int](distinct.CVMSettings{Settings: s, MaxItems: 4 * n, Printed: printed})
			testkit.Must(t, err)
			for i := range n { // some items come far more often than others
				c.Add(i)
				c.Add(rng.IntN(i + 1))
				c.Add(i % 50)
			}
			count, err := c.Count()
			testkit.Must(t, err)
			if count.Exact || count.Lower > n || count.Upper < n {
				missed++
			}
			estimates = append(estimates, count.Estimate)
		}
		mean, deviation := stat.MeanStdDev(estimates, nil)
		testkit.Near(t, "the mean estimate", mean, n, 3.5*deviation/math.Sqrt(200))
		if missed > 20 {
			t.Errorf("%d of 200 intervals missed", missed)
		}
	}
}

func TestPrintedCVMCanFail(t *testing.T) {
	failures := 0
	for seed := range uint64(40) {
		c, err := distinct.NewCVM[int](distinct.CVMSettings{Settings: distinct.Settings{Seed: seed}, Printed: true})
		testkit.Must(t, err)
		c.Shrink(2)
		c.Add(1)
		c.Add(2)
		if _, err := c.Count(); errors.Is(err, distinct.ErrFailed) {
			failures++
		}
	}
	testkit.Near(t, "failures", float64(failures), 10, 8)
}

func TestLinesAreCountedExactly(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOf(rapid.StringMatching("[ab\x00 ]{0,3}")).Draw(r, "lines")
		lines = append(lines, strings.Repeat("z", rapid.SampledFrom([]int{1, 300000}).Draw(r, "length")))
		text := strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "end"))
		keys := map[string]bool{}
		items := int64(0)
		for _, line := range lines {
			if line != "" {
				keys[line] = true
				items++
			}
		}
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, "\ufeff"+text)
		testkit.Must(t, w.Close())
		sketch := sketchOf(t, distinct.Settings{}, 0, 0)
		cvm, err := distinct.NewKeyCVM(distinct.CVMSettings{})
		testkit.Must(t, err)
		empty, err := sketch.AddLines(t.Context(), iotest.HalfReader(strings.NewReader(text)))
		testkit.Must(t, err)
		_, err = cvm.AddLines(t.Context(), &packed)
		testkit.Must(t, err)
		n := float64(len(keys))
		got, _ := cvm.Count()
		want := distinct.Count{Estimate: n, Lower: n, Upper: n, Exact: true, Items: items}
		if sketch.Count() != want || got != want || empty+items != int64(len(lines)) {
			r.Fatalf("got %v and %v, want %v", sketch.Count(), got, want)
		}
	})
}

// A long line is hashed in pieces, wherever its CR and LF fall among them, and must still be the same key.
func TestLongLinesAreTheirKeys(t *testing.T) {
	for _, length := range []int{3<<17 - 2, 3<<17 - 1, 3 << 17, 4<<17 - 1, 4 << 17, 1_000_003} {
		for _, seed := range []uint64{0, 7} {
			key := strings.Repeat("0123456789", length)[:length]
			sketch := sketchOf(t, distinct.Settings{Seed: seed}, 0, 0)
			sketch.AddString(key)
			text := key + "\r\n" + key + "\n\nshort\n" + key
			empty, err := sketch.AddLines(t.Context(), strings.NewReader(text))
			testkit.Must(t, err)
			if got := sketch.Count(); got.Estimate != 2 || got.Items != 5 || empty != 1 {
				t.Errorf("length %d, seed %d: got %+v and %d empty", length, seed, got, empty)
			}
		}
	}
}

func TestFailureChanceKeepsItsDigits(t *testing.T) {
	for _, delta := range []float64{0.05, 1.0 / 3, 1e-20} {
		s := distinct.Settings{Epsilon: 0.5}.WithFailureChance(delta)
		var saved bytes.Buffer
		testkit.Must(t, sketchOf(t, s, 0, 10).Save(&saved))
		loaded, err := distinct.Load(&saved)
		testkit.Must(t, err)
		s = loaded.Settings()
		if s.FailureChance() != delta {
			t.Errorf("%g came back as %g", delta, s.FailureChance())
		}
		s.Confidence = 0.9
		if s.FailureChance() != 0.1 {
			t.Errorf("a confidence of 0.9 fails with chance %g", s.FailureChance())
		}
	}
	for _, confidence := range []float64{-1, 1, 95, math.NaN()} {
		_, err := distinct.Settings{Confidence: confidence}.Sketch()
		testkit.Fails[*run.SettingError](t, err, "confidence")
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	var text strings.Builder
	for i := range 300000 {
		fmt.Fprintln(&text, i*i%70001)
	}
	var counts [2][2]distinct.Count
	for i, budget := range []run.Budget{{Threads: 1, Memory: 300_000}, {Threads: 4}} {
		// The smaller budget also makes the CVM take its whole buffer at once.
		s := distinct.Settings{Epsilon: 0.3, Budget: budget}
		sketch := sketchOf(t, s, 0, 0)
		cvm, _ := distinct.NewKeyCVM(distinct.CVMSettings{Settings: s})
		_, errSketch := sketch.AddLines(t.Context(), strings.NewReader(text.String()))
		_, err := cvm.AddLines(t.Context(), strings.NewReader(text.String()))
		testkit.Must(t, errors.Join(err, errSketch))
		counts[i][0] = sketch.Count()
		counts[i][1], _ = cvm.Count()
	}
	if counts[0] != counts[1] || counts[0][1].Exact || counts[0][1].Lower > 35001 || counts[0][1].Upper < 35001 {
		t.Errorf("counts %v", counts)
	}
}

func TestASketchOfFormat2StillOpens(t *testing.T) {
	golden, err := os.ReadFile("testdata/format2.sketch") // of the keys 0 to 59999; never regenerate it
	testkit.Must(t, err)
	saved, err := distinct.Load(bytes.NewReader(golden))
	testkit.Must(t, err)
	if want := sketchOf(t, distinct.Settings{Epsilon: 0.1}, 0, 60000).Count(); saved.Count() != want {
		t.Errorf("saved %v, fresh %v", saved.Count(), want)
	}
}

func TestSavedSketchesMerge(t *testing.T) {
	s := distinct.Settings{Epsilon: 0.1}
	golden, err := os.ReadFile("testdata/format1.sketch") // of the keys 0 to 59999; never regenerate it
	testkit.Must(t, err)
	var saved bytes.Buffer
	testkit.Must(t, sketchOf(t, s, 40000, 100000).Save(&saved))
	first, errFirst := distinct.Load(bytes.NewReader(golden))
	second, err := distinct.Load(&saved)
	testkit.Must(t, errors.Join(errFirst, err))
	testkit.Must(t, first.Merge(second))
	whole := sketchOf(t, s, 0, 100000)
	testkit.Must(t, whole.Merge(sketchOf(t, s, 0, 20000)))
	if first.Count() != whole.Count() {
		t.Errorf("merged %v, whole %v", first.Count(), whole.Count())
	}
	direct := sketchOf(t, s, 40000, 100000)
	testkit.Must(t, direct.MergeSaved(bytes.NewReader(golden)))
	if direct.Count() != whole.Count() {
		t.Errorf("merged from the file %v, whole %v", direct.Count(), whole.Count())
	}
	for _, memory := range []int64{100, 10_000} {
		_, err = distinct.LoadWithin(bytes.NewReader(golden), run.Budget{Memory: memory})
		testkit.Fails[*run.MemoryError](t, err, "memory")
	}
	for _, other := range []distinct.Settings{{Epsilon: 0.2}, {Epsilon: 0.1, Seed: 1}, {Epsilon: 0.1, Confidence: 0.99}} {
		testkit.Fails[*run.DataError](t, first.Merge(sketchOf(t, other, 0, 1)), "cannot join")
		testkit.Fails[*run.DataError](t, sketchOf(t, other, 0, 1).MergeSaved(bytes.NewReader(golden)), "cannot join")
	}
	_, err = distinct.Load(bytes.NewReader(golden[:len(golden)-9]))
	testkit.Fails[*run.FormatError](t, err, "truncated")
}

func TestLimits(t *testing.T) {
	_, err := distinct.Settings{Epsilon: 1e-10}.Sketch()
	testkit.Fails[*run.MemoryError](t, err, "epsilon")
	_, err = distinct.NewCVM[string](distinct.CVMSettings{Settings: distinct.Settings{Epsilon: 1e-200}})
	testkit.Fails[*run.MemoryError](t, err, "epsilon")
	_, err = sketchOf(t, distinct.Settings{}, 0, 0).AddLines(t.Context(), bytes.NewReader(make([]byte, 65<<20)))
	testkit.Fails[*run.DataError](t, err, "longer than the limit")
}

func ExampleSketch() {
	sketch, err := distinct.Settings{Epsilon: 0.02}.Sketch()
	if err != nil {
		panic(err)
	}
	for _, user := range []string{"u1", "u2", "u1"} {
		sketch.AddString(user)
	}
	fmt.Printf("%+v\n", sketch.Count())
	// Output: {Estimate:2 Lower:2 Upper:2 Exact:true Items:3}
}

func FuzzLoad(f *testing.F) {
	var saved bytes.Buffer
	testkit.Must(f, sketchOf(f, distinct.Settings{Epsilon: 0.5}, 0, 100).Save(&saved))
	f.Add(saved.Bytes())
	f.Fuzz(func(t *testing.T, file []byte) {
		if s, err := distinct.Load(bytes.NewReader(testkit.Reseal(file))); err == nil {
			if c := s.Count(); !(c.Lower <= c.Upper) {
				t.Errorf("the count is %+v", c)
			}
		}
	})
}
