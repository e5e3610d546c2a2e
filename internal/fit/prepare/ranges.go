package prepare

import (
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// rangesOf returns the true ranges of the given columns of a whole table and of its target, by column. No sample can
// give them, so they take one pass.
func rangesOf(team parallel.Team, p *part, columns []int) [][2]float64 {
	if p.target >= 0 {
		columns = append([]int{p.target}, columns...)
	}
	first := slices.Min(columns)
	last := slices.Max(columns)
	least, most := dense.Ranges(team, dense.From(p.Values()).ColRange(first, last+1))
	ranges := make([][2]float64, last+1)
	for j := range least {
		ranges[first+j] = [2]float64{least[j] + 0, most[j] + 0} // without −0, as in any tally
	}
	return ranges
}

// extend makes the tallies of a sample stand for the whole table. It reads again only the columns in which the sample
// and the range leave room for a wide gap.
func extend(team parallel.Team, tallies []feature.Tally, p *part, columns []int, ranges [][2]float64) error {
	var doubtful []*feature.Tally
	var doubtfulColumns []int
	for i, col := range columns {
		if !tallies[i].Extend(p.count(), ranges[col]) {
			doubtful = append(doubtful, &tallies[i])
			doubtfulColumns = append(doubtfulColumns, col)
		}
	}
	if doubtful == nil {
		return nil
	}
	whole, err := feature.Tallies(team.Context(), p.Table, doubtfulColumns, team.Budget)
	for k := range whole {
		doubtful[k].Stretches = whole[k].Stretches
	}
	return err
}
