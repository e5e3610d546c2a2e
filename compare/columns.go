package compare

import (
	"cmp"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// columnTests tests each column of a pool's table alone, on the splits of the whole test.
type columnTests struct {
	team   parallel.Team
	pool   pool
	design *design
}

// describedBytes is about what the description of a column takes, with its bins.
const describedBytes = 1 << 10

func planColumnTests(team parallel.Team, p pool, d *design) (*columnTests, error) {
	rows, cols := p.table.Dims()
	sets := quantileSets + 1
	for j := range cols {
		if levels := len(p.table.Column(j).Levels); levels > 0 {
			sets = max(sets, min(levels, mostLevels)+2+rareSets)
		}
	}
	kept := float64(cols) * float64(8*d.count+describedBytes)
	each := 8 * float64(2*rows+sets*(d.units()+d.count))
	const remedy = "set gamma and no-explain"
	if err := team.Reserve(kept+each, "the tests of the columns", remedy); err != nil {
		return nil, err
	}
	team.Threads = int(min(float64(team.Threads), (float64(team.Bytes())-kept)/each))
	return &columnTests{team: team, pool: p, design: d}, nil
}

// run fills in the result's columns, and returns each split's highest extremity among them.
func (t *columnTests) run(r *Result) (extremes []float64, err error) {
	rows, cols := t.pool.table.Dims()
	values := dense.From(t.pool.table.Values())
	r.Columns = make([]Column, cols)
	scores := make([][]float64, cols)
	buffers := make([][]float64, t.team.Threads)
	t.team.For(cols, func(worker, j int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float64, 2*rows)
		}
		c := column{table: t.pool.table, index: j, values: values.ColRange(j, j+1), sizes: t.pool.sizes, design: t.design}
		sets := c.describe(&r.Columns[j], buffers[worker])
		scores[j] = c.scores(t.team.Alone(), sets)
	})
	if err := t.team.Err(); err != nil {
		return nil, err
	}
	corrected, extremes := stepDown(scores)
	for j, p := range corrected {
		c := &r.Columns[j]
		c.PValue = p
		c.Reject = p <= r.Alpha
		if c.Reject {
			r.Effect = max(r.Effect, c.Effect)
		}
	}
	return extremes, nil
}

// stepDown returns p-values corrected for all the tests together, by the method of Westfall and Young: each test is
// set against the most extreme of itself and the weaker ones, split by split.
func stepDown(scores [][]float64) (p, extremes []float64) {
	order := dense.Indexes(len(scores))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[i][0], scores[j][0]) })
	extremes = slices.Clone(scores[order[0]])
	p = make([]float64, len(scores))
	for _, j := range order {
		for split, score := range scores[j] {
			extremes[split] = max(extremes[split], score)
		}
		p[j] = pValue(extremes)
	}
	for at := len(order) - 2; at >= 0; at-- {
		p[order[at]] = max(p[order[at]], p[order[at+1]])
	}
	return p, extremes
}
