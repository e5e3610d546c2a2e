// Package neighbor finds exact nearest neighbours, and predicts from them.
//
// Distances are those of a plain float64 computation, and equal ones go to the earlier row. Few dimensions are
// searched with a tree. Many are scanned in float32 under a proven error bound, and what passes is measured
// exactly. Matrices hold one observation a row. Inputs are only read, and are copied if they are kept.
package neighbor

import (
	"context"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// A Neighbor is a row of the indexed matrix, and its distance from a query.
type Neighbor struct {
	Row      int
	Distance float64
}

const neighborBytes = 16

// Index finds the nearest rows of a matrix. It is safe for concurrent use.
type Index struct {
	metric Metric
	points dense.Mat // of length 1, for the cosine
	pair   simd.Pair
	budget run.Budget

	building sync.Mutex
	built    atomic.Pointer[structure]
}

// A searcher offers rows to the list of each query. It is for one goroutine.
type searcher func(lists []list, queries dense.Mat)

// A structure is a way to search that has been prepared.
type structure struct {
	// searcher returns one for up to that many queries at a time.
	searcher func(rows int) searcher
	// order, if set, returns a key by which near queries sort together.
	order func(query []float64) int
}

// treeColumns is the most columns for which a tree beats a scan.
const treeColumns = 10

// taskRows is how many rows make a task of light work worth handing to a thread.
const taskRows = 1024

// NewIndex copies the rows of x. It prepares its search on first use.
func NewIndex(ctx context.Context, x mat.Matrix, metric Metric, budget run.Budget) (*Index, error) {
	const cellCost = 30 // of copying one, in floating-point operations
	team := parallel.New(ctx, budget)
	rows, err := check.Matrix(team, "x", x)
	if err != nil {
		return nil, err
	}
	need := 8 * float64(rows.Rows) * float64(rows.Cols)
	if err := team.Reserve(need, "the rows to search", "use fewer rows"); err != nil {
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
	team.Worth(cellCost*float64(len(points.Data))).Ranges(rows.Rows, taskRows, func(_, from, to int) {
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

// everyRow measures every pair.
func (x *Index) everyRow() *structure {
	return &structure{searcher: func(int) searcher {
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
	const leastQueries = 8 // sketching the rows costs about as much as measuring them for so many
	if s := x.built.Load(); s != nil {
		return s, nil
	}
	x.building.Lock()
	defer x.building.Unlock()
	if s := x.built.Load(); s != nil {
		return s, nil
	}
	cells := float64(len(x.points.Data))
	free := float64(team.Bytes()) - 8*cells
	spare := free - 2*float64(team.Bytes())/scratchShare // a tree's rows are too narrow to need that
	_, own := x.metric.(Func)
	var s *structure
	switch {
	case own:
		s = x.everyRow()
	case x.points.Cols <= treeColumns && treeBytes(x.points) <= free:
		s = newTree(team, x)
	case filterCellBytes*cells > spare:
		s = x.everyRow()
	case queries < leastQueries:
		return x.everyRow(), nil
	default:
		s = newFilter(team, x, queries, spare-filterCellBytes*cells)
	}
	if err := team.Err(); err != nil {
		return nil, err
	}
	x.built.Store(s)
	return s, nil
}

// scratchShare is the part of the budget, one in so many, that the threads share for their blocks of rows. A
// tuner takes as much again for its batch of queries.
const scratchShare = 16

// blockRows returns how many queries a thread takes at a time, when each has k neighbours.
func (x *Index) blockRows(team parallel.Team, k int) int {
	const cellBytes = 3*8 + 4*mostSlabs // the query, centred, its sketch, and that in float32 for each slab
	each := int64(cellBytes*x.points.Cols + neighborBytes*k)
	return int(max(1, min(tile.BlockRows, team.Bytes()/scratchShare/int64(team.Threads)/each)))
}
