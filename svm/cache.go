package svm

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/tile"
)

// A sharedCache keeps kernel values by row and class. A row's values against its own class serve every pair that
// the class is in, so they stay while there is room. Those against another class serve one pair, and live in its
// worker's arena. No result depends on what is shared.
type sharedCache struct {
	*machine
	packed []func() *tile.Points[float64] // each class's rows
	own    []atomic.Pointer[[]float64]    // by row
	arenas []arena                        // by worker
	blocks []dense.Mat                    // by worker: room for a working set of rows

	mutex  sync.Mutex
	shared arena
}

// newSharedCache returns nil if that many bytes are too few to be of use. Longest is the size of the largest class.
func newSharedCache(m *machine, bytes float64, longest int, share bool) *sharedCache {
	const (
		mostWorkers = 8 // a fixed number, so that the threads do not change the size of an arena
		leastSets   = 2 // working sets' rows that an arena must hold: the one in hand and the last
	)
	c := &sharedCache{machine: m}
	room, workers := int(bytes/8), 1
	if len(m.pairs) > 1 {
		room /= 2
		workers = mostWorkers
		if share {
			c.shared.limit = room
		}
	}
	if room/workers < leastSets*workingSet*2*longest {
		return nil
	}
	c.own = make([]atomic.Pointer[[]float64], m.x.Rows)
	c.arenas = slices.Repeat([]arena{{limit: room / workers}}, workers)
	c.blocks = make([]dense.Mat, workers)
	for _, rows := range m.members {
		c.packed = append(c.packed, sync.OnceValue(func() *tile.Points[float64] {
			return tile.Pack[float64](m.team.Alone(), m.formula, m.gather(rows))
		}))
	}
	return c
}

// A pairCache is one pair's view of the cache.
type pairCache struct {
	*sharedCache
	*pair
	team  parallel.Team
	arena *arena
	block dense.Mat
	held  [][2][]float64 // by the pair's row: its values against each class, or nil
	known []int          // the rows that are held
}

func (c *sharedCache) forPair(team parallel.Team, p *pair, worker int) *pairCache {
	c.arenas[worker].reset()
	if c.blocks[worker].Data == nil {
		c.blocks[worker] = dense.New[float64](workingSet, c.x.Cols)
	}
	return &pairCache{
		sharedCache: c,
		pair:        p,
		team:        team,
		arena:       &c.arenas[worker],
		block:       c.blocks[worker],
		held:        make([][2][]float64, len(p.rows)),
	}
}

func (c *pairCache) holds(i int) bool { return c.held[i][0] != nil }

// points copies some of the pair's rows to the block.
func (c *pairCache) points(rows []int) dense.Mat {
	out := c.block.RowRange(0, len(rows))
	for at, i := range rows {
		c.copyRow(out.Row(at), c.rows[i])
	}
	return out
}

// fetch makes sure that the given rows are held. When the arena is full it starts again.
func (c *pairCache) fetch(rows []int) {
	if (len(c.known)+len(rows))*len(c.rows) > c.arena.limit {
		clear(c.held)
		c.arena.reset()
		c.known = nil
	}
	rows = slices.DeleteFunc(slices.Clone(rows), c.holds)
	c.known = append(c.known, rows...)
	c.fetchAgainst(rows, 0, c.first)
	c.fetchAgainst(rows, 1, c.second)
}

// fetchAgainst finds or computes the values of the given rows against the class on one side of the pair.
func (c *pairCache) fetchAgainst(rows []int, side, class int) {
	var missing, sharing []int
	size := len(c.members[class])
	for _, i := range rows {
		own := (i >= c.negatives) == (side == 1)
		if known := c.own[c.rows[i]].Load(); own && known != nil {
			c.held[i][side] = *known
			continue
		}
		missing = append(missing, i)
		c.mutex.Lock()
		if own && c.shared.used+size <= c.shared.limit {
			c.held[i][side] = c.shared.take(size)
			sharing = append(sharing, i)
		} else {
			c.held[i][side] = c.arena.take(size)
		}
		c.mutex.Unlock()
	}
	if len(missing) == 0 {
		return
	}
	values := tile.Cross(c.team, c.points(missing), c.packed[class]()).Flat()
	values.EachByColumns([]int{0}, func(t tile.Tile[float64]) {
		for i := range t.Rows {
			copy(c.held[missing[t.Top+i]][side][t.Left:], t.Row(i))
		}
	})
	for _, i := range sharing {
		c.own[c.rows[i]].Store(new(c.held[i][side]))
	}
}

// update takes the effect of some changes from the whole gradient.
func (c *pairCache) update(moved []int, changes []float64) {
	const (
		chunk    = 2048 // elements of the gradient, which stay in the L1 cache
		readCost = 30   // of a value from memory, in floating-point operations
	)
	c.fetch(moved)
	for side, gradient := range [][]float64{c.gradient[:c.negatives], c.gradient[c.negatives:]} {
		team := c.team.Worth(readCost * float64(len(moved)*len(gradient)))
		team.Ranges(len(gradient), chunk, func(_, from, to int) {
			for at, i := range moved {
				dense.Axpy(gradient[from:to], -changes[at], c.held[i][side][from:])
			}
		})
	}
}

// value returns the kernel between row i, which must be held, and row j.
func (c *pairCache) value(i, j int) float64 {
	if j < c.negatives {
		return c.held[i][0][j]
	}
	return c.held[i][1][j-c.negatives]
}

// between sets dst to the kernel between the first rows of set and all of it. It computes only the entries of
// which neither row is held.
func (c *pairCache) between(dst dense.Mat, set []int) {
	var unheld, places []int
	wanted := 0 // how many of those are rows of dst
	for a, i := range set {
		switch {
		case !c.holds(i):
			unheld = append(unheld, i)
			places = append(places, a)
			if a < dst.Rows {
				wanted++
			}
		case a < dst.Rows:
			row := dst.Row(a)
			for b, j := range set {
				row[b] = c.value(i, j)
			}
		}
	}
	if wanted == 0 {
		return
	}
	for b, j := range set {
		if c.holds(j) {
			for at, i := range unheld[:wanted] {
				dst.Set(places[at], b, c.value(j, i))
			}
		}
	}
	points := c.points(unheld)
	packed := tile.Pack[float64](c.team, c.formula, points)
	tile.Cross(c.team, points.RowRange(0, wanted), packed).Each(func(_ int, t tile.Tile[float64]) {
		for i := range t.Rows {
			for j, v := range t.Row(i) {
				dst.Set(places[t.Top+i], places[t.Left+j], v)
			}
		}
	})
}
