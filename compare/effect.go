package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/table"
)

// The parts of α with which the bounds of the columns, of the pairs and of whole rows may fail. So all hold at once.
const columnChance, pairChance, jointChance = 0.5, 0.15, 0.35

// mostLearnedRows put a share within half a percent.
const mostLearnedRows = 100_000

// boundEffects sets the effects of a test that rejects.
func (c *comparison) boundEffects(team parallel.Team, r *Result) (err error) {
	r.bounded = true
	p, columns := c.pool, c.coded
	if p.table == nil {
		if p, err = p.asTable(team, c.Seed); err != nil || min(p.sizes[0], p.sizes[1]) == 0 {
			return err
		}
		if _, columns, err = describeColumns(team, p); err != nil {
			return err
		}
	}
	all := p.rowSet(p.rowsBySample(c.leftOut))
	r.Units = all.sizes
	rest, found := p.withoutGiants(all)
	if !found {
		return c.boundBy(team, r, p, columns, all, r.Alpha)
	}
	if err := c.boundBy(team, r, p, columns, all, r.Alpha/2); err != nil {
		return err
	}
	return c.boundBy(team, r, p, columns, rest, r.Alpha/2)
}

// boundBy raises the effects to what some rows show, which fails with at most the chance α.
func (c *comparison) boundBy(team parallel.Team, r *Result, p pool, columns []coded, all rowSet, alpha float64) error {
	h := p.halves(all, c.Seed)
	chance := alpha
	if len(columns) > 1 {
		chance *= columnChance / float64(len(columns))
	}
	effects := make([]float64, len(columns))
	team.For(len(columns), func(_, j int) {
		if len(r.Columns) == 0 || r.Columns[j].Reject {
			effects[j] = h.boundColumn(all, &columns[j], chance)
		}
	})
	all.raise(&r.Effect, slices.Max(effects))
	for j := range r.Columns {
		all.raise(&r.Columns[j].Effect, effects[j])
	}
	if len(columns) == 1 || h.train.empty() || h.test.empty() {
		return team.Err()
	}
	terms := h.terms(columns)
	everyPair := float64(len(columns) * (len(columns) - 1) / 2) // all the rows chose among them
	for i := range r.Pairs {
		pair := &r.Pairs[i]
		all.raise(&pair.Effect, h.boundPair(team, columns, terms, pair.columns, pairChance*alpha/everyPair))
		r.Effect = max(r.Effect, pair.Effect)
	}
	const kernelPart = 0.15
	all.raise(&r.Effect, h.boundTerms(team, terms, (1-kernelPart)*jointChance*alpha))
	chance = kernelPart * jointChance * alpha / float64(len(r.Kernels))
	effect, err := h.boundWitness(team, p, c.family.kernels[r.strongestKernel()], chance)
	all.raise(&r.Effect, effect)
	return cmp.Or(err, team.Err())
}

func (r *Result) strongestKernel() (strongest int) {
	for i, k := range r.Kernels {
		if best := r.Kernels[strongest]; k.PValue < best.PValue || k.PValue == best.PValue && k.MMD2 > best.MMD2 {
			strongest = i
		}
	}
	return strongest
}

// Margin returns about how far Effect falls short of a total variation that lies in one column, for want of Units. It
// is 0 if those are not known.
func (r *Result) Margin() float64 {
	if min(r.Units[0], r.Units[1]) == 0 {
		return 0
	}
	cost := -math.Log(r.Alpha / (2 * nestedSets * float64(max(len(r.Columns), 1))))
	return min(math.Sqrt(cost*(1/r.Units[0]+1/r.Units[1])/2), 1) // by Hoeffding's inequality
}

// asTable returns a pool of matrices, or a sample of it that the memory allows, as one of a table.
func (p pool) asTable(team parallel.Team, seed uint64) (pool, error) {
	room := team.Bytes() / heldShare / int64(8*p.width+heldRowExtra)
	rows := sortedSample(int(min(max(room, 1), mostLearnedRows)), p.rows(), seed, subsampleStream)
	x, err := p.encode(rows)
	if err != nil {
		return p, err
	}
	inA, _ := slices.BinarySearch(rows, p.sizes[0])
	sample := pool{sizes: [2]int{inA, len(rows) - inA}, width: p.width}
	sample.encode = func(rows []int) (dense.Mat, error) { return x.Gather(rows), nil }
	if p.groups != nil {
		sample.groups = &grouping{index: p.groups.index}
		for _, row := range rows {
			sample.groups.held = append(sample.groups.held, p.groups.held[row])
		}
	}
	sample.table, err = table.FromMatrix(dense.Gonum(x))
	return sample, err
}

// rowsBySample lists those of A and of B. It leaves out any that are marked.
func (p pool) rowsBySample(leftOut []bool) (rows [2][]int) {
	for side, size := range p.sizes {
		rows[side] = make([]int, 0, size)
	}
	for row := range p.rows() {
		if leftOut == nil || !leftOut[row] {
			side, _ := locate(p.sizes, row)
			rows[side] = append(rows[side], row)
		}
	}
	return rows
}

// A holdout is two independent halves of the rows: one to learn where the samples differ, and one to measure by how
// much. Their rows are in a random order.
type holdout struct{ train, test rowSet }

// halves keeps a group on one side, with its rows of both samples.
func (p pool) halves(all rowSet, seed uint64) holdout {
	rng := rand.New(rand.NewPCG(seed, halfStream))
	key := rng.Uint64()
	var parts [2][2][]int
	for side, rows := range all.rows {
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for i, row := range rows[:min(len(rows), mostLearnedRows)] {
			half := i % 2
			if p.groups != nil {
				half = int(mix(key, p.groups.index.Keys[side][p.groups.held[row].Group]) % 2)
			}
			parts[half][side] = append(parts[half][side], row)
		}
	}
	return holdout{train: p.rowSet(parts[0]), test: p.rowSet(parts[1])}
}

// bound returns a lower bound on the total variation, from a score that the training rows have made high in B.
func (h holdout) bound(score func(row int) float64, chance float64) float64 {
	var scores [2][]float64
	for side, rows := range h.test.rows {
		scores[side] = make([]float64, len(rows))
		for i, row := range rows {
			scores[side][i] = score(row)
		}
	}
	return h.test.boundScores(scores, chance)
}

// boundCells is bound for the score that learns the balance of the samples in each of so many cells.
func (h holdout) boundCells(cells int, cellOf func(row int) int, chance float64) float64 {
	shares := h.train.shares(cells, cellOf)
	// One row's worth of prior keeps a cell that is nearly empty near the middle.
	prior := 1 / float64(min(len(h.train.rows[0]), len(h.train.rows[1])))
	return h.bound(func(row int) float64 {
		cell := cellOf(row)
		a, b := shares[0][cell], shares[1][cell]
		return (b - a) / (a + b + prior)
	}, chance)
}

// boundColumn bounds a column by all the rows. Many levels have too many unions, so the best one is learned as well.
func (h holdout) boundColumn(all rowSet, c *coded, chance float64) float64 {
	if c.levels <= fewLevels || h.train.empty() || h.test.empty() {
		return all.boundColumn(c, chance)
	}
	levelOf := func(row int) int {
		if int(c.codes[row]) == c.missing {
			return c.levels
		}
		return int(c.values.At(row, 0))
	}
	return max(all.boundColumn(c, chance/2), h.boundCells(c.levels+1, levelOf, chance/2))
}
