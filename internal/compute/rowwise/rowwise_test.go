package rowwise_test

import (
	"runtime"
	"testing"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

func TestScratchIsHeldToTheBudget(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const features, outputs = 3, 2000 // a block of 384 rows takes 6 MB
	m := rowwise.Affine(make([]float64, features), dense.From(testkit.Normal(1, outputs, features)), nil)
	var threads int
	m.Prepare = func(given int) { threads = given }
	x := testkit.Normal(2, 1000, features)
	want, err := m.Apply(t.Context(), run.Budget{}, x)
	testkit.Must(t, err)

	// The result alone is larger than this budget.
	got, err := m.Apply(t.Context(), run.Budget{Memory: 13e6}, x)
	testkit.Must(t, err)
	testkit.Close(t, "within the budget", got, want, 0)
	if threads != 2 {
		t.Errorf("%d threads share the room for two blocks", threads)
	}

	small := run.Budget{Memory: 1e6}
	_, err = m.Apply(t.Context(), small, x)
	testkit.Fails[*run.MemoryError](t, err, "fewer rows")
	_, err = m.Apply(t.Context(), small, x.Slice(0, 100, 0, features))
	testkit.Must(t, err)
}
