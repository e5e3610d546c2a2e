package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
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
	nearest, distance, ties := t.nearest(name)
	if distance == 0 && ties == 1 {
		return nearest, nil
	}
	// A slip of the keys changes a letter or two, and leaves most of the name.
	const mostEdits = 2
	isSlip := ties == 1 && distance <= min(mostEdits, len(looseName(name))/2)
	if distance == 0 || isSlip {
		return 0, t.fileFault("there is no column %q; did you mean %q?", name, t.columns[nearest].Name)
	}
	return 0, t.fileFault("there is no column %q; the columns are %s", name, t.someNames())
}

// nearest returns the first column at the least edit distance from name, that distance, and how many are at it.
func (t *Table) nearest(name string) (col, distance, ties int) {
	wanted := looseName(name)
	distance = math.MaxInt
	for j, c := range t.columns {
		switch d := levenshtein.ComputeDistance(wanted, looseName(c.Name)); {
		case d < distance:
			col, distance, ties = j, d, 1
		case d == distance:
			ties++
		}
	}
	return col, distance, ties
}

// someNames lists the first names.
func (t *Table) someNames() string {
	const most = 12 // which fit a line or two
	names := t.Names()
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

// findAll returns the index of each named column.
func (t *Table) findAll(names []string) (cols []int, err error) {
	cols = make([]int, len(names))
	for i, name := range names {
		if cols[i], err = t.Find(name); err != nil {
			return nil, err
		}
	}
	return cols, nil
}

var nameSeparators = strings.NewReplacer(" ", "", "\u00a0", "", "\n", "", "_", "", "-", "", ".", "")

func looseName(name string) string { return nameSeparators.Replace(strings.ToLower(name)) }

// sameLoosely compares loose names. Most that differ do so in a last digit, which saves building them.
func sameLoosely(a, b string) bool {
	if a != "" && b != "" {
		x, y := a[len(a)-1], b[len(b)-1]
		if x != y && isDigit(x) && isDigit(y) {
			return false
		}
	}
	return looseName(a) == looseName(b)
}

// listed reports whether names holds name, by the rule of [Table.Find].
func listed(names []string, name string, columns []Column) bool {
	if slices.Contains(names, name) {
		return true
	}
	return slices.ContainsFunc(names, func(other string) bool {
		return sameLoosely(other, name) && !hasColumn(columns, other)
	})
}

func hasColumn(columns []Column, name string) bool {
	return slices.ContainsFunc(columns, func(c Column) bool { return c.Name == name })
}

// Choose returns the indexes of the columns in keep, or of all if it is empty, without those in drop.
func (t *Table) Choose(keep, drop []string) ([]int, error) {
	dropped, err := t.findAll(drop)
	if err != nil {
		return nil, err
	}
	wanted, err := t.findAll(keep)
	if err != nil {
		return nil, err
	}
	if len(keep) == 0 {
		for j := range t.columns {
			wanted = append(wanted, j)
		}
	}
	skip := make([]bool, len(t.columns))
	for _, j := range dropped {
		skip[j] = true
	}
	var chosen []int
	for _, j := range wanted {
		if !skip[j] {
			chosen = append(chosen, j)
			skip[j] = true // if it is named again
		}
	}
	return chosen, nil
}
