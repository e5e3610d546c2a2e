package simulate_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/simulate"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEveryClaimHolds(t *testing.T) {
	if testing.Short() {
		t.Skip("simulations")
	}
	for _, e := range simulate.Experiments() {
		t.Run(e.Name, func(t *testing.T) {
			r, err := simulate.Settings{Trials: 200}.Run(t.Context(), e.Name)
			testkit.Must(t, err)
			if !r.Holds || len(r.Rows) < 3 || len(r.Rows[0]) != len(r.Columns) {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, e := range simulate.Experiments() {
		if _, err := (simulate.Settings{}).Run(ctx, e.Name); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", e.Name, err)
		}
	}
}

func TestTooManyTrialsAreRefused(t *testing.T) {
	_, err := simulate.Settings{Trials: 1e6, Budget: run.Budget{Memory: 1e8}}.Run(t.Context(), "tails")
	testkit.Fails[*run.MemoryError](t, err, "fewer trials")
}

func ExampleSettings_Run() {
	r, err := simulate.Settings{}.Run(context.Background(), "duality")
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Holds)
	// Output: true
}
