package auto

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/conformal"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// A Problem is the rows to fit, whose target is a number or the index of a class.
type Problem struct {
	Train batch.Source
	// There are held-out rows, or folds of training rows that are in memory, or neither.
	HeldOut batch.Source
	Folds   tune.Folds

	Classes    int        // zero for a regression
	Range      [2]float64 // of a regression's training targets
	MeanWeight float64
	Axes       []Axis // without their slopes
	Seed       uint64
	// Scores, if no rows are held out, may be those of a fit to the earlier rows, on the later ones.
	Scores []conformal.Score
	Scored Scorer
}

// A Scorer is given each fold's predictions or probabilities, beside its targets and their units.
type Scorer func(outputs dense.Mat, actual, groups []float64) error

// A Report describes the search.
type Report struct {
	Importance []float64         // each feature's share of the fit's squared gradient
	Trials     []run.Trial       // by their number, with the validation error over the variance of the targets
	Scores     []conformal.Score // of the held-out rows, in the target's units
	Warnings   run.Warnings
}

// A fitting is an automatic fit in progress.
type fitting struct {
	Problem
	Report
	model   *Model
	scores  []conformal.Score // in the model's unit
	team    parallel.Team
	plan    plan
	solve   solver
	advance func() // called for each model that is fitted
}

// Fit searches for a model, and fits it.
func Fit(team parallel.Team, p Problem) (*Model, *Report, error) { return fitWith(team, p, solve) }

func fitWith(team parallel.Team, p Problem, solve solver) (*Model, *Report, error) {
	const (
		fewestRows   = 5
		usualTrials  = 40 // of a search, for the progress bar
		mostExponent = 1000
	)
	rows, features, _ := p.Train.Dims()
	if rows < fewestRows {
		const problem = "the automatic fit needs at least %d rows, and there are %d: name a method"
		return nil, nil, check.Data(problem, fewestRows, rows)
	}
	_, exponent := math.Frexp(max(-p.Range[0], p.Range[1]))
	f := &fitting{Problem: p, team: team.Quiet(), solve: solve}
	f.model = &Model{
		Features: features, Classes: p.Classes, NonNegative: p.Classes == 0 && p.Range[0] >= 0,
		Unit: math.Ldexp(1, min(max(exponent, -mostExponent), mostExponent)),
	}
	f.Importance = make([]float64, features)

	ensembles, fit := 1, f.fitWithHeldOut
	if p.Folds != nil {
		ensembles, fit = slices.Max(p.Folds)+1, f.crossValidate
	}
	steps := 0
	f.advance = func() {
		steps++
		team.Advance("searching", float64(steps)/float64(usualTrials*ensembles))
	}
	// The members stay in memory while later ones are fitted.
	f.plan.memberBytes = modelShare * float64(team.Bytes()) / float64(ensembles)
	if err := fit(); err != nil {
		return nil, nil, err
	}
	f.calibrate()
	return f.model, &f.Report, nil
}

func (f *fitting) fitWithHeldOut() error {
	// More rows than this would not move an interval's level by a tenth of a point.
	const mostScored = 50_000
	e, err := f.fitEnsemble(f.team, f.Train, f.Seed)
	if err != nil || f.HeldOut == nil {
		return err
	}
	count, _, _ := f.HeldOut.Dims()
	affordable := (1 - modelShare) * float64(f.team.Bytes()) / (2 * pass.GatherCopies * pass.Bytes(f.HeldOut, 1))
	held, err := pass.Every(f.team, f.HeldOut, parallel.Pieces(count, max(1, min(mostScored, int(affordable)))))
	if err != nil {
		return err
	}
	return f.score(e, 0, held, nil)
}

// crossValidate tunes and fits once without each fold, so that every row is scored by a model that never saw it.
func (f *fitting) crossValidate() error {
	all, _ := pass.Held(f.Train)
	for fold := range slices.Max(f.Folds) + 1 {
		others, own := f.Folds.Split(fold)
		train := all.Subset(others)
		team := f.team.Beside(train.Bytes() + float64(fold)*f.plan.memberBytes)
		e, err := f.fitEnsemble(team, train.Batch(), f.Seed+uint64(fold))
		if err != nil {
			return err
		}
		dense.Discard(f.team.Budget, train.X)
		if err := f.score(e, fold, all.Subset(own), f.Scored); err != nil {
			return err
		}
	}
	return nil
}

// fitEnsemble searches on a sample of the rows, and fits the chosen recipes to them all.
func (f *fitting) fitEnsemble(team parallel.Team, source batch.Source, seed uint64) (*ensemble, error) {
	s, err := f.newSearch(team, source, seed)
	if err != nil {
		return nil, err
	}
	if err := s.run(); err != nil {
		return nil, err
	}
	importance := f.describe(s)
	dense.Discard(team.Budget, s.train.X)

	e := &ensemble{Scaler: s.view.Scaler, Axes: slices.Clone(s.view.Axes)}
	f.model.Ensembles = append(f.model.Ensembles, e)
	predicted, err := f.fitMembers(e, s, source)
	if err != nil {
		return nil, err
	}
	if f.Classes > 0 {
		e.Sharpness = sharpness(s.check, predicted)
		return e, nil
	}
	e.extend(f.model, s.usual, importance)
	return e, e.fitSpread(team, s.check, predicted, seed)
}

// fitMembers fits the best average of the trials to every row, and returns its predictions for the validation rows. If
// a member cannot be solved, the average is chosen again without it.
func (f *fitting) fitMembers(e *ensemble, s *search, source batch.Source) (predicted dense.Mat, err error) {
	rows, _, _ := source.Dims()
	team := s.team.Beside(s.bytes())
	size := f.plan.members(team, rows)
	fitted := map[*trial]*krr.Model{}
	var failure error
choosing:
	for len(s.trials) > 0 {
		b := s.blend(size.most)
		e.Members = nil
		for i, t := range b.chosen {
			if fitted[t] == nil {
				f.advance()
				fitted[t], err = s.fitAll(team.Beside(float64(i)*size.bytes), source, t, size.centers, s.seed+uint64(i))
			}
			if struggled(err) {
				failure, err = err, nil
				f.Warnings = f.Warnings.With(run.Warning{Kind: run.DroppedMembers, Count: 1, Detail: t.String()})
				s.trials = slices.DeleteFunc(s.trials, func(other *trial) bool { return other == t })
				continue choosing
			}
			if err != nil {
				return dense.Mat{}, err
			}
			e.Members = append(e.Members, &member{Family: t.family, Metric: t.metric, Share: b.shares[i], model: fitted[t]})
		}
		return b.predicted, nil
	}
	return dense.Mat{}, failure
}

// struggled reports whether an error is a solver's trouble with one model, which another need not have.
func struggled(err error) bool {
	_, slow := errors.AsType[*run.ConvergenceError](err)
	_, large := errors.AsType[*run.MemoryError](err)
	return slow || large
}

// describe adds a search's importances and returns them. It keeps the trials of the first.
func (f *fitting) describe(s *search) []float64 {
	strengths := make([]float64, f.model.Features)
	for at := 0; s.importance != nil && at < len(s.importance.Columns); at++ {
		j, weight := s.importance.Columns[at], s.importance.Weights[at]
		strength := weight * weight * variance(s.train.X, j)
		if j >= len(strengths) {
			j = s.view.Scaler.Ranked[j-len(strengths)]
		}
		strengths[j] += strength
	}
	shares := slices.Clone(s.trendShares)
	if total := floats.Sum(strengths); total > 0 && check.IsFinite(total) {
		floats.AddScaled(shares, max(1-floats.Sum(s.trendShares), 0)/total, strengths)
	}
	floats.Add(f.Importance, shares)
	if f.Trials == nil {
		f.Trials = s.history
	}
	return shares
}
