// Package parquet lets a table.Reader read Parquet files. It is apart so that only programs that want it link it.
package parquet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/file/footprint"
	"github.com/mercer-go/mercer/internal/file/stream"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Format reads flat or nested columns of numbers, decimals, text, booleans, dates and timestamps. A list is a
// fault of its column.
//
// Batches of rows need a page of every column at once. If those would take much of the reader's budget, each row group
// passes through a temporary file.
func Format() table.Format {
	return table.Format{Magic: stream.ParquetMagic, Read: read, Batches: batches}
}

// guard turns a failure, or a panic of the library on a damaged file, into an error.
func guard(work func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = check.Data("the Parquet file is damaged: %v", failure)
		}
	}()
	err = work()
	if _, tooLarge := errors.AsType[*table.LimitError](err); err == nil || tooLarge {
		return err
	}
	return check.Data("the Parquet file cannot be read: %v", err)
}

func read(ctx context.Context, r table.Reader, content []byte, name string) (whole *table.Table, err error) {
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	err = batches(ctx, r, file, name, math.MaxInt, func(t *table.Table) error {
		whole = t
		return nil
	})
	return whole, err
}

// copies is how often a table is held while it is made: by column, and then by row.
const copies = 2

// A fileReader makes tables of the rows of one file.
type fileReader struct {
	table.Reader
	team    parallel.Team
	file    *parquet.File
	name    string
	columns []*columnReader
	height  int // of a table
	emit    func(*table.Table) error

	buffers    [][]parquet.Value // by worker
	levelBytes atomic.Int64      // of the table that is being made
}

func batches(ctx context.Context, settings table.Reader, content *io.SectionReader, name string,
	cells int, emit func(*table.Table) error,
) error {
	r := &fileReader{Reader: settings, team: parallel.New(ctx, settings.Budget), name: name, emit: emit}
	r.buffers = make([][]parquet.Value, r.team.Threads)
	if err := guard(func() error { return r.open(content) }); err != nil {
		return err
	}
	rows := int(r.file.NumRows())
	if rows < 1 || len(r.columns) == 0 {
		return check.Data("the file has no rows")
	}
	r.height = min(rows, r.heightFor(cells))
	if err := r.reserve(); err != nil {
		return err
	}
	if r.height < rows && !r.pagesFit() {
		return r.readThroughScratch()
	}
	for left := rows; left > 0; left -= r.height {
		err := r.emitRows(min(r.height, left), func(worker, col int, dst []float64) ([]string, error) {
			if left <= r.height {
				defer r.columns[col].close() // now, so that the pages of all columns are not held at the end
			}
			return r.readColumn(worker, col, dst)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// open reads the file's metadata.
func (r *fileReader) open(content *io.SectionReader) (err error) {
	r.file, err = parquet.OpenFile(content, content.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true))
	if err != nil {
		return err
	}
	for _, path := range r.file.Schema().Columns() {
		if !strings.HasPrefix(path[0], "__index_level_") { // as which pandas saves a frame's index
			r.columns = append(r.columns, newColumnReader(r.file, path, r.Verbatim))
		}
	}
	return nil
}

// heightFor returns how many rows make a table of that many cells, or fewer if their levels would be too many.
func (r *fileReader) heightFor(cells int) int {
	height := max(1, cells/len(r.columns))
	if cells == math.MaxInt { // the whole file
		return height
	}
	rowBytes := 0
	for _, c := range r.columns {
		rowBytes += c.levelBytesPerRow()
	}
	if rowBytes == 0 {
		return height
	}
	return min(height, max(footprint.BatchLevels/rowBytes, footprint.LeastBatchRows))
}

// reserve refuses a table that is too large. A header can promise any number of rows, so this table does count
// against the budget, if it is also far larger than the file.
func (r *fileReader) reserve() error {
	const mostCompression = 1000
	if err := r.admit(); err != nil {
		return err
	}
	budget := run.Budget{Memory: max(r.Budget.Bytes(), mostCompression*r.file.Size())}
	return budget.Reserve(footprint.Cell*r.heldCells(), "the Parquet file", "")
}

func (r *fileReader) heldCells() float64 { return copies * float64(r.height) * float64(len(r.columns)) }

// admit refuses a table that is past the limit with its levels so far.
func (r *fileReader) admit() error {
	return r.Admit(r.heldCells() + float64(r.levelBytes.Load())/footprint.Cell)
}

// pagesFit reports whether a page of every column leaves most of the budget for the work on the batches.
func (r *fileReader) pagesFit() bool {
	const share = 4
	total := 0.0
	for _, c := range r.columns {
		total += c.openBytes()
	}
	return r.Budget.Fits(share * total)
}

// readColumn fills dst with the next cells of a column, and returns the levels that they index.
func (r *fileReader) readColumn(worker, col int, dst []float64) (levels []string, err error) {
	const bufferValues = 1024 // which stay in the fastest cache
	if r.buffers[worker] == nil {
		r.buffers[worker] = make([]parquet.Value, bufferValues)
	}
	err = guard(func() error {
		levels, err = r.columns[col].read(dst, r.buffers[worker], func(levelBytes int) error {
			r.levelBytes.Add(int64(levelBytes))
			return r.admit()
		})
		return err
	})
	return levels, err
}

// emitRows hands on a table of that many rows. Fill gives the cells of a column, and the levels that they index.
func (r *fileReader) emitRows(rows int, fill func(worker, col int, dst []float64) ([]string, error)) error {
	byColumn := dense.New[float64](len(r.columns), rows)
	columns := make([]table.Column, len(r.columns))
	failures := make([]error, len(r.columns))
	r.levelBytes.Store(0)
	r.team.For(len(columns), func(worker, j int) {
		columns[j] = r.columns[j].column
		columns[j].Levels, failures[j] = fill(worker, j, byColumn.Row(j))
	})
	if err := cmp.Or(r.team.Err(), cmp.Or(failures...)); err != nil {
		r.discard(byColumn)
		return err
	}
	byRow := byColumn.Transposed()
	r.discard(byColumn)
	t, err := r.FromColumns(r.name, columns, dense.Gonum(byRow))
	if err != nil {
		return err
	}
	r.Reader = t.Reader(r.Reader)
	return r.emit(t)
}

// discard hands back the pages of a matrix that is much of the limit.
func (r *fileReader) discard(m dense.Mat) {
	if r.Limit > 0 {
		dense.Discard(run.Budget{Memory: r.Limit}, m)
	}
}
