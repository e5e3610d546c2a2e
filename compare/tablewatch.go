package compare

import (
	"cmp"
	"context"
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// TableWatch is a [Watch] on rows of mixed columns. Its first rows set the scales, the levels and any bandwidth that
// is zero. They are not tested, so the bound on false alarms still holds.
type TableWatch struct {
	Watch
	Warmup  int // 100 rows by default
	Columns []string
	Drop    []string
	Scale   feature.Scale
	// Restart begins again after each change, with a new warm-up. The confidence then holds for each stretch.
	Restart bool
}

// Watched is the outcome of watching a stream to its end, or to its first change.
type Watched struct {
	Rows     int64        `json:"rows"`
	Changes  int          `json:"changes"`
	Warnings run.Warnings `json:"warnings"`
}

// Run follows the batches, such as those of [table.Reader.Batches], and calls found at each change, as it happens.
func (s TableWatch) Run(ctx context.Context, batches iter.Seq2[*table.Table, error], found func(Change) error) (Watched, error) {
	s.Warmup = cmp.Or(s.Warmup, 100)
	out, now := Watched{}, &stretch{TableWatch: s}
	if err := check.Positive("warmup", float64(s.Warmup)); err != nil {
		return out, err
	}
	for t, err := range batches {
		for t != nil && err == nil {
			rows, _ := t.Dims()
			if out.Rows == 0 {
				out.Warnings = append(out.Warnings, t.Warnings()...)
			}
			var change *Change
			if change, err = now.add(ctx, t); change == nil || err != nil {
				out.Rows += int64(rows)
				break
			}
			change.Row, change.Since = change.Row+now.first+int64(s.Warmup), change.Since+now.first+int64(s.Warmup)
			t, now = rowsOf(t, int(change.Row-out.Rows), rows), &stretch{TableWatch: s, first: change.Row}
			out.Rows, out.Changes = change.Row, out.Changes+1
			if err = found(*change); !s.Restart {
				return out, err
			}
		}
		if err != nil {
			return out, err
		}
	}
	if out.Changes == 0 && out.Rows < int64(s.Warmup)+100 {
		out.Warnings = append(out.Warnings, run.Warning{Kind: run.ShortStream})
	}
	return out, nil
}

// rowsOf returns nil for no rows.
func rowsOf(t *table.Table, from, to int) *table.Table {
	if from >= to {
		return nil
	}
	return t.Select(dense.Indexes(to)[from:])
}

// A stretch is the stream between two changes.
type stretch struct {
	TableWatch
	first    int64 // rows before it
	waiting  []*table.Table
	rows     int
	encoding *feature.Encoding
	watcher  *Watcher
}

func (s *stretch) add(ctx context.Context, t *table.Table) (*Change, error) {
	if s.watcher == nil {
		rows, _ := t.Dims()
		wanted := min(rows, s.Warmup-s.rows)
		if s.waiting, s.rows = append(s.waiting, rowsOf(t, 0, wanted)), s.rows+wanted; s.rows < s.Warmup {
			_, err := t.Choose(s.Columns, s.Drop)
			return nil, err
		}
		if err := s.start(ctx); err != nil || wanted == rows {
			return nil, err
		}
		t = rowsOf(t, wanted, rows)
	}
	x, _, err := s.encoding.Apply(ctx, t, s.Budget)
	if err != nil {
		return nil, err
	}
	return s.watcher.Add(ctx, s.withNovelty(t, dense.From(x)))
}

// withNovelty adds a feature that flags the rows with a cell in a column that the warm-up lacked, as JSON allows.
func (s *stretch) withNovelty(t *table.Table, x dense.Mat) *mat.Dense {
	wider, values := dense.New[float64](x.Rows, x.Cols+1), dense.From(t.Values())
	dense.Copy(wider.ColRange(0, x.Cols), x)
	for j, name := range t.Names() {
		for i, novel := 0, len(s.Columns) == 0 && !has(s.waiting[0], name); novel && i < x.Rows; i++ {
			if !table.IsMissing(values.At(i, j)) {
				wider.Set(i, x.Cols, 1)
			}
		}
	}
	return dense.Gonum(wider)
}

func (s *stretch) start(ctx context.Context) error {
	chosen, err := s.waiting[0].Choose(s.Columns, s.Drop)
	if err != nil {
		return err
	}
	var names []string
	for _, j := range chosen {
		names = append(names, s.waiting[0].Column(j).Name)
	}
	if len(names) == 0 {
		return check.Data("there are no columns to watch")
	}
	warmup, err := table.ConcatColumns(names, s.waiting...)
	if err != nil {
		return err
	}
	encoder := feature.Encoder{Scale: s.Scale, MaxLevels: mostLevels, NaNIsMissing: true, Open: true, Budget: s.Budget}
	if s.encoding, err = encoder.Fit(ctx, warmup, dense.Indexes(len(names))); err != nil {
		return err
	}
	x, _, err := s.encoding.Apply(ctx, warmup, s.Budget)
	if err != nil {
		return err
	}
	k, complete, _ := kernel.Choose(s.Kernel, nil) // it has no bandwidth to refuse
	if s.Kernel = k; !complete {
		if err := kernel.Validate(kernel.WithGamma(k, 1), dense.From(x).Cols); err != nil {
			return err
		}
		s.Kernel = kernel.WithGamma(k, kernel.MedianGamma(k, x))
	}
	s.watcher, err = s.Start(s.encoding.Width() + 1)
	return err
}
