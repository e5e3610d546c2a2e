package table

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mercer-go/mercer/run"
)

// Fold returns what the spellings of one label have in common. It ignores letter case, the Unicode form of
// accents and spaces, and a full stop at the end.
func Fold(label string) string {
	return strings.ToLower(strings.TrimSuffix(norm.NFKC.String(label), "."))
}

// Spellings returns, for each level with that count, the index of the commonest spelling of its label, and a note on
// any that differ. A short code that is common both ways stays apart, since "Aa" and "aa" can be different things.
func Spellings(levels []string, counts []int) (usual []int, note run.Warning) {
	const (
		longestCode = 2 // letters
		slipRarity  = 5 // a slip is at least so many times rarer than the usual spelling
	)
	commonest := make(map[string]int, len(levels))
	folded := make([]string, len(levels))
	for code, level := range levels {
		folded[code] = Fold(level)
		if other, seen := commonest[folded[code]]; !seen || counts[code] > counts[other] {
			commonest[folded[code]] = code
		}
	}
	usual = make([]int, len(levels))
	for code, level := range levels {
		best := commonest[folded[code]]
		usual[code] = best
		switch {
		case best == code:
		case utf8.RuneCountInString(level) <= longestCode && slipRarity*counts[code] > counts[best]:
			usual[code] = code
			note = run.Warning{Kind: run.KeptSpellings, Detail: fmt.Sprintf("%q and %q", level, levels[best])}
		default:
			note = run.Warning{Kind: run.JoinedSpellings, Detail: fmt.Sprintf("%.40q for %.40q", level, levels[best])}
		}
	}
	return usual, note
}

// joinSpellings makes the spellings of a level one.
func (t *Table) joinSpellings(col int) {
	c := &t.columns[col]
	counts := make([]int, len(c.Levels))
	for i := range t.values.Rows {
		if v := t.values.At(i, col); !IsMissing(v) {
			counts[int(v)]++
		}
	}
	usual, note := Spellings(c.Levels, counts)
	if note.Kind == "" {
		return
	}
	var levels []string
	newCodes := map[int]float64{} // of the usual spellings
	codes := make([]float64, len(c.Levels))
	for code, best := range usual {
		if _, ok := newCodes[best]; !ok {
			newCodes[best] = float64(len(levels))
			levels = append(levels, c.Levels[best])
		}
		codes[code] = newCodes[best]
	}
	for i := range t.values.Rows {
		if v := t.values.At(i, col); !IsMissing(v) {
			t.values.Set(i, col, codes[int(v)])
		}
	}
	note.Column = c.Name
	c.Levels = levels
	c.Warnings = run.Warnings{note}
}
