package pass_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

// numbered returns rows whose x is their number, whose y is ten times that, and whose weight is one more.
func numbered() batch.Rows {
	const n = 50
	rows := pass.Rows{X: dense.New[float64](n, 1), Y: dense.New[float64](n, 1)}
	for i := range n {
		rows.X.Data[i] = float64(i)
		rows.Y.Data[i] = float64(10 * i)
		rows.Weights = append(rows.Weights, float64(i+1))
	}
	return rows.Batch()
}

func expect(t *testing.T, rows pass.Rows, numbers ...float64) {
	t.Helper()
	if !slices.Equal(rows.X.Clone().Data, numbers) {
		t.Fatalf("got rows %v, want %v", rows.X.Clone().Data, numbers)
	}
	for i, number := range numbers {
		if rows.Y.At(i, 0) != 10*number || rows.Weights[i] != number+1 {
			t.Errorf("row %v has the target %v and the weight %v", number, rows.Y.At(i, 0), rows.Weights[i])
		}
	}
}

func TestGatheringPicksTheSameRowsFromEverySource(t *testing.T) {
	team := testkit.Team(t, 0)
	for _, source := range []batch.Source{numbered(), &conformance.Shards{Rows: numbered()}} {
		rows, err := pass.Gather(team, source, []int{49, 0, 12, 11})
		testkit.Must(t, err)
		expect(t, rows, 49, 0, 12, 11)
		rows, err = pass.Every(team, source, 13)
		testkit.Must(t, err)
		expect(t, rows, 0, 13, 26, 39)
	}
}

func TestHoldRefusesRowsPastTheBudget(t *testing.T) {
	team := parallel.New(t.Context(), run.Budget{Memory: 1000})
	source := &conformance.Shards{Rows: numbered()}
	_, _, err := pass.Hold(team, source, "the job", "")
	testkit.Fails[*run.MemoryError](t, err, "the job")
	if source.Passes > 0 {
		t.Error("it read the rows before it refused")
	}
}

func TestAPassNamesTheRowOfABadValue(t *testing.T) {
	rows := numbered()
	rows.X.Set(40, 0, math.NaN())
	_, err := pass.Every(testkit.Team(t, 0), &conformance.Shards{Rows: rows}, 1)
	testkit.Fails[*run.DataError](t, err, `row 41, column "x1"`)
}
