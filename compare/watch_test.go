package compare_test

import (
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

func TestWatchKeepsItsLevel(t *testing.T) {
	// Two far points, and one frequency, bring the statistic as near to its bound as it comes.
	rng, alarms := rand.New(rand.NewPCG(2, 2)), 0
	for trial := range 300 {
		w, err := compare.Watch{Kernel: unit, Frequencies: 1, Confidence: 0.9, Seed: uint64(trial)}.Start(1)
		testkit.Must(t, err)
		x := sample(rng, 5000, 1, func(rng *rand.Rand) float64 { return float64(100 * rng.IntN(2)) })
		change, err := w.Add(t.Context(), x)
		testkit.Must(t, err)
		if change != nil {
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
		batches := table.Reader{Live: true}.Batches(t.Context(), in, "stream")
		watched, err := compare.TableWatch{Restart: true}.Run(t.Context(), batches, func(c compare.Change) error {
			found[i] = append(found[i], c)
			return nil
		})
		testkit.Must(t, err)
		if watched.Rows != 26292 || watched.Changes != 2 {
			t.Fatalf("%+v, %+v", watched, found)
		}
	}
	for i, start := range []int64{8293, 17293} {
		c := found[0][i]
		near := math.Abs(float64(c.Since-start)) <= float64(c.Row-start)
		if c != found[1][i] || c.Row < start || !near {
			t.Errorf("a change at row %d was reported as %+v and %+v", start, c, found[1][i])
		}
	}
}

func BenchmarkWatch(b *testing.B) {
	x := testkit.Normal(1, 1e5, 10)
	w, err := compare.Watch{Kernel: unit}.Start(10)
	testkit.Must(b, err)
	for b.Loop() {
		_, err = w.Add(b.Context(), x)
		testkit.Must(b, err)
	}
	b.ReportMetric(1e5*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}
