package mercer

import (
	"context"
	"iter"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/fit/evaluate"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/internal/labels"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Evaluate scores the model on the rows of t that have a target, counting each once.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (*Evaluation, error) {
	return m.EvaluateBatches(ctx, func(yield func(*table.Table, error) bool) { yield(t, nil) })
}

// EvaluateBatches is Evaluate on rows that come in batches, in bounded memory. Its sample is from the first.
func (m *Model) EvaluateBatches(ctx context.Context, batches iter.Seq2[*table.Table, error]) (*Evaluation, error) {
	scoring := newScorer(m.fitted.Summary.Target, m.fitted.Summary.Classes)
	for t, err := range batches {
		if err != nil {
			return nil, err
		}
		if err := scoring.add(ctx, m, t); err != nil {
			return nil, err
		}
	}
	return scoring.evaluation(m.confidence)
}

// A scorer scores what one model or several predict for the rows of tables.
type scorer struct {
	target   string
	classes  []string // which hold those of every model
	outcomes evaluate.Outcomes
	warnings run.Warnings
}

func newScorer(target string, classes []string) *scorer {
	return &scorer{target: target, classes: classes}
}

// add predicts the rows of t that have a target.
func (s *scorer) add(ctx context.Context, m *Model, t *table.Table) error {
	t, warnings, err := prepare.WithTargets(t, s.target)
	s.warnings = s.warnings.With(warnings...)
	if t == nil {
		return err
	}
	s.warnings = s.warnings.With(t.Warnings()...)
	truth := evaluate.Truth{Classes: len(s.classes), Baseline: float64(m.fitted.Summary.Baseline)}
	finder := labels.NewFinder(s.classes)
	for _, class := range m.fitted.Summary.Classes {
		truth.Places = append(truth.Places, finder.Index(class))
	}
	target := prepare.NewTarget(s.target, s.classes)
	for piece := range t.Pieces(m.layout.Width) {
		actual, err := target.Of(parallel.New(ctx, m.budget), piece)
		if err != nil {
			return err
		}
		outputs, guessed, err := m.apply(ctx, piece)
		if err != nil {
			return err
		}
		s.warnings = s.warnings.With(guessed...)
		if err := s.outcomes.Add(m.layout, outputs, actual, nil, truth); err != nil {
			return err
		}
	}
	return nil
}

func (s *scorer) evaluation(confidence float64) (*Evaluation, error) {
	if s.outcomes.Rows == 0 {
		return nil, prepare.NoTargets(s.target)
	}
	e, err := s.outcomes.Evaluation(s.classes, confidence)
	if err != nil {
		return nil, err
	}
	e.Warnings = s.warnings.With(e.Warnings...)
	return e, nil
}
