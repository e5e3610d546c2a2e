package fit

import (
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/shard"
)

// fitForwards scores a fit to the earlier rows on the latest ones, and then learns from all.
func (p *Plan) fitForwards(team parallel.Team, source shard.Source) (*Model, error) {
	earlier, err := prepare.Prepare(team, source, p.Request, p.needs)
	if err != nil {
		return nil, err
	}
	rehearsal, err := p.fitPrepared(earlier, nil)
	if err != nil {
		return nil, err
	}
	whole := p.Request
	whole.Holdout = new(0.0)
	all, err := prepare.Prepare(team, source, whole, p.needs)
	if err != nil {
		return nil, err
	}
	m, err := p.fitPrepared(all, rehearsal.Learner)
	if err != nil {
		return nil, err
	}
	m.Summary.Holdout, m.Summary.Sample = rehearsal.Summary.Holdout, rehearsal.Summary.Sample
	return m, nil
}
