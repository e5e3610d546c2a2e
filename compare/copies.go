package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Copies of a row are not independent, so the test keeps one row of each set of equal ones. It is drawn from both
// samples together, without regard to the labels. So the level is exact even if the repeats were natural after all.

// withoutCopies marks the copies in a pool of all the rows. For a sample, it returns another that has none.
func (l *loader) withoutCopies(p pool) (pool, error) {
	keys := rowKeys(l.team, p.table, dense.Indexes(len(l.census.Tallies)))
	if l.held == nil {
		l.repeats = &repeats{Most: glimpsedRows}
		l.repeats.add(keys[:p.sizes[0]], 0, 0)
		l.repeats.add(keys[p.sizes[0]:], 1, p.sizes[0])
	}
	bar := naturalCrossing(p.table)
	if !l.repeats.stayApart(l.sizes, bar) {
		return p, nil
	}
	common, others := commonRows(keys)
	counted, err := l.countRepeats(p, others)
	if err != nil {
		return p, err
	}
	maps.DeleteFunc(counted.Repeats.Rows, func(key uint64, _ repeat) bool { return common[key] })
	if !counted.copied(l.held != nil) || !counted.Repeats.stayApart(l.sizes, bar) {
		return p, nil
	}
	weights := l.keptRows(p, keys, common, &counted.Repeats)
	kept := slices.Sorted(maps.Keys(weights))
	inA, _ := slices.BinarySearch(kept, l.sizes[0])
	if min(inA, len(kept)-inA) < 2 {
		return p, nil
	}
	detail := fmt.Sprintf("%d in A and %d in B", l.sizes[0]-inA, l.sizes[1]-(len(kept)-inA))
	warning := run.Warning{Kind: run.CopiesCountOnce, Count: p.rows() - len(kept), Detail: detail}
	if l.held != nil || counted.Repeats.Halvings > 0 {
		warning = run.Warning{Kind: run.SampledCopies, Count: len(kept)}
	}
	l.warnings = append(l.warnings, warning)
	if l.held != nil {
		l.held, l.alone = kept, true
		if p, err = l.pool(); err != nil {
			return p, err
		}
		l.rounding.apply(p.table)
		for _, row := range kept {
			p.weights = append(p.weights, weights[row])
		}
		return p, nil
	}
	p.weights = make([]float32, p.rows())
	for row, weight := range weights {
		p.weights[row] = weight
	}
	return p, nil
}

// naturalCrossing returns how often repeated rows must be in both samples, as a share of how often chance would put
// them there, to count as natural. With one column that varies there is little else to judge by.
func naturalCrossing(t *table.Table) float64 {
	const usual, oneNumber = 0.75, 0.25
	values := dense.From(t.Values())
	var varying []table.Kind
	for j := 0; j < values.Cols && len(varying) < 2; j++ {
		for i := range values.Rows {
			if math.Float64bits(values.At(i, j)) != math.Float64bits(values.At(0, j)) {
				varying = append(varying, t.Column(j).Kind)
				break
			}
		}
	}
	switch {
	case len(varying) > 1:
		return usual
	case len(varying) == 1 && varying[0] != table.Category:
		return oneNumber
	}
	return 0
}

// commonRows returns the keys of the rows that are far too common to be copies like the others, such as one of default
// values, and how many rows the other keys have. A change in the share of such a row is a real one.
func commonRows(keys []float64) (common map[uint64]bool, others int) {
	const timesTheMean, leastShare = 10, 0.01
	sorted := slices.Sorted(slices.Values(keys))
	kinds := len(slices.Compact(slices.Clone(sorted)))
	least := float64(len(keys)) * max(timesTheMean/float64(kinds), leastShare)
	common = map[uint64]bool{}
	for len(sorted) > 0 {
		count := countUpTo(sorted, sorted[0])
		if float64(count) >= least {
			common[uint64(sorted[0])] = true
		} else {
			others += count
		}
		sorted = sorted[count:]
	}
	return common, others
}

// countRepeats counts the rows that equal each of up to so many different ones.
func (l *loader) countRepeats(p pool, most int) (*repeatCensus, error) {
	if l.held != nil {
		counting := &repeatPass{
			Schema: l.schema(), Names: namesOf(l.census), Rounding: l.rounding, InA: l.inA, Most: most, Seed: l.Seed,
		}
		c, err := survey.Run[*repeatCensus](l.team, l.source, counting)
		if err != nil {
			return nil, err
		}
		return c, pass.Alike(c.Repeats.within(l.census.Rows))
	}
	c := &repeatCensus{Repeats: repeats{Most: int(l.Budget.Bytes() / heldShare / repeatBytes), Seed: l.Seed}}
	for first, chunk := range chunksOf(p.table, 1, l.Budget) {
		rows, _ := chunk.Dims()
		inA := min(max(p.sizes[0]-first, 0), rows)
		c.add(l.team, rowsOf(chunk, 0, inA), 0, first)
		c.add(l.team, rowsOf(chunk, inA, rows), 1, first+inA)
	}
	return c, l.team.Err()
}

// keptRows returns the chosen one of each set of equal rows, with its weight. The common rows of the pool are thinned
// as much as the others of their sample, so that they keep their share.
func (l *loader) keptRows(p pool, keys []float64, common map[uint64]bool, r *repeats) map[int]float32 {
	kept := make(map[int]float32, len(r.Rows))
	var chosen, weights, others [2]float64
	for _, repeat := range r.Rows {
		side, _ := locate(l.sizes, repeat.Chosen)
		chosen[side]++
		weight := float64(repeat.Counts[0] + repeat.Counts[1])
		weights[side] += weight
		kept[repeat.Chosen] = float32(weight)
	}
	type kind struct {
		key  uint64
		side int
	}
	rowsByKind := map[kind][]int{}
	for row, key := range keys {
		side, _ := locate(p.sizes, row)
		if !common[uint64(key)] {
			others[side]++
			continue
		}
		if l.held != nil {
			row = l.held[row]
		}
		rowsByKind[kind{uint64(key), side}] = append(rowsByKind[kind{uint64(key), side}], row)
	}
	for k, rows := range rowsByKind {
		share := min((chosen[k.side]+1)/(others[k.side]+1), 1)
		for _, row := range rows[:int(math.Round(share*float64(len(rows))))] {
			kept[row] = float32((weights[k.side] + 1) / (chosen[k.side] + 1))
		}
	}
	return kept
}
