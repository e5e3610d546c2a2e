package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/run"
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
	counted, common, err := l.findCopies(p, keys)
	if counted == nil {
		return p, err
	}
	weights := l.keptRows(p, keys, common, counted)
	kept := slices.Sorted(maps.Keys(weights))
	inA, _ := slices.BinarySearch(kept, l.sizes[0])
	if min(inA, len(kept)-inA) < 2 {
		return p, nil
	}
	detail := fmt.Sprintf("%d in A and %d in B", l.sizes[0]-inA, l.sizes[1]-(len(kept)-inA))
	warning := run.Warning{Kind: run.CopiesCountOnce, Count: p.rows() - len(kept), Detail: detail}
	if l.held != nil || counted.Halvings > 0 {
		warning = run.Warning{Kind: run.SampledCopies, Count: len(kept)}
	}
	l.warnings = append(l.warnings, warning)
	if l.held != nil {
		l.held, l.alone = kept, true
		if p, err = l.pool(); err != nil {
			return p, err
		}
		l.rounding.apply(p.table)
		p.copying = counted.oneSided()
		for _, row := range kept {
			p.weights = append(p.weights, weights[row])
		}
		return p, nil
	}
	p.weights = make([]float32, p.rows())
	p.copying = counted.oneSided()
	for row, weight := range weights {
		p.weights[row] = weight
	}
	return p, nil
}

// findCopies counts the equal rows, other than the common ones. It returns nil unless their repeats are copies.
func (l *loader) findCopies(p pool, keys []float64) (counted *repeats, common map[uint64]bool, err error) {
	// A choice of the different rows shows many small sets, and a choice of all the rows a few large ones.
	drawn := repeats{Most: glimpsedRows}
	for _, row := range sortedSample(glimpsedRows, len(keys), l.Seed, subsampleStream) {
		side, _ := locate(p.sizes, row)
		drawn.add(keys[row:row+1], side, row)
	}
	suspect := l.repeats.stayApart(l.sizes, nearlyAlways) || drawn.stayApart(p.sizes, nearlyAlways)
	if !suspect || min(p.sizes[0], p.sizes[1]) == 0 {
		return nil, nil, nil
	}
	rows, large := differentRows(keys, p.sizes)
	m := makeupOf(p.table, rows)
	common, others := m.commonRows(large, p.sizes)
	c, err := l.countRepeats(p, others)
	if err != nil {
		return nil, nil, err
	}
	isCommon := func(key uint64, _ repeat) bool { return common[key] }
	maps.DeleteFunc(c.Repeats.Rows, isCommon)
	maps.DeleteFunc(large, isCommon)
	telling := repeats{Rows: large} // which a count of only some rows may have missed
	maps.Copy(telling.Rows, c.Repeats.Rows)
	if m.fine != nil || m.particular > 1 {
		// A few chance meetings would decide for such rows. Plain ones have those, and so do single ones, which also
		// meet where two exports overlap.
		for _, row := range slices.Concat(rows[0], rows[1]) {
			if key := uint64(keys[row]); telling.Rows[key].Counts == [2]int{1, 1} || m.plain(row) {
				delete(telling.Rows, key)
			}
		}
	}
	unexplained := m.fine != nil || c.Samples[0].Finding() != nil || c.Samples[1].Finding() != nil
	if unexplained && telling.matter(l.held != nil) && telling.stayApart(l.sizes, m.naturalCrossing(&telling)) {
		return &c.Repeats, common, nil
	}
	return nil, nil, nil
}

// A copying says that only one sample has copies, which is a change. The zero value says nothing.
type copying struct {
	found  bool
	pValue float64 // of the claim that rows are copied alike in both
}

// oneSided is Fisher's exact test of how many of each sample's different rows repeat, if one has next to none that do.
func (r *repeats) oneSided() copying {
	var kinds, repeated [2]float64
	for _, repeat := range r.Rows {
		for side, count := range repeat.Counts {
			kinds[side] += float64(min(count, 1))
			if count > 1 {
				repeated[side]++
			}
		}
	}
	all := repeated[0] + repeated[1]
	for side, few := range repeated {
		if few*kinds[1-side] > nextToNone*repeated[1-side]*kinds[side] {
			continue
		}
		choose := combin.LogGeneralizedBinomial
		tail := 0.0
		for k := max(0, all-kinds[1-side]); k <= few; k++ {
			tail += math.Exp(choose(kinds[side], k) + choose(kinds[1-side], all-k) - choose(kinds[0]+kinds[1], all))
		}
		return copying{found: true, pValue: 2 * tail}
	}
	return copying{}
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
