package auto

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// A recipe is the settings of one kernel ridge model.
type recipe struct {
	family string
	metric *metric
	kernel kernel.Kernel // without its bandwidth
	width  float64       // γ, over the median heuristic's
	lambda float64
}

func (r recipe) String() string { return describe(r.kernel, r.family) }

// A trial is a recipe fitted to the search's rows, and judged on its validation rows.
type trial struct {
	recipe
	gamma     float64
	loss      float64    // infinite if it could not be fitted
	predicted dense.Mat  // while it is among the search's trials
	model     *krr.Model // while the search may still learn a metric from it
}

func better(a, b *trial) *trial {
	if b.loss < a.loss {
		return b
	}
	return a
}

// ridge returns the settings of an exact fit.
func (t *trial) ridge(team parallel.Team, seed uint64) krr.Ridge {
	const tolerance = 1e-4 // far under the noise
	k := kernel.WithGamma(t.kernel, t.gamma)
	return krr.Ridge{Kernel: k, Lambda: t.lambda, Tolerance: tolerance, Seed: seed, Budget: team.Budget}
}

// try fits a recipe, and adds it to the trials. A solver's trouble only gives it an infinite loss.
func (s *search) try(r recipe) *trial {
	t := &trial{recipe: r, loss: math.Inf(1)}
	if s.team.Err() != nil || r.metric == nil {
		return t
	}
	s.advance()
	team := s.team.Beside(s.bytes())
	rows := s.train
	rows.X = r.metric.of(rows.X)
	defer dense.Discard(team.Budget, rows.X)
	t.gamma = r.width * kernel.MedianGamma(r.kernel, dense.Gonum(rows.X))
	model, err := s.solve(team.Context(), t.ridge(team, s.seed), rows.Batch())
	if err != nil {
		s.failure = err
		return t
	}
	checked := r.metric.of(s.check.X)
	defer dense.Discard(team.Budget, checked)
	predicted, err := model.Predict(team.Context(), dense.Gonum(checked))
	if err != nil {
		s.failure = err
		return t
	}
	t.model, t.predicted = model, dense.From(predicted)
	t.loss = squaredError(s.check, t.predicted)
	s.keep(t)
	return t
}

// keep adds a trial, and lets the worst go if their predictions would crowd the memory.
func (s *search) keep(t *trial) {
	number := map[string]float64{"trial": float64(len(s.history) + 1)}
	s.history = append(s.history, run.Trial{Series: t.String(), Settings: number, Error: t.loss / s.variance})
	s.trials = append(s.trials, t)
	if len(s.trials) > s.size.kept {
		worst := slices.MaxFunc(s.trials, func(a, b *trial) int { return cmp.Compare(a.loss, b.loss) })
		s.trials = slices.DeleteFunc(s.trials, func(other *trial) bool { return other == worst })
		worst.predicted = dense.Mat{}
	}
}

// squaredError returns the weighted mean squared error of predictions for some rows.
func squaredError(rows pass.Rows, predicted dense.Mat) float64 {
	sum := 0.0
	for i := range rows.Y.Rows {
		for j, y := range rows.Y.Row(i) {
			miss := predicted.At(i, j) - y
			sum += rows.Weight(i) * miss * miss
		}
	}
	return sum / max(rows.TotalWeight(), dense.Tiny)
}

// fitAll fits a trial's recipe to all the rows, exactly if centers is zero. Where the solver struggles or the memory
// does not suffice, it does with ever fewer centres.
func (s *search) fitAll(
	team parallel.Team, source batch.Source, t *trial, centers int, seed uint64,
) (*krr.Model, error) {
	const (
		// Rows that are not in memory cost the squared centres each, so past this work they get fewer.
		onePassWork = 5e12
		shrinkage   = 0.8
		tooFew      = 20
	)
	mapped, team, err := pass.Map(team, source, s.view.through(t.metric))
	if err != nil {
		return nil, err
	}
	rows, _, _ := mapped.Dims()
	if own, held := pass.Held(mapped); held {
		defer dense.Discard(team.Budget, own.X)
	} else {
		centers = min(centers, max(fewestCenters, int(math.Sqrt(onePassWork/float64(rows)))))
	}
	ridge := t.ridge(team, seed)
	for {
		if centers > 0 {
			ridge.Centers, ridge.Tolerance = centers, 0
		}
		model, err := s.solve(team.Context(), ridge, mapped)
		_, large := errors.AsType[*run.MemoryError](err)
		switch {
		case centers == 0 && struggled(err):
			centers = max(1, min(mostCenters, rows/2))
		case large && centers > tooFew:
			centers = int(shrinkage * float64(centers))
		default:
			return model, err
		}
	}
}
