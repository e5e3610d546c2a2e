package neighbor

import (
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
	keys      []float64 // of every row
	barred    []span    // for every row
	most      int       // the neighbours that are worth trying, and that every row has
	dependent bool
}

func (t Tuner) validation(count int) validation {
	v := validation{keys: t.Groups, barred: make([]span, count), most: count - 1}
	units := tune.LeftOut(t.Groups, nil)
	v.dependent = units != nil
	switch {
	case !v.dependent:
		v.rows = dense.Indexes(count)
		v.keys = make([]float64, count)
		for row := range count {
			v.keys[row] = float64(row)
			v.barred[row] = span{v.keys[row], v.keys[row]}
		}
		v.most = min(v.most, mostNeighbors)
	case t.InTime:
		for _, s := range (tune.Deal{Rows: count, Folds: tune.UsualFolds, Groups: t.Groups, Forward: true}).Splits(nil) {
			v.hold(s.Held, math.Inf(1))
			v.most = min(v.most, len(s.Train))
		}
	default:
		pairs := 0
		for _, unit := range units {
			v.hold(unit, t.Groups[unit[0]])
			v.most = min(v.most, count-len(unit))
			pairs += len(unit) * len(unit)
		}
		v.most = min(v.most, mostNeighbors*pairs/len(v.rows)) // as many groups as there would be rows
	}
	slices.Sort(v.rows)
	order := rand.New(rand.NewPCG(t.Seed, 0)).Perm(len(v.rows))
	for i, place := range order {
		order[i] = v.rows[place]
	}
	v.rows = order
	return v
}

// hold adds some rows to predict, for which the keys from their least to the last are barred.
func (v *validation) hold(rows []int, last float64) {
	barred := span{last, last}
	for _, row := range rows {
		barred.from = min(barred.from, v.keys[row])
	}
	for _, row := range rows {
		v.barred[row] = barred
	}
	v.rows = append(v.rows, rows...)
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
		r := request{queries: points.Gather(batch), k: most, keys: v.keys}
		for _, row := range batch {
			r.barred = append(r.barred, v.barred[row])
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
