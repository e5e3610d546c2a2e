package neighbor

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// Search returns the k nearest rows to each query, nearest first.
func (x *Index) Search(ctx context.Context, queries mat.Matrix, k int) ([][]Neighbor, error) {
	if err := x.checkCount(k); err != nil {
		return nil, err
	}
	team := parallel.New(ctx, x.budget)
	rows, err := x.queries(team, queries)
	if err != nil {
		return nil, err
	}
	need := neighborBytes * float64(rows.Rows) * float64(k)
	if err := team.Reserve(need, "the neighbours", "pass fewer queries at a time"); err != nil {
		return nil, err
	}
	all := slices.Collect(slices.Chunk(make([]Neighbor, rows.Rows*k), k))
	err = x.each(team, request{queries: rows, k: k}, func(_, query int, found []Neighbor) {
		for i, n := range found {
			all[query][i] = Neighbor{n.Row, x.distance(n.Distance)}
		}
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (x *Index) checkCount(k int) error {
	if k < 1 {
		return check.Refuse("neighbors", "1 or more", k)
	}
	if k > x.points.Rows {
		return check.Data("there are only %d rows, fewer than the %d neighbours asked for", x.points.Rows, k)
	}
	return nil
}

func (x *Index) queries(team parallel.Team, queries mat.Matrix) (dense.Mat, error) {
	rows, err := check.Width(queries, x.points.Cols)
	if err != nil {
		return rows, err
	}
	if err := check.Finite(team, "x", rows); err != nil {
		return rows, err
	}
	return rows, x.admit(rows)
}

// A cursor searches for a block of queries at a time.
type cursor struct {
	search  searcher
	lists   []list
	queries dense.Mat
}

func (x *Index) cursor(s *structure, rows, k int) *cursor {
	c := &cursor{search: s.searcher(rows), lists: make([]list, rows), queries: dense.New[float64](rows, x.points.Cols)}
	for i := range c.lists {
		c.lists[i].found = make([]Neighbor, k)
	}
	return c
}

// run searches for the first count queries.
func (c *cursor) run(count int) {
	for i := range count {
		c.lists[i].reset()
	}
	c.search(c.lists[:count], c.queries.RowRange(0, count))
}

// A key holds the number of a query in its low half, and what to sort it by in its high half.
type key int64

func (k key) query() int { return int(uint32(k)) }

// schedule returns the queries in an order in which each finds the last one's leaves in the cache.
func (s *structure) schedule(team parallel.Team, queries dense.Mat) []key {
	const fewQueries = 1000 // seldom share a leaf
	keys := make([]key, queries.Rows)
	for i := range keys {
		keys[i] = key(i)
	}
	if s.order == nil || queries.Rows <= fewQueries {
		return keys
	}
	team.Ranges(queries.Rows, taskRows, func(_, from, to int) {
		for i := from; i < to; i++ {
			keys[i] |= key(s.order(queries.Row(i))) << 32
		}
	})
	slices.Sort(keys)
	return keys
}

// A visitor takes the neighbours of a query, with their measures in place of distances.
type visitor func(worker, query int, found []Neighbor)

// A request is some queries, and how many neighbours each wants.
type request struct {
	queries dense.Mat
	k       int
	barred  []span // if set, the rows that each query may not have. At least k must be left.
}

// each visits every query.
func (x *Index) each(team parallel.Team, r request, visit visitor) error {
	queries, k := r.queries, r.k
	s, err := x.structureFor(team, queries.Rows)
	if err != nil {
		return err
	}
	keys := s.schedule(team, queries)
	height := min(x.blockRows(team, k), parallel.Pieces(queries.Rows, team.Threads))
	cursors := make([]*cursor, team.Threads)
	team.Ranges(queries.Rows, height, func(worker, from, to int) {
		if worker == 0 {
			team.Advance("searching", float64(from)/float64(queries.Rows))
		}
		if cursors[worker] == nil {
			cursors[worker] = x.cursor(s, height, k)
		}
		c := cursors[worker]
		for i, key := range keys[from:to] {
			x.prepare(c.queries.RowRange(i, i+1), queries.RowRange(key.query(), key.query()+1))
			if r.barred != nil {
				c.lists[i].barred = &r.barred[key.query()]
			}
		}
		c.run(to - from)
		for i, key := range keys[from:to] {
			visit(worker, key.query(), c.lists[i].found)
		}
	})
	return team.Err()
}
