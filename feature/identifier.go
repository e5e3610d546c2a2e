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
	// probedLevels is how many levels, the first as text, show whether each level of a column stands for one record.
	probedLevels = 64
	// varied takes the place of a record's hash for a level whose rows differ.
	varied = 0
)

// records hashes what the rows of a table hold in some columns, whatever the batch and its order of columns.
type records struct {
	*table.Table
	columns []int
	hashes  map[int]uint64 // by row, of those asked for so far
}

// newRecords takes all the table's columns if it is given only one, which would always agree with itself.
func newRecords(t *table.Table, columns []int) records {
	if len(columns) == 1 {
		_, all := t.Dims()
		columns = dense.Indexes(all)
	}
	return records{t, columns, map[int]uint64{}}
}

func (r records) of(row int) uint64 {
	record, known := r.hashes[row]
	if known {
		return record
	}
	cells := dense.From(r.Values()).Row(row)
	for _, j := range r.columns {
		c := r.Column(j)
		cell := math.Float64bits(cells[j])
		if c.Kind == table.Category && !table.IsMissing(cells[j]) {
			cell = xxh3.HashString(table.Fold(c.Levels[int(cells[j])]))
		}
		record += xxh3.HashStringSeed(c.Name, cell)
	}
	r.hashes[row] = record
	return record
}

// probe notes, for the first levels of a column, whether all their rows are the same record.
func (t *Tally) probe(rows records, col int) {
	levels := rows.Column(col).Levels
	pending := make([]bool, len(levels))
	left := 0
	for _, code := range t.firstLevels(levels) {
		pending[code] = true
		left++
	}
	t.Records = map[string]uint64{}
	values := dense.From(rows.Values())
	for row := 0; row < values.Rows && left > 0; row++ {
		v := values.At(row, col)
		if table.IsMissing(v) || !pending[int(v)] {
			continue
		}
		if t.addRecord(levels[int(v)], rows.of(row)) == varied {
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

// addRecord takes in a row of a level, and returns what is then known of the level.
func (t *Tally) addRecord(level string, record uint64) uint64 {
	if earlier, seen := t.Records[level]; seen && earlier != record {
		record = varied
	}
	t.Records[level] = record
	return record
}

func (t *Tally) mergeRecords(next map[string]uint64) {
	if t.Records == nil && next != nil {
		t.Records = map[string]uint64{}
	}
	for level, record := range next {
		t.addRecord(level, record)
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
	var records, copies int
	for level, record := range t.Records {
		if record != varied {
			records++
			copies += t.Levels[level]
		}
	}
	if 2*records > len(t.Records) {
		least = max(least, leastRows*copies/records)
	}
	return least
}
