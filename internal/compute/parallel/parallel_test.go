package parallel

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/mercer-go/mercer/run"
)

func TestFoldMergesInOrder(t *testing.T) {
	team := Team{run.Budget{Threads: 7}, t.Context()}
	var next, parts int
	create := func() *int {
		parts++
		return new(int)
	}
	Fold(team, 2000, create,
		func(_, i int, part *int) {
			for range rand.IntN(5) {
				runtime.Gosched()
			}
			*part = i
		},
		func(i int, part *int) {
			if i != next || *part != next {
				t.Errorf("merge %d got part %d as number %d", next, *part, i)
			}
			next++
		})
	if next != 2000 || parts > 14 {
		t.Errorf("%d merges with %d parts", next, parts)
	}
}

func TestForStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var ran atomic.Int64
	Team{run.Budget{Threads: 4}, ctx}.For(1000, func(_, _ int) {
		cancel()
		ran.Add(1)
	})
	if n := ran.Load(); n < 1 || n > 4 {
		t.Errorf("%d tasks ran", n)
	}
}
