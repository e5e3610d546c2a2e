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
)

var sparseLine = regexp.MustCompile(`^[-+]?[\d.]+([eE][-+]?\d+)?\s+(qid:\d+\s+)?\d+:`)

// isSparse reports whether the first line with more than a label looks like svmlight.
func isSparse(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && !isNumber(string(line)) {
			return sparseLine.Match(line[:min(len(line), 200)])
		}
	}
	return false
}

// readSparse reads svmlight. The label is column c1, and the first index is c2.
func (s *source) readSparse(in io.Reader) (*Table, error) {
	type entry struct {
		row, index int
		value      float64
	}
	var entries []entry
	t, lines, base, top := &Table{}, bufio.NewScanner(in), 1, 0
	lines.Buffer(nil, maxRowBytes)
	spellings := map[float64]string{}
	for line := 1; lines.Scan() && s.team.Err() == nil; line++ {
		text, _, _ := strings.Cut(lines.Text(), "#")
		tokens, row := strings.Fields(text), len(t.origins)
		if len(tokens) == 0 {
			continue
		}
		label, ok := bareNumber(tokens[0], '.')
		if !ok {
			return nil, faultAt(line, "the label %.60q is not a number", tokens[0])
		}
		if len(spellings) < maxSpellings {
			spellings[label] = strings.Clone(tokens[0])
		}
		t.origins, entries = append(t.origins, origin{row, s.name, line, row}), append(entries, entry{row, -1, label})
		seen := make(map[int]bool, len(tokens))
		for _, token := range tokens[1:] {
			key, text, _ := strings.Cut(token, ":")
			index, err := strconv.Atoi(key)
			switch value, ok := bareNumber(text, '.'); {
			case key == "qid":
			case err != nil || !ok || index < 0 || index >= maxColumns:
				return nil, faultAt(line, "%.60q is not index:number, with an index under %d", token, maxColumns)
			case seen[index]:
				return nil, faultAt(line, "%.60q repeats an index", token)
			case s.SparseBase != nil && index < *s.SparseBase:
				return nil, faultAt(line, "%.60q is below the first index of the training file, %d", token, *s.SparseBase)
			default:
				entries, seen[index], base, top = append(entries, entry{row, index, value}), true, min(base, index), max(top, index)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, check.Data("%v", err)
	}
	if s.SparseBase != nil {
		base = *s.SparseBase
	}
	width := top - base + 2
	for _, name := range slices.Concat(s.Numbers, s.Categories) { // columns that are expected are there, as zeros
		if number, err := strconv.Atoi(strings.TrimPrefix(name, "c")); err == nil && s.SparseBase != nil && number <= maxColumns {
			width = max(width, number)
		}
	}
	err := s.team.Reserve(8*float64(len(t.origins))*float64(width), "the svmlight file, with all its zeros,", "")
	if err != nil {
		return nil, err
	}
	t.values, t.sparseBase = dense.New[float64](len(t.origins), width), &base
	for _, e := range entries {
		t.values.Set(e.row, max(0, e.index-base+1), e.value)
	}
	t.columns, err = namedColumns(nil, width)
	t.columns[0].spellings = spellings
	s.applyCategories(t)
	return t, err
}
