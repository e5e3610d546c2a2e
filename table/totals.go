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
	rows := len(b.values)/b.width - 1
	if rows < 2 || b.keepEmpty || b.rowsBefore > 0 || b.emit != nil && len(b.values) >= batchCells || b.Live {
		return nil
	}
	last, labelled := b.values[rows*b.width:], false
	for j, v := range last {
		if index, ok := unboxed(v); ok {
			labelled = labelled || totalsLabel.MatchString(b.tallies[j].words[index])
		}
	}
	// Without a label it takes gaps and many rows, and then every number must be a sum.
	if !labelled && (rows < 10 || !slices.ContainsFunc(last, IsMissing)) {
		return nil
	}
	sums, others := 0, 0
	for j, v := range last {
		total := 0.0
		for at := j; at < rows*b.width && !math.IsNaN(v); at += b.width {
			if !math.IsNaN(b.values[at]) {
				total += b.values[at]
			}
		}
		if math.Abs(v-total) < 1e-3*math.Abs(total) && math.Abs(v) > 1 { // a flag that is set twice sums to itself
			sums++
		} else if !IsMissing(v) {
			others++
		}
	}
	if sums == 0 || !labelled && others > 0 {
		return nil
	}
	b.values = b.values[:rows*b.width]
	for j, v := range last {
		t := &b.tallies[j]
		if index, ok := unboxed(v); ok && t.lines[index] == b.lastLine(rows) {
			t.words = t.words[:index]
		} else if IsMissing(v) {
			t.missing--
		}
	}
	return run.Warnings{{Kind: run.SkippedTotals, File: b.name}}
}

func (b *builder) lastLine(row int) int {
	return (&Table{origins: b.origins}).originOf(row).advanced(row).line
}
