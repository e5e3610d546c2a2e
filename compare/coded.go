package compare

import (
	"math"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// A coded column puts each row in one of some sets, which were chosen without the labels.
type coded struct {
	name    string
	values  dense.Mat
	codes   []uint8 // by row
	missing int     // the set of the missing cells, which is the last
	ordered bool    // it holds numbers or dates
	cuts    []float64
	common  []string // the levels that have a set of their own
	levels  int
}

func (c *coded) sets() int { return c.missing + 1 }

// codeLevels gives a set to each level that is common among some of the values, as a χ² test does.
func (c *coded) codeLevels(levels []string, among dense.Mat) {
	var setOf []int
	c.common, setOf = commonLevels(levels, among)
	c.levels, c.missing = len(levels), len(c.common)
	for level, set := range setOf {
		if set == len(c.common) {
			setOf[level] += int(xxh3.HashString(levels[level]) % rareSets)
			c.missing = len(c.common) + rareSets
		}
	}
	c.code(func(v float64) int { return setOf[int(v)] })
}

// codeNumbers cuts the values at the quantiles of some of them, which are sorted.
func (c *coded) codeNumbers(sorted []float64) {
	c.cuts = slices.Clone(cutsOf(sorted, quantileSets, closerInTails))
	c.ordered, c.missing = true, len(c.cuts)+1
	c.code(func(v float64) int { return sort.SearchFloat64s(c.cuts, v) })
}

func (c *coded) code(setOf func(v float64) int) {
	for row := range c.codes {
		c.codes[row] = uint8(c.missing)
		if v := c.values.At(row, 0); !math.IsNaN(v) {
			c.codes[row] = uint8(setOf(v))
		}
	}
}

// recode chooses the sets of each column again, by only some rows.
func recode(team parallel.Team, p pool, columns []coded, rows []int) {
	team, _ = team.Sharing(2 * 8 * float64(len(rows)))
	team.For(len(columns), func(_, j int) {
		c := &columns[j]
		among := c.values.Gather(rows)
		if c.ordered {
			c.codeNumbers(appendSorted(make([]float64, 0, len(rows)), among))
		} else {
			c.codeLevels(p.table.Column(j).Levels, among)
		}
	})
}
