package feature

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/table"
)

const (
	// probedLevels is how many levels, the first as text, show whether the rows of a column's levels are copies.
	probedLevels = 64
	// A level with more rows than mostCopies is common, even if they repeat, as in a table of a few categories.
	mostCopies = 200
)

// records hashes the rows of a table, whatever the batch and its order of columns.
type records struct {
	*table.Table
	hashes map[int]uint64 // by row, of those asked for so far
}

func (r records) of(row int) uint64 {
	record, known := r.hashes[row]
	if known {
		return record
	}
	for j, v := range dense.From(r.Values()).Row(row) {
		c := r.Column(j)
		cell := math.Float64bits(v)
		if c.Kind == table.Category && !table.IsMissing(v) {
			cell = xxh3.HashString(table.Fold(c.Levels[int(v)]))
		}
		record += xxh3.HashStringSeed(c.Name, cell)
	}
	r.hashes[row] = record
	return record
}

// probe finds a few different rows for each of the first levels of a column.
func (t *Tally) probe(rows records, col int) {
	levels := rows.Column(col).Levels
	pending := make([]bool, len(levels))
	left := 0
	t.Records = map[string][]uint64{}
	for _, code := range t.firstLevels(levels) {
		t.Records[levels[code]] = nil
		if t.Levels[levels[code]] <= mostCopies {
			pending[code] = true
			left++
		}
	}
	values := dense.From(rows.Values())
	for row := 0; row < values.Rows && left > 0; row++ {
		v := values.At(row, col)
		if table.IsMissing(v) || !pending[int(v)] {
			continue
		}
		if t.addRecord(levels[int(v)], rows.of(row)) == leastRows {
			pending[int(v)] = false
			left--
		}
	}
}

// firstLevels returns the indexes of the levels to probe, among those that some row has.
func (t *Tally) firstLevels(levels []string) (first []int) {
	compare := func(code int, level string) int { return strings.Compare(levels[code], level) }
	for code, level := range levels {
		isLater := len(first) == probedLevels && level > levels[first[probedLevels-1]]
		if isLater || t.Levels[level] == 0 {
			continue
		}
		place, _ := slices.BinarySearchFunc(first, level, compare)
		first = slices.Insert(first, place, code)
		first = first[:min(len(first), probedLevels)]
	}
	return first
}

// addRecord takes in a row of a level, and returns how many different ones the level has, up to leastRows.
func (t *Tally) addRecord(level string, record uint64) int {
	if known := t.Records[level]; len(known) < leastRows && !slices.Contains(known, record) {
		t.Records[level] = append(known, record)
	}
	return len(t.Records[level])
}

func (t *Tally) mergeRecords(next map[string][]uint64) {
	if t.Records == nil && next != nil {
		t.Records = map[string][]uint64{}
	}
	for level, hashes := range next {
		if _, known := t.Records[level]; !known {
			t.Records[level] = nil
		}
		for _, record := range hashes {
			t.addRecord(level, record)
		}
	}
	if len(t.Records) > probedLevels {
		for _, level := range slices.Sorted(maps.Keys(t.Records))[probedLevels:] {
			delete(t.Records, level)
		}
	}
}

var identifierName = regexp.MustCompile(`[a-z]I[dD]$|(?i:^(sur|(first|last|full|user).?)?name$|` +
	`(^|[ _.-])(id|key|no|[ug]uid|ssn|iban|e?-?mail|phone|address|user|customer|patient|account)$)`)

// publicRows returns how many rows a level must have for a shared encoding to hold its text. Copies of a row count
// once. An identifier's levels name people or things, so only one that a good share of the rows has, such as
// "unknown", is public. It is known by its column's name, or by differing in most rows.
func (t *Tally) publicRows() int {
	const (
		fewestLevels              = 10    // under which they are more likely to be kinds
		namedParts, distinctParts = 4, 10 // of the rows, one of which is that good share
	)
	if len(t.Records) < fewestLevels {
		return leastRows
	}
	least := leastRows
	if identifierName.MatchString(t.Name) {
		least = max(least, t.Rows/namedParts)
	}
	if 2*len(t.Levels) > t.Count {
		least = max(least, t.Rows/distinctParts)
	}
	return max(least, t.copiedRows())
}

// copiedRows returns a number of rows under which a level probably has too few different ones, if most levels do.
func (t *Tally) copiedRows() int {
	var levels, different, rows, most int // of the levels with too few
	for level, hashes := range t.Records {
		if len(hashes) > 0 && len(hashes) < leastRows && t.Levels[level] <= mostCopies {
			levels++
			different += len(hashes)
			rows += t.Levels[level]
			most = max(most, t.Levels[level])
		}
	}
	if 2*levels <= len(t.Records) {
		return 0
	}
	return max(leastRows*rows/different, most+1)
}
