// Package parquet lets a table.Reader read Parquet files. It is apart so that only programs that want it link it.
package parquet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Format reads flat or nested columns of numbers, decimals, text, booleans, dates and timestamps. A list is a
// fault of its column.
func Format() table.Format { return table.Format{Magic: "PAR1", Read: read, Batches: batches} }

// guard turns a failure, or a panic of the library on a damaged file, into an error.
func guard(work func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = check.Data("the Parquet file is damaged: %v", failure)
		}
	}()
	if err := work(); err != nil {
		return check.Data("the Parquet file cannot be read: %v", err)
	}
	return nil
}

func read(ctx context.Context, r table.Reader, content []byte, name string) (whole *table.Table, err error) {
	err = batches(ctx, r, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), name, math.MaxInt, func(t *table.Table) error {
		whole = t
		return nil
	})
	return whole, err
}

func batches(ctx context.Context, r table.Reader, content *io.SectionReader, name string, cells int, emit func(*table.Table) error) error {
	var file *parquet.File
	if err := guard(func() (err error) {
		file, err = parquet.OpenFile(content, content.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true))
		return err
	}); err != nil {
		return err
	}
	// pandas saves a frame's index as a column.
	paths := slices.DeleteFunc(slices.Clone(file.Schema().Columns()), func(path []string) bool { return strings.HasPrefix(path[0], "__index_level_") })
	if file.NumRows() < 1 || len(paths) == 0 {
		return check.Data("the file has no rows")
	}
	// A header can promise any number of rows, so this table does count against the memory.
	height := min(int(file.NumRows()), max(cells/len(paths), 1))
	size := float64(height) * float64(len(paths))
	if err := cmp.Or(r.Admit(2*size), run.Budget{Memory: max(r.Budget.Bytes(), 1000*content.Size())}.Reserve(16*size, "the Parquet file", "")); err != nil {
		return err
	}
	readers, team := make([]columnReader, len(paths)), parallel.New(ctx, r.Budget)
	for left := int(file.NumRows()); left > 0; left -= height {
		byColumn, columns, failures := dense.New[float64](len(paths), min(height, left)), make([]table.Column, len(paths)), make([]error, len(paths))
		team.For(len(paths), func(_, j int) {
			columns[j].Name = strings.Join(paths[j], ".")
			failures[j] = guard(func() error { return readers[j].read(file, paths[j], r.Verbatim, &columns[j], byColumn.Row(j)) })
		})
		if err := cmp.Or(team.Err(), cmp.Or(failures...)); err != nil {
			return err
		}
		t, err := r.FromColumns(name, columns, dense.Gonum(byColumn.Transposed()))
		if err == nil {
			err = emit(t)
		}
		if err != nil {
			return err
		}
		r = t.Reader(r)
	}
	return nil
}

// A columnReader is how far one column has been read.
type columnReader struct {
	groups int // that have been opened
	values parquet.ColumnChunkValueReader
}

// read fills dst with the next values.
func (r *columnReader) read(file *parquet.File, path []string, verbatim bool, c *table.Column, dst []float64) error {
	leaf, _ := file.Schema().Lookup(path...)
	convert := converter(leaf.Node.Type(), verbatim, c)
	if leaf.MaxRepetitionLevel > 0 {
		c.Kind, c.Fault = table.Number, &run.DataError{Column: c.Name, Problem: "it holds lists, which are not cells: drop it"}
		return nil
	}
	for buffer := make([]parquet.Value, 1024); len(dst) > 0; {
		if r.values == nil && r.groups == len(file.RowGroups()) {
			return errors.New("a column is shorter than the file")
		}
		if r.values == nil {
			r.values, r.groups = parquet.NewColumnChunkValueReader(file.RowGroups()[r.groups].ColumnChunks()[leaf.ColumnIndex]), r.groups+1
		}
		n, err := r.values.ReadValues(buffer[:min(len(buffer), len(dst))])
		for i, v := range buffer[:n] {
			if dst[i] = table.MissingValue(); !v.IsNull() {
				dst[i] = convert(v)
			}
		}
		if dst = dst[n:]; errors.Is(err, io.EOF) {
			err, r.values = r.values.Close(), nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// converter sets the column's kind, and returns what turns its values into the table's.
func converter(t parquet.Type, verbatim bool, c *table.Column) func(parquet.Value) float64 {
	const day = 24 * 60 * 60
	c.Kind = table.Number
	name, scale := t.String(), 1.0
	switch {
	case name == "DATE":
		c.Kind = table.Date
	case strings.HasPrefix(name, "TIMESTAMP"):
		c.Kind, scale = table.Date, day*1e3
		if strings.Contains(name, "MICROS") {
			scale = day * 1e6
		} else if strings.Contains(name, "NANOS") {
			scale = day * 1e9
		}
	case t.Kind() == parquet.Int96: // nanoseconds of the day, and then the Julian day
		c.Kind = table.Date
		return func(v parquet.Value) float64 {
			parts := v.Int96()
			return float64(parts[2]) - 2440588 + (float64(parts[1])*(1<<32)+float64(parts[0]))/(day*1e9)
		}
	case strings.HasPrefix(name, "DECIMAL"):
		places, _ := strconv.Atoi(strings.Trim(name[strings.Index(name, ",")+1:], " )"))
		scale = math.Pow10(places)
	case t.Kind() == parquet.Boolean, t.Kind() == parquet.ByteArray, t.Kind() == parquet.FixedLenByteArray, verbatim && t.Kind() == parquet.Int64:
		c.Kind = table.Category
		codes := map[string]float64{}
		return func(v parquet.Value) float64 {
			text := v.String()
			if !verbatim {
				text = strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd")
			}
			if !verbatim && table.MeansMissing(text, table.Category) {
				return table.MissingValue()
			}
			if _, known := codes[text]; !known {
				codes[text], c.Levels = float64(len(c.Levels)), append(c.Levels, text)
			}
			return codes[text]
		}
	}
	unsigned := strings.HasPrefix(name, "INT(") && strings.Contains(name, "false")
	return func(v parquet.Value) float64 { return number(v, unsigned) / scale }
}

func number(v parquet.Value, unsigned bool) float64 {
	switch kind := v.Kind(); {
	case kind == parquet.Double:
		return v.Double()
	case kind == parquet.Float:
		return float64(v.Float())
	case kind == parquet.Int32 && unsigned:
		return float64(v.Uint32())
	case kind == parquet.Int32:
		return float64(v.Int32())
	case kind == parquet.Int64 && unsigned:
		return float64(v.Uint64())
	case kind == parquet.Int64:
		return float64(v.Int64())
	}
	digits := v.ByteArray() // of a decimal, in big-endian two's complement
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	f, _ := n.Float64()
	return f
}
