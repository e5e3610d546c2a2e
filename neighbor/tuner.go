package neighbor

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// Tuner fits KNN with the K that has the least leave-one-out error, up to 100. One search serves every K, on up
// to 5,000 of the rows. It ignores KNN's K.
type Tuner struct {
	KNN  KNN
	Seed uint64
}

// Fit tunes on the rows of x and y, and keeps a copy of them.
func (t Tuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	const (
		mostNeighbors = 100  // beyond which a search slows, and the error changes little
		mostRows      = 5000 // which measure a share of wrong labels to under a point
	)
	t.KNN.K = 1
	m, err := t.KNN.Fit(ctx, x, y)
	if err != nil || m.targets.Rows == 1 {
		return m, err
	}
	n := m.targets.Rows
	rows := rand.New(rand.NewPCG(t.Seed, 0)).Perm(n)[:min(n, mostRows)]
	losses, err := m.leaveOneOut(parallel.New(ctx, m.budget), rows, min(mostNeighbors, n-1))
	if err != nil {
		return nil, err
	}
	if !check.IsFinite(slices.Max(losses)) {
		return nil, check.Data("the targets are so large that their errors overflow: scale them")
	}
	m.facts.Errors = losses
	m.facts.K = 1 + floats.MinIdx(losses)
	return m, nil
}

// leaveOneOut returns the mean loss at the given rows of predicting each from 1, 2, ... most of the others.
func (m *Model) leaveOneOut(team parallel.Team, rows []int, most int) ([]float64, error) {
	if _, err := m.index.structureFor(team, len(rows)); err != nil { // for all the batches, and not for the first
		return nil, err
	}
	points := m.index.points
	batchRows := max(1, min(int64(len(rows)), team.Bytes()/scratchShare/int64(8*(points.Cols+most))))
	means := make([]float64, most)
	for batch := range slices.Chunk(rows, int(batchRows)) {
		losses := dense.New[float64](len(batch), most)
		err := m.vote(team, points.Gather(batch), most+1, func(v *voter, query int, found []Neighbor) {
			own := batch[query]
			others := slices.DeleteFunc(found, func(n Neighbor) bool { return n.Row == own })
			v.losses(losses.Row(query), others[:most], own)
		})
		if err != nil {
			return nil, err
		}
		for i := range batch {
			dense.Axpy(means, 1/float64(len(rows)), losses.Row(i))
		}
	}
	return means, nil
}
