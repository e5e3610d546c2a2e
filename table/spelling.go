package table

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns what the spellings of one label have in common. It ignores letter case, the Unicode form of
// accents and spaces, and a full stop at the end.
func Fold(label string) string {
	return strings.ToLower(strings.TrimSuffix(norm.NFKC.String(label), "."))
}

// joinSpellings makes the spellings of a level one, under the commonest. A code of one or two letters that is
// common both ways stays apart, since "Aa" and "aa" can be different things.
func (t *Table) joinSpellings(col int) {
	c := &t.columns[col]
	groups := make(map[string][]int, len(c.Levels))
	for code, level := range c.Levels {
		groups[Fold(level)] = append(groups[Fold(level)], code)
	}
	if len(groups) == len(c.Levels) {
		return
	}
	counts := make([]int, len(c.Levels))
	for i := range t.values.Rows {
		if v := t.values.At(i, col); !IsMissing(v) {
			counts[int(v)]++
		}
	}
	var levels []string
	codes, kept := make([]float64, len(c.Levels)), map[int]float64{}
	for code, level := range c.Levels {
		usual := groups[Fold(level)][0]
		for _, other := range groups[Fold(level)] {
			if counts[other] > counts[usual] {
				usual = other
			}
		}
		switch {
		case usual == code:
		case utf8.RuneCountInString(level) < 3 && 5*counts[code] > counts[usual]:
			c.Note, usual = fmt.Sprintf("column %q: %q and %q count as different categories", c.Name, level, c.Levels[usual]), code
		default:
			c.Note = fmt.Sprintf("column %q: took spellings such as %.40q for %.40q", c.Name, level, c.Levels[usual])
		}
		if _, ok := kept[usual]; !ok {
			kept[usual], levels = float64(len(levels)), append(levels, c.Levels[usual])
		}
		codes[code] = kept[usual]
	}
	for i := range t.values.Rows {
		if v := t.values.At(i, col); !IsMissing(v) {
			t.values.Set(i, col, codes[int(v)])
		}
	}
	c.Levels = levels
}
