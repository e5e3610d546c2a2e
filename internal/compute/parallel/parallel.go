// Package parallel spreads numbered tasks over goroutines, in ways that keep results independent of their number.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mercer-go/mercer/run"
)

// A Team is a budget at work under a context. Once the context ends, tasks are skipped and their outputs mean
// nothing, so whoever hands a result on checks Err first.
type Team struct {
	run.Budget
	ctx context.Context
}

// New returns a team.
func New(ctx context.Context, budget run.Budget) Team {
	budget.Threads = budget.Workers()
	return Team{budget, ctx}
}

// Err returns why the context ended, or nil.
func (t Team) Err() error { return t.ctx.Err() }

// Context returns the team's context.
func (t Team) Context() context.Context { return t.ctx }

// Alone returns a team of one, for work inside a task.
func (t Team) Alone() Team {
	t.Threads = 1
	return t.Quiet()
}

// Worth returns a team no larger than that many floating-point operations can keep busy.
func (t Team) Worth(flops float64) Team {
	const perThread = 1e6 // waking a thread takes about as long as this many
	t.Threads = int(max(1, min(float64(t.Threads), flops/perThread)))
	return t
}

// Sharing returns a team whose threads can each take that much scratch memory, and the bytes set aside for them.
// Those do not depend on the number of threads, so neither does a plan made with the rest.
func (t Team) Sharing(each float64) (team Team, reserved float64) {
	const (
		scratchShare = 1.0 / 8 // of the memory, which leaves most of it for the plan
		mostThreads  = 64      // that memory is set aside for, however large the budget
	)
	reserved = max(each, min(scratchShare*float64(t.Bytes()), mostThreads*each))
	t.Threads = min(t.Threads, int(reserved/each))
	return t, reserved
}

// Quiet returns the same team without its progress reports, for a step that reports as part of a longer one.
func (t Team) Quiet() Team {
	t.Progress = nil
	return t
}

// Beside returns the team with what is left of its memory once that many bytes are taken.
func (t Team) Beside(bytes float64) Team {
	t.Memory = max(1, t.Bytes()-int64(bytes))
	return t
}

// For calls task for each i below n. Calls that run at once have different workers, all below Threads.
func (t Team) For(n int, task func(worker, i int)) {
	workers := min(t.Threads, n)
	if workers <= 1 {
		for i := 0; i < n && t.Err() == nil; i++ {
			task(0, i)
		}
		return
	}
	// Waiting on tasks, not goroutines, means that a thread which wakes too late to help delays nothing.
	var next atomic.Int64
	var pending sync.WaitGroup
	pending.Add(n)
	work := func(worker int) {
		for {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			if t.Err() == nil {
				task(worker, i)
			}
			pending.Done()
		}
	}
	for worker := 1; worker < workers; worker++ {
		go work(worker)
	}
	work(0)
	pending.Wait()
}

// Ranges is For over [0, n) in pieces of the given size.
func (t Team) Ranges(n, size int, task func(worker, from, to int)) {
	t.For(Pieces(n, size), func(worker, i int) { task(worker, i*size, min(n, (i+1)*size)) })
}

// Pieces returns how many pieces of the given size cover n.
func Pieces(n, size int) int { return (n + size - 1) / size }

// Fold computes a part for each i below n and merges the parts in the order of i, one at a time.
// Parts come from create and are used again, so compute must reset its own. At most 2·Threads exist.
func Fold[P any](t Team, n int, create func() P, compute func(worker, i int, part P), merge func(i int, part P)) {
	var (
		mutex               sync.Mutex
		freed               = sync.NewCond(&mutex)
		idle                []P
		waiting             = map[int]P{}
		made, taken, merged int
	)
	t.For(n, func(worker, _ int) {
		mutex.Lock()
		for len(idle) == 0 && made == 2*t.Threads {
			freed.Wait()
		}
		if len(idle) == 0 {
			idle = append(idle, create())
			made++
		}
		// A task takes its number with its part, so the lowest unmerged number is never waiting for one.
		i := taken
		taken++
		part := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		mutex.Unlock()

		compute(worker, i, part)

		mutex.Lock()
		defer mutex.Unlock()
		waiting[i] = part
		for {
			ready, ok := waiting[merged]
			if !ok {
				break
			}
			merge(merged, ready)
			delete(waiting, merged)
			idle = append(idle, ready)
			merged++
		}
		freed.Broadcast()
	})
}
