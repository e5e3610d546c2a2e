package krr

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/run"
)

// Tuner fits Ridge with what is left out tuned: the bandwidth if its kernel has none set, λ and the number of centres.
// Its zero value tunes all three for the Gaussian kernel.
//
// For each bandwidth, one low-rank factorisation gives the leave-one-out error at every λ. The search starts wide
// on a sample of the rows, and narrows as rows and rank grow. Its work depends on the sizes, never on the clock.
// Rows of one group are left out together, and periods are predicted from the earlier ones.
type Tuner struct {
	// Ridge's own Lambda and Centers are ignored. Its Radius takes the place of tuning λ.
	Ridge   Ridge
	Lambda  *float64
	Centers *int
	// Groups and InTime say which rows belong together, as they do in [batch.Rows].
	Groups []float64
	InTime bool
}

// Fit tunes on the rows of x and y, and fits them all.
func (t Tuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	rows, err := tune.Training(x, y, t.Ridge.Weights, t.Groups, t.InTime)
	if err != nil {
		return nil, err
	}
	return t.FitFrom(ctx, rows)
}

// FitFrom is Fit on a source, whose own weights and groups take the place of these. It tunes on the same sample as
// Fit.
func (t Tuner) FitFrom(ctx context.Context, source batch.Source) (*Model, error) {
	s, err := t.search(ctx, source)
	if err != nil {
		return nil, err
	}
	s.chooserFor = s.leaveOut
	best, err := s.run(ridgeStages)
	if err != nil {
		return nil, err
	}
	m, err := s.fitAt(best.freedom)
	if err != nil {
		return nil, err
	}
	m.facts.Trials = s.trials
	return m, nil
}

// fitAt fits every row, given the effective degrees of freedom that the search found.
func (s *search) fitAt(freedom float64) (*Model, error) {
	const exactRows = 20_000 // past which an exact fit takes more than some seconds
	if s.keepsCenters {
		return s.fit()
	}
	if s.count <= exactRows {
		m, err := s.fit()
		_, tooLarge := errors.AsType[*run.MemoryError](err)
		_, tooSlow := errors.AsType[*run.ConvergenceError](err)
		if !tooLarge && !tooSlow {
			return m, err
		}
	}
	s.settings.Centers = max(1, min(s.wantedCenters(freedom), s.mostCenters(), s.count-1))
	return s.fit()
}

// wantedCenters returns enough centres that more would change the fit little.
func (s *search) wantedCenters(freedom float64) int {
	const (
		fewest, usual, most = 1000, 4000, 6000
		perRootOfRows       = 8  // theory asks for a multiple of √n
		perFreedom          = 10 // and a smooth fit needs fewer
		// Rows that are not in memory cost the squared centres each, so past this work there are no more than these.
		onePassWork, onePassCenters = 1e13, 2000
	)
	n := float64(s.count)
	wanted := min(max(usual, perRootOfRows*math.Sqrt(n)), most, max(fewest, perFreedom*freedom))
	if !s.held {
		wanted = min(wanted, max(onePassCenters, math.Sqrt(onePassWork/n)))
	}
	return int(wanted)
}

var ridgeStages = []stage{
	{rows: 2000, rank: 192, factor: 4, wide: true},
	{rows: 10_000, rank: 480, factor: 2},
	{rows: 24_000, rank: 1152, factor: 2},
}

// leaveOut returns the chooser by the squared error on rows that are left out. They are the same for every bandwidth.
func (s *search) leaveOut(sample *problem, rank int) (chooser, error) {
	validation, err := spectral.NewValidation(s.team, sample.source, rank, s.settings.Seed)
	return func(features dense.Mat, t *trial) error { return s.choosePenalty(sample, validation, features, t) }, err
}

func (s *search) choosePenalty(sample *problem, validation spectral.Validation, features dense.Mat, t *trial) error {
	// Of penalties within this share of the best, the largest wins: a low rank hides the harm of too small a one.
	const asGood = 1e-3
	path, err := sample.pathOn(features)
	if err != nil {
		return err
	}
	lambdas := []float64{s.settings.Lambda}
	if radius := s.settings.Radius; radius != nil {
		lambdas[0] = path.PenaltyFor(*radius, s.settings.Lambda)
	} else if !s.keepsLambda {
		lambdas = sample.penalties()
	}
	losses, err := path.Errors(s.team, validation, lambdas)
	if err != nil {
		return err
	}
	for i, loss := range losses {
		if !check.IsFinite(loss) {
			losses[i] = math.MaxFloat64
		}
	}
	least := slices.Min(losses)
	best := slices.IndexFunc(losses, func(loss float64) bool { return loss-least <= asGood*least })
	t.lambda, t.loss = lambdas[best], losses[best]
	t.freedom = path.Freedom(t.lambda)
	return nil
}

// penalties returns four a decade, falling from above the trace of K to near the rounding of float32 in an entry.
func (p *problem) penalties() (lambdas []float64) {
	const lowest, step = -7, 0.25 // decades
	n := float64(p.count)
	typicalEntry := cmp.Or(floats.Sum(p.formula.Diagonal(p.X))/n, 1)
	unit := p.TotalWeight() / n * typicalEntry
	for exponent := math.Ceil(math.Log10(n)) + 1; exponent >= lowest; exponent -= step {
		lambdas = append(lambdas, unit*math.Pow(10, exponent))
	}
	return lambdas
}
