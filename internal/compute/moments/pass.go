package moments

import (
	"iter"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.Register[*momentsPass]() }

// Over summarises the features of a source, followed by its targets.
func Over(team parallel.Team, source batch.Source) (*Moments, error) {
	_, features, targets := source.Dims()
	return pass.Run(team, source, &momentsPass{features + targets})
}

type momentsPass struct{ Cols int }

func (p *momentsPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*Moments, error) {
	total := New(p.Cols)
	for rows := range batches {
		parts := []dense.Mat{rows.X}
		if rows.Y.Cols > 0 {
			parts = append(parts, rows.Y)
		}
		add[float64](team, total, rows.Weights, parts)
	}
	return total, nil
}
