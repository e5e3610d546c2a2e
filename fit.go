package mercer

import (
	"context"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// Fit fits a model to the rows of t that have a target.
func (s Settings) Fit(ctx context.Context, t *table.Table) (*Model, error) {
	return s.FitFrom(ctx, shard.Tables{t})
}

// FitFrom is Fit on the rows of a source, which need not fit in memory. It decides everything as Fit does, and gives
// the same model to within its solver's tolerance. A method that needs all its rows brings them in, if they fit the
// budget.
func (s Settings) FitFrom(ctx context.Context, source shard.Source) (*Model, error) {
	plan, err := s.plan()
	if err != nil {
		return nil, err
	}
	fitted, err := plan.Fit(parallel.New(ctx, s.Budget), source)
	if err != nil {
		return nil, err
	}
	return newModel(fitted, fitted.Summary.Confidence, s.Budget), nil
}

// CrossValidate scores the whole fit, with its encodings and tuning, on that many folds. They keep the classes'
// shares, or the groups together. With Time they are periods, and each but the first is predicted from the earlier
// ones. The intervals are for the error of a fit to all the rows. They count units, and are wider than those of as many
// held-out rows, since the folds share their training rows.
func (s Settings) CrossValidate(ctx context.Context, t *table.Table, count int) (*Evaluation, error) {
	if count < 2 {
		return nil, check.Refuse("folds", "2 or more", count)
	}
	plan, err := s.plan()
	if err != nil {
		return nil, err
	}
	dealt, err := plan.Deal(parallel.New(ctx, s.Budget), t, count)
	if err != nil {
		return nil, err
	}
	s.Task, s.Holdout = dealt.Task, new(0.0)
	scoring := newScorer(s.Target, dealt.Classes)
	scoring.folds.Count = len(dealt.Folds)
	scoring.warnings = dealt.Warnings
	scoring.inTime = s.Time != ""
	for k, fold := range dealt.Folds {
		others := slices.Concat(dealt.Folds[k+1:]...)
		if s.Time == "" {
			others = append(others, slices.Concat(dealt.Folds[:k]...)...)
		}
		if len(others) == 0 {
			continue
		}
		slices.Sort(others)
		m, err := s.Fit(ctx, t.Select(others))
		if err != nil {
			return nil, err
		}
		var groups []float64
		if dealt.Groups != nil {
			groups = dense.Shape(dealt.Groups, len(dealt.Groups), 1).Gather(fold).Data
		}
		if err := scoring.add(ctx, m, t.Select(fold), groups); err != nil {
			return nil, err
		}
	}
	return scoring.evaluation(plan.Confidence)
}
