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
	arenas []arena

	mutex  sync.Mutex
	shared arena
}

// An arena hands out slices of large slabs, up to a limit, and takes them all back at once.
type arena struct {
	slabs       [][]float64
	slab, at    int
	used, limit int
	block       dense.Mat // room for a working set of rows
}

func (a *arena) take(size int) []float64 {
	for a.slab < len(a.slabs) && a.at+size > len(a.slabs[a.slab]) {
		a.slab, a.at = a.slab+1, 0
	}
	if a.slab == len(a.slabs) {
		a.slabs = append(a.slabs, dense.Alloc[float64](size*max(1, min(a.limit/16, 1<<21, 256*size)/size)))
	}
	a.at, a.used = a.at+size, a.used+size
	return a.slabs[a.slab][a.at-size : a.at]
}

func (a *arena) reset() { a.slab, a.at, a.used = 0, 0, 0 }

// newSharedCache returns nil if that many bytes cannot hold a working set's rows.
func newSharedCache(m *machine, bytes float64, longest int, share bool) *sharedCache {
	c := &sharedCache{machine: m, own: make([]atomic.Pointer[[]float64], m.x.Rows), arenas: make([]arena, 1)}
	room := int(bytes / 8 * 0.8)
	if len(m.pairs) > 1 { // a fixed share, so that the number of threads changes nothing
		c.shared.limit, c.arenas = room/2, make([]arena, 8)
	}
	for i := range c.arenas {
		c.arenas[i].limit = (room - c.shared.limit) / len(c.arenas)
	}
	if !share {
		c.shared.limit = 0
	}
	for _, rows := range m.members {
		c.packed = append(c.packed, sync.OnceValue(func() *tile.Points[float64] {
			return tile.Pack[float64](m.team.Alone(), m.formula, m.gather(rows))
		}))
	}
	if c.arenas[0].limit < 4*workingSet*longest {
		return nil
	}
	return c
}

// A pairCache is one pair's view of the cache.
type pairCache struct {
	*sharedCache
	*pair
	team  parallel.Team
	arena *arena
	held  [][2][]float64 // by the pair's row: its values against each class, or nil
	known []int          // the rows that are held
}

func (c *sharedCache) forPair(team parallel.Team, p *pair, worker int) *pairCache {
	if c.arenas[worker].reset(); c.arenas[worker].block.Data == nil {
		c.arenas[worker].block = dense.New[float64](workingSet, c.x.Cols)
	}
	return &pairCache{c, p, team, &c.arenas[worker], make([][2][]float64, len(p.rows)), nil}
}

// points copies some of the pair's rows to the block.
func (c *pairCache) points(rows []int) dense.Mat {
	out := c.arena.block.RowRange(0, len(rows))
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
	rows = slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return c.held[i][0] != nil })
	c.known = append(c.known, rows...)
	for side, class := range []int{c.first, c.second} {
		var missing, sharing []int
		size := len(c.members[class])
		for _, i := range rows {
			own := (i >= c.negatives) == (side == 1)
			if known := c.own[c.rows[i]].Load(); own && known != nil {
				c.held[i][side] = *known
				continue
			}
			c.mutex.Lock()
			if missing = append(missing, i); own && c.shared.used+size <= c.shared.limit {
				c.held[i][side], sharing = c.shared.take(size), append(sharing, i)
			} else {
				c.held[i][side] = c.arena.take(size)
			}
			c.mutex.Unlock()
		}
		if len(missing) == 0 {
			continue
		}
		tile.Cross(c.team, c.points(missing), c.packed[class]()).Flat().EachByColumns([]int{0}, func(t tile.Tile[float64]) {
			for i := range t.Rows {
				copy(c.held[missing[t.Top+i]][side][t.Left:], t.Row(i))
			}
		})
		for _, i := range sharing {
			c.own[c.rows[i]].Store(new(c.held[i][side]))
		}
	}
}

// update takes the effect of some changes from every slope.
func (c *pairCache) update(moved []int, changes []float64) {
	const stretch = 2048
	c.fetch(moved)
	for side, slopes := range [][]float64{c.slope[:c.negatives], c.slope[c.negatives:]} {
		c.team.Worth(30*float64(len(moved)*len(slopes))).Ranges(len(slopes), stretch, func(_, from, to int) {
			for at, i := range moved {
				dense.Axpy(slopes[from:to], -changes[at], c.held[i][side][from:])
			}
		})
	}
}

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
	fresh := 0
	for a, i := range set {
		if c.held[i][0] == nil {
			if unheld, places = append(unheld, i), append(places, a); a < dst.Rows {
				fresh++
			}
			continue
		}
		if a < dst.Rows {
			row := dst.Row(a)
			for b, j := range set {
				row[b] = c.value(i, j)
			}
		}
	}
	for b, j := range set {
		for at := 0; at < fresh && c.held[j][0] != nil; at++ {
			dst.Set(places[at], b, c.value(j, unheld[at]))
		}
	}
	if fresh == 0 {
		return
	}
	points := c.points(unheld)
	tile.Cross(c.team, points.RowRange(0, fresh), tile.Pack[float64](c.team, c.formula, points)).Each(func(_ int, t tile.Tile[float64]) {
		for i := range t.Rows {
			for j, v := range t.Row(i) {
				dst.Set(places[t.Top+i], places[t.Left+j], v)
			}
		}
	})
}
