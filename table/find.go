package table

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mercer-go/mercer/run"
)

// Find returns the index of the named column. A name that differs only in letter case or in its spaces, dashes,
// dots and underscores matches too, if only one does. The error suggests the nearest name.
func (t *Table) Find(name string) (int, error) {
	t.indexed.Do(func() {
		t.places = make(map[string]int, len(t.columns))
		for j, c := range t.columns {
			t.places[c.Name] = j
		}
	})
	if j, ok := t.places[name]; ok {
		return j, nil
	}
	wanted, nearest, least, ties := looseName(name), 0, 1<<30, 0
	for j, c := range t.columns {
		switch d := levenshtein.ComputeDistance(wanted, looseName(c.Name)); {
		case d < least:
			nearest, least, ties = j, d, 1
		case d == least:
			ties++
		}
	}
	if least == 0 && ties == 1 {
		return nearest, nil
	}
	hint := fmt.Sprintf("the columns are %q", t.Names()[:min(len(t.columns), 12)])
	if len(t.columns) > 12 {
		hint += fmt.Sprintf(" and %d more", len(t.columns)-12)
	}
	if least <= min(2, len(wanted)/2) && (ties == 1 || least == 0) {
		hint = fmt.Sprintf("did you mean %q?", t.columns[nearest].Name)
	}
	return 0, &run.DataError{File: t.origins[0].file, Problem: fmt.Sprintf("there is no column %q; %s", name, hint)}
}

var nameSeparators = strings.NewReplacer(" ", "", "\u00a0", "", "\n", "", "_", "", "-", "", ".", "")

func looseName(name string) string { return nameSeparators.Replace(strings.ToLower(name)) }

// sameLoosely compares loose names. Most that differ do so in a last digit, which saves building them.
func sameLoosely(a, b string) bool {
	if i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0 && a[i] != b[j] && a[i]-'0' <= 9 && b[j]-'0' <= 9 {
		return false
	}
	return looseName(a) == looseName(b)
}

// Choose returns the indexes of the columns in keep, or of all if it is empty, without those in drop.
func (t *Table) Choose(keep, drop []string) ([]int, error) {
	var chosen []int
	left := make([]bool, len(t.columns))
	for _, name := range drop {
		j, err := t.Find(name)
		if err != nil {
			return nil, err
		}
		left[j] = true
	}
	for _, name := range keep {
		j, err := t.Find(name)
		if err != nil {
			return nil, err
		}
		if !left[j] {
			chosen, left[j] = append(chosen, j), true
		}
	}
	for j := range left {
		if len(keep) == 0 && !left[j] {
			chosen = append(chosen, j)
		}
	}
	return chosen, nil
}
