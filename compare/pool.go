package compare

import (
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A pool is the rows of A and then those of B, or a sample of them, in memory.
type pool struct {
	sizes    [2]int
	width    int // of a row's features
	encode   func(rows []int) (dense.Mat, error)
	table    *table.Table // nil for matrices
	encoder  feature.Encoder
	encoding *feature.Encoding
	groups   *grouping // nil if rows move alone
	// weights says how many equal rows each stands for, which is 0 for a copy. It is nil without copies.
	weights []float32
	copying copying
	whole   *whole // nil unless it is a sample
}

// A whole is the data of which a pool holds a sample.
type whole struct {
	sizes [2]int
	rows  []int // that the pool holds, in order
	// sumFeatures makes a pass over all the rows.
	sumFeatures func(*feature.Encoding, *layout, []bankSpec) (featureSums, error)
}

// locate returns the sample of a pooled row, 0 for A or 1 for B, and its number there.
func locate(sizes [2]int, pooled int) (side, row int) {
	if pooled < sizes[0] {
		return 0, pooled
	}
	return 1, pooled - sizes[0]
}

func poolOf(team parallel.Team, a, b mat.Matrix) (pool, error) {
	x, err := check.Matrix(team, "a", a)
	if err != nil {
		return pool{}, err
	}
	y, err := check.Matrix(team, "b", b)
	if err != nil {
		return pool{}, err
	}
	if x.Cols != y.Cols {
		return pool{}, check.Data("a has %d columns, but b has %d", x.Cols, y.Cols)
	}
	encode := func(rows []int) (dense.Mat, error) {
		out := dense.New[float64](len(rows), x.Cols)
		for i, row := range rows {
			if row < x.Rows {
				copy(out.Row(i), x.Row(row))
			} else {
				copy(out.Row(i), y.Row(row-x.Rows))
			}
		}
		return out, nil
	}
	return pool{sizes: [2]int{x.Rows, y.Rows}, width: x.Cols, encode: encode}, nil
}

// encodingRows set the scales and the levels as well as any more would.
const encodingRows = 20_000

// fitEncoding encodes the pool's table as suits some of its rows. For nil, it keeps the encoding that it has.
func (p *pool) fitEncoding(team parallel.Team, rows []int, seed uint64) (err error) {
	if rows != nil {
		_, cols := p.table.Dims()
		sample := p.table.Select(sampleOf(rows, encodingRows, seed, bandwidthStream))
		if p.encoding, err = p.encoder.Fit(team.Context(), sample, dense.Indexes(cols)); err != nil {
			return err
		}
	}
	p.width = p.encoding.Width()
	p.encode = encodeRows(team, p.encoding, p.table)
	return nil
}

func (p pool) rows() int { return p.sizes[0] + p.sizes[1] }

func (p pool) wholeSizes() [2]int {
	if p.whole != nil {
		return p.whole.sizes
	}
	return p.sizes
}

func (p pool) wholeRows() int {
	sizes := p.wholeSizes()
	return sizes[0] + sizes[1]
}

// inWhole returns the number that one of the pool's rows has among all the rows.
func (p pool) inWhole(row int) int {
	if p.whole != nil {
		return p.whole.rows[row]
	}
	return row
}

const (
	// Rows are encoded in chunks. These limits keep a chunk, and a vector for each of its rows, in the cache.
	mostChunkBytes = 2 << 20
	mostChunkRows  = 1 << 14
	// chunkShare keeps a chunk to one part in so many of a small budget.
	chunkShare = 64
	// Each chunk looks up all the levels of its table. It grows to this many features for each, so that the lookups
	// take little of its time, up to a larger share of the budget and to 32 MB.
	cellsPerLevel  = 256
	tallChunkShare = 16
	mostTallCells  = 4 << 20
	// chunkCopies counts the cells of a chunk and their features.
	chunkCopies = 2
)

// chunkRows returns how many rows of t, which may be nil, to encode at a time to that width. It changes no result.
func chunkRows(budget run.Budget, width int, t *table.Table) int {
	bytes := int(min(budget.Bytes()/chunkShare, mostChunkBytes))
	rows := max(simd.Block, min(bytes/(8*width), mostChunkRows))
	if t != nil {
		wanted := min(cellsPerLevel*int64(countLevels(t)), budget.Bytes()/tallChunkShare/8, mostTallCells)
		rows = max(rows, int(wanted)/width)
	}
	return rows
}

func countLevels(t *table.Table) (count int) {
	_, cols := t.Dims()
	for j := range cols {
		count += len(t.Column(j).Levels)
	}
	return count
}

// chunkBytes returns the memory that it takes to encode the pool's rows.
func (p pool) chunkBytes(budget run.Budget) float64 {
	rows := min(chunkRows(budget, p.width, p.table), p.wholeRows())
	return chunkCopies * 8 * float64(rows) * float64(p.width)
}

// span returns the numbers in [from, to).
func span(from, to int) []int {
	numbers := make([]int, to-from)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// gather returns the features of some rows.
func (p pool) gather(budget run.Budget, rows []int) (dense.Mat, error) {
	height := chunkRows(budget, p.width, p.table)
	if len(rows) <= height || p.table == nil {
		return p.encode(rows)
	}
	x := dense.New[float64](len(rows), p.width)
	for from := 0; from < len(rows); from += height {
		to := min(from+height, len(rows))
		chunk, err := p.encode(rows[from:to])
		if err != nil {
			return dense.Mat{}, err
		}
		dense.Copy(x.RowRange(from, to), chunk)
	}
	return x, nil
}

// eachChunk visits the features of the pooled rows in order.
func (p pool) eachChunk(team parallel.Team, stage string, visit func(first int, x dense.Mat)) error {
	height := chunkRows(team.Budget, p.width, p.table)
	for first := 0; first < p.rows() && team.Err() == nil; first += height {
		x, err := p.encode(span(first, min(first+height, p.rows())))
		if err != nil {
			return err
		}
		visit(first, x)
		team.Advance(stage, float64(first)/float64(p.rows()))
	}
	return team.Err()
}
