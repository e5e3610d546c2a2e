package table

import (
	"math"
	"regexp"
	"slices"

	"github.com/mercer-go/mercer/run"
)

var totalsLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|all)\b`)

// dropTotals removes a last row that sums the others, as a spreadsheet's often does, and returns a warning if it did.
func (b *builder) dropTotals() run.Warnings {
	wholeFile := b.rowsBefore == 0 && !b.Live && !b.fillsBatch()
	if !wholeFile || b.keepEmpty || !b.endsInTotals() {
		return nil
	}
	row := b.rows() - 1
	line := b.origins.of(row).line
	for j, v := range b.values[row*b.width:] {
		t := &b.tallies[j]
		if index, ok := unboxed(v); ok && t.lines[index] == line { // no other row has the word
			t.words = t.words[:index]
		} else if IsMissing(v) {
			t.missing--
		}
	}
	b.values = b.values[:row*b.width]
	return run.Warnings{{Kind: run.SkippedTotals, File: b.name}}
}

// endsInTotals reports whether the last row sums the others. With a label, one sum shows that. Without one it takes
// gaps and many rows, and then every cell that is there must be a sum.
func (b *builder) endsInTotals() bool {
	const leastUnlabelled = 10 // rows above, which a last row is too unlikely to sum by chance
	above := b.rows() - 1
	if above < 2 {
		return false
	}
	last := b.values[above*b.width:]
	labelled := b.hasTotalsLabel(last)
	if !labelled && (above < leastUnlabelled || !slices.ContainsFunc(last, IsMissing)) {
		return false
	}
	sums, others := 0, 0
	for j, v := range last {
		if b.isSum(v, j, above) {
			sums++
		} else if !IsMissing(v) {
			others++
		}
	}
	return sums > 0 && (labelled || others == 0)
}

func (b *builder) hasTotalsLabel(row []float64) bool {
	for j, v := range row {
		if index, ok := unboxed(v); ok && totalsLabel.MatchString(b.tallies[j].words[index]) {
			return true
		}
	}
	return false
}

// isSum reports whether v is the sum of the numbers in the first rows of a column.
func (b *builder) isSum(v float64, col, rows int) bool {
	// A sheet sums the full digits of its cells, but may save them rounded.
	const tolerance = 1e-3
	if !(math.Abs(v) > 1) { // a flag that is set twice sums to itself
		return false
	}
	total := 0.0
	for at := col; at < rows*b.width; at += b.width {
		if !math.IsNaN(b.values[at]) {
			total += b.values[at]
		}
	}
	return math.Abs(v-total) < tolerance*math.Abs(total)
}
