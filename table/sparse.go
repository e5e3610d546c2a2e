package table

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/footprint"
)

var sparseLine = regexp.MustCompile(`^[-+]?[\d.]+([eE][-+]?\d+)?\s+(qid:\d+\s+)?\d+:`)

// isSparse reports whether the first line with more than a label looks like svmlight.
func isSparse(text []byte) bool {
	const searched = 200 // bytes, which is room for a label, a query and an index
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && !isNumber(string(line)) {
			return sparseLine.Match(line[:min(len(line), searched)])
		}
	}
	return false
}

// A sparseReader collects the lines of an svmlight file.
type sparseReader struct {
	*source
	labels          []float64
	spellings       map[float64]string // of the first labels
	entries         []sparseEntry
	origins         origins
	lowest, highest int // of the indexes, which start at 1 unless one is 0
}

type sparseEntry struct {
	row, index int
	value      float64
}

// readSparse reads svmlight. The label is column c1, and the first index is c2.
func (s *source) readSparse(in io.Reader) (*Table, error) {
	r := &sparseReader{source: s, spellings: map[float64]string{}, lowest: 1}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRowBytes)
	for line := 1; lines.Scan() && s.team.Err() == nil; line++ {
		text, _, _ := strings.Cut(lines.Text(), "#")
		if tokens := strings.Fields(text); len(tokens) > 0 {
			if err := r.addRow(line, tokens[0], tokens[1:]); err != nil {
				return nil, err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, check.Data("%v", err)
	}
	return r.finish()
}

// addRow parses the label and the index:value pairs of a line.
func (r *sparseReader) addRow(line int, label string, pairs []string) error {
	row := len(r.labels)
	value, ok := bareNumber(label, '.')
	if !ok {
		return lineFault(line, "the label %.60q is not a number", label)
	}
	if len(r.spellings) < maxSpellings {
		r.spellings[value] = strings.Clone(label)
	}
	r.labels = append(r.labels, value)
	r.origins = append(r.origins, origin{row: row, file: r.name, line: line, from: row})

	seen := make(map[int]bool, len(pairs))
	for _, pair := range pairs {
		key, text, _ := strings.Cut(pair, ":")
		if key == "qid" {
			continue
		}
		index, err := strconv.Atoi(key)
		value, ok := bareNumber(text, '.')
		switch {
		case err != nil || !ok || index < 0 || index >= maxColumns:
			return lineFault(line, "%.60q is not index:number, with an index under %d", pair, maxColumns)
		case seen[index]:
			return lineFault(line, "%.60q repeats an index", pair)
		case r.SparseBase != nil && index < *r.SparseBase:
			return lineFault(line, "%.60q is below the first index of the training file, %d", pair, *r.SparseBase)
		}
		seen[index] = true
		r.entries = append(r.entries, sparseEntry{row: row, index: index, value: value})
		r.lowest = min(r.lowest, index)
		r.highest = max(r.highest, index)
	}
	return nil
}

// finish spreads the entries over a table, with zeros between them.
func (r *sparseReader) finish() (*Table, error) {
	base, expected := r.lowest, 0
	if r.SparseBase != nil {
		base = *r.SparseBase
		expected = r.expectedWidth()
	}
	const labelColumns = 1
	rows := len(r.labels)
	width := max(labelColumns+r.highest-base+1, expected)
	err := r.team.Reserve(footprint.Cell*float64(rows)*float64(width), "the svmlight file, with all its zeros,", "")
	if err != nil {
		return nil, err
	}
	t := &Table{values: dense.New[float64](rows, width), origins: r.origins, sparseBase: &base}
	for row, label := range r.labels {
		t.values.Set(row, 0, label)
	}
	for _, e := range r.entries {
		t.values.Set(e.row, labelColumns+e.index-base, e.value)
	}
	if t.columns, err = namedColumns(nil, width); err != nil {
		return nil, err
	}
	t.columns[0].spellings = r.spellings
	r.applyCategories(t)
	return t, nil
}

// expectedWidth returns the highest number among the columns that the reader lists. Each is there, if only as zeros.
func (r *sparseReader) expectedWidth() (width int) {
	for _, name := range slices.Concat(r.Numbers, r.Categories) {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, "c")); err == nil && number <= maxColumns {
			width = max(width, number)
		}
	}
	return width
}
