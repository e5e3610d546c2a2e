package table

import (
	"context"
	"errors"
	"io"
	"iter"
)

// batchCells is about how many cells make a batch.
const batchCells = 1 << 19

var errStopped = errors.New("the caller wants no more")

// Batches reads a table of any length as consecutive tables of a few megabytes. A column keeps the kind that it had
// in the first to hold any of its cells. An xlsx, svmlight or column-major npy file is one batch.
func (r Reader) Batches(ctx context.Context, in io.Reader, name string) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		r.Limit = 0
		s := r.source(ctx, in, name)
		s.emit = func(t *Table) error { return s.proceed(yield(t, nil)) }
		if err := s.stream(); err != nil {
			yield(nil, err)
		}
	}
}

// Cells reads one column of a table of any length, as runs of consecutive cells that last until the next run.
// A cell is its text in the file, without quotes or the space around it.
func (r Reader) Cells(ctx context.Context, in io.Reader, name, column string) iter.Seq2[[][]byte, error] {
	r.Categories, r.Verbatim, r.Decimal = []string{column}, true, '.' // no number is read
	return func(yield func([][]byte, error) bool) {
		r.Limit = 0
		s := r.source(ctx, in, name)
		s.column, s.emitCells = column, func(cells [][]byte) error { return s.proceed(yield(cells, nil)) }
		var absent error // a field of JSON can first appear in any batch
		found := false
		s.emit = func(t *Table) error {
			col, err := t.Find(column)
			if absent, found = err, found || err == nil; err != nil {
				return s.emitCells(make([][]byte, t.values.Rows))
			}
			if fault := t.columns[col].Fault; fault != nil {
				return fault
			}
			cells := make([][]byte, t.values.Rows)
			for i := range cells {
				cells[i] = []byte(t.Text(i, col))
			}
			return s.emitCells(cells)
		}
		if err := s.stream(); err != nil {
			yield(nil, err)
		} else if !found && absent != nil && !s.stopped {
			yield(nil, absent)
		}
	}
}

func (s *source) proceed(more bool) error {
	if s.stopped = !more; more {
		return nil
	}
	return errStopped
}

// stream reads the file through emit, its last batch too.
func (s *source) stream() error {
	t, err := s.named(s.read())
	if err == nil && t != nil {
		_, err = s.named(nil, s.emit(t))
	}
	if s.stopped {
		return nil
	}
	return err
}

// full reports whether that many cells are to be handed on as a batch.
func (s *source) full(cells int) bool {
	return s.emit != nil && (cells >= batchCells || s.Live && cells > 0)
}

// handOn emits a batch that is not the last, and holds later ones to what it settled.
func (s *source) handOn(t *Table) error {
	s.Reader = t.Reader(s.Reader)
	s.rowsBefore += t.values.Rows
	return s.emit(t)
}

// Pieces cuts the table so that rows of that width, made from each piece, take a few megabytes.
func (t *Table) Pieces(width int) iter.Seq[*Table] {
	return func(yield func(*Table) bool) {
		if t.values.Rows*width <= 2*batchCells {
			yield(t)
			return
		}
		for from, height := 0, max(batchCells/width, 48); from < t.values.Rows; from += height {
			rows := make([]int, min(height, t.values.Rows-from))
			for i := range rows {
				rows[i] = from + i
			}
			if !yield(t.Select(rows)) {
				return
			}
		}
	}
}
