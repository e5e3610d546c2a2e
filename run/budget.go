// Package run holds what every Mercer computation shares: the resources it may use, the report it gives of its
// solver and its tuning, and the warnings and errors it returns.
package run

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Budget limits the resources of one call. The zero value uses every core and half of the machine's memory.
// The number of threads never changes a result. The memory can, within the solver's tolerance.
type Budget struct {
	Threads  int            // the most goroutines computing at once
	Memory   int64          // bytes of working memory, beyond any data that the caller holds
	Progress func(Progress) // called as work advances, from one goroutine at a time; it must return quickly
}

// Progress says how far the current stage of a computation has come.
type Progress struct {
	Stage string
	Done  float64 // from 0 to 1
}

// Workers returns Threads, or its default.
func (b Budget) Workers() int {
	if b.Threads > 0 {
		return min(b.Threads, runtime.GOMAXPROCS(0))
	}
	return runtime.GOMAXPROCS(0)
}

// Bytes returns Memory, or its default: half of the least of physical memory, the container's limit and GOMEMLIMIT.
func (b Budget) Bytes() int64 {
	if b.Memory > 0 {
		return b.Memory
	}
	return defaultMemory()
}

// assumedMemory is that of a modest laptop, for a system that does not say what it has.
const assumedMemory = 8 << 30

var defaultMemory = sync.OnceValue(func() int64 {
	memory, err := memlimit.FromSystem()
	if err != nil {
		memory = assumedMemory
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		memory = min(memory, limit)
	}
	runtimeLimit := debug.SetMemoryLimit(-1) // a negative limit only reads the present one
	return min(int64(memory), runtimeLimit) / 2
})

// Fits reports whether that many bytes are within the budget. Needs are float64 so that they cannot overflow.
func (b Budget) Fits(bytes float64) bool { return bytes <= float64(b.Bytes()) }

// Reserve returns a [MemoryError] unless that many bytes are within the budget.
func (b Budget) Reserve(bytes float64, job, remedy string) error {
	if b.Fits(bytes) {
		return nil
	}
	return &MemoryError{Job: job, Need: bytes, Allowed: float64(b.Bytes()), Remedy: remedy}
}

// Advance calls Progress, if there is one.
func (b Budget) Advance(stage string, done float64) {
	if !(done > 0) {
		done = 0
	}
	if b.Progress != nil {
		b.Progress(Progress{stage, min(done, 1)})
	}
}
