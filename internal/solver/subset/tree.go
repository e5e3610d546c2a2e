package subset

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// A tree is the search at one size, shared by its workers.
type tree struct {
	*Searcher
	best    atomic.Uint64 // the bits of the RSS to beat
	nodes   atomic.Int64
	waiting atomic.Int32 // workers that want a task which is not there yet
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
	t.tasks = []task{{node: first, picks: picks}}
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
	t.waiting.Add(1)
	for len(t.tasks) == 0 && t.busy > 0 {
		t.wake.Wait()
	}
	if len(t.tasks) == 0 {
		t.wake.Broadcast()
		return next, false
	}
	next, t.tasks = t.tasks[0], t.tasks[1:]
	t.busy++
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
	if w.Effort <= 0 || w.team.Err() != nil || w.expired() {
		w.stopped.Store(true)
	}
	w.team.Advance("searching", 1-w.Effort/w.allowed)
}

const (
	// nodeEffort is the cost of visiting a node, beside its updates, in matrix entries.
	nodeEffort = 500
	// accountEffort is the work between two looks at the limits, which take a lock.
	accountEffort = 2e6
	// directPicks is how many columns finish chooses outright.
	directPicks = 2
	// sharedPicks is the fewest picks that make a subtree worth copying for another worker.
	sharedPicks = 5
)

// reinvert tries again for V, once the column that prevented it has gone.
func (w *worker) reinvert(n *node) {
	size := float64(n.size)
	n.dropDependent()
	if n.size+len(n.chosen) <= w.Rank && !slices.Contains(n.ids[:n.size], n.suspect) {
		n.invert(w.team.Alone(), w.Rank)
		w.effort += size * size * size / 4
	}
}

// abandon records the bound of a node that a limit leaves unexplored.
func (w *worker) abandon(n *node) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.open = min(w.open, n.bound)
}

// search finds the best way to choose picks more columns from n, and spoils n.
func (w *worker) search(n *node, picks, depth int) {
	for {
		size := float64(n.size)
		w.visited++
		w.effort += size*size + nodeEffort
		if w.effort > accountEffort {
			w.account()
		}
		if !n.inverted && picks > directPicks {
			w.reinvert(n)
		}
		j, needed := w.examine(n, picks)
		switch {
		case !w.beats(n.bound):
			return
		case picks <= directPicks:
			w.finish(n, picks)
			return
		case n.size <= picks:
			for n.size > 0 {
				n.take(0)
			}
			w.offer(n.taken, n)
			return
		case w.stopped.Load():
			w.abandon(n)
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
		if picks >= sharedPicks && w.waiting.Load() > 0 && w.share(n, picks) {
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
	if w.waiting.Load() <= 0 {
		return false
	}
	w.waiting.Add(-1)
	shared := newNode(n.size)
	shared.copyFrom(n)
	w.tasks = append(w.tasks, task{node: shared, picks: picks})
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
	costs := w.costs[:n.size]
	slack := w.ceiling() - tie - n.all
	most := -1.0
	dear := 0 // columns that alone cost all the slack
	for j, beta := range n.beta[:n.size] {
		cost := beta * beta / n.v.Data[j*(n.v.Stride+1)]
		costs[j] = cost
		if cost > most {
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
		ratio := c[i] / pivot
		inverse := 1 / pivot
		gain := c[i] * ratio
		if gain > wanted {
			w.offer(n.taken-gain, n, n.ids[i])
		}
		if picks == 1 {
			continue
		}
		for j, g := range n.g.Data[i*n.g.Stride:][:i] {
			left := diagonal[j] - g*g*inverse
			along := c[j] - g*ratio
			if along*along > (wanted-gain)*left && left > dependent {
				w.offer(n.taken-gain-along*along/left, n, n.ids[i], n.ids[j])
				wanted = n.taken - (w.ceiling() - tie)
			}
		}
	}
}
