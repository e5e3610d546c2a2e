package subset

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A tree is the search at one size, shared by its workers.
type tree struct {
	*Searcher
	best    atomic.Uint64 // the bits of the RSS to beat
	nodes   atomic.Int64
	hungry  atomic.Int32 // workers waiting for a task that is not there yet
	stopped atomic.Bool

	mutex  sync.Mutex
	wake   *sync.Cond
	tasks  []task
	busy   int
	result Result
	open   float64 // the least bound among nodes abandoned at a limit
}

// A task is a node from which picks more columns are to be chosen.
type task struct {
	*node
	picks int
}

func newTree(s *Searcher, guess Result, ceiling float64) *tree {
	t := &tree{Searcher: s, result: guess, open: math.Inf(1)}
	t.wake = sync.NewCond(&t.mutex)
	t.best.Store(math.Float64bits(ceiling))
	return t
}

func (t *tree) ceiling() float64 { return math.Float64frombits(t.best.Load()) }

func (t *tree) beats(rss float64) bool { return rss < t.ceiling()-tie }

// offer records the node's chosen columns and more, if they are the best so far.
func (t *tree) offer(rss float64, n *node, more ...int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.beats(rss) {
		columns := append(slices.Clone(n.chosen), more...)
		slices.Sort(columns)
		t.result.Columns, t.result.RSS = columns, rss
		t.best.Store(math.Float64bits(rss))
	}
}

func (t *tree) run(picks int) {
	first := newNode(t.root.size)
	first.copyFrom(t.root)
	t.tasks = []task{{first, picks}}
	t.team.For(t.team.Threads, func(_, _ int) {
		w := worker{tree: t, costs: make([]float64, t.root.size)}
		for next, ok := t.next(false); ok; next, ok = t.next(true) {
			w.search(next.node, next.picks, 0)
		}
		w.account()
	})
}

// next waits for a task, until no worker is left to share one.
func (t *tree) next(finished bool) (next task, ok bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if finished {
		t.busy--
	}
	t.hungry.Add(1)
	for len(t.tasks) == 0 && t.busy > 0 {
		t.wake.Wait()
	}
	if len(t.tasks) == 0 {
		t.wake.Broadcast()
		return next, false
	}
	next, t.tasks, t.busy = t.tasks[0], t.tasks[1:], t.busy+1
	return next, true
}

// A worker searches depth first, with one node for each column that it has taken on the way down.
type worker struct {
	*tree
	stack   []*node
	costs   []float64
	visited int64
	effort  float64
}

// account charges the work so far against the limits.
func (w *worker) account() {
	w.nodes.Add(w.visited)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.Effort -= w.effort
	w.visited, w.effort = 0, 0
	if w.Effort <= 0 || w.team.Err() != nil || !w.Deadline.IsZero() && time.Now().After(w.Deadline) {
		w.stopped.Store(true)
	}
	w.team.Advance("searching", 1-w.Effort/w.allowed)
}

// search finds the best way to choose picks more columns from n, and spoils n.
func (w *worker) search(n *node, picks, depth int) {
	for {
		size := float64(n.size)
		if w.visited, w.effort = w.visited+1, w.effort+size*size+500; w.effort > 2e6 {
			w.account()
		}
		if !n.inverted && picks > 2 {
			if n.dropDependent(); n.size+len(n.chosen) <= w.Rank && !slices.Contains(n.ids[:n.size], n.suspect) {
				n.invert(w.team.Alone(), w.Rank)
				w.effort += size * size * size / 4
			}
		}
		j, needed := w.examine(n, picks)
		switch {
		case !w.beats(n.bound):
			return
		case picks <= 2:
			w.finish(n, picks)
			return
		case n.size <= picks:
			for n.size > 0 {
				n.take(0)
			}
			w.offer(n.taken, n)
			return
		case w.stopped.Load():
			w.mutex.Lock()
			w.open = min(w.open, n.bound)
			w.mutex.Unlock()
			return
		case needed:
			n.take(j)
			picks--
			continue
		}
		if depth == len(w.stack) {
			w.stack = append(w.stack, newNode(w.root.size))
		}
		child := w.stack[depth]
		child.copyFrom(n)
		child.take(j)
		n.leave(j)
		if picks > 4 && w.hungry.Load() > 0 && w.share(n, picks) {
			n.copyFrom(child)
			picks--
			continue
		}
		w.search(child, picks-1, depth+1)
	}
}

// share gives a copy of the node to a waiting worker, if one still is.
func (w *worker) share(n *node, picks int) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.hungry.Load() <= 0 {
		return false
	}
	w.hungry.Add(-1)
	shared := newNode(n.size)
	shared.copyFrom(n)
	w.tasks = append(w.tasks, task{shared, picks})
	w.wake.Signal()
	return true
}

// examine raises the node's bound, and returns the column to branch on, and whether no better subset lacks it.
func (w *worker) examine(n *node, picks int) (branch int, needed bool) {
	if !n.inverted {
		if at := slices.Index(n.ids[:n.size], n.suspect); at >= 0 {
			return at, false
		}
		most := -1.0
		for j, c := range n.c[:n.size] {
			if gain := c * c / n.g.At(j, j); gain > most {
				branch, most = j, gain
			}
		}
		return branch, false
	}
	// Leaving column j out costs β²/V at least. All but picks of them must go, so one of the dearest picks+1 does.
	costs, most, dear, slack := w.costs[:n.size], -1.0, 0, w.ceiling()-tie-n.all
	for j, beta := range n.beta[:n.size] {
		cost := beta * beta / n.v.Data[j*(n.v.Stride+1)]
		if costs[j] = cost; cost > most {
			branch, most = j, cost
		}
		if cost >= slack {
			dear++
		}
	}
	if dear > picks {
		n.bound = math.Inf(1)
	} else if w.stopped.Load() && n.size > picks {
		slices.Sort(costs)
		n.bound = max(n.bound, n.all+costs[n.size-picks-1])
	}
	return branch, dear > 0
}

// finish tries every way to add at most two columns.
func (w *worker) finish(n *node, picks int) {
	if w.beats(n.taken) {
		w.offer(n.taken, n)
	}
	if picks == 0 {
		return
	}
	c, diagonal := n.c[:n.size], w.costs[:n.size]
	for j := range diagonal {
		diagonal[j] = n.g.Data[j*(n.g.Stride+1)]
	}
	wanted := n.taken - (w.ceiling() - tie)
	for i, pivot := range diagonal {
		if pivot <= dependent {
			continue
		}
		ratio, inverse := c[i]/pivot, 1/pivot
		gain := c[i] * ratio
		if gain > wanted {
			w.offer(n.taken-gain, n, n.ids[i])
		}
		if picks == 1 {
			continue
		}
		for j, g := range n.g.Data[i*n.g.Stride:][:i] {
			left, along := diagonal[j]-g*g*inverse, c[j]-g*ratio
			if along*along > (wanted-gain)*left && left > dependent {
				w.offer(n.taken-gain-along*along/left, n, n.ids[i], n.ids[j])
				wanted = n.taken - (w.ceiling() - tie)
			}
		}
	}
}
