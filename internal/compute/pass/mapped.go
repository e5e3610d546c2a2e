package pass

import (
	"context"
	"iter"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

func init() { RegisterType[*mappedPass]() }

// A Transform makes a row of each row, without changing the original. It travels as a pass does, so its type must be
// registered by [RegisterType].
type Transform interface {
	// Dims returns the numbers of features and of targets that it makes of so many.
	Dims(features, targets int) (int, int)
	Apply(team parallel.Team, rows Rows) (Rows, error)
}

// BatchCells is about how many numbers make a batch: a few megabytes.
const BatchCells = 1 << 19

// Map returns the source of the transformed rows. Rows in memory are transformed at once, if the columns that this adds
// take no more than half the budget. Any others are transformed in each pass.
func Map(team parallel.Team, source batch.Source, transform Transform) (batch.Source, error) {
	lazy := mapped{source, transform}
	rows, held := Held(source)
	if !held || !team.Fits(2*(Bytes(lazy, rows.X.Rows)-rows.Bytes())) {
		return lazy, nil
	}
	rows, err := transform.Apply(team, rows)
	return rows.Batch(), err
}

type mapped struct {
	source    batch.Source
	transform Transform
}

func (m mapped) Dims() (rows, features, targets int) {
	rows, features, targets = m.source.Dims()
	features, targets = m.transform.Dims(features, targets)
	return rows, features, targets
}

func (m mapped) Run(ctx context.Context, budget run.Budget, p batch.Pass) (batch.Summary, error) {
	_, features, targets := m.Dims()
	return m.source.Run(ctx, budget, &mappedPass{
		Transform: Tagged[Transform]{m.transform},
		Pass:      Tagged[batch.Pass]{p},
		Height:    Height(features + targets),
	})
}

// Height returns how many rows of that width make a batch.
func Height(width int) int {
	const fewest = 48 // fewer would starve the products that a pass takes
	return max(BatchCells/max(width, 1), fewest)
}

// A mappedPass makes a pass over transformed rows, in batches of at most Height.
type mappedPass struct {
	Transform Tagged[Transform]
	Pass      Tagged[batch.Pass]
	Height    int
}

func (p *mappedPass) Summarize(
	ctx context.Context, budget run.Budget, batches iter.Seq[batch.Rows],
) (batch.Summary, error) {
	team := parallel.New(ctx, budget)
	var failure error
	summary, err := p.Pass.Value.Summarize(ctx, budget, func(yield func(batch.Rows) bool) {
		for next := range batches {
			rows := View(next)
			for from := 0; from < rows.X.Rows; from += p.Height {
				var piece Rows
				piece, failure = p.Transform.Value.Apply(team, rows.Range(from, min(from+p.Height, rows.X.Rows)))
				piece.First = rows.First + from
				if failure != nil || !yield(piece.Batch()) {
					return
				}
			}
		}
	})
	if failure != nil {
		return nil, failure
	}
	return summary, err
}
