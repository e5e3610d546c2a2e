package feature

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/table"
)

const (
	// A column with more than manyLevels, the days of a month, may name people or things, whatever it is called.
	manyLevels = 31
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

// probe finds a few different rows for each level of a column, unless it has many.
func (t *Tally) probe(rows records, col int) {
	if len(t.Levels) > manyLevels {
		return
	}
	levels := rows.Column(col).Levels
	pending := make([]int, len(levels)) // how many more rows of each to look at
	for code, level := range levels {
		pending[code] = min(t.Levels[level], mostCopies)
	}
	t.Records = map[string][]uint64{}
	values := dense.From(rows.Values())
	for row, left := 0, len(t.Levels); left > 0; row++ {
		v := values.At(row, col)
		if table.IsMissing(v) || pending[int(v)] == 0 {
			continue
		}
		pending[int(v)]--
		if t.addRecord(levels[int(v)], rows.of(row)) == leastRows || pending[int(v)] == 0 {
			pending[int(v)] = 0
			left--
		}
	}
}

// addRecord takes in a row of a level, and returns how many different ones the level has, up to leastRows.
func (t *Tally) addRecord(level string, record uint64) int {
	if known := t.Records[level]; len(known) < leastRows && !slices.Contains(known, record) {
		t.Records[level] = append(known, record)
	}
	return len(t.Records[level])
}

// mergeRecords follows the merge of the levels.
func (t *Tally) mergeRecords(next map[string][]uint64) {
	if len(t.Levels) > manyLevels {
		t.Records = nil
		return
	}
	if t.Records == nil && next != nil {
		t.Records = map[string][]uint64{}
	}
	for level, hashes := range next {
		for _, record := range hashes {
			t.addRecord(level, record)
		}
	}
}

// These match a column's name as [words] gives it.
const (
	person = `(customer|cust|client|patient|user|member|employee|staff|student|` +
		`person|subject|owner|doctor|account|contact)`
	handle = `(id|key|no|nr|num|number|name)`
	// private is what no column of kinds is called.
	private = `(ssn|iban|passport|surname|(first|last|full|given|family) ?name|(phone|mobile) ?(no|number)|` +
		person + ` ?` + handle + `)`
)

var (
	privateName = regexp.MustCompile(`\b` + private + `\b`)
	// identifierName could also be that of a few kinds, as "customer type" and "plan name" are.
	identifierName = regexp.MustCompile(`\b(` + person + `|` + handle +
		`|[ug]?uid|e?mail|(tele)?phone|mobile|address)s?\b`)

	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nonLetter = regexp.MustCompile(`\PL+`)
)

// words returns "patient id" for "PatientID" or "patient_id".
func words(name string) string {
	return strings.ToLower(nonLetter.ReplaceAllString(wordStart.ReplaceAllString(name, "$1 $2"), " "))
}

// These are the shares of the rows from which a level that could name somebody, such as "unknown", is public.
const (
	amongFew  = 1.0 / 4
	amongMany = 1.0 / 10
)

// fewestLevels is the number under which they are more likely to be kinds than people or things.
const fewestLevels = 10

// publicRows returns how many rows a level must have for a shared encoding to hold its text, if that share of the rows
// are copies.
func (t *Tally) publicRows(copiedShare float64) int {
	least := max(int((leastRows-1)/(1-copiedShare))+1, t.copiedRows())
	switch name := words(t.Name); {
	case privateName.MatchString(name):
		return t.Rows + 1
	case len(t.Levels) >= fewestLevels && identifierName.MatchString(name):
		return max(least, int(amongFew*float64(t.Rows)))
	case len(t.Levels) > manyLevels:
		return max(least, int(amongMany*float64(t.Rows)))
	}
	return least
}

// copiedRows returns a number of rows above that of every level with too few different ones. It is zero if a few levels
// are all so, as they are in a table of a few categories, whose rows repeat by nature.
func (t *Tally) copiedRows() (rows int) {
	areCopies := len(t.Records) >= fewestLevels
	for level, hashes := range t.Records {
		count := t.Levels[level]
		if len(hashes) == leastRows {
			areCopies = true
		} else if count <= mostCopies && float64(count) < amongFew*float64(t.Rows) {
			rows = max(rows, count+1)
		}
	}
	if !areCopies {
		return 0
	}
	return rows
}
