package compare

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/table"
)

// Natural repeats turn up in both samples, and copies do not. But neither do natural ones that have changed, so repeats
// count as copies only if the rows themselves speak for that too.

// These are how often repeated rows are in both samples, as a share of how often chance would put them there.
const (
	nearlyAlways = 0.75 // as where nothing was copied, and little has changed
	fairlyOften  = 0.25 // more than the copies of short rows meet by chance
	atAll        = 0.05 // more than those of rows with values of their own do
)

// A makeup is what the columns show of the different rows of a pool.
type makeup struct {
	values  dense.Mat
	kinds   [2]int // of row, in A and in B
	numbers []int  // the columns that are no categories
	// fine lists the columns in which most rows have a long value of their own, as measurements do.
	fine []int
	// particular counts the columns of numbers in which most rows have a value of their own, of any length.
	particular int
	// width counts the columns that vary, other than the categories that name each row, as a product's code does.
	width int
	// catalogue says that such names are in both samples, so that the rows stand for lasting things.
	catalogue bool
}

// makeupOf takes one of each different row of A, and of B.
func makeupOf(t *table.Table, rows [2][]int) makeup {
	m := makeup{values: dense.From(t.Values()), kinds: [2]int{len(rows[0]), len(rows[1])}}
	for j := range m.values.Cols {
		if c := t.Column(j); c.Kind == table.Category {
			m.addCategory(j, len(c.Levels), rows)
		} else {
			m.addNumber(j, rows)
		}
	}
	return m
}

func (m *makeup) addCategory(j, levels int, rows [2][]int) {
	const (
		ownShare    = 0.9 // levels for each different row, in a column of names
		sharedShare = 0.1 // of the names, which is more than identifiers share
	)
	var counts [2]float64
	shared := 0.0
	seen := make([][2]bool, levels)
	for side := range rows {
		for _, row := range rows[side] {
			v := m.values.At(row, j)
			if math.IsNaN(v) || seen[int(v)][side] {
				continue
			}
			seen[int(v)][side] = true
			counts[side]++
			if seen[int(v)][1-side] {
				shared++
			}
		}
	}
	if counts[0] >= ownShare*float64(len(rows[0])) && counts[1] >= ownShare*float64(len(rows[1])) {
		m.catalogue = m.catalogue || shared > sharedShare*min(counts[0], counts[1])
	} else if levels > 1 {
		m.width++
	}
}

func (m *makeup) addNumber(j int, rows [2][]int) {
	m.numbers = append(m.numbers, j)
	first := math.Float64bits(m.values.At(rows[0][0], j))
	varies, particular, fine := false, true, true
	for _, own := range rows {
		var values []float64
		sample := sampleOf(own, storageRows, 0, subsampleStream)
		for _, row := range sample {
			v := m.values.At(row, j)
			varies = varies || math.Float64bits(v) != first
			if !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		most := 2 * len(sample) / 3 // values that come in twos reach a half
		slices.Sort(values)
		values = slices.Compact(values)
		particular = particular && len(values) > most
		fine = fine && particular && len(slices.DeleteFunc(values, isShort)) > most
	}
	if varies {
		m.width++
	}
	if particular {
		m.particular++
	}
	if fine {
		m.fine = append(m.fine, j)
	}
}

// isShort reports whether a value has as few digits or decimals as a price or a reading by eye, but for noise.
func isShort(v float64) bool {
	const short, singleNoise = 3, 0x1p-23
	noise := arithmeticNoise
	if float64(float32(v)) == v {
		noise = singleNoise
	}
	fits := func(r rounding) bool { return math.Abs(v-r.of(v)) <= noise*math.Abs(v) }
	return fits(rounding{Digits: short}) || fits(rounding{Decimals: short})
}

// plain reports whether a row lacks the long values that most have, so that it may well repeat by chance.
func (m *makeup) plain(row int) bool {
	return m.fine != nil && !slices.ContainsFunc(m.fine, func(j int) bool {
		v := m.values.At(row, j)
		return !math.IsNaN(v) && !isShort(v)
	})
}

// ofDefaults reports whether the numbers of a row are one or two such as 0, -1, 100 and 9999, or missing.
func (m *makeup) ofDefaults(row int) bool {
	const mostDefaults = 2
	round := func(v float64) bool { return v == math.Trunc(v) && rounding{Digits: 1}.of(v) == v }
	var defaults []float64
	for _, j := range m.numbers {
		v := m.values.At(row, j)
		if math.IsNaN(v) || slices.Contains(defaults, v) {
			continue
		}
		if !round(v) && !round(math.Abs(v)+1) {
			return false
		}
		defaults = append(defaults, v)
	}
	return len(defaults) <= mostDefaults
}

// naturalCrossing returns how often the repeated rows must be in both samples to count as natural. It is 0 if nothing
// else speaks for copies.
func (m *makeup) naturalCrossing(r *repeats) float64 {
	const mostEven = 10 // copies of each value of a single column; more are a design
	typical, even := r.pattern()
	// Draws that have exhausted a list give each row many times. Rows of more columns are less likely to be such a list.
	exhausted := typical > 2*max(m.width, 2) && !even
	wide, fine := m.width > 1, m.fine != nil
	switch {
	case m.catalogue && (!fine || exhausted):
		return 0
	case fine && (wide || exhausted), m.particular > 1 && !exhausted:
		return atAll
	case !exhausted && (fine || wide), even && typical <= mostEven:
		return fairlyOften
	}
	return 0
}

// pattern returns the median count of a row, in the sample where that is higher. Even says that nearly all the counts
// of a sample are multiples of their median, which independent draws never give.
func (r *repeats) pattern() (typical int, even bool) {
	const leastKinds, nearlyAll = 20, 0.9
	for side := range 2 {
		var counts []int
		for _, repeat := range r.Rows {
			if count := repeat.Counts[side]; count > 0 {
				counts = append(counts, count)
			}
		}
		kinds := len(counts)
		if kinds == 0 {
			continue
		}
		slices.Sort(counts)
		median := counts[kinds/2]
		typical = max(typical, median)
		multiples := slices.DeleteFunc(counts, func(count int) bool { return count%median != 0 })
		even = even || median > 1 && kinds >= leastKinds && float64(len(multiples)) >= nearlyAll*float64(kinds)
	}
	return typical, even
}
