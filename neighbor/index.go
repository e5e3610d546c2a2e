// Package neighbor finds exact nearest neighbours, and predicts from them.
//
// Distances are those of a plain float64 computation, and equal ones go to the earlier row. Few dimensions are
// searched with a tree. Many are scanned in float32 under a proven error bound, and what passes is measured
// exactly. Matrices hold one observation a row. Inputs are only read, and are copied if they are kept.
package neighbor

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// Metric is a distance: [Euclidean], [Manhattan], [Cosine] or a [Func]. Nil means Euclidean.
type Metric interface{ name() string }

// Named is one of the metrics that Mercer knows.
type Named string

// The named metrics.
const (
	Euclidean Named = "euclidean"
	Manhattan Named = "manhattan"
	Cosine    Named = "cosine" // 1 − cos θ, which a row of zeros does not have
)

func (n Named) name() string { return string(n) }

// Func is the caller's own distance. It is called for every pair, from several goroutines at once, and must not
// give NaN. A model with it cannot be saved.
type Func func(x, y []float64) float64

func (Func) name() string { return "function" }

// A Neighbor is a row of the indexed matrix, and its distance from a query.
type Neighbor struct {
	Row      int
	Distance float64
}

// Index finds the nearest rows of a matrix. It is safe for concurrent use.
type Index struct {
	metric Metric
	points dense.Mat // of length 1, for the cosine
	pair   simd.Pair
	budget run.Budget

	building sync.Mutex
	built    atomic.Pointer[structure]
}

// A structure is a way to search that has been prepared.
type structure struct {
	// searcher returns a function, for one goroutine, that offers rows to the lists of up to that many queries.
	searcher func(rows int) func(lists []list, queries dense.Mat)
	// order, if set, returns a key by which near queries sort together.
	order func(query []float64) int
}

// treeColumns is the most columns for which a tree beats a scan.
const treeColumns = 10

// NewIndex copies the rows of x. It prepares its search on first use.
func NewIndex(ctx context.Context, x mat.Matrix, metric Metric, budget run.Budget) (*Index, error) {
	team := parallel.New(ctx, budget)
	rows, err := check.Matrix(team, "x", x)
	if err != nil {
		return nil, err
	}
	points := dense.New[float64](rows.Rows, rows.Cols)
	index, err := indexOf(points, metric, budget)
	if err != nil {
		return nil, err
	}
	if err := index.admit(rows); err != nil {
		return nil, err
	}
	team.Worth(30*float64(len(points.Data))).Ranges(rows.Rows, 1024, func(_, from, to int) {
		index.prepare(points.RowRange(from, to), rows.RowRange(from, to))
	})
	return index, team.Err()
}

func indexOf(points dense.Mat, metric Metric, budget run.Budget) (*Index, error) {
	x := &Index{metric: metric, points: points, pair: simd.Squared, budget: budget}
	switch m := metric.(type) {
	case nil:
		x.metric = Euclidean
	case Func:
		if m == nil {
			return nil, check.Refuse("metric", "a function", nil)
		}
	case Named:
		if m == Manhattan {
			x.pair = simd.Manhattan
		} else if m != Euclidean && m != Cosine {
			return nil, check.Refuse("metric", "euclidean, manhattan or cosine", m)
		}
	}
	return x, nil
}

func (x *Index) is(metric Named) bool { return x.metric.name() == metric.name() }

// admit refuses rows that have no distance, or whose distances would overflow.
func (x *Index) admit(rows dense.Mat) error {
	for i := range rows.Rows {
		row := rows.Row(i)
		switch squares := dense.Dot(row, row); {
		case x.is(Cosine) && squares == 0 && floats.Norm(row, 1) == 0:
			return &run.DataError{Row: i + 1, Problem: "a row of zeros has no cosine distance"}
		case x.is(Euclidean) && squares > 1e307 && check.AllFinite(rows.RowRange(i, i+1)):
			return &run.DataError{Row: i + 1, Problem: "the values are so large that distances overflow: scale them"}
		}
	}
	return nil
}

// prepare copies rows as the search wants them.
func (x *Index) prepare(dst, rows dense.Mat) {
	dense.Copy(dst, rows)
	for i := 0; i < rows.Rows && x.is(Cosine); i++ {
		length := dense.SafeNorm(dst.Row(i))
		for j := range dst.Row(i) {
			dst.Row(i)[j] /= length
		}
	}
}

// measure returns a number that orders distances, which reported turns into one.
func (x *Index) measure(query []float64, row int, scratch []float64) float64 {
	if f, ok := x.metric.(Func); ok {
		if d := f(query, x.points.Row(row)); !math.IsNaN(d) {
			return d
		}
		return math.Inf(1)
	}
	if x.pair == simd.Manhattan {
		return floats.Distance(query, x.points.Row(row), 1)
	}
	simd.For[float64]().Shift(scratch, 0, x.points.Row(row), 0, 1, query)
	return dense.Dot(scratch[:len(query)], scratch)
}

func (x *Index) reported(measured float64) float64 {
	switch {
	case x.is(Euclidean):
		return math.Sqrt(measured)
	case x.is(Cosine):
		return measured / 2
	}
	return measured
}

// everyRow measures every pair.
func (x *Index) everyRow() *structure {
	return &structure{searcher: func(int) func([]list, dense.Mat) {
		scratch := make([]float64, x.points.Cols)
		return func(lists []list, queries dense.Mat) {
			for row := range x.points.Rows {
				for i := range lists {
					lists[i].offer(row, x.measure(queries.Row(i), row, scratch))
				}
			}
		}
	}}
}

// structureFor returns the prepared search, unless so few queries would not repay preparing it.
func (x *Index) structureFor(team parallel.Team, queries int) (*structure, error) {
	if s := x.built.Load(); s != nil {
		return s, nil
	}
	x.building.Lock()
	defer x.building.Unlock()
	s, cells := x.built.Load(), float64(len(x.points.Data))
	_, own := x.metric.(Func)
	switch {
	case s != nil:
	case own:
		s = x.everyRow()
	case x.points.Cols <= treeColumns && team.Fits(24*cells):
		s = newTree(team, x)
	case !team.Fits(6 * cells):
		s = x.everyRow()
	case queries < 8:
		return x.everyRow(), nil
	default:
		s = newFilter(team, x, queries)
	}
	if err := team.Err(); err != nil {
		return nil, err
	}
	x.built.Store(s)
	return s, nil
}

// Search returns the k nearest rows to each query, nearest first.
func (x *Index) Search(ctx context.Context, queries mat.Matrix, k int) ([][]Neighbor, error) {
	team := parallel.New(ctx, x.budget)
	rows, err := x.queries(team, queries)
	if err := cmp.Or(x.checkCount(k), err, team.Reserve(16*float64(rows.Rows)*float64(k), "the neighbours", "pass fewer queries at a time")); err != nil {
		return nil, err
	}
	all := slices.Collect(slices.Chunk(make([]Neighbor, rows.Rows*k), k))
	err = x.each(team, rows, k, func(_, query int, found []Neighbor) {
		for i, n := range found {
			all[query][i] = Neighbor{n.Row, x.reported(n.Distance)}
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
	return rows, cmp.Or(check.Finite(team, "x", rows), x.admit(rows))
}

// A cursor searches for a block of queries at a time.
type cursor struct {
	search  func([]list, dense.Mat)
	lists   []list
	queries dense.Mat
}

func (x *Index) cursor(s *structure, rows, k int) *cursor {
	c := &cursor{s.searcher(rows), make([]list, rows), dense.New[float64](rows, x.points.Cols)}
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

// each visits every query's neighbours, with their measures in place of distances.
func (x *Index) each(team parallel.Team, queries dense.Mat, k int, visit func(worker, query int, found []Neighbor)) error {
	s, err := x.structureFor(team, queries.Rows)
	if err != nil {
		return err
	}
	order := make([]int64, queries.Rows)
	for i := range order {
		order[i] = int64(i)
	}
	if s.order != nil && queries.Rows > 1000 { // neighbouring queries find each other's leaves in the cache
		team.Ranges(queries.Rows, 1024, func(_, from, to int) {
			for i := from; i < to; i++ {
				order[i] |= int64(s.order(queries.Row(i))) << 32
			}
		})
		slices.Sort(order)
	}
	height := min(tile.BlockRows, parallel.Pieces(queries.Rows, team.Threads))
	cursors := make([]*cursor, team.Threads)
	team.Ranges(queries.Rows, height, func(worker, from, to int) {
		if worker == 0 {
			team.Advance("searching", float64(from)/float64(queries.Rows))
		}
		if cursors[worker] == nil {
			cursors[worker] = x.cursor(s, height, k)
		}
		c := cursors[worker]
		for i, key := range order[from:to] {
			query := int(uint32(key))
			x.prepare(c.queries.RowRange(i, i+1), queries.RowRange(query, query+1))
		}
		c.run(to - from)
		for i, key := range order[from:to] {
			visit(worker, int(uint32(key)), c.lists[i].found)
		}
	})
	return team.Err()
}
