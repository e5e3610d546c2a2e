package neighbor

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// Tuner fits KNN with the K that has the least leave-one-out error, up to 100. One search serves every K, on up
// to 5,000 of the rows. It ignores KNN's K.
//
// With groups, no row of a row's own group is its neighbour. With periods, the later rows are predicted from earlier
// ones. K can then be up to 1,600. A classifier's is that with the least Brier score, since the wrong labels of a few
// groups say little.
type Tuner struct {
	KNN KNN
	// Groups and InTime say which rows belong together, as they do in a batch.Rows.
	Groups []float64
	InTime bool
	Seed   uint64
}

const (
	mostNeighbors = 100  // beyond which a search slows, and the error on independent rows changes little
	mostRows      = 5000 // which measure a share of wrong labels to under a point
)

// Fit tunes on the rows of x and y, and keeps a copy of them.
func (t Tuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	t.KNN.K = 1
	m, err := t.KNN.Fit(ctx, x, y)
	if err != nil {
		return nil, err
	}
	if err := tune.CheckGroups(t.Groups, m.targets.Rows); err != nil {
		return nil, err
	}
	if m.targets.Rows == 1 {
		return m, nil
	}
	c, err := m.search(parallel.New(ctx, m.budget), t.validation(m.targets.Rows))
	if err != nil {
		return nil, err
	}
	if !check.IsFinite(slices.Max(c.errors)) {
		return nil, check.Data("the targets are so large that their errors overflow: scale them")
	}
	m.facts.Errors, m.facts.K = c.errors, c.best()
	return m, nil
}

// A validation is the rows to predict, in a random order, and those that may not be their neighbours.
type validation struct {
	rows      []int
	barred    func(row int) span
	most      int // the neighbours that are worth trying, and that every row has
	dependent bool
}

func (t Tuner) validation(count int) validation {
	random := rand.New(rand.NewPCG(t.Seed, 0))
	units := tune.LeftOut(t.Groups, nil)
	if units == nil {
		itself := func(row int) span { return span{from: float64(row), to: float64(row)} }
		return validation{rows: random.Perm(count), barred: itself, most: min(count-1, mostNeighbors)}
	}
	v := t.acrossGroups(units)
	if t.InTime {
		v = t.forwards()
	}
	random.Shuffle(len(v.rows), func(a, b int) { v.rows[a], v.rows[b] = v.rows[b], v.rows[a] })
	return v
}

// acrossGroups predicts the rows of the units from those of other groups.
func (t Tuner) acrossGroups(units [][]int) validation {
	v := validation{rows: slices.Concat(units...), most: len(t.Groups), dependent: true}
	v.barred = func(row int) span { return span{t.Groups, t.Groups[row], t.Groups[row]} }
	pairs := 0
	for _, unit := range units {
		v.most = min(v.most, len(t.Groups)-len(unit))
		pairs += len(unit) * len(unit)
	}
	v.most = min(v.most, mostNeighbors*pairs/len(v.rows)) // as many groups as there would be rows
	return v
}

// forwards predicts the rows of each late stretch of periods from those before it.
func (t Tuner) forwards() validation {
	v := validation{most: len(t.Groups), dependent: true}
	var starts []float64 // of the stretches, from the latest back
	deal := tune.Deal{Rows: len(t.Groups), Folds: tune.UsualFolds, Groups: t.Groups, Forward: true}
	for _, s := range deal.Splits(nil) {
		earliest := slices.MinFunc(s.Held, func(a, b int) int { return cmp.Compare(t.Groups[a], t.Groups[b]) })
		starts = append(starts, t.Groups[earliest])
		v.rows = append(v.rows, s.Held...)
		v.most = min(v.most, len(s.Train))
	}
	v.barred = func(row int) span {
		own := slices.IndexFunc(starts, func(start float64) bool { return start <= t.Groups[row] })
		return span{t.Groups, starts[own], math.Inf(1)}
	}
	return v
}

// curves holds the mean error at 1, 2, ... neighbours, and the losses that choose among them.
type curves struct{ errors, losses []float64 }

func (c curves) best() int { return 1 + floats.MinIdx(c.losses) }

// search tries more neighbours, for fewer rows, for as long as the best number is near the most that it has tried.
func (m *Model) search(team parallel.Team, v validation) (curves, error) {
	const (
		growth  = 4
		longest = 1600 // neighbours, past which a prediction is too slow
	)
	rows := mostRows
	for most := mostNeighbors; ; most *= growth {
		c, err := m.leaveOut(team, v, v.rows[:min(rows, len(v.rows))], min(most, v.most))
		if err != nil || most >= min(longest, v.most) || c.best() <= most/2 {
			return c, err
		}
		rows /= 2
	}
}

// leaveOut predicts the given rows from 1, 2, ... most of the rows that are not barred.
func (m *Model) leaveOut(team parallel.Team, v validation, rows []int, most int) (curves, error) {
	if _, err := m.index.structureFor(team, len(rows)); err != nil { // for all the batches, and not for the first
		return curves{}, err
	}
	brier := v.dependent && m.facts.Classify
	width := most
	if brier {
		width *= 2
	}
	points := m.index.points
	batchRows := max(1, min(int64(len(rows)), team.Bytes()/scratchShare/int64(8*(points.Cols+width))))
	means := make([]float64, width)
	for batch := range slices.Chunk(rows, int(batchRows)) {
		r := request{queries: points.Gather(batch), k: most}
		for _, row := range batch {
			r.barred = append(r.barred, v.barred(row))
		}
		losses := dense.New[float64](len(batch), width)
		err := m.vote(team, r, func(voter *voter, query int, found []Neighbor) {
			voter.losses(losses.Row(query), found, batch[query])
			if brier {
				voter.brierScores(losses.Row(query)[most:], found, batch[query])
			}
		})
		if err != nil {
			return curves{}, err
		}
		for i := range batch {
			dense.Axpy(means, 1/float64(len(rows)), losses.Row(i))
		}
	}
	return curves{errors: means[:most], losses: means[width-most:]}, nil
}
