package run_test

import (
	"errors"
	"fmt"

	"github.com/mercer-go/mercer/run"
)

func ExampleBudget_Reserve() {
	err := run.Budget{Memory: 1e6}.Reserve(8e6, "the matrix", "use fewer rows")
	if refusal, ok := errors.AsType[*run.MemoryError](err); ok {
		fmt.Println(refusal.Need/refusal.Allowed, refusal.Remedy)
	}
	// Output: 8 use fewer rows
}
