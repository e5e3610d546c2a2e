package parquet

import (
	"errors"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/mercer-go/mercer/internal/file/footprint"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A columnReader is how far one column has been read.
type columnReader struct {
	file     *parquet.File
	index    int                         // among the file's columns
	column   table.Column                // without levels, which each batch has for itself
	convert  func(parquet.Value) float64 // nil for a category
	verbatim bool

	nextGroup int
	values    parquet.ColumnChunkValueReader // of the row group that is open, if one is
}

func newColumnReader(file *parquet.File, path []string, verbatim bool) *columnReader {
	leaf, _ := file.Schema().Lookup(path...) // the path is the schema's own
	c := &columnReader{file: file, index: leaf.ColumnIndex, verbatim: verbatim}
	c.column.Name = strings.Join(path, ".")
	c.column.Kind, c.convert = converter(leaf.Node.Type(), verbatim)
	if leaf.MaxRepetitionLevel > 0 {
		c.column.Kind = table.Number
		c.column.Fault = &run.DataError{Column: c.column.Name, Problem: "it holds lists, which are not cells: drop it"}
	}
	return c
}

// storedBytes returns the column's size before compression: in all, and in its largest row group.
func (c *columnReader) storedBytes() (total, largest float64) {
	for _, group := range c.file.Metadata().RowGroups {
		if c.index < len(group.Columns) {
			size := float64(max(0, group.Columns[c.index].MetaData.TotalUncompressedSize))
			total += size
			largest = max(largest, size)
		}
	}
	return total, largest
}

// levelBytesPerRow estimates the memory of the new levels that a row brings.
func (c *columnReader) levelBytesPerRow() int {
	// A value that is stored in full takes at least the four bytes of its length, and an index into a dictionary less.
	const leastInFull = 4
	if c.column.Kind != table.Category {
		return 0
	}
	total, _ := c.storedBytes()
	perRow := total / float64(c.file.NumRows())
	if perRow < leastInFull {
		return 0
	}
	return footprint.Level(int(min(perRow, footprint.BatchLevels)))
}

// openBytes estimates what the library holds for the column while it is open.
func (c *columnReader) openBytes() float64 {
	const pageAndDictionary = 2 << 20 // a megabyte each, by the default of most writers
	_, largest := c.storedBytes()
	return min(largest, pageAndDictionary)
}

// read fills dst with the next cells, and returns the levels that they index. It tells spend the bytes of new levels,
// and stops if that fails.
func (c *columnReader) read(dst []float64, buffer []parquet.Value, spend func(bytes int) error) ([]string, error) {
	if c.column.Fault != nil {
		return nil, nil
	}
	convert := c.convert
	coder := levelCoder{verbatim: c.verbatim}
	if c.column.Kind == table.Category {
		coder.codes = map[string]float64{}
		convert = coder.code
	}
	for len(dst) > 0 {
		n, err := c.next(buffer[:min(len(buffer), len(dst))])
		if err != nil {
			return nil, err
		}
		for i, v := range buffer[:n] {
			if v.IsNull() {
				dst[i] = table.MissingValue()
			} else {
				dst[i] = convert(v)
			}
		}
		dst = dst[n:]
		if coder.newBytes > 0 {
			if err := spend(coder.newBytes); err != nil {
				return nil, err
			}
			coder.newBytes = 0
		}
	}
	return coder.levels, nil
}

// next reads some values, which last until the next call. It gives none at the end of a row group.
func (c *columnReader) next(buffer []parquet.Value) (int, error) {
	if c.values == nil {
		groups := c.file.RowGroups()
		if c.nextGroup == len(groups) {
			return 0, errors.New("a column is shorter than the file")
		}
		c.values = parquet.NewColumnChunkValueReader(groups[c.nextGroup].ColumnChunks()[c.index])
		c.nextGroup++
	}
	n, err := c.values.ReadValues(buffer)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if n == 0 {
		c.close()
	}
	return n, nil
}

// close gives up the pages of the open row group.
func (c *columnReader) close() {
	if c.values != nil {
		_ = c.values.Close() // it was only read
		c.values = nil
	}
}

// A levelCoder numbers texts in the order in which they come.
type levelCoder struct {
	verbatim bool
	levels   []string
	codes    map[string]float64
	newBytes int // of the levels that have not been reported yet
}

func (c *levelCoder) code(v parquet.Value) float64 {
	text := v.String()
	if !c.verbatim {
		text = strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd")
		if table.MeansMissing(text, table.Category) {
			return table.MissingValue()
		}
	}
	code, known := c.codes[text]
	if !known {
		code = float64(len(c.levels))
		c.codes[text] = code
		c.levels = append(c.levels, text)
		c.newBytes += footprint.Level(len(text))
	}
	return code
}
